package findings

import (
	"fmt"
	"slices"

	"goipm/internal/analysis/phases"
	"goipm/internal/number"
	"goipm/report/profile"
)

// The least growth that is a finding. Less is what allocators, MPI's buffers and the profiler's own tables take as they warm up.
const (
	leastGrowth      = 32 << 20 // bytes
	leastGrowthShare = 0.1      // of the memory before it
	// Without a loop, only the length of a run tells growth from a set-up that touches its memory for the first time.
	shortestGrowthInLoop, shortestGrowth profile.Seconds = 1, 30
)

// Warns reports whether the finding is of something that has cost no time yet. Its Severity is 0, so it comes last.
func (f *Finding) Warns() bool { return f.Kind == "memory_growth" || f.OfRequest() }

// Warning is such a finding in one sentence.
func (f *Finding) Warning() string {
	if f.OfRequest() {
		return f.Summary
	}
	text := "The memory of " + f.Who().Phrase() + " keeps growing"
	if f.Full.Known {
		text += ", and at that pace would reach the limit about " + longTime(f.Full.Number) + " into the run"
	}
	return text + "."
}

// growth is a rank's memory rising to the end of a span.
type growth struct {
	from, to float64 // bytes
	rate     float64 // bytes in a second, lately
}

// growthOf reports whether the memory rose in each quarter of some intervals, and does not level off.
// Each end of a quarter has the least of the readings near it, so that what is freed again does not count.
func (t *timeline) growthOf(s *profile.Series, intervals []int) (g growth, grows bool) {
	intervals = slices.DeleteFunc(slices.Clone(intervals), func(i int) bool { return i >= len(s.List) || s.List[i].Memory <= 0 })
	const quarters = 4
	reach := len(intervals) / 10
	if reach == 0 {
		return g, false
	}
	var floor, at [quarters + 1]float64
	for k := range floor {
		near := intervals[k*(len(intervals)-reach)/quarters:][:reach]
		floor[k] = float64(s.List[slices.MinFunc(near, func(a, b int) int { return int(s.List[a].Memory - s.List[b].Memory) })].Memory)
		at[k] = float64(t.totals[near[0]].From)
	}
	// The first quarter may hold a first touch, so the pace to keep up is that of the others.
	rise := floor[quarters] - floor[1]
	for k := 1; k <= quarters; k++ {
		if floor[k]-floor[k-1] < rise/(quarters-1)*0.6 {
			return g, false
		}
	}
	g = growth{floor[0], float64(s.List[intervals[len(intervals)-1]].Memory), (floor[quarters] - floor[2]) / (at[quarters] - at[2])}
	return g, rise*quarters/(quarters-1) >= max(leastGrowth, leastGrowthShare*floor[1])
}

// memoryGrowth is charged nothing: it costs no time until it ends the job.
func memoryGrowth(r *run) (Finding, losses) {
	t := &r.time
	span, shortest := t.focus, shortestGrowth
	if main := phases.Main(t.phases); main != nil {
		span, shortest = main.Span, shortestGrowthInLoop
	}
	intervals := t.in(span)
	if len(intervals) == 0 || t.span(intervals).Length() < shortest {
		return Finding{}, losses{}
	}
	growths, rates := map[int]growth{}, map[int]float64{}
	for i := range t.Series {
		if g, grows := t.growthOf(&t.Series[i], intervals); grows && r.Row(t.Series[i].Rank) != nil {
			growths[t.Series[i].Rank], rates[t.Series[i].Rank] = g, g.rate
		}
	}
	if len(growths) == 0 {
		return Finding{}, losses{}
	}
	when := t.span(intervals)
	f := Finding{When: &when, Pervasive: true, Gain: profile.NotMeasured("growing memory costs no time until it runs out")}
	rate := func(row *profile.Row) float64 { return rates[row.Rank] }
	r.blame(&f, r.Ranks(func(row *profile.Row) bool { return rate(row) > 0 }), rate)
	rank, _ := most(rates)
	g := growths[rank]
	f.Evidence = fmt.Sprintf("Rank %d's resident memory grew from %s to %s %s, and at the end was still growing by %s a second.", rank, size(g.from), size(g.to), during(when), size(g.rate))
	if !t.Whole() {
		f.Evidence += fmt.Sprintf(" Only the %s ranks that stand out were judged.", count(len(t.Series)))
	}
	if left, limit := r.untilFull(growths, intervals); limit == "" {
		f.Full = profile.NotMeasured("the log has no memory limit")
		f.Evidence += " The log does not say what its limit is."
	} else {
		f.Full = profile.Estimated(float64(when.To) + left)
		f.Evidence += fmt.Sprintf(" At that pace %s about %s into the run.", limit, longTime(f.Full.Number))
	}
	f.Evidence += " That is a leak, or else an array that is being filled, which stops growing when it is full."
	f.Advice = "If the program keeps something of each step on purpose, make sure that the longest run fits. Otherwise look for memory that each step takes and never frees; " +
		"heaptrack or Valgrind's massif name the line. MPI requests that are never completed, and datatypes or communicators that are never freed, do it too."
	return f, losses{}
}

