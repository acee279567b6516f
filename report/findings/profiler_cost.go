package findings

import (
	"fmt"

	"goipm/report/profile"
)

// longPolling is the least time of a polling loop that waits for its partner's work, and would be no shorter with faster polls.
const longPolling profile.Seconds = 1e-3

// clockReading returns the cost of one of the two readings that time a call. One falls within the call's time, and one between calls.
// An untimed poll lacks the second.
func clockReading(s *profile.Summary) profile.Seconds {
	if s.Failure(profile.ModuleSelf) != "" {
		return 0
	}
	return profile.Seconds(profile.Share(s.Self.Wrappers.Sum*withinCalls(s), timedCalls(s)))
}

// withinCalls returns the share of the readings that fall within the calls' times.
func withinCalls(s *profile.Summary) float64 {
	var untimed float64
	for _, total := range s.Calls {
		untimed += float64(total.Untimed)
	}
	return 1 / (2 - min(profile.Share(untimed, timedCalls(s)), 1))
}

func timedCalls(s *profile.Summary) float64 {
	calls := s.Stat(func(row *profile.Row) float64 { return float64(row.Calls) }).Sum
	for _, total := range s.IO.Calls {
		calls += float64(total.Count)
	}
	return calls
}

// waitsLong reports whether the site's polls only fill a wait, so that timing them costs the program nothing.
func (s *site) waitsLong() bool {
	return s.empty > 0 && s.done > 0 && s.Wait > longPolling*profile.Seconds(s.done)
}

// setOwnCostApart marks the profiler's part of a site's time, so that no finding blames the program for it.
func (s *site) setOwnCostApart(reading profile.Seconds) {
	if s.waitsLong() {
		return
	}
	s.timing.Spin = max(s.timing.Spin-reading*profile.Seconds(max(s.empty-s.untimed, 0)), 0)
	s.own = reading * profile.Seconds(s.done+s.empty)
	// The reading's cost is its best case, so what is left of such short polls is within its error.
	if all := s.Wait + s.Transfer; s.polls() && s.own > all/2 {
		s.own, s.timing.Spin = all, 0
	}
}

// apportionOwnCost moves the profiler's part out of the site's shares: from its transfer, and then from its waiting.
func (s *site) apportionOwnCost() {
	ofTransfer, ofWait := min(profile.Share(s.own, s.Transfer), 1), min(profile.Share(max(s.own-s.Transfer, 0), s.Wait), 1)
	s.ownShares = losses{transfer: s.transferred * ofTransfer, serialisation: float64(s.serialised.Sum()) * ofWait}
	s.transferred, s.serialised = s.transferred*(1-ofTransfer), s.serialised.Times(1-ofWait)
}

// profilerCost is charged what the profiler itself took.
func profilerCost(r *run) (Finding, losses) {
	var charge losses
	var free float64 // calls
	for i := range r.sites {
		at := &r.sites[i]
		charge[transfer], charge[serialisation] = charge[transfer]+at.ownShares[transfer], charge[serialisation]+at.ownShares[serialisation]
		if at.waitsLong() {
			free += float64(at.empty) * float64(len(r.Rows)) / float64(r.siteRanks)
		}
	}
	calls := timedCalls(r.Summary)
	counted := max(1-profile.Share(free, calls), 0)
	charge[useful] = counted * r.share(r.Self.Core.Sum-r.Self.Beside.Sum+r.Self.Wrappers.Sum*(1-withinCalls(r.Summary)))
	charge[undivided] = counted * r.Self.Wrappers.Mean() * withinCalls(r.Summary) / r.runtime
	return Finding{
		Pervasive: true, Ranks: r.everyRank(),
		Evidence: fmt.Sprintf("The average rank made %s calls a second. Timing them and adding them up took goipm up to %s, which is no fault of the program.",
			count(calls/float64(len(r.Rows))/r.runtime), seconds(counted*(r.Self.Core.Mean()-r.Self.Beside.Mean()+r.Self.Wrappers.Mean()))),
		Advice: "Take the runtime from a run without goipm, and read the times of very short calls as upper bounds. A trace adds to the cost.",
	}, charge
}
