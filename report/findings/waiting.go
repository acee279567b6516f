package findings

import (
	"fmt"

	"goipm/report/profile"
	"goipm/report/waits"
)

// waiting is the part that the three kinds of waiting share. state picks the
// kind's own time, and why ends the sentence "... waited for".
func (r *run) waiting(state func(waits.States) profile.Seconds, why string) (Finding, losses) {
	top, sum := r.heaviest(func(s *site) float64 {
		if s.polls() && r.left[serialisation] < r.lost[serialisation] {
			return 0
		}
		own := s.serialised
		if s.Polling > 0 {
			own.LateSender *= 1 - s.Polling/s.LateSender
		}
		return float64(state(own))
	})
	if top == nil {
		return Finding{}, losses{}
	}
	f := r.at(top.SiteCall)
	if f.Ranks, f.Worst, f.AtCall = top.Cause, top.Culprits(), OthersWait; len(f.Ranks) == 0 {
		f.Ranks, f.Worst = r.everyRank(), nil
	}
	f.Evidence = fmt.Sprintf("The average rank spent %s in this %s, and %s of that waiting for %s. "+
		"The busiest rank waited too, so moving work between ranks would not remove it.",
		seconds(r.perRankAtSite(top.Wait+top.Transfer)), top.Call, seconds(r.perRankAtSite(state(top.States))), why)
	if part := float64(state(top.serialised)) / sum; part < 0.9 {
		f.Evidence += fmt.Sprintf(" This site has %s of the loss.", percent(part))
	}
	return f, losses{serialisation: sum}
}
