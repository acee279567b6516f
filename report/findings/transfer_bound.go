package findings

import (
	"fmt"
	"strings"

	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/waits"
)

// transferBound is charged the transfer that no more specific cause explains.
func transferBound(r *run) (Finding, losses) {
	charge := losses{transfer: r.left[transfer]}
	queued := r.Stat(waits.QueuedShare).Mean() > 2*Threshold
	if queued {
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
	stalled := top.Stalled > top.Transfer/2
	switch large := r.largeCalls(top); {
	case large.Count > 0 && (queued || stalled || top.empty > top.done):
		// Much of the time went by with no data moving.
		f.Evidence += fmt.Sprintf(" Its %s calls moved %s each.", count(top.done), size(top.size))
	case large.Count == top.done && top.done > 0:
		f.Evidence += fmt.Sprintf(" Its %s calls moved %s each, at %s/s.", count(top.done), size(top.size), size(top.size*float64(top.done)/float64(top.Transfer)))
	case large.Count > 0:
		f.Evidence += fmt.Sprintf(" Most of it went to %s of its %s calls, which moved %s each.", count(large.Count), count(top.done), size(large.Bytes/float64(large.Count)))
	case top.size > 0 && top.done > 0:
		f.Evidence += fmt.Sprintf(" Its %s calls moved %s each, and took %s each.", count(top.done), size(top.size), seconds(top.Transfer/profile.Seconds(top.done)))
	}
	switch kind := top.info.Kind; {
	case kind == mpicall.Other || kind == mpicall.Create:
		f.Advice = fmt.Sprintf("%s moves no data, so this is the library's own work. Call it once outside the loop, and keep its result.", top.Call)
	case stalled && isOneSided(top.Call):
		f.Evidence += fmt.Sprintf(" For %s of that time the target stayed outside MPI.", percent(float64(top.Stalled/top.Transfer)))
		f.Advice = "This MPI completes a one-sided call only while its target is inside MPI. Make the window with MPI_Win_allocate, " +
			"call MPI_Iprobe now and then while computing, or switch on asynchronous progress (MPICH: MPIR_CVAR_ASYNC_PROGRESS=1)."
	case stalled:
		f.Evidence += fmt.Sprintf(" For %s of that time the partner had posted its side and stayed outside MPI.", percent(float64(top.Stalled/top.Transfer)))
		f.Advice = "This MPI moves a large message only while both ranks are inside it. Call MPI_Test now and then while computing, " +
			"or switch on asynchronous progress (MPICH: MPIR_CVAR_ASYNC_PROGRESS=1)."
	case top.small():
		f.Advice = "The calls are slow for their size. Check that MPI uses the fast network and that no other process shares the ranks' CPUs."
	case top.size > 0 && r.largeCalls(top).Count == 0:
		f.Advice = "Messages of this size cost latency as well as bandwidth. Send fewer and larger ones, or start them with nonblocking calls and compute meanwhile."
	default:
		f.Advice = "Move less data (a larger part of the domain for each rank, fewer bytes for each value), or start the transfer with nonblocking calls and compute meanwhile."
		if r.Hosts() > 1 {
			f.Advice += " Place ranks that exchange the most on the same host (see goipm order)."
		}
	}
	return f, charge
}

// largeCalls sums a site's calls whose messages are so large that their rate is a bandwidth and
// no latency in disguise. It returns none unless they took most of the site's time.
func (r *run) largeCalls(s *site) (large profile.ClassTiming) {
	const largeMessage = 64 << 10
	least := float64(largeMessage) // for a call's bytes
	if strings.Contains(strings.ToLower(s.Call), "alltoall") && s.info.Kind == mpicall.AllToAll {
		least *= float64(len(r.Rows))
	}
	var all profile.Seconds
	for _, class := range s.timing.Classes {
		if class.Flow == profile.FindsNothing {
			continue
		}
		if all += class.Time; class.Bytes >= least*float64(class.Count) {
			large.Count, large.Bytes, large.Time = large.Count+class.Count, large.Bytes+class.Bytes, large.Time+class.Time
		}
	}
	// A wait's classes go by the sum of all that it completed, so only calls that stand out from the rest show large messages.
	if s.info.Kind == mpicall.Complete && s.size < largeMessage && large.Count > s.done/10 {
		return profile.ClassTiming{}
	}
	if large.Count == 0 && s.size >= least { // the bytes are those of the calls' further messages
		return profile.ClassTiming{Count: s.done, Bytes: s.timing.PartBytes, Time: all}
	}
	if large.Time < all/2 {
		return profile.ClassTiming{}
	}
	return large
}

// busyIn returns the ranks that spend time at a site: all of them, or the worst one if few do.
func (r *run) busyIn(s *site) profile.RankSet {
	total := r.Sites[s.SiteCall]
	if total == nil || total.Time.Max < 1.5*total.Time.Over(len(r.Rows)).Mean() {
		return r.everyRank()
	}
	return profile.RanksOf(total.Time.MaxRank)
}
