package findings

import (
	"fmt"

	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/waits"
)

// transferBound is charged the transfer that no more specific cause explains.
func transferBound(r *run) (Finding, losses) {
	charge := losses{transfer: r.left[transfer]}
	if r.Stat(waits.QueuedShare).Mean() > 2*Threshold {
		// A rank spins while its partner is off its CPU, so only the model tells what the data itself cost.
		const contention = 4
		charge[transfer] = contention * r.perRankAtSite(r.modelled) / r.runtime
	}
	explained := r.left[transfer] < r.lost[transfer]
	top, _ := r.heaviest(func(s *site) float64 {
		if explained && (s.small() || s.polls()) {
			return s.transferred / 1000 // only if there is no other site
		}
		return s.transferred
	})
	// A site whose transfer on all ranks together is a small part of the loss does not explain it.
	if top == nil || float64(top.Transfer) < r.left[transfer]*r.runtime/20 {
		return r.unplaced(charge)
	}
	f := r.at(top.SiteCall)
	f.Ranks = r.busyIn(top)
	f.Evidence = fmt.Sprintf("The average rank spent %s in this %s without waiting for another.", seconds(r.perRankAtSite(top.Transfer)), top.Call)
	if top.size > 0 && top.done > 0 {
		f.Evidence += fmt.Sprintf(" Its %s calls moved %s each, at %s/s.", count(top.done), size(top.size), size(top.size*float64(top.done)/float64(top.Transfer)))
	}
	switch kind := top.info.Kind; {
	case kind == mpicall.Other || kind == mpicall.Create:
		f.Advice = fmt.Sprintf("%s moves no data, so this is the library's own work. Call it once outside the loop, and keep its result.", top.Call)
	case top.Stalled > top.Transfer/2:
		f.Evidence += fmt.Sprintf(" For %s of that time the partner had posted its side and stayed outside MPI.", percent(float64(top.Stalled/top.Transfer)))
		f.Advice = "This MPI moves a large message only while both ranks are inside it. Call MPI_Test now and then while computing, " +
			"or switch on asynchronous progress (MPICH: MPIR_CVAR_ASYNC_PROGRESS=1)."
	case top.small():
		f.Advice = "The calls are slow for their size. Check that MPI uses the fast network and that no other process shares the ranks' CPUs."
	default:
		f.Advice = "Move less data (a larger part of the domain for each rank, fewer bytes for each value), or start the transfer with nonblocking calls and compute meanwhile."
		if r.Hosts() > 1 {
			f.Advice += " Place ranks that exchange the most on the same host."
		}
	}
	return f, charge
}

// busyIn returns the ranks that spend time at a site: all of them, or the worst one if few do.
func (r *run) busyIn(s *site) profile.RankSet {
	total := r.Sites[s.SiteCall]
	if total == nil || total.Time.Max < 1.5*total.Time.Over(len(r.Rows)).Mean() {
		return r.everyRank()
	}
	return profile.RanksOf(total.Time.MaxRank)
}
