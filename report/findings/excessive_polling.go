package findings

import (
	"fmt"

	"goipm/report/waits"
)

// polls reports whether nearly all of a site's calls were tests that found nothing, or most of its waiting was polls that were given up.
func (s *site) polls() bool {
	const emptyForEachFound = 100
	return s.empty >= emptyForEachFound*max(s.done, 1) || s.Polling > s.Wait/2
}

// excessivePolling is charged the waiting in polling loops, the polls' own cost, and
// the loop between them, which POP counts as useful. Moving large messages is left to transfer.
func excessivePolling(r *run) (Finding, losses) {
	var charge losses
	top, _ := r.heaviest(func(s *site) float64 {
		if !s.polls() {
			return 0
		}
		own := losses{serialisation: float64(s.serialised.Sum()), useful: r.share(float64(s.timing.Spin))}
		if s.size <= waits.SmallMessage {
			own[transfer] = s.transferred
		}
		for i := range charge {
			charge[i] += own[i]
		}
		return own.sum()
	})
	if top == nil {
		return Finding{}, losses{}
	}
	f := r.at(top.SiteCall)
	f.Ranks = r.busyIn(top)
	took := seconds(r.perRankAtSite(top.Wait + top.Transfer))
	if top.untimed > 0 {
		took, f.Estimate = "an estimated "+took, true
	}
	f.Evidence = fmt.Sprintf("%s of %s calls of %s found nothing. They took %s on the average rank, and the loop around them %s.",
		count(top.empty), count(top.empty+top.done), top.Call, took, seconds(r.perRankAtSite(top.timing.Spin)))
	f.Advice = "Do a useful piece of work between two polls, and poll less often. With nothing else to do, block in MPI_Wait, MPI_Waitany or MPI_Probe; " +
		"the next profile then shows which rank is being waited for."
	return f, charge
}
