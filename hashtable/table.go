// Package hashtable adds up events by signature. Entries hold no pointers and
// never move, so they can lie in a mapped file that outlives the process. It
// knows nothing of MPI, and a Table belongs to one thread at a time.
package hashtable

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Chunk is the unit in which a table grows.
type Chunk [1024]Entry

// Capacity is the number of exact signatures that a table holds. Past it, a
// new signature is made coarser, in steps that each have room of their own.
const Capacity = 128 * chunkLen

// FitsInCache is the number of entries that a core's second-level cache is taken to hold.
const FitsInCache = 6 * chunkLen

const (
	chunkLen     = len(Chunk{})
	grainRoom    = 8 * chunkLen
	numberBits   = 18 // enough for Capacity, the grains' room, and every signature that FoldRegions leaves
	mostSlots    = 2 * Capacity
	hintsPerSlot = 2
	numberMask   = 1<<numberBits - 1
)

// GrainAt returns the grain of the signatures that are added to a table of n entries.
func GrainAt(n int) Grain {
	if n < Capacity {
		return Exact
	}
	return min(BucketSizes+Grain((n-Capacity)/grainRoom), FoldRegions)
}

// pathRoom is the room of one more step, after BucketSizes, in a table whose sites are call paths.
const pathRoom = 2 * grainRoom

// GrainWithPathsAt is GrainAt for a table that has Shorten, and also says whether that is applied.
func GrainWithPathsAt(n int) (grain Grain, shortened bool) {
	const from = Capacity + grainRoom
	if n < from {
		return GrainAt(n), false
	}
	return max(GrainAt(n-pathRoom), BucketSizes), true
}

// Table finds entries by key.
type Table struct {
	grow   func() *Chunk
	memory Memory
	lent   []uint32 // index and hints, if they are memory's
	chunks [(numberMask + 1) / chunkLen]*Chunk
	length int
	// index is open-addressed, and at most half full up to Capacity. A slot holds
	// some bits of the hash above the entry's number plus one.
	index []uint32
	hints Hints
	// Touched takes what a caller has loaded only to bring entries into the cache.
	Touched Rough
	// Shorten, if set, takes the callers from a site that stands for a call path. A full table gives those up before peers.
	Shorten func(site uint64) uint64
}

// noChunk stands for the first chunk of an empty table, which a hint of 0 leads to.
var noChunk Chunk

// Memory lends a table the words of its index, which it needs only while entries are added.
type Memory interface {
	// Take returns zeroed words, or nil without memory.
	Take(words int) []uint32
	Return(words []uint32)
}

type heap struct{}

func (heap) Take(words int) []uint32 { return make([]uint32, words) }
func (heap) Return([]uint32)         {}

// New returns an empty table. grow gives it zeroed chunks, or nil without memory.
func New(grow func() *Chunk) *Table { return NewIn(heap{}, grow) }

// NewIn is New with an index outside Go's heap. The table's Hints last until the next Find.
func NewIn(memory Memory, grow func() *Chunk) *Table {
	t := &Table{grow: grow, memory: memory, index: make([]uint32, 1), hints: Hints{make([]uint32, 2), 63}}
	t.chunks[0] = &noChunk
	return t
}

// Close returns the index to its Memory. The entries stay, and none can be found any more.
func (t *Table) Close() {
	if t.lent != nil {
		t.memory.Return(t.lent)
	}
	t.lent, t.index, t.hints = nil, nil, Hints{}
}

// Len returns the number of entries.
func (t *Table) Len() int { return t.length }

// At returns the entry with the given number. Entries are numbered in the order of their making.
func (t *Table) At(number int) *Entry {
	return &t.chunks[uint8(uint(number)/uint(chunkLen))][uint(number)%uint(chunkLen)]
}

// Chunks returns the first element of an array that has the chunk of every entry, for a loop that does the work of At itself.
func (t *Table) Chunks() **Chunk { return &t.chunks[0] }

// Hints has, under a hash that is cheaper than xxhash, the entry that was last found there.
type Hints struct {
	numbers []uint32
	shift   uint8
}

// Hints returns the table's hints. Those of a table from New stay safe to use when it has grown.
func (t *Table) Hints() Hints { return t.hints }

// place is repeated in the assembly of goipm/modules/mpi, as is the packing of a Key.
func (h Hints) place(key Key) *uint32 {
	return &h.numbers[(key.Context*0x2545f491+key.Resource)*0x9e3779b97f4a7c15>>(h.shift&63)]
}

// Guess returns the number of an entry that is most likely key's. The zero Key must not be guessed.
func (h Hints) Guess(key Key) int { return int(*h.place(key)) }

func hash(key Key) uint64 {
	var bytes [16]byte
	binary.LittleEndian.PutUint64(bytes[:], key.Context)
	binary.LittleEndian.PutUint64(bytes[8:], key.Resource)
	return xxhash.Sum64(bytes[:])
}

func tag(hash uint64) uint32 { return uint32(hash>>32) &^ numberMask }

// Find returns the number of the entry that takes key's events, which it makes
// if need be. It returns -1 only when there is no memory for one.
func (t *Table) Find(key Key) int {
	h := hash(key)
	mask := uint64(len(t.index) - 1)
	for slot := h & mask; t.index[slot] != 0; slot = (slot + 1) & mask {
		if found := t.index[slot]; found&^numberMask == tag(h) {
			if number := int(found&numberMask) - 1; t.At(number).Key == key {
				*t.hints.place(key) = uint32(number)
				return number
			}
		}
	}
	return t.add(key, h)
}

func (t *Table) add(key Key, h uint64) int {
	number := t.length
	if number >= Capacity {
		if coarse := t.coarsen(key); coarse != key {
			return t.Find(coarse)
		}
	}
	if 2*(number+1) > len(t.index) && len(t.index) < mostSlots {
		t.widenIndex()
	}
	if 8*(number+1) > 7*len(t.index) {
		return -1
	}
	if number%chunkLen == 0 {
		chunk := t.grow()
		if chunk == nil {
			return -1
		}
		t.chunks[number/chunkLen] = chunk
	}
	*t.At(number) = NewEntry(key)
	t.link(number, h)
	t.length++
	return number
}

func (t *Table) coarsen(key Key) Key {
	if t.Shorten == nil {
		return key.Coarsen(GrainAt(t.length))
	}
	grain, shortened := GrainWithPathsAt(t.length)
	if shortened {
		key.Context = key.Context&^siteMask | t.Shorten(key.Context&siteMask)&siteMask
	}
	return key.Coarsen(grain)
}

// widenIndex leaves the index as it is without memory.
func (t *Table) widenIndex() {
	slots := 2 * max(len(t.index), chunkLen)
	words := t.memory.Take((1 + hintsPerSlot) * slots)
	if words == nil {
		return
	}
	t.Close()
	t.lent, t.index = words, words[:slots]
	t.hints = Hints{words[slots:], uint8(bits.LeadingZeros64(uint64(hintsPerSlot*slots - 1)))}
	for number := range t.length {
		t.link(number, hash(t.At(number).Key))
	}
}

func (t *Table) link(number int, h uint64) {
	mask := uint64(len(t.index) - 1)
	slot := h & mask
	for t.index[slot] != 0 {
		slot = (slot + 1) & mask
	}
	t.index[slot] = tag(h) | uint32(number+1)
	*t.hints.place(t.At(number).Key) = uint32(number)
}
