package profile

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"goipm/record/mpicall"
)

// Add takes in one rank's value.
func (s *Stat) Add(rank int, value float64) {
	s.Merge(Stat{N: 1, Sum: value, Min: value, Max: value, MinRank: rank, MaxRank: rank})
}

// Merge takes in the values of other ranks. Of equal extremes it keeps the
// lower rank, so that the order of merging does not show.
func (s *Stat) Merge(other Stat) {
	if other.N == 0 {
		return
	}
	if s.N == 0 || other.Min < s.Min || other.Min == s.Min && other.MinRank < s.MinRank {
		s.Min, s.MinRank = other.Min, other.MinRank
	}
	if s.N == 0 || other.Max > s.Max || other.Max == s.Max && other.MaxRank < s.MaxRank {
		s.Max, s.MaxRank = other.Max, other.MaxRank
	}
	s.N += other.N
	s.Sum += other.Sum
}

// Mean is the average over the ranks that have a value; 0 if none has.
func (s Stat) Mean() float64 {
	if s.N == 0 {
		return 0
	}
	return s.Sum / float64(s.N)
}

// Over returns the Stat over n ranks, of which those without a value count as
// 0. MinRank is then -1 if there are such ranks.
func (s Stat) Over(n int) Stat {
	if s.N < n {
		s.N, s.Min, s.MinRank = n, 0, -1
	}
	return s
}

// AddBytes sums two numbers of bytes. If either is Unknown, so is the sum.
func AddBytes(a, b int64) int64 {
	if a < 0 || b < 0 || a+b < 0 {
		return Unknown
	}
	return a + b
}

// SizeLimit returns the Limit of the SizeClass that holds a message of size bytes.
func SizeLimit(size int64) int64 {
	if size <= 0 {
		return 0
	}
	return 1 << min(bits.Len64(uint64(size-1)), 62)
}

// Add sums other into c.
func (c *Call) Add(other Call) {
	c.Count += other.Count
	c.Untimed += other.Untimed
	c.Time += other.Time
	c.Bytes = AddBytes(c.Bytes, other.Bytes)
	c.Sent = AddBytes(c.Sent, other.Sent)
	c.Received = AddBytes(c.Received, other.Received)
}

// movesOwnBytes is false for the receive of MPI_Sendrecv, whose bytes are those sent.
func (e *Entry) movesOwnBytes() bool {
	return e.Flow.Moves() && (!e.Part || e.Flow != Receives || mpicall.Lookup(e.Call).Kind != mpicall.Exchange)
}

// Total returns what the entry adds to the total of its function.
func (e *Entry) Total() Call {
	call := Call{Name: e.Call}
	if !e.Part {
		call.Count, call.Untimed, call.Time = e.Count, e.Untimed, e.Time
	}
	if e.movesOwnBytes() {
		call.Bytes = e.Bytes
	}
	switch e.Flow {
	case Sends:
		call.Sent = e.Bytes
	case Receives:
		call.Received = e.Bytes
	default:
	}
	return call
}

// Add takes in all that one rank did. Call it once for each rank, or Time
// will count the rank twice.
func (t *CallTotal) Add(rank int, call Call) {
	one := CallTotal{Count: call.Count, Untimed: call.Untimed, Bytes: call.Bytes, Sent: call.Sent, Received: call.Received}
	one.Time.Add(rank, float64(call.Time))
	t.Merge(&one)
}

// Span widens the range of a single call's time. A longest of 0 stands for no calls.
func (t *CallTotal) Span(shortest, longest Seconds) {
	if longest <= 0 {
		return
	}
	if t.Max == 0 || shortest < t.Min {
		t.Min = shortest
	}
	t.Max = max(t.Max, longest)
}

// Merge takes in the calls of other ranks.
func (t *CallTotal) Merge(other *CallTotal) {
	t.Count += other.Count
	t.Untimed += other.Untimed
	t.Bytes = AddBytes(t.Bytes, other.Bytes)
	t.Sent = AddBytes(t.Sent, other.Sent)
	t.Received = AddBytes(t.Received, other.Received)
	t.Time.Merge(other.Time)
	t.Span(other.Min, other.Max)
}

// At returns (*m)[key], having made the map and the value if they were missing.
func At[K comparable, V any](m *map[K]*V, key K) *V {
	value := (*m)[key]
	if value == nil {
		if *m == nil {
			*m = map[K]*V{}
		}
		value = new(V)
		(*m)[key] = value
	}
	return value
}

// MergeTotals merges each total of from into that of the same key in *into.
func MergeTotals[K comparable](into *map[K]*CallTotal, from map[K]*CallTotal) {
	for key, total := range from {
		At(into, key).Merge(total)
	}
}

// ByTime returns the names of calls, the one that took longest first.
func ByTime(calls map[string]*CallTotal) []string {
	return slices.SortedFunc(maps.Keys(calls), func(a, b string) int {
		return cmp.Or(cmp.Compare(calls[b].Time.Sum, calls[a].Time.Sum), cmp.Compare(calls[b].Count, calls[a].Count), cmp.Compare(a, b))
	})
}
