package batch

import (
	"math"

	"goipm/record/event"
)

// Cycle is a stretch of a batch in which the same events come round again and again, as they do in any loop
// whose calls are cheap enough for the drain's cost to matter. Events Period apart are Alike.
type Cycle struct{ From, Period, Rounds int }

// To is the index after the cycle.
func (c Cycle) To() int { return c.From + c.Period*c.Rounds }

// Alike reports whether two events go to the same entry of the table and the same Sum.
func Alike(a, b *event.Event) bool {
	return a.Bytes == b.Bytes && a.Site == b.Site && Kind(a) == Kind(b) && a.Peer == b.Peer && a.Comm == b.Comm
}

// SameCall reports whether two events are of one Kind and from one site.
func SameCall(a, b *event.Event) bool { return a.Site == b.Site && Kind(a) == Kind(b) }

// fields has ones in the bits of an event that are compared.
type fields struct {
	Site, Bytes, Kind, Peer uint64
	Comm                    uint32
}

var (
	ofAlike    = fields{Site: math.MaxUint64, Bytes: math.MaxUint64, Kind: math.MaxUint64, Peer: math.MaxUint32, Comm: math.MaxUint32}
	ofSameCall = fields{Site: math.MaxUint64, Kind: math.MaxUint64}
)

// CountAlike returns how many events at the start of b are Alike those of a, which is no shorter.
func (l Loops) CountAlike(a, b []event.Event) (n int) {
	if a = a[:len(b)]; l == Vector {
		n = countFours(a, b, &ofAlike)
	}
	for n < len(b) && Alike(&a[n], &b[n]) {
		n++
	}
	return n
}

// CountSameCalls is CountAlike for SameCall.
func (l Loops) CountSameCalls(a, b []event.Event) (n int) {
	if a = a[:len(b)]; l == Vector {
		n = countFours(a, b, &ofSameCall)
	}
	for n < len(b) && SameCall(&a[n], &b[n]) {
		n++
	}
	return n
}

// Span describes some lengths of time.
type Span struct{ Total, Least, Greatest uint64 }

func (s *Span) add(ticks uint64) {
	s.Total, s.Least, s.Greatest = s.Total+ticks, min(s.Least, ticks), max(s.Greatest, ticks)
}

// Times describes some events' own times, and those that led up to them.
type Times struct {
	Took, Before  Span
	BeforeSquares float64
}

// Times describes every period'th event after the first, each with the time since the end of the event before it:
// events[1], events[1+period] and so on.
func (l Loops) Times(events []event.Event, period int) Times {
	times, i := l.timesOfFours(events[1:], &events[0].End, period)
	for i++; i < len(events); i += period {
		times.add(&events[i], events[i-1].End)
	}
	return times
}

// Steps describes every period'th event, each with the time since the start of the last such:
// events[period], events[2*period] and so on.
func (l Loops) Steps(events []event.Event, period int) Times {
	times, i := l.timesOfFours(events[period:], &events[0].Start, period)
	for i += period; i < len(events); i += period {
		times.add(&events[i], events[i-period].Start)
	}
	return times
}

func (t *Times) add(e *event.Event, since uint64) {
	before := Elapsed(since, e.Start)
	t.Took.add(Elapsed(e.Start, e.End))
	t.Before.add(before)
	t.BeforeSquares += float64(float64(int64(before)) * float64(int64(before))) // not fused, so that every processor rounds alike
}

// fours is what sumFours finds. Each pair is of the events' own times and of those before.
type fours struct {
	Took, Before, Squares uint64
	Least, Greatest       [2]uint32
	Bits                  uint64 // of all the times
}

// timesOfFours describes as many of the events as the vector loop can, and returns the index of the next.
func (l Loops) timesOfFours(events []event.Event, since *uint64, period int) (Times, int) {
	if count := (len(events) + period - 1) / period / 4; l == Vector && count > 0 {
		var f fours
		// Within these bounds no time is negative, nothing overflows, and floats would have added up to the same.
		if sumFours(&events[0], since, period, count, &f); f.Bits < 1<<26 && f.Squares < 1<<53 {
			return Times{
				Took:          Span{f.Took, uint64(f.Least[0]), uint64(f.Greatest[0])},
				Before:        Span{f.Before, uint64(f.Least[1]), uint64(f.Greatest[1])},
				BeforeSquares: float64(f.Squares),
			}, 4 * count * period
		}
	}
	return Times{Took: Span{Least: math.MaxUint64}, Before: Span{Least: math.MaxUint64}}, 0
}
