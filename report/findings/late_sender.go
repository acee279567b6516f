package findings

import (
	"cmp"

	"goipm/report/profile"
	"goipm/report/waits"
)

func lateSender(r *run) (Finding, losses) {
	f, charge := r.waiting(func(s waits.States) profile.Seconds { return s.LateSender }, "messages that had not yet been sent")
	f.Advice = "Send earlier: have the sender compute first what its neighbours need, and cut long stages into pieces so that the receiver can start on the first. " +
		"On the receiver, post MPI_Irecv and do other work before waiting."
	f.Advice = cmp.Or(windowAdvice(f.Call), f.Advice)
	return f, charge
}
