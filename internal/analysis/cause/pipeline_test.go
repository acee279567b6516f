package cause

import (
	"testing"

	"goipm/report/profile"
)

func TestThePipelinesReceiveIsNotWhereItsFirstRankWaits(t *testing.T) {
	waitingIn := func(call string, waiting profile.Seconds) *profile.ComputingStretches {
		return &profile.ComputingStretches{End: profile.SiteCall{Call: call}, Waited: 2, Computing: 3, Waiting: waiting}
	}
	halo, token, sum := waitingIn("MPI_Sendrecv", 1.5), waitingIn("MPI_Recv", 1.4), waitingIn("MPI_Allreduce", 2)
	ranks := []*rank{
		{samples: []sample{{stretch: halo, beforeSend: true, seconds: 3}}},
		{samples: []sample{{stretch: token, seconds: 3}, {stretch: sum, seconds: 3}}},
	}
	if got := receive(ranks, halo.End); got != token.End {
		t.Errorf("got %s, want MPI_Recv", got.Call)
	}
}
