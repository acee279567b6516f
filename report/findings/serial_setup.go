package findings

import (
	"fmt"
	"slices"

	"goipm/internal/analysis/phases"
)

// serial reports whether an interval's busiest rank worked over twice as long as the others, which no core's speed explains.
func (t *timeline) serial(i int) bool { return t.totals[i].Spread.Max > 2*t.others(i) }

// setUp returns the intervals before and between the main loops.
func (t *timeline) setUp() (intervals []int) {
	for _, phase := range t.phases {
		if phase.Kind == phases.Setup {
			intervals = append(intervals, t.in(phase.Span)...)
		}
	}
	if len(t.phases) > 0 || t.focus.From > 0 {
		return intervals
	}
	// Without a loop it is a serial start, if most of the work follows and is not serial.
	all := t.in(t.focus)
	var end, lead, longest int
	for n, i := range all {
		if lead--; t.serial(i) {
			lead += 2
		}
		if lead > longest {
			end, longest = n+1, lead
		}
	}
	start, rest := t.tally(all[:end]), t.tally(all[end:])
	if rest.work < start.work/2 || rest.work < 0.75*rest.busiest {
		return nil
	}
	return all[:end]
}

// serialSetup is charged the waiting for ranks that work alone before a main loop.
func serialSetup(r *run) (Finding, losses) {
	t := &r.time
	intervals := slices.DeleteFunc(t.setUp(), func(i int) bool { return !t.serial(i) })
	if len(intervals) == 0 {
		return Finding{}, losses{}
	}
	sum := t.tally(intervals)
	f, charge := r.timed(t.span(intervals), claim{intervals, sum.lead(), sum.files}, sum.busiest-sum.work)
	rank, work := most(sum.ranks)
	who := fmt.Sprintf("rank %d worked for %s while the others mostly waited", rank, seconds(work))
	if work < sum.busiest/2 {
		who = fmt.Sprintf("the ranks worked one after another for %s", seconds(sum.busiest))
	}
	f.Evidence = fmt.Sprintf("In the set-up, %s, %s.", during(*f.When), who)
	f.Advice = "Let every rank set up its own part, or prepare the input once in a job of its own."
	if files := sum.files * float64(t.Ranks/f.Ranks.Len()); files > sum.busiest/4 {
		f.Evidence += fmt.Sprintf(" File calls took %s of that, reading %s and writing %s.", seconds(min(files, sum.busiest)), size(sum.read), size(sum.written))
		f.Advice = "Let every rank read its own part of the input, in binary, with collective MPI-IO, parallel HDF5 or PnetCDF."
		f.Written = int64(sum.written)
	}
	f.Advice += " The set-up is paid once, so it matters less in a longer run."
	if len(t.phases) > 0 && r.Part == nil {
		f.Advice += " To judge the main loop alone, use goipm parse --phase loop."
	}
	return f, r.unlessStarved(&f, sum.busiest, charge)
}
