package hashtable

import "math"

// Entry is the total of one signature. Times are in ticks.
type Entry struct {
	Key           Key
	Count         uint64 // 0 in an entry that is not in use
	Total         uint64
	Bytes         uint64
	Before        uint64 // from the end of the thread's previous call
	BeforeSquares float64
	// The extremes of a single call.
	Min, Max, BeforeMin, BeforeMax Rough
}

// Rough is a number of ticks: exact below 1<<31, which is about a second, and
// in units of 1<<20 from there on. Roughs order as the numbers do.
type Rough uint32

const (
	exactTicks = 1 << 31
	roughShift = 20
)

// Roughly converts a number of ticks.
func Roughly(ticks uint64) Rough {
	if ticks < exactTicks {
		return Rough(ticks)
	}
	return exactTicks | Rough(min(ticks>>roughShift, exactTicks-1))
}

// Ticks converts r back.
func (r Rough) Ticks() uint64 {
	if r < exactTicks {
		return uint64(r)
	}
	return uint64(r-exactTicks) << roughShift
}

// NewEntry returns an entry of no calls.
func NewEntry(key Key) Entry { return Entry{Key: key, Min: math.MaxUint32, BeforeMin: math.MaxUint32} }

// Spans reports that a call would leave the extremes as they are. It may also say no when it would.
func (e *Entry) Spans(took, before uint64) bool {
	// A difference that is negative has its top bits set.
	return (took|before|(took-uint64(e.Min))|(uint64(e.Max)-took)|(before-uint64(e.BeforeMin))|(uint64(e.BeforeMax)-before))>>31 == 0
}

// Add adds one call to the sums.
func (e *Entry) Add(took, before, bytes uint64) {
	gap := float64(int64(before))
	e.Total += took
	e.Bytes += bytes
	e.Before += before
	e.BeforeSquares += float64(gap * gap) // not fused, so that it rounds alike on every processor
	e.Count++
}

// Widen adds one call to the extremes.
func (e *Entry) Widen(took, before Rough) {
	e.Min, e.Max = min(e.Min, took), max(e.Max, took)
	e.BeforeMin, e.BeforeMax = min(e.BeforeMin, before), max(e.BeforeMax, before)
}

// Merge adds other's calls, of which there must be some, to e.
func (e *Entry) Merge(other *Entry) {
	e.Widen(other.Min, other.BeforeMin)
	e.Widen(other.Max, other.BeforeMax)
	e.Total += other.Total
	e.Bytes += other.Bytes
	e.Before += other.Before
	e.BeforeSquares += other.BeforeSquares
	e.Count += other.Count
}
