package batch

import (
	"math"

	"goipm/record/event"
	"goipm/record/statefile"
)

// The place of a Sum is (Kind + Comm) * Scatter >> (64 - PlaceBits), or the next free one.
const (
	PlaceBits = 7
	Places    = 1 << PlaceBits
	Scatter   = 0x9e3779b97f4a7c15
	// Free is the Comm of a place without a Sum.
	Free = math.MaxUint64
)

// Sum adds up the events of one Kind on one communicator. Only calls take time.
type Sum struct {
	Kind, Comm uint64
	// Context and Resource are what the Kind gives to a key of the table.
	Context, Resource   uint64
	Count, Ticks, Bytes uint64
	_                   uint64 // four words are added at once
}

// Takes reports whether e belongs to s.
func (s *Sum) Takes(e *event.Event) bool { return s.Kind == Kind(e) && s.Comm == uint64(e.Comm) }

// Add adds some events.
func (s *Sum) Add(count, ticks, bytes uint64) {
	s.Count, s.Ticks, s.Bytes = s.Count+count, s.Ticks+ticks, s.Bytes+bytes
}

// Event returns one event with the time and the bytes of them all.
func (s *Sum) Event() event.Event {
	e := event.Event{End: s.Ticks, Bytes: s.Bytes, Comm: uint32(s.Comm)}
	*statefile.Cast[uint64](&e.Call) = s.Kind
	return e
}

// Sums is a batch in a few numbers, which the pass for the table makes on its way and saves other
// modules a pass of their own. It leaves out the events of the roles from event.Completes on.
type Sums struct {
	Places [Places]Sum
	taken  [Places / 2]uint8
	length int
	// Longest is the batch's longest cycle, if any was found.
	Longest Cycle
	// The batch, unless some of its sums were forgotten.
	first  *event.Event
	events int
	drain  uint64
}

// NewSums returns the sums of no batch.
func NewSums() *Sums {
	s := new(Sums)
	for i := range s.Places {
		s.Places[i].Comm = Free
	}
	return s
}

// Begin empties s for a batch.
func (s *Sums) Begin(t *event.Thread, events []event.Event) {
	s.Forget()
	if len(events) > 0 {
		s.first, s.drain = &events[0], t.Drains
	}
}

// End says that all the events have been added.
func (s *Sums) End(events []event.Event) { s.events = len(events) }

// NoteCycle says that the batch has the cycle.
func (s *Sums) NoteCycle(c Cycle) {
	if c.To()-c.From > s.Longest.To()-s.Longest.From {
		s.Longest = c
	}
}

// Forget empties s. The modules will then read the batch's events.
func (s *Sums) Forget() {
	for sum := range s.All {
		sum.Comm = Free
	}
	s.length, s.Longest, s.first, s.events = 0, Cycle{}, nil, 0
}

// Find returns the Sum that takes e, and whether it is new.
func (s *Sums) Find(e *event.Event) (sum *Sum, made bool) {
	kind, comm := Kind(e), uint64(e.Comm)
	for place := (kind + comm) * Scatter >> (64 - PlaceBits); ; place++ {
		switch sum = &s.Places[place%Places]; {
		case sum.Takes(e):
			return sum, false
		case sum.Comm != Free:
		case s.length == len(s.taken):
			s.Forget()
			return s.Find(e)
		default:
			*sum = Sum{Kind: kind, Comm: comm}
			s.taken[s.length] = uint8(place % Places)
			s.length++
			return sum, true
		}
	}
}

// All yields the sums.
func (s *Sums) All(yield func(*Sum) bool) {
	for _, place := range s.taken[:s.length] {
		if !yield(&s.Places[place%Places]) {
			return
		}
	}
}

// Of returns s if it has the whole of these events, and otherwise nil. s may be nil.
func (s *Sums) Of(t *event.Thread, events []event.Event) *Sums {
	if s == nil || len(events) == 0 || s.first != &events[0] || s.events != len(events) || s.drain != t.Drains {
		return nil
	}
	return s
}

// Summed has the Sums of each slot's last batch. Only a slot's drain may use them.
type Summed [event.MaxThreads]*Sums

// Of returns the sums of the batch that is being drained, or nil if a module must read the events. all may be nil.
func (all *Summed) Of(t *event.Thread, events []event.Event) *Sums {
	if all == nil {
		return nil
	}
	return all[t.Slot%event.MaxThreads].Of(t, events)
}
