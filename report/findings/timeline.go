package findings

import (
	"fmt"
	"slices"

	"goipm/internal/analysis/phases"
	"goipm/report/profile"
)

// timeline is what the findings with a time look at: the intervals that lie in the report's focus.
type timeline struct {
	*profile.IntervalsSummary
	totals []profile.IntervalTotal
	focus  profile.Span
	phases []phases.Phase
	taken  []bool // by interval: a finding has its loss
}

// timelineOf has no intervals and no phases where the log has no profile over time.
func timelineOf(s *profile.Summary, focus profile.Span) timeline {
	if s.IntervalsAbsent() != "" {
		return timeline{IntervalsSummary: &profile.IntervalsSummary{}}
	}
	totals := s.Intervals.Totals()
	return timeline{&s.Intervals, totals, focus, phases.Of(s), make([]bool, len(totals))}
}

// in returns the intervals of a span that are in focus.
func (t *timeline) in(span profile.Span) (intervals []int) {
	for i := range t.totals {
		if middle := (t.totals[i].From + t.totals[i].To) / 2; middle > max(span.From, t.focus.From) && middle < min(span.To, t.focus.To) && t.length(i) > 0 {
			intervals = append(intervals, i)
		}
	}
	return intervals
}

func (t *timeline) length(i int) float64 { return float64(t.totals[i].Length()) }

// span runs from the first of some intervals to the last.
func (t *timeline) span(intervals []int) profile.Span {
	return profile.Span{From: max(t.totals[intervals[0]].From, t.focus.From), To: min(t.totals[intervals[len(intervals)-1]].To, t.focus.To)}
}

// others is the mean work in an interval of all ranks but the busiest, or that of the only rank.
func (t *timeline) others(i int) float64 {
	if t.Ranks == 1 {
		return float64(t.totals[i].Work)
	}
	return max(float64(t.totals[i].Work)-t.totals[i].Spread.Max, 0) / float64(t.Ranks-1)
}

// A loop is the intervals of a main loop that no finding has taken.
type loop struct {
	intervals []int
	steps     float64 // in focus; 0 if they were not counted
	step      float64 // the seconds of a usual one; 0 if not known
	least     float64 // those of the shortest
}

// fewestSteps is the least that a loop needs for a change over time to be told from what happens within a step.
const fewestSteps = 16

func (t *timeline) loops() (loops []loop) {
	for _, phase := range t.phases {
		all := t.in(phase.Span)
		if phase.Kind != phases.Loop || len(all) == 0 {
			continue
		}
		l := loop{steps: float64(phase.Iterations) * min(float64(t.span(all).Length()/phase.Length()), 1), step: float64(phase.Typical), least: float64(phase.Least)}
		if l.step == 0 && phase.Iterations > 0 {
			l.step = float64(phase.Length()) / float64(phase.Iterations)
		}
		if l.intervals = slices.DeleteFunc(all, func(i int) bool { return t.taken[i] }); len(l.intervals) >= fewestSteps {
			loops = append(loops, l)
		}
	}
	return loops
}

// tally is a sum of intervals. Its times are seconds of the average rank.
type tally struct {
	length, work, files float64
	busiest             float64         // the work of each interval's busiest rank
	read, written       float64         // bytes of all ranks
	ranks               map[int]float64 // the work of those that have a series
}

func (t *timeline) tally(intervals []int) tally {
	sum, n := tally{ranks: map[int]float64{}}, float64(t.Ranks)
	for _, i := range intervals {
		total := &t.totals[i]
		sum.length, sum.work, sum.files = sum.length+t.length(i), sum.work+float64(total.Work)/n, sum.files+float64(total.Sum.FileIO)/n
		sum.busiest, sum.read, sum.written = sum.busiest+total.Spread.Max, sum.read+float64(total.Sum.Read), sum.written+float64(total.Sum.Written)
		for s := range t.Series {
			sum.ranks[t.Series[s].Rank] += float64(t.Series[s].Work(i))
		}
	}
	return sum
}

// most returns the rank with the most seconds, and those.
func most(ranks map[int]float64) (rank int, seconds float64) {
	rank = -1
	for r, s := range ranks {
		if rank < 0 || s > seconds || s == seconds && r < rank {
			rank, seconds = r, s
		}
	}
	return rank, seconds
}

