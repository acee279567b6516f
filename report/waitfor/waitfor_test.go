package waitfor_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/waitfor"
)

func in(call string, peers ...int) profile.Pending {
	return profile.Pending{Call: call, Peers: peers, For: 5}
}

var computing profile.Pending

func ranksIn(calls ...profile.Pending) []*profile.Rank {
	var ranks []*profile.Rank
	for rank, call := range calls {
		r := profiletest.Rank(rank, len(calls), 10)
		r.Unfinished = call.Call != "MPI_Finalize"
		if call.Call != "" {
			r.Pending = []profile.Pending{call}
		}
		ranks = append(ranks, r)
	}
	return ranks
}

func cycleOf(ranks []*profile.Rank, brief bool) *waitfor.Cycle {
	var g waitfor.Graph
	for _, r := range ranks {
		g.Add(r)
	}
	return g.Cycle(brief)
}

func TestDeadlocksAreNamed(t *testing.T) {
	for name, c := range map[string]struct {
		ranks []*profile.Rank
		want  []int
		sure  bool
	}{
		"both receive":         {ranksIn(in("MPI_Recv", 1), in("MPI_Recv", 0)), []int{0, 1}, true},
		"both send":            {ranksIn(in("MPI_Send", 1), in("MPI_Ssend", 0)), []int{0, 1}, true},
		"from itself":          {ranksIn(computing, in("MPI_Recv", 1)), []int{1}, true},
		"with a victim":        {ranksIn(in("MPI_Recv", 1), in("MPI_Recv", 2), in("MPI_Recv", 1), computing), []int{1, 2}, true},
		"a barrier is skipped": {ranksIn(in("MPI_Barrier"), in("MPI_Barrier"), in("MPI_Recv", 1)), []int{2, 1}, true},
		"the sender has left":  {ranksIn(in("MPI_Recv", 1), profile.Pending{Call: "MPI_Finalize"}), []int{0, 1}, true},
		"all take any source":  {ranksIn(in("MPI_Recv"), in("MPI_Probe")), []int{0, 1}, true},
		"the tags differ":      {ranksIn(in("MPI_Send", 1), in("MPI_Recv", 0)), []int{0, 1}, false},
		"collectives differ":   {ranksIn(in("MPI_Bcast"), in("MPI_Allreduce")), []int{0, 1}, false},
	} {
		cycle := cycleOf(c.ranks, false)
		if cycle == nil || !slices.Equal(cycle.Ranks, c.want) || strings.HasPrefix(cycle.String(), "deadlock: ") != c.sure {
			t.Errorf("%s: got %v, want ranks %v, sure: %v", name, cycle, c.want, c.sure)
		}
	}
}

func TestWaitingForARankThatRunsIsNoDeadlock(t *testing.T) {
	threaded := ranksIn(in("MPI_Recv", 1), in("MPI_Recv", 0))
	profiletest.Record(threaded[1], profile.Entry{Call: "MPI_Send", Thread: 1, Count: 1})
	for name, ranks := range map[string][]*profile.Rank{
		"a chain":                  ranksIn(in("MPI_Recv", 1), in("MPI_Recv", 2), computing),
		"a halo exchange":          ranksIn(in("MPI_Waitall", 1, 2), in("MPI_Waitall", 0, 2), computing),
		"a wildcard":               ranksIn(in("MPI_Recv"), in("MPI_Recv", 0), computing),
		"a long collective":        ranksIn(in("MPI_Alltoall"), in("MPI_Alltoall")),
		"another communicator":     ranksIn(in("MPI_Barrier"), in("MPI_Recv", 0), computing),
		"file I/O":                 ranksIn(in("MPI_File_write"), in("MPI_Recv", 0)),
		"polling":                  ranksIn(in("MPI_Test", 1), in("MPI_Recv", 0)),
		"a rank that was not seen": ranksIn(in("MPI_Recv", 1), in("MPI_Recv", 0))[:1],
		"another thread may send":  threaded,
	} {
		if cycle := cycleOf(ranks, true); cycle != nil {
			t.Errorf("%s: got %v", name, cycle)
		}
	}
}

func TestWaitsMustBeLongAndOverlap(t *testing.T) {
	short, apart := ranksIn(in("MPI_Recv", 1), in("MPI_Recv", 0)), ranksIn(in("MPI_Recv", 1), in("MPI_Recv", 0))
	short[0].Pending[0].For = 0.1
	apart[1].End = apart[1].End.Add(time.Minute)
	for _, ranks := range [][]*profile.Rank{short, apart} {
		if cycle := cycleOf(ranks, false); cycle != nil {
			t.Errorf("got %v", cycle)
		}
		if cycle := cycleOf(ranks, true); cycle == nil || !strings.Contains(cycle.String(), "unless a message was on its way") {
			t.Errorf("got %v, want a cycle with its doubt", cycle)
		}
	}
}

func TestAHugeRingFitsOnALine(t *testing.T) {
	calls := make([]profile.Pending, 65536)
	for rank := range calls {
		calls[rank] = in("MPI_Ssend", (rank+1)%len(calls))
	}
	cycle := cycleOf(ranksIn(calls...), false)
	if cycle == nil || len(cycle.Ranks) != len(calls) || len(cycle.String()) > 400 {
		t.Errorf("got %.500v", cycle)
	}
}
