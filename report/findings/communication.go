package findings

import (
	"fmt"

	"goipm/report/pop"
	"goipm/report/waits"
)

// communication stands for waiting and transfer together, where the log cannot tell them apart.
func communication(r *run) (Finding, losses) {
	if r.doubted {
		return r.withinRange()
	}
	f, charge := r.unplaced(losses{undivided: r.left[undivided]})
	f.Evidence += fmt.Sprintf(" Whether that was waiting or transfer is not measured: %s.", r.pop.Additive[pop.Transfer].Reason)
	f.Advice = "Profile a whole run with goipm and IPM_LOG=full, which tells waiting from transfer at each call site. If the time is transfer, run on fewer ranks."
	if r.PartLacksCalls() != "" {
		f.Advice = "Trace a run with IPM_TRACE=1, which tells waiting from transfer at each call site in any part of it. If the time is transfer, run on fewer ranks."
	} else if waits.SizesMixed(r.Summary) {
		f.Advice = "Profile a run with a higher IPM_LOG_LIMIT, or with IPM_TRACE=1, which tells waiting from transfer at each call site. " +
			"If the time is transfer, run on fewer ranks."
	}
	return f, charge
}

// withinRange stands for the causes that are likely, but that the estimate's range does not support.
func (r *run) withinRange() (Finding, losses) {
	f, charge := r.unplaced(losses{serialisation: r.left[serialisation], transfer: r.left[transfer]})
	worst, best := r.pop.Additive[pop.Serialisation].Range()
	f.Evidence += fmt.Sprintf(" The profile cannot tell waiting from transfer here: ranks that wait for each other lose between %s and %s of the time, most likely %s.",
		percent(1-best), percent(1-worst), percent(r.lost[serialisation]))
	f.Advice = "Trace a run with IPM_TRACE=1, which tells waiting from transfer exactly at each call site. They have different remedies."
	return f, charge
}

// unplaced is a finding about MPI time of which no more is known than the function.
func (r *run) unplaced(charge losses) (Finding, losses) {
	f := r.at(r.longestCall())
	f.Ranks = r.everyRank()
	f.Evidence = fmt.Sprintf("Even the busiest rank computed for only %s of %s.", seconds(r.work.Max), seconds(r.runtime))
	if total := r.Calls[f.Call]; total != nil {
		f.Evidence += fmt.Sprintf(" The average rank spent %s in %s.", seconds(total.Time.Sum/float64(len(r.Rows))), f.Call)
	}
	f.Advice = "Run on fewer ranks, so that each computes more between two calls. A run with IPM_TRACE=1 shows exactly where the time goes."
	return f, charge
}
