package replay

import (
	"testing"

	"goipm/report/profile"
)

func TestALongTimelineIsBoundedAndKeepsItsTimeAndItsLongCalls(t *testing.T) {
	const brief, long, calls = 1, 2, 4 * mostPieces
	p := pieces{lanes: make([][]piece, 1)}
	now := 0.0
	for i := range calls {
		if i == calls/2 {
			p.add(0, profile.Waiting, long, now, now+0.5, 1)
			now += 0.5
		}
		p.add(0, profile.Communicating, brief, now, now+1e-6, 1)
		now += 4e-6
	}
	var communicating float64
	var exact []piece
	for _, one := range p.lanes[0] {
		if communicating += one.times[profile.Communicating]; one.site == long {
			exact = append(exact, one)
		}
	}
	near(t, "the brief calls' time", communicating, calls*1e-6, 1e-6)
	if n := len(p.lanes[0]); n > mostPieces || n < mostPieces/4 || len(exact) != 1 || exact[0].merged {
		t.Errorf("there are %d pieces, and the long call is %+v", n, exact)
	}
}
