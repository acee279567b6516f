package findings

import (
	"fmt"

	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/waits"
)

// small reports whether a site moves messages whose cost is latency alone.
func (s *site) small() bool {
	kind := s.info.Kind
	return s.size <= waits.SmallMessage && !s.polls() && kind != mpicall.Other && kind != mpicall.Create && kind != mpicall.WindowSync
}

func manySmallMessages(r *run) (Finding, losses) {
	const manyPerSecond = 1000 // on the average rank
	var calls int64
	top, sum := r.heaviest(func(s *site) float64 {
		if !s.small() {
			return 0
		}
		calls += s.done
		return s.transferred
	})
	rate := float64(calls) / float64(len(r.Rows)) / r.runtime
	if top == nil || rate < manyPerSecond {
		return Finding{}, losses{}
	}
	f := r.at(top.SiteCall)
	f.Ranks = r.busyIn(top)
	f.Evidence = fmt.Sprintf("The average rank made %s calls a second for messages of at most %s. This %s was called %s times for %s on average, at %s a call.",
		count(rate), size(waits.SmallMessage), top.Call, count(top.done), size(top.size), seconds(top.Transfer/profile.Seconds(max(top.done, 1))))
	f.Advice = "Each message costs a latency whatever its size. Pack what goes to the same rank into one buffer or derived datatype, and send that once a step."
	if top.info.Kind.Collective() {
		f.Advice = "Each collective costs several latencies whatever its size. Put the values into one array and make one call, or make it only every few steps."
	}
	return f, losses{transfer: sum}
}
