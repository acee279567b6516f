package findings

import (
	"cmp"

	"goipm/report/profile"
	"goipm/report/waits"
)

func lateReceiver(r *run) (Finding, losses) {
	f, charge := r.waiting(func(s waits.States) profile.Seconds { return s.LateReceiver }, "receivers that were not yet ready")
	f.Advice = "A large or synchronous send cannot end before its receive is posted. Post MPI_Irecv before the receiver computes, " +
		"or send with MPI_Isend and wait only when the buffer is needed again."
	f.Advice = cmp.Or(windowAdvice(f.Call), f.Advice)
	return f, charge
}
