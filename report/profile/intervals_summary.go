package profile

import (
	"cmp"
	"math"
	"slices"

	"goipm/internal/number"
)

// The bounds of a job's profile over time, which takes about 6 MB at most.
const (
	MaxSeries  = 128 // ranks that keep every interval
	MaxMapRows = 128 // groups of neighbouring ranks
)

// IntervalsSummary is a job's profile over time, at the widest of its ranks' widths. Ask Summary.IntervalsAbsent before showing it.
type IntervalsSummary struct {
	Width Seconds
	End   Seconds // of the rank that ran longest
	Ranks int     // that have intervals
	// Series has, in rank order, every rank of a job of up to MaxSeries. Of a larger one it has those that stand out:
	// by their work in the run or a part of it, its rise, fall or bursts, their file I/O, their memory or its rise.
	Series []Series

	Lacking   int  // ranks that ran and have no intervals
	Unaligned bool // the ranks' edges do not line up
	GroupSize int  // ranks in a row of the map; a power of two
	Rest      Rest
	Leaders   [traits][]Leader
}

// IntervalSums is what ranks did in an interval or a span, summed over them.
type IntervalSums struct {
	Sum  Interval // but Memory is the most of any rank
	Wall Seconds  // the time for which they ran
	Work Seconds  // the part of that outside MPI
	// These are Work, Sum.Parallel and Sum.GPU, with each rank counted once for each of its threads.
	ThreadWork, ThreadParallel, ThreadGPU Seconds
}

func sumsOf(did *Interval, ran Seconds, threads int) IntervalSums {
	work := max(ran-did.MPI(), 0)
	n := Seconds(threads)
	return IntervalSums{Sum: *did, Wall: ran, Work: work, ThreadWork: work * n, ThreadParallel: did.Parallel * n, ThreadGPU: did.GPU * n}
}

func (s *IntervalSums) add(other *IntervalSums) {
	s.Sum.Add(&other.Sum)
	s.Wall += other.Wall
	s.Work += other.Work
	s.ThreadWork += other.ThreadWork
	s.ThreadParallel += other.ThreadParallel
	s.ThreadGPU += other.ThreadGPU
}

// Idle is the threads' time in parallel regions that was not useful.
func (s *IntervalSums) Idle() Seconds { return max(s.ThreadParallel-s.Sum.Useful, 0) }

// IntervalTotal is one interval over all ranks. It is exact in a job of any size.
type IntervalTotal struct {
	Span
	IntervalSums
	// Spread is Work, in seconds, over the ranks that had not ended, and Memory the resident bytes of those that measured them.
	Spread, Memory Stat
}

// MapRow is a row of the map of ranks against time.
type MapRow struct {
	First, Last int    // the ranks that it stands for
	Ranks       int    // those of them that have intervals
	Work        []Stat // for each of the job's intervals: seconds outside MPI, over the ranks that had not ended
}

// IntervalsAbsent says why the job has no profile over time; "" if it has one.
func (s *Summary) IntervalsAbsent() string {
	t := &s.Intervals
	switch reason := cmp.Or(s.Failure(ModuleIntervals), s.MPIAbsent()); {
	case s.Job.ByIPM():
		return "IPM's logs have no profile over time"
	case reason != "":
		return reason
	case t.Ranks == 0:
		return "the log has no profile over time: it is of an earlier release, or IPM_MODULES left out intervals"
	case t.Lacking > 0:
		return "the log has no profile over time for " + number.Plural(t.Lacking, "rank")
	case t.Unaligned:
		return "the ranks' intervals do not line up"
	}
	return ""
}

// Len is the number of intervals.
func (t *IntervalsSummary) Len() int {
	n := len(t.Rest.Sums)
	for i := range t.Series {
		n = max(n, len(t.Series[i].List))
	}
	return n
}

// Span returns the time of interval i.
func (t *IntervalsSummary) Span(i int) Span { return spanOf(i, t.Width, t.End) }

// Whole reports whether every rank has its Series.
func (t *IntervalsSummary) Whole() bool { return len(t.Series) == t.Ranks }

// Of returns the Series of a rank, or nil.
func (t *IntervalsSummary) Of(rank int) *Series {
	if i, ok := slices.BinarySearchFunc(t.Series, rank, func(s Series, rank int) int { return cmp.Compare(s.Rank, rank) }); ok {
		return &t.Series[i]
	}
	return nil
}

