package cause_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"goipm/internal/analysis/cause"
	"goipm/report/profile/profiletest"
)

func TestAChangeIsEstimatedWithoutATrace(t *testing.T) {
	turns := func(rank, step int) float64 { return when(step%2 == rank, 6) }
	for name, c := range map[string]struct {
		ranks  int
		refine func(rank, step int) float64
		change cause.Change
		saved  float64
	}{
		"spread":               {2, onRankOne, cause.Change{Function: "refine", Spread: true}, 0.9},
		"faster":               {2, onRankOne, cause.Change{Function: "refine", Speed: 3}, 1.2},
		"slower":               {2, onRankOne, cause.Change{Function: "refine", Speed: 0.5}, -1.8},
		"spread in turns":      {2, turns, cause.Change{Function: "refine", Spread: true}, 0.9},
		"faster on every rank": {2, turns, cause.Change{Function: "advance", Speed: 2}, 1.5},
		"already even":         {2, turns, cause.Change{Function: "advance", Spread: true}, 0},
		"one of many":          {20, onRankOne, cause.Change{Function: "refine", Spread: true}, 1.71},
	} {
		s := profiletest.Summarise(job{ranks: c.ranks, steps: 300, rate: 500, step: beside("refine", c.refine)}.run()...)
		changed, err := cause.Apply(s, []cause.Change{c.change})
		if err != nil {
			t.Fatal(err)
		}
		if got := float64(changed.Saved()); math.Abs(got-c.saved) > 0.2 {
			t.Errorf("%s: got %v, want %v", name, got, c.saved)
		}
	}
}

func TestRoutinesAreListedByRankAndOfferedForAWrongName(t *testing.T) {
	s := profiletest.Summarise(job{ranks: 2, steps: 300, rate: 500, step: beside("libm:exp refine", onRankOne)}.run()...)
	ranks, routines := cause.ByRank(s)
	if !slices.Equal(ranks, []int{0, 1}) || len(routines) != 2 || routines[1].Name != "refine" || routines[1].Seconds[0] != 0 || math.Abs(float64(routines[1].Seconds[1])-1.8) > 0.2 {
		t.Errorf("got %v on %v", routines, ranks)
	}
	if _, err := cause.Apply(s, []cause.Change{{Function: "Refin", Spread: true}}); err == nil || !strings.Contains(err.Error(), `["refine"]`) {
		t.Errorf("got %v", err)
	}
}

func TestAReplayedStretchChangesByHowLongItWaited(t *testing.T) {
	turns := func(rank, step int) float64 { return when(step%2 == rank, 6) }
	s := profiletest.Summarise(job{ranks: 2, steps: 300, rate: 500, step: beside("refine", turns)}.run()...)
	changed, err := cause.Apply(s, []cause.Change{{Function: "refine", Spread: true}})
	if err != nil {
		t.Fatal(err)
	}
	end := s.Timing.Details[0].Computing.Stretches[0].End
	for _, rank := range []int{0, 1, 99} { // the last has no details
		late, punctual := 16*changed.Factor(rank, end, 0.016, 0), 10*changed.Factor(rank, end, 0.010, 0.006)
		if math.Abs(late-13) > 0.7 || math.Abs(punctual-13) > 0.7 {
			t.Errorf("rank %d: got %v and %v ms, want 13", rank, late, punctual)
		}
	}
}
