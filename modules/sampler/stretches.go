package sampler

import (
	"math/bits"
	"slices"
	"sort"
	"sync/atomic"

	"goipm/internal/record/batch"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

const (
	stretchSection = event.SectionSampler + 2 // stretchRecords, up to one whose Count is 0

	shortestStretch  = 1 << 15 // nanoseconds; counting shorter ones would cost too much
	stretchesInChunk = 256
	mostStretches    = 16 * stretchesInChunk
)

// stretchRecord is a profile.Stretches in the state file.
type stretchRecord struct {
	stretchKey
	Count, Computing, Waiting uint64 // times in nanoseconds
}

type stretchKey struct {
	Site           uint64
	Call           uint16
	Length, Waited uint8
}

// stretches divides the main thread's time into profile.Stretches, and gives each of its samples outside MPI the
// number of its own. That is known only when the stretch ends. Until then a sample counts under no stretch.
type stretches struct {
	table   *table
	numbers map[stretchKey]uint16 // from 1
	records []*stretchRecord
	free    []stretchRecord
	ends    []bool // by mpicall.ID: whether the function can end a stretch

	next                  int    // the first event of the buffer that has not been seen
	start, waiting, sends uint64 // of the open stretch, in ticks; sends is the start of its last send

	sums *batch.Sums // of the buffer while it is being drained, or nil

	fresh  []freshSample // not yet in the table, oldest first
	frames []uint64
	// parked are the open stretch's samples in the table, by record: those after its last send, and those before.
	parked [2]map[*uint64]parkedSamples
}

type freshSample struct {
	label       label
	stack       []uint64
	tick, nanos uint64
}

type parkedSamples struct {
	record       []uint64
	count, nanos uint64
}

func newStretches(t *table) *stretches {
	s := &stretches{table: t, numbers: map[stretchKey]uint16{}, ends: make([]bool, mpicall.Count())}
	s.parked = [2]map[*uint64]parkedSamples{{}, {}}
	for id := range s.ends {
		s.ends[id] = profile.CanEndStretch(mpicall.ID(id).Info())
	}
	return s
}

// restart forgets all before a tick.
func (s *stretches) restart(tick uint64) {
	s.start, s.waiting, s.sends, s.next = tick, 0, 0, 0
	clear(s.parked[0])
	clear(s.parked[1])
}

// hold takes a sample, which the next advance must follow.
func (s *stretches) hold(l label, stack []uint64, tick, nanos uint64) {
	s.frames = append(s.frames, stack...)
	s.fresh = append(s.fresh, freshSample{l, s.frames[len(s.frames)-len(stack):], tick, nanos})
}

func (s *stretches) endsAt(e *event.Event) bool {
	return e.Role == event.Call && int(e.Call) < len(s.ends) && s.ends[e.Call] && e.Flow != event.FindsNothing && e.Flow != event.AwaitsSend
}

// advance reads on in the thread's buffer. Every sample before the last of its events must have been held.
func (s *stretches) advance(events []event.Event, ticksInNano float64) {
	shortest, fresh := uint64(shortestStretch*ticksInNano), s.fresh
	s.passOver(events)
	for i := s.next; i < len(events); i++ {
		e := &events[i]
		if e.End <= s.start {
			continue
		}
		if e.Flow == event.Sends {
			s.send(e.Start)
		}
		if e.Role == event.Call {
			s.waiting += e.End - e.Start
		}
		if !s.endsAt(e) {
			continue
		}
		var number uint16
		if e.End-s.start >= shortest {
			number = s.count(e, ticksInNano)
		}
		fresh = s.settle(fresh, number, e.End)
		// A program that does little but call MPI pays for few of its calls.
		i += s.leap(events[i:], shortest)
		s.start, s.waiting, s.sends = events[i].End, 0, 0
	}
	s.next = max(s.next, len(events))
	for i := range fresh {
		s.park(&fresh[i])
	}
	s.fresh, s.frames = s.fresh[:0], s.frames[:0]
}

// passOver reads the whole buffer from its sums, if no call in it ends a stretch.
func (s *stretches) passOver(events []event.Event) {
	if s.sums == nil || s.next != 0 || len(events) == 0 || events[0].End <= s.start {
		return
	}
	waiting, sends := s.waiting, false
	for sum := range s.sums.All {
		all := sum.Event()
		if s.endsAt(&all) {
			return
		}
		waiting, sends = waiting+sum.Ticks, sends || all.Flow == event.Sends
	}
	s.waiting, s.next = waiting, len(events)
	for i := len(events) - 1; sends && i >= 0; i-- {
		if events[i].Flow == event.Sends {
			s.send(events[i].Start)
			return
		}
	}
}

// leap returns the index of a later event that ends a stretch, if all up to there are too short to count, or else 0.
func (s *stretches) leap(events []event.Event, shortest uint64) int {
	const least, tries = 32, 16
	beyond := func(i int) bool { return events[i].End-events[0].End >= shortest }
	if len(events) <= least || beyond(least) {
		return 0
	}
	last := sort.Search(len(events), beyond) - 1
	for i := last; i > max(last-tries, 0); i-- {
		if s.endsAt(&events[i]) {
			return i
		}
	}
	return 0
}

func (s *stretches) send(tick uint64) {
	if s.sends = tick; len(s.parked[0]) == 0 {
		return
	}
	for _, samples := range s.parked[0] {
		addParked(s.parked[1], samples)
	}
	clear(s.parked[0])
}

func addParked(to map[*uint64]parkedSamples, more parkedSamples) {
	known := to[&more.record[0]]
	to[&more.record[0]] = parkedSamples{more.record, known.count + more.count, known.nanos + more.nanos}
}

func (s *stretches) park(f *freshSample) {
	record := s.table.add(f.label, f.stack, f.nanos)
	switch {
	case record == nil || f.tick < s.start:
	case f.tick < s.sends:
		addParked(s.parked[1], parkedSamples{record, 1, f.nanos})
	default:
		addParked(s.parked[0], parkedSamples{record, 1, f.nanos})
	}
}

// count counts the open stretch, which ends at e, and returns its number; 0 if there is no room.
func (s *stretches) count(e *event.Event, ticksInNano float64) uint16 {
	whole := uint64(float64(e.End-s.start) / ticksInNano)
	waiting := min(uint64(float64(s.waiting)/ticksInNano), whole)
	key := stretchKey{e.Site, e.Call, uint8(bits.Len64(whole)), uint8(profile.WaitLevel(waiting, whole))}
	number := s.numbers[key]
	if number == 0 {
		if len(s.free) == 0 && len(s.records) < mostStretches {
			room := s.table.state.Add(stretchSection, len(s.records)/stretchesInChunk, statefile.SizeOf[[stretchesInChunk]stretchRecord]())
			s.free = statefile.Slice[stretchRecord](room)
			s.free = s.free[:min(len(s.free), stretchesInChunk)]
		}
		if len(s.free) == 0 {
			return 0
		}
		s.free[0].stretchKey = key
		s.records, s.free = append(s.records, &s.free[0]), s.free[1:]
		number = uint16(len(s.records))
		s.numbers[key] = number
	}
	record := s.records[number-1]
	record.Computing, record.Waiting = record.Computing+whole-waiting, record.Waiting+waiting
	atomic.AddUint64(&record.Count, 1)
	return number
}

// settle gives a number to the samples of the open stretch, and returns the fresh ones after its end.
func (s *stretches) settle(fresh []freshSample, number uint16, end uint64) []freshSample {
	for sent, parked := range s.parked {
		if len(parked) == 0 {
			continue
		}
		for _, samples := range parked {
			s.move(samples, number, sent == 1)
		}
		clear(parked)
	}
	for ; len(fresh) > 0 && fresh[0].tick <= end; fresh = fresh[1:] {
		f := &fresh[0]
		if f.tick >= s.start {
			f.label = f.label.in(number, f.tick < s.sends)
		}
		s.table.add(f.label, f.stack, f.nanos)
	}
	return fresh
}

// move leaves the samples where they are if the table has no room for their whole stack.
func (s *stretches) move(samples parkedSamples, number uint16, beforeSend bool) {
	from := samples.record
	key := s.table.key[:copy(s.table.key[:], from[labelWord:])]
	l := statefile.Cast[label](&key[0])
	*l = l.in(number, beforeSend)
	if to := s.table.record(key, s.table.tiers[0].chunks); to != nil {
		from[countWord], from[nanosWord] = from[countWord]-samples.count, from[nanosWord]-samples.nanos
		to[countWord], to[nanosWord] = to[countWord]+samples.count, to[nanosWord]+samples.nanos
	}
}

func (l label) in(stretch uint16, beforeSend bool) label {
	if l.Call = stretch; stretch != 0 && beforeSend {
		l.Flags |= isBeforeSend
	}
	return l
}

// collectStretches reads the stretches of a state, which may be damaged.
func collectStretches(c *modules.Collection) (found []profile.Stretches) {
	for _, section := range c.State.Find(stretchSection) {
		records := statefile.Slice[stretchRecord](section.Data)
		found = slices.Grow(found, min(len(records), stretchesInChunk))
		for _, r := range records[:min(len(records), stretchesInChunk)] {
			if r.Count == 0 {
				return found
			}
			site, path := c.CallPath(r.Site)
			found = append(found, profile.Stretches{
				Call: mpicall.ID(r.Call).Info().Name, Site: site, Path: path, Length: int(r.Length), Waited: int(r.Waited),
				Count: int64(r.Count), Computing: profile.Seconds(r.Computing) / 1e9, Waiting: profile.Seconds(r.Waiting) / 1e9,
			})
		}
	}
	return found
}
