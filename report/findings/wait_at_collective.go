package findings

import (
	"goipm/report/profile"
	"goipm/report/waits"
)

func waitAtCollective(r *run) (Finding, losses) {
	f, charge := r.waiting(func(s waits.States) profile.Seconds { return s.AtCollective }, "the last rank to arrive")
	f.Advice = "Different ranks are slow in different steps. Balance each step, or synchronise less often: merge collectives, or start a nonblocking one and compute while it runs."
	if f.Call == "MPI_Barrier" {
		f.Advice = "Different ranks are slow in different steps, and the barrier makes every step as slow as its slowest rank. " +
			"Remove it if the results do not depend on it; otherwise balance each step."
	}
	return f, charge
}
