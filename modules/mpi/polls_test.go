package mpi

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/modules"
	"goipm/record/event"
	"goipm/report/profile"
)

func TestEventOfSeveralPollsCountsEach(t *testing.T) {
	p := newProcess(t)
	p.add("MPI_Test", event.Call, event.FindsNothing, event.NoPeer, 0)
	for _, polls := range []uint64{5, 10} {
		p.now += 12 * (polls - 1)
		p.add("MPI_Test", event.Call, event.FindsNothing, event.NoPeer, polls-1)
		p.thread.Events[p.thread.Used-1].Start -= 2 * (polls - 1)
	}
	want := []profile.Entry{{
		Call: "MPI_Test", Peer: profile.NoPeer, Flow: profile.FindsNothing, Count: 16, Untimed: 13, Time: 32, Min: 2, Max: 2,
		Before: 160, BeforeSquares: 1600, BeforeMin: 10, BeforeMax: 10,
	}}
	for _, when := range []string{"buffered", "drained"} {
		if difference := cmp.Diff(want, p.collect().Entries); difference != "" {
			t.Errorf("%s:\n%s", when, difference)
		}
		p.drain()
	}
}

func TestActivityOfAThreadCountsEachPoll(t *testing.T) {
	p := newProcess(t)
	p.now += 12 * 9
	p.add("MPI_Test", event.Call, event.FindsNothing, event.NoPeer, 9)
	p.thread.Events[0].Start -= 2 * 9
	if got := activityOf(&modules.Collection{State: p.state, End: p.now}, p.thread); got.calls != 10 || got.silence != 10 {
		t.Errorf("got %+v, want 10 calls, 10 ticks apart", got)
	}
}
