package fold

import (
	"fmt"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// withFlow returns a rank that passes 10 times through 600 paths to 60 sites of one function.
func withFlow(codeLength int) *profile.Rank {
	r := profiletest.Rank(0, 1, 10)
	r.Callers = []profile.Caller{{}}
	var b profile.FlowBuilder
	thread, last, site := profile.FlowThread{Calls: 6000, Code: []string{strings.Repeat("A", codeLength)}}, profile.FlowOutside, 0
	for i := range 600 {
		if i%10 == 0 {
			site = profiletest.Site(r, "exchange", i+1)
		}
		r.Callers = append(r.Callers, profile.Caller{Site: profiletest.Site(r, fmt.Sprint("caller", i), i+1)})
		node := b.Add(profile.FlowNode{Function: "MPI_Send", Site: site, Path: i + 1}, 100, 80)
		b.Step(last, node, 10, 50)
		last, thread.Nodes = node, append(thread.Nodes, node)
	}
	b.Threads = []profile.FlowThread{thread}
	r.Flow = b.Finish()
	return r
}

func TestAFlowRecordGivesUpItsSequenceAndThenItsDetail(t *testing.T) {
	for _, c := range []struct {
		code, limit, nodes int
		refused            bool
	}{
		{100, 200_000, 600, false}, {300_000, 200_000, 600, true},
		{100, 20_000, 60, false}, {300_000, 20_000, 60, true},
		{100, 5000, 1, false}, {300_000, 5000, 1, true},
	} {
		whole := withFlow(c.code)
		r := Rank(whole, c.limit)
		f, calls := r.Flow, int64(0)
		for _, count := range f.Steps.Count {
			calls += count
		}
		if len(f.Nodes.Site) != c.nodes || (f.Refused != "") != c.refused || (f.Threads == nil) != c.refused || calls != 6000 || measure(r) > c.limit || !f.Sound(r) {
			t.Fatalf("%+v: %d nodes with %d calls in %d bytes; refused: %q", c, len(f.Nodes.Site), calls, measure(r), f.Refused)
		}
		if !c.refused && c.nodes > 1 && r.Key(f.Nodes.Site[f.Threads[0].Nodes[599]]) != whole.Key(whole.Flow.Nodes.Site[599]) {
			t.Errorf("%+v: the last call has another site", c)
		}
		if len(whole.Flow.Nodes.Site) != 600 || whole.Flow.Threads == nil {
			t.Errorf("%+v: the original was changed", c)
		}
	}
}
