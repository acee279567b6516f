package profile

import (
	"cmp"
	"slices"
)

// Levels is a quantity over ranks in each interval: first at the job's width, then at twice that, and so on up to one
// interval for the run. The extremes of wider intervals do not follow from those of narrower ones, so all are kept.
type Levels [][]Stat

// add takes in one rank's values, which it overwrites. Those below least do not count.
func (l *Levels) add(rank int, values []float64, least float64, join func(into, other *float64)) {
	l.grow(len(values))
	for _, level := range *l {
		for i, value := range values {
			if value >= least {
				level[i].Add(rank, value)
			}
		}
		values = halve(values, join)
	}
}

// grow makes room for n intervals. A new level starts as the old top one, which already had the whole run in one interval.
func (l *Levels) grow(n int) {
	if n <= len(l.at(0)) {
		return
	}
	for level := 0; ; level, n = level+1, (n+1)/2 {
		if level == len(*l) {
			*l = append(*l, slices.Clone(l.at(level)[:min(level, 1)]))
		}
		if (*l)[level] = extended((*l)[level], n); n == 1 {
			return
		}
	}
}

func extended[T any](list []T, n int) []T { return append(list, make([]T, max(n-len(list), 0))...) }

func (l *Levels) at(level int) []Stat {
	if len(*l) == 0 {
		return nil
	}
	return (*l)[min(level, len(*l)-1)]
}

func (l *Levels) merge(other Levels) {
	if len(*l) == 0 {
		*l = other
		return
	}
	l.grow(len(other.at(0)))
	for level, into := range *l {
		for i, stat := range other.at(level) {
			into[i].Merge(stat)
		}
	}
}

func (l *Levels) widen(doublings int) {
	if len(*l) > 0 {
		*l = slices.Delete(*l, 0, min(doublings, len(*l)-1))
	}
}

// most is a bound on one rank's sum over the intervals from first up to end, by the fewest wide intervals that make them up.
func (l *Levels) most(first, end int) (sum float64) {
	for level := 0; ; level, first, end = level+1, (first+1)/2, end/2 {
		list := l.at(level)
		if end = min(end, len(list)); first >= end {
			return sum
		}
		if len(list) == 1 {
			return sum + list[0].Max
		}
		if first%2 == 1 {
			sum += list[first].Max
		}
		if end%2 == 1 && end == len(list) {
			end++ // the last interval has no neighbour to merge with
		} else if end%2 == 1 {
			sum += list[end-1].Max
		}
	}
}

// Rest sums up the ranks of a large job that have no Series. Read it through the methods of IntervalsSummary.
type Rest struct {
	Sums   []IntervalSums
	Memory Levels
	Groups []Group // in rank order
}

// Group is the work of the ranks without a Series in one row of the map.
type Group struct {
	First int // a multiple of IntervalsSummary.GroupSize
	Ranks int
	Work  Levels
}

func (r *Rest) group(first int) *Group {
	i, ok := slices.BinarySearchFunc(r.Groups, first, func(g Group, first int) int { return cmp.Compare(g.First, first) })
	if !ok {
		r.Groups = slices.Insert(r.Groups, i, Group{First: first})
	}
	return &r.Groups[i]
}

func (r *Rest) add(s *Series, groupSize int) {
	var work, memory [MaxIntervals]float64
	r.Sums = extended(r.Sums, len(s.List))
	for i := range s.List {
		one := sumsOf(&s.List[i], s.Span(i).Length(), s.Threads)
		r.Sums[i].add(&one)
		work[i], memory[i] = float64(one.Work), float64(s.List[i].Memory)
	}
	group := r.group(s.Rank - s.Rank%groupSize)
	group.Ranks++
	group.Work.add(s.Rank, work[:len(s.List)], 0, func(into, other *float64) { *into += *other })
	r.Memory.add(s.Rank, memory[:len(s.List)], 1, func(into, other *float64) { *into = max(*into, *other) })
}

func (r *Rest) merge(other *Rest, groupSize int) {
	r.Sums = extended(r.Sums, len(other.Sums))
	for i := range other.Sums {
		r.Sums[i].add(&other.Sums[i])
	}
	r.Memory.merge(other.Memory)
	r.takeGroups(other.Groups, groupSize)
}

func (r *Rest) takeGroups(groups []Group, groupSize int) {
	for _, other := range groups {
		group := r.group(other.First - other.First%groupSize)
		group.Ranks += other.Ranks
		group.Work.merge(other.Work)
	}
}

func (r *Rest) widen(doublings int) {
	r.Memory.widen(doublings)
	for i := range r.Groups {
		r.Groups[i].Work.widen(doublings)
	}
	for ; doublings > 0 && len(r.Sums) > 1; doublings-- {
		r.Sums = halve(r.Sums, (*IntervalSums).add)
	}
}

func (r *Rest) over(span Span, width, end Seconds) IntervalSums {
	n := len(r.Sums)
	span = span.Within(Seconds(n) * width)
	time := func(of func(*IntervalSums) Seconds) Seconds {
		return Seconds(sumOver(span, width, end, n, func(i int) float64 { return float64(of(&r.Sums[i])) }))
	}
	return IntervalSums{
		Sum:            intervalOver(span, width, end, n, func(i int) *Interval { return &r.Sums[i].Sum }),
		Wall:           time(func(s *IntervalSums) Seconds { return s.Wall }),
		Work:           time(func(s *IntervalSums) Seconds { return s.Work }),
		ThreadWork:     time(func(s *IntervalSums) Seconds { return s.ThreadWork }),
		ThreadParallel: time(func(s *IntervalSums) Seconds { return s.ThreadParallel }),
		ThreadGPU:      time(func(s *IntervalSums) Seconds { return s.ThreadGPU }),
	}
}

// busiest returns bounds on the largest work of one rank in a span. Some rank of a group did at least its mean, and none more
// than the extremes together. Intervals that the span cuts count in part, as they do for a Series.
func (r *Rest) busiest(span Span, width, end Seconds) (least, most float64) {
	for _, group := range r.Groups {
		list := group.Work.at(0)
		within := span.Within(Seconds(len(list)) * width)
		sum := func(of Span, value func(i int) float64) float64 { return sumOver(of, width, end, len(list), value) }
		least = max(least, sum(within, func(i int) float64 { return list[i].Sum })/float64(max(group.Ranks, 1)))
		first, last := covered(within, width, len(list))
		if last < first {
			continue
		}
		extreme := func(i int) float64 { return list[i].Max }
		bound := 0.0
		if own := spanOf(first, width, end); within.From > own.From {
			bound, first = sum(Span{within.From, min(own.To, within.To)}, extreme), first+1
		}
		if own := spanOf(last, width, end); within.To < own.To && last >= first {
			bound, last = bound+sum(Span{own.From, within.To}, extreme), last-1
		}
		most = max(most, bound+group.Work.most(first, last+1))
	}
	return least, min(max(least, most), float64(span.Length()))
}
