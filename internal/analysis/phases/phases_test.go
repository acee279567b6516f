package phases_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/internal/analysis/phases"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// job has ranks of 10 s, each with a loop from 2 s to 9 s unless its count is 0.
func job(counts ...int64) (ranks []*profile.Rank) {
	for rank, count := range counts {
		r := &profile.Rank{Job: profile.Job{Format: profile.Format, Size: len(counts)}, Rank: rank, Wall: 10, Loops: &profile.Loops{}}
		if count != 0 {
			r.Loops.List = []profile.MainLoop{{From: 2, To: 9, Iterations: count}}
		}
		ranks = append(ranks, r)
	}
	return ranks
}

func TestTheCountIsThatOfMostRanks(t *testing.T) {
	for _, c := range []struct {
		counts []int64
		want   int64
		doubt  bool
	}{
		{[]int64{224, 201, 201}, 201, false}, {[]int64{0, 0, 50}, 50, false}, {[]int64{70, 80}, 70, true}, {[]int64{5}, 5, true},
	} {
		got := phases.Of(profiletest.Summarise(job(c.counts...)...))
		want := []phases.Phase{
			{Kind: phases.Setup, Span: profile.Span{To: 2}},
			{Kind: phases.Loop, Span: profile.Span{From: 2, To: 9}, Iterations: c.want, Doubt: got[1].Doubt},
			{Kind: phases.End, Span: profile.Span{From: 9, To: 10}},
		}
		if diff := cmp.Diff(want, got); diff != "" || (got[1].Doubt != "") != c.doubt {
			t.Errorf("%v: doubt %q\n%s", c.counts, got[1].Doubt, diff)
		}
	}
}

func TestTheSummaryIsBoundedAndTheSameInAnyOrder(t *testing.T) {
	counts := make([]int64, 4096)
	for rank := range counts {
		counts[rank] = 5 + int64(rank*rank%997)
	}
	ranks := job(counts...)
	inOrder, merged := profiletest.Summarise(ranks...), &profile.Summary{}
	for end := len(ranks); end > 0; end -= 256 {
		merged.Merge(profiletest.Summarise(ranks[end-256 : end]...))
	}
	if diff := cmp.Diff(inOrder.Loops, merged.Loops); diff != "" || len(merged.Loops.Variants) != profile.MaxLoopVariants {
		t.Errorf("%d variants\n%s", len(merged.Loops.Variants), diff)
	}
}

func TestImpossibleLoopsAreLeftOut(t *testing.T) {
	ranks := job(10, 0)
	ranks[0].Loops.List = []profile.MainLoop{
		{From: -1, To: 1}, {From: 1, To: profile.Seconds(math.NaN())}, {From: 1, To: 2, Iterations: -3},
		{From: 3, To: 4, Iterations: 10, Least: 2, Greatest: 1}, {From: 3.5, To: 5}, {From: 6, To: 60},
	}
	got := phases.Of(profiletest.Summarise(ranks...))
	if want := (phases.Phase{Kind: phases.Loop, Span: profile.Span{From: 3, To: 4}, Iterations: 10}); len(got) != 3 || got[1] != want {
		t.Errorf("got %+v", got)
	}
}

func TestNoLoopIsNotTheSameAsNoRecord(t *testing.T) {
	ranks := job(0, 0)
	if s := profiletest.Summarise(ranks...); phases.Of(s) != nil || phases.Unknown(s) != "" {
		t.Errorf("got %v and %q", phases.Of(s), phases.Unknown(s))
	}
	ranks[0].Loops, ranks[1].Loops = nil, nil
	if phases.Unknown(profiletest.Summarise(ranks...)) == "" {
		t.Error("an old log passes for one without a loop")
	}
}

func TestTheVerdictGivesTheLoopWhereTheSetUpWouldMislead(t *testing.T) {
	for _, inSetup := range []float64{0, 1} { // rank 1's share of work
		var ranks []*profile.Rank
		for rank := range 2 {
			r := profiletest.Working(rank, 2, 8, func(at profile.Seconds) float64 {
				if rank == 1 && at < 4 {
					return inSetup
				}
				return 1
			})
			r.Loops = &profile.Loops{List: []profile.MainLoop{{From: 4, To: 8, Iterations: 100}}}
			ranks = append(ranks, r)
		}
		verdict := analysis.Analyse(profiletest.Summarise(ranks...), nil).Verdict()
		if strings.Contains(verdict, "(100% in its main loop, which took 50% of the run)") != (inSetup == 0) {
			t.Errorf("with %g in the set-up: %s", inSetup, verdict)
		}
	}
}