// Totals returns each interval over all ranks.
func (t *IntervalsSummary) Totals() []IntervalTotal {
	totals := make([]IntervalTotal, t.Len())
	for i := range totals {
		totals[i].Span = t.Span(i)
	}
	for i, sums := range t.Rest.Sums {
		totals[i].IntervalSums, totals[i].Memory = sums, t.Rest.Memory.at(0)[i]
	}
	for _, group := range t.Rest.Groups {
		for i, work := range group.Work.at(0) {
			totals[i].Spread.Merge(work)
		}
	}
	for _, s := range t.Series {
		for i := range s.List {
			one := sumsOf(&s.List[i], s.Span(i).Length(), s.Threads)
			totals[i].add(&one)
			totals[i].Spread.Add(s.Rank, float64(one.Work))
			if memory := s.List[i].Memory; memory > 0 {
				totals[i].Memory.Add(s.Rank, float64(memory))
			}
		}
	}
	return totals
}

// Map returns the rows of the map of a job of size ranks, in rank order. Rows that have no rank are left out.
func (t *IntervalsSummary) Map(size int) []MapRow {
	var rows []MapRow
	n := t.Len()
	rowOf := func(rank int) *MapRow {
		first := rank - rank%t.GroupSize
		i, ok := slices.BinarySearchFunc(rows, first, func(row MapRow, first int) int { return cmp.Compare(row.First, first) })
		if !ok {
			rows = slices.Insert(rows, i, MapRow{First: first, Last: max(min(first+t.GroupSize, size)-1, rank), Work: make([]Stat, n)})
		}
		return &rows[i]
	}
	for _, group := range t.Rest.Groups {
		row := rowOf(group.First)
		row.Ranks = group.Ranks
		copy(row.Work, group.Work.at(0))
	}
	for _, s := range t.Series {
		row := rowOf(s.Rank)
		row.Ranks++
		for i := range s.List {
			row.Work[i].Add(s.Rank, float64(s.Work(i)))
		}
	}
	return rows
}

func (t *IntervalsSummary) add(r *Rank) {
	s, ok := SeriesOf(r)
	if !ok || r.Rank < 0 {
		if r.Wall > 0 {
			t.Lacking++
		}
		return
	}
	leads := false
	for trait, score := range s.scores() {
		leads = t.enter(trait, Leader{r.Rank, score}) || leads
	}
	groupSize := 1
	for max(r.Job.Size-1, r.Rank)/groupSize >= MaxMapRows {
		groupSize *= 2
	}
	t.widen(s.Width, groupSize)
	s.widen(t.doublings(s.Width, t.Width), t.Width)
	t.End = max(t.End, s.End)
	if t.Ranks++; !leads && t.Ranks > MaxSeries+1 {
		t.Rest.add(&s, t.GroupSize)
		return
	}
	t.Series = insertByRank(t.Series, s, seriesRank)
	t.prune()
}

func seriesRank(s *Series) int { return s.Rank }

func (t *IntervalsSummary) merge(other *IntervalsSummary) {
	t.Lacking += other.Lacking
	if other.Ranks == 0 {
		return
	}
	t.widen(other.Width, other.GroupSize)
	other.widen(t.Width, t.GroupSize)
	t.Ranks, t.End, t.Unaligned = t.Ranks+other.Ranks, max(t.End, other.End), t.Unaligned || other.Unaligned
	for trait, list := range other.Leaders {
		for _, leader := range list {
			t.enter(trait, leader)
		}
	}
	t.Series = mergeByRank(t.Series, other.Series, seriesRank)
	t.Rest.merge(&other.Rest, t.GroupSize)
	t.prune()
}

// widen makes the intervals and the groups at least so wide.
func (t *IntervalsSummary) widen(width Seconds, groupSize int) {
	if width > t.Width && t.Ranks > 0 {
		doublings := t.doublings(t.Width, width)
		for i := range t.Series {
			t.Series[i].widen(doublings, width)
		}
		t.Rest.widen(doublings)
	}
	t.Width = max(t.Width, width)
	if groupSize > t.GroupSize {
		groups := t.Rest.Groups
		t.GroupSize, t.Rest.Groups = groupSize, nil
		t.Rest.takeGroups(groups, groupSize)
	}
}

// doublings returns how often the narrow width doubles to give the wide one, and notes if it never does.
func (t *IntervalsSummary) doublings(narrow, wide Seconds) int {
	const rounding = 1e-3
	exact := math.Log2(float64(wide)) - math.Log2(float64(narrow))
	t.Unaligned = t.Unaligned || math.Abs(exact-math.Round(exact)) > rounding
	return int(math.Round(exact))
}