// untilFull returns the seconds from the end of some intervals until the first limit is reached, and says which in a clause; "" if none is known.
func (r *run) untilFull(growths map[int]growth, intervals []int) (soonest float64, limit string) {
	consider := func(bytes int64, g growth, words string) {
		if left := max(float64(bytes)-g.to, 0) / g.rate; bytes > 0 && g.rate > 0 && (limit == "" || left < soonest) {
			soonest, limit = left, fmt.Sprintf(words, size(float64(bytes)))
		}
	}
	type pool struct {
		host           string
		cgroup, shared int64
	}
	poolOf := func(row *profile.Row) pool { return pool{row.Host, row.MemoryLimit.Cgroup, row.MemoryLimit.Shared} }
	var pools map[pool]*growth
	usual := r.time.restGrowth(intervals)
	for i := range r.whole.Rows {
		row := &r.whole.Rows[i]
		g, grows := growths[row.Rank]
		if !grows {
			if g.to = float64(row.PeakMemory); r.time.Of(row.Rank) == nil {
				g.rate = usual
			}
		}
		sum := profile.At(&pools, poolOf(row))
		sum.to, sum.rate = sum.to+g.to, sum.rate+g.rate
	}
	for i := range r.whole.Rows {
		row := &r.whole.Rows[i]
		if g, grows := growths[row.Rank]; grows {
			consider(row.MemoryLimit.Own, g, fmt.Sprintf("rank %d would reach the %%s that its ulimit leaves", row.Rank))
			words := "the ranks of a host would fill its %s"
			if row.MemoryLimit.Cgroup != 0 {
				words = "the ranks of a cgroup would reach its limit of %s"
			}
			consider(row.MemoryLimit.Shared, *pools[poolOf(row)], words)
		}
	}
	return soonest, limit
}

// restGrowth is the bytes in a second by which the average rank without a series grew in the second half of some intervals.
func (t *timeline) restGrowth(intervals []int) float64 {
	rest := func(i int) float64 {
		all := t.totals[i].Memory
		for s := range t.Series {
			if list := t.Series[s].List; i < len(list) && list[i].Memory > 0 {
				all.Sum, all.N = all.Sum-float64(list[i].Memory), all.N-1
			}
		}
		return all.Mean()
	}
	half, end := intervals[len(intervals)/2], intervals[len(intervals)-1]
	return max(rest(end)-rest(half), 0) / float64(t.totals[end].From-t.totals[half].From)
}

func longTime(s float64) string {
	switch {
	case s >= 48*3600:
		return number.Short(s/(24*3600)) + " days"
	case s >= 2*3600:
		return number.Short(s/3600) + " hours"
	case s >= 120:
		return number.Short(s/60) + " minutes"
	}
	return seconds(s)
}
