package findings

import (
	"math"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func TestAnUntimedPollCostsOneReadingWhichIsWithinItsTime(t *testing.T) {
	const reading, polls, untimed = 1e-3, 100, 90
	r := profiletest.Rank(0, 1, 10)
	profiletest.Record(r, profile.Entry{Call: "MPI_Test", Peer: profile.NoPeer, Flow: profile.FindsNothing, Count: polls, Untimed: untimed, Time: 1})
	r.Self = &profile.Self{Wrappers: reading * (2*polls - untimed)}
	at := site{empty: polls, untimed: untimed}
	at.Transfer, at.timing.Spin = 1, 1
	at.setOwnCostApart(clockReading(profiletest.Summarise(r)))
	if math.Abs(float64(at.own-0.1)) > 1e-9 || math.Abs(float64(at.timing.Spin-0.99)) > 1e-9 {
		t.Errorf("got %g s of the profiler's in the polls and a loop of %g s, want 0.1 and 0.99", at.own, at.timing.Spin)
	}
}