// A claim is what a finding with a time takes out of the run, so that later kinds judge only the rest.
type claim struct {
	intervals []int
	extra     map[int]float64 // by rank: its work beyond that of the average one
	files     float64         // the average rank's time in file calls
}

// lead returns each rank's work beyond the average.
func (s tally) lead() map[int]float64 {
	lead := map[int]float64{}
	for rank, work := range s.ranks {
		lead[rank] = work - s.work
	}
	return lead
}

// timed starts a finding about ranks that worked while the others waited for so many seconds of the average rank.
// That waiting is POP's imbalance as far as those ranks are the busiest of the whole run, and otherwise serialisation.
func (r *run) timed(when profile.Span, c claim, waiting float64) (Finding, losses) {
	r.claim = c
	_, top := most(c.extra)
	extra := func(row *profile.Row) float64 { return c.extra[row.Rank] }
	f := Finding{When: &when, Gain: profile.Estimated(max(waiting, 0))}
	r.blame(&f, r.Ranks(func(row *profile.Row) bool { return extra(row) >= top/2 }), extra)
	if n := f.Ranks.Len(); n < len(r.Rows) {
		f.Extra = profile.Seconds(top * float64(len(r.Rows)) / float64(len(r.Rows)-n))
	}
	loss := waiting / r.runtime
	return f, r.draw(losses{imbalance: min(r.imbalanceFrom(extra), loss)}.within(r.left), loss, serialisation, undivided, imbalance, transfer)
}

// draw raises a charge to a sum, from what is left of some accounts in their order.
func (r *run) draw(charge losses, sum float64, from ...account) losses {
	for _, a := range from {
		charge[a] += max(min(sum-charge.sum(), r.left[a]-charge[a]), 0)
	}
	return charge
}

// setAside takes a finding's claim out of the run.
func (r *run) setAside(c claim, charge losses) {
	for _, i := range c.intervals {
		r.time.taken[i] = true
	}
	r.filesLeft = max(r.filesLeft-profile.Share(c.files, r.Stat(fileTime).Mean()), 0)
	if len(c.extra) == 0 {
		return
	}
	for rank, extra := range c.extra {
		r.aside[rank] += extra
	}
	before := r.work
	r.work = r.Stat(r.workOf)
	r.pace = r.paceOfRanks()
	// One rank's set-up can hide another's load in the totals, so that the waiting for that one passed for serialisation.
	change := (r.work.Max - r.work.Mean() - before.Max + before.Mean()) / r.runtime
	r.lost[imbalance] = max(r.lost[imbalance]+change, 0)
	hidden := max(change+charge[imbalance], 0)
	for _, from := range []account{serialisation, undivided} {
		moved := min(hidden, r.left[from])
		r.left[imbalance], r.left[from], hidden = r.left[imbalance]+moved, r.left[from]-moved, hidden-moved
	}
}

// withoutCPU reports whether some of the ranks had no CPU for long enough to explain a delay of so many seconds.
func (r *run) withoutCPU(ranks profile.RankSet, delay float64) bool {
	return slices.ContainsFunc(r.whole.Rows, func(row profile.Row) bool { return ranks.Has(row.Rank) && float64(row.Queued) > delay/2 })
}

// onlyImbalance is the charge of a delay that a lack of CPUs may have caused. It keeps what the findings about CPUs
// have left of its imbalance, which would otherwise be load imbalance, with advice that does not fit.
func (r *run) onlyImbalance(charge losses) losses {
	return losses{imbalance: min(charge[imbalance], r.imbalanceFrom(func(row *profile.Row) float64 { return r.claim.extra[row.Rank] }))}
}

// unlessStarved returns a charge, or only its imbalance if the finding's ranks may have lacked a CPU for the delay.
func (r *run) unlessStarved(f *Finding, delay float64, charge losses) losses {
	if f.Written == 0 && r.withoutCPU(f.Ranks, delay) {
		return r.onlyImbalance(charge)
	}
	return charge
}

// during is "between 1.50 s and 4.60 s".
func during(span profile.Span) string {
	if span.From == 0 {
		return "between the start and " + seconds(span.To)
	}
	return fmt.Sprintf("between %s and %s", seconds(span.From), seconds(span.To))
}
