package profile

import (
	"math"
	"slices"
)

// Series is one rank's profile over time as a Summary has it: at the job's width, with each time held within its whole.
type Series struct {
	Rank    int
	Threads int // at least 1
	Width   Seconds
	End     Seconds // of the last interval. A rank that ended early has a shorter List than the job
	List    []Interval
}

// SeriesOf returns a copy of the rank's intervals, and whether it has any that can be used.
func SeriesOf(r *Rank) (Series, bool) {
	in := r.Intervals
	if in == nil || len(in.List) == 0 || len(in.List) > MaxIntervals || !(in.Width > 0 && in.Width < maxWidth && r.Wall > 0) {
		return Series{}, false
	}
	s := Series{Rank: r.Rank, Threads: max(r.OpenMP.Team().Threads, 1), Width: in.Width, End: min(r.Wall, in.Width*Seconds(len(in.List)))}
	s.List = slices.Clone(in.List[:min(intervalsUpTo(s.End, s.Width), len(in.List))])
	for _, late := range in.List[len(s.List):] { // the rank's window opened a little after the job's
		s.List[len(s.List)-1].Add(&late)
	}
	for i := range s.List {
		if r.GPUs == nil { // its module failed
			s.List[i].GPU = 0
		}
		s.List[i].confine(s.Span(i).Length(), s.Threads)
	}
	return s, true
}

// maxWidth is some thirty years.
const maxWidth = 1e9

// intervalsUpTo is the number of intervals of a run that ends at end. Rounding makes no interval of its own.
func intervalsUpTo(end, width Seconds) int {
	return max(int(min(math.Ceil(float64(end/width)-1e-9), MaxIntervals)), 1)
}

func spanOf(i int, width, end Seconds) Span {
	return Span{min(Seconds(i)*width, end), min(Seconds(i+1)*width, end)}
}

// Span returns the time of interval i; an empty one if the rank had ended.
func (s *Series) Span(i int) Span { return spanOf(i, s.Width, s.End) }

// Work is the rank's time outside MPI in interval i; 0 if it had ended. File I/O is work, as it is for POP.
func (s *Series) Work(i int) Seconds {
	if i < 0 || i >= len(s.List) {
		return 0
	}
	return max(s.Span(i).Length()-s.List[i].MPI(), 0)
}

// Over returns what the rank did in a span, and for how much of it the rank ran. Memory is the most in the span.
func (s *Series) Over(span Span) (did Interval, ran Seconds) {
	span = span.Within(s.End)
	did = intervalOver(span, s.Width, s.End, len(s.List), func(i int) *Interval { return &s.List[i] })
	did.confine(span.Length(), s.Threads)
	return did, span.Length()
}

// WorkOver is the rank's time outside MPI in a span.
func (s *Series) WorkOver(span Span) Seconds {
	did, ran := s.Over(span)
	return max(ran-did.MPI(), 0)
}

// widen merges neighbours, so many times over.
func (s *Series) widen(doublings int, width Seconds) {
	for ; doublings > 0 && len(s.List) > 1; doublings-- {
		s.List = halve(s.List, (*Interval).Add)
	}
	s.Width = width
}

// halve merges each pair of neighbours, in place.
func halve[T any](list []T, add func(into, other *T)) []T {
	for i := range list {
		if i%2 == 0 {
			list[i/2] = list[i]
		} else {
			add(&list[i/2], &list[i])
		}
	}
	return list[:(len(list)+1)/2]
}

// Within returns the part of the span that lies between 0 and end.
func (s Span) Within(end Seconds) Span {
	from := bounded(s.From, end)
	return Span{from, max(bounded(s.To, end), from)}
}

// bounded holds x between 0 and most, even if it is no number.
func bounded(x, most Seconds) Seconds {
	if x > 0 {
		return min(x, most)
	}
	return 0
}

func saturated(a, b int64) int64 {
	a, b = max(a, 0), max(b, 0)
	return a + min(b, math.MaxInt64-a)
}

// confine holds each time within its whole, so that clocks' jitter cannot break an identity.
func (i *Interval) confine(length Seconds, threads int) {
	i.PointToPoint, i.Collective, i.OtherMPI = bounded(i.PointToPoint, length), bounded(i.Collective, length), bounded(i.OtherMPI, length)
	if mpi := i.MPI(); mpi > length {
		i.PointToPoint, i.Collective, i.OtherMPI = i.PointToPoint*length/mpi, i.Collective*length/mpi, i.OtherMPI*length/mpi
	}
	work := max(length-i.MPI(), 0)
	i.FileIO, i.GPU = bounded(i.FileIO, work), bounded(i.GPU, work)
	i.Parallel = bounded(i.Parallel, work-i.GPU)
	i.Useful = bounded(i.Useful, i.Parallel*Seconds(threads))
	i.Sent, i.Read, i.Written, i.Memory = max(i.Sent, 0), max(i.Read, 0), max(i.Written, 0), max(i.Memory, 0)
}
