package sampler

import (
	"iter"
	"math"
	"sync/atomic"
	"unsafe"

	"goipm/record/event"
	"goipm/record/statefile"
)

// The module's sections.
const (
	totalsSection = event.SectionSampler
	stackSection  = event.SectionSampler + 1 // records, up to one whose label is 0
)

type totals struct{ Lost uint64 }

// A record is these words, and then the addresses of its stack.
const (
	countWord = iota
	nanosWord
	labelWord // written last
	recordHead
)

// label is what a sample carries besides its stack. Outside MPI, Call is the number of its stretch.
type label struct {
	Thread, Region, Call uint16
	Depth                uint8
	Flags                uint8
}

const (
	isRecord = 1 << iota
	isCut
	isInMPI   // in Call
	hasNoSlot // Thread numbers the threads that have no slot
	isBeforeSend
	isInGPUCall // Call is the number of its name
	// The record has no samples of its own. It counts those of the same stack during which no device was at work.
	isDeviceIdle
)

const (
	deepest    = 128
	chunkWords = (64<<10 - 64) / 8
)

// A tier is how deep new stacks are kept, while the table has no more than so many chunks.
type tier struct{ depth, chunks int }

// tiers says that as the table fills, a new stack loses first its callers and then its instruction.
func tiers(unasked bool) []tier {
	if unasked {
		return []tier{{deepest, 8}, {6, 10}, {1, 11}, {0, 12}}
	}
	return []tier{{deepest, 64}, {1, 80}, {0, 88}}
}

// table sums samples in the state file, in bounded space however long the run.
type table struct {
	state   *statefile.State
	totals  *totals
	records map[string][]uint64 // by label and stack
	free    []uint64
	chunks  int
	tiers   []tier
	key     [1 + deepest]uint64
}

// newTable returns nil without memory.
func newTable(state *statefile.State, unasked bool) *table {
	sums := statefile.As[totals](state.Add(totalsSection, 0, statefile.SizeOf[totals]()))
	if sums == nil {
		return nil
	}
	return &table{state: state, totals: sums, tiers: tiers(unasked), records: map[string][]uint64{}}
}

func asString(words []uint64) string {
	return unsafe.String((*byte)(unsafe.Pointer(&words[0])), 8*len(words))
}

// add returns the record that took the sample, or nil.
func (t *table) add(l label, stack []uint64, nanos uint64) []uint64 {
	for _, try := range t.tiers {
		if len(stack) > try.depth {
			stack, l.Flags = stack[:try.depth], l.Flags|isCut
		}
		if try.depth == 0 && l.Flags&(isInMPI|isInGPUCall) == 0 {
			l.Call, l.Flags = 0, l.Flags&^isBeforeSend
		}
		l.Depth, l.Flags = uint8(len(stack)), l.Flags|isRecord
		*statefile.Cast[label](&t.key[0]) = l
		if record := t.record(t.key[:1+copy(t.key[1:], stack)], try.chunks); record != nil {
			record[countWord]++
			record[nanosWord] += nanos
			return record
		}
	}
	t.totals.Lost++
	return nil
}

// record finds a record, or makes it if that needs no more than so many chunks.
func (t *table) record(key []uint64, chunks int) []uint64 {
	record := t.records[asString(key)]
	if record != nil || t.chunks > chunks {
		return record
	}
	size := labelWord + len(key)
	if len(t.free) < size {
		if t.chunks == chunks {
			return nil
		}
		if t.free = statefile.Slice[uint64](t.state.Add(stackSection, t.chunks, 8*chunkWords)); t.free == nil {
			t.chunks = math.MaxInt
			return nil
		}
		t.chunks++
	}
	record, t.free = t.free[:size], t.free[size:]
	copy(record[recordHead:], key[1:])
	atomic.StoreUint64(&record[labelWord], key[0])
	t.records[asString(record[labelWord:])] = record
	return record
}

func (t *table) clear() {
	t.totals.Lost = 0
	for _, record := range t.records {
		clear(record[:labelWord])
	}
}

// records yields the records of a state, which may be damaged.
func records(state *statefile.State) iter.Seq2[label, []uint64] {
	return func(yield func(label, []uint64) bool) {
		for _, section := range state.Find(stackSection) {
			for words := statefile.Slice[uint64](section.Data); len(words) >= recordHead; {
				l := *statefile.Cast[label](&words[labelWord])
				size := recordHead + int(l.Depth)
				if l.Flags&isRecord == 0 || size > len(words) {
					break
				}
				if words[countWord] != 0 && !yield(l, words[:size]) {
					return
				}
				words = words[size:]
			}
		}
	}
}
