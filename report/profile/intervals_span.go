package profile

import "math"

// This file sums intervals over a span whose ends need not be their edges.

// covered returns the first and the last of n intervals that a span within the run touches; last is less than first if none.
func covered(span Span, width Seconds, n int) (first, last int) {
	if n == 0 || span.Length() <= 0 {
		return 0, -1
	}
	last = min(intervalsUpTo(span.To, width), n) - 1
	return min(int(min(span.From/width+1e-9, MaxIntervals)), last), last
}

// sumOver sums a quantity of n intervals over a span within the run.
func sumOver(span Span, width, end Seconds, n int, value func(i int) float64) float64 {
	first, last := covered(span, width, n)
	if last < first {
		return 0
	}
	var sum float64
	for i := first; i < last; i++ {
		sum += value(i)
	}
	return max(sum+partBefore(span.To, last, width, end, n, value)-partBefore(span.From, first, width, end, n, value), 0)
}

// partBefore returns how much of interval i's quantity came before a time. If the interval's rate lies between those of its
// neighbours, it ran first at the one's rate and then at the other's: that is exact where a phase ends, which is where spans do.
// Otherwise it ran evenly. Either way the parts add up to the whole.
func partBefore(at Seconds, i int, width, end Seconds, n int, value func(i int) float64) float64 {
	own := spanOf(i, width, end)
	length, elapsed := float64(own.Length()), float64(at-own.From)
	switch {
	case elapsed >= length:
		return value(i)
	case elapsed <= 0:
		return 0
	}
	rate := value(i) / length
	if next := spanOf(i+1, width, end).Length(); i > 0 && i+1 < n && next > 0 {
		before, after := value(i-1)/float64(width), value(i+1)/float64(next)
		if (before-rate)*(rate-after) > 0 {
			change := length * (rate - after) / (before - after)
			return before*min(elapsed, change) + after*max(elapsed-change, 0)
		}
	}
	return rate * elapsed
}

func intervalOver(span Span, width, end Seconds, n int, at func(i int) *Interval) Interval {
	time := func(of func(*Interval) Seconds) Seconds {
		return Seconds(sumOver(span, width, end, n, func(i int) float64 { return float64(of(at(i))) }))
	}
	bytes := func(of func(*Interval) int64) int64 {
		return int64(min(math.Round(sumOver(span, width, end, n, func(i int) float64 { return float64(of(at(i))) })), 1<<62))
	}
	did := Interval{
		PointToPoint: time(func(i *Interval) Seconds { return i.PointToPoint }),
		Collective:   time(func(i *Interval) Seconds { return i.Collective }),
		OtherMPI:     time(func(i *Interval) Seconds { return i.OtherMPI }),
		FileIO:       time(func(i *Interval) Seconds { return i.FileIO }),
		GPU:          time(func(i *Interval) Seconds { return i.GPU }),
		Parallel:     time(func(i *Interval) Seconds { return i.Parallel }),
		Useful:       time(func(i *Interval) Seconds { return i.Useful }),
		Sent:         bytes(func(i *Interval) int64 { return i.Sent }),
		Read:         bytes(func(i *Interval) int64 { return i.Read }),
		Written:      bytes(func(i *Interval) int64 { return i.Written }),
	}
	for i, last := covered(span, width, n); i <= last; i++ {
		did.Memory = max(did.Memory, at(i).Memory)
	}
	return did
}

// SpanTotal is what all ranks did in a span.
type SpanTotal struct {
	Span // as far as it lies within the run
	IntervalSums
	// Busiest is the largest Work of one rank, in seconds. It is an estimate with a range where a rank without a Series may
	// have worked more than BusiestRank, which is the busiest of those that have one.
	Busiest     Value
	BusiestRank int
	// Doubt is the most by which one rank's time can be wrong, because the span's ends lie inside intervals.
	Doubt Seconds
}

// Over returns what all ranks did in a span.
func (t *IntervalsSummary) Over(span Span) SpanTotal {
	span = span.Within(t.End)
	total := SpanTotal{Span: span, IntervalSums: t.Rest.over(span, t.Width, t.End), Doubt: t.Doubt(span)}
	var busiest Stat
	for i := range t.Series {
		s := &t.Series[i]
		did, ran := s.Over(span)
		one := sumsOf(&did, ran, s.Threads)
		total.add(&one)
		busiest.Add(s.Rank, float64(one.Work))
	}
	total.Busiest, total.BusiestRank = Measured(busiest.Max), busiest.MaxRank
	if least, most := t.Rest.busiest(span, t.Width, t.End); most > busiest.Max+1e-9*float64(t.End) {
		least = max(least, busiest.Max)
		total.Busiest = Estimated(least).Between(least, most)
	}
	return total
}

// Doubt is the time from each end of a span to the nearest edge of an interval.
func (t *IntervalsSummary) Doubt(span Span) (doubt Seconds) {
	span = span.Within(t.End)
	first, last := covered(span, t.Width, t.Len())
	if last < first {
		return 0
	}
	a, b := t.Span(first), t.Span(last)
	return max(min(span.From-a.From, a.To-span.From), 0) + max(min(span.To-b.From, b.To-span.To), 0)
}
