package profile_test

import (
	"bytes"
	"encoding/gob"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func countedRank(rank, size int, counts ...profile.Count) *profile.Rank {
	r := profiletest.Rank(rank, size, 10)
	r.Counters = &profile.Counters{Counts: counts}
	return r
}

func TestARegionsCountIncludesThoseInsideIt(t *testing.T) {
	r := countedRank(0, 1)
	outer := profiletest.Region(r, 0, "outer", 5)
	inner := profiletest.Region(r, outer, "inner", 2)
	for region, total := range map[int]int64{0: 1, outer: 10, inner: 100, 99: 1000, -1: 1000} {
		r.Counters.Counts = append(r.Counters.Counts, profile.Count{Event: "cycles", Region: region, Total: total})
	}
	var s profile.Summary
	s.Add(r)
	for path, want := range map[string]float64{profile.WholeRun: 111, profile.NoRegion: 1, "outer": 110, r.Path(inner): 100} {
		if got, _ := s.Counters.Count(path, "cycles"); got != profile.Measured(want) {
			t.Errorf("%q: got %+v, want %g", path, got, want)
		}
	}
}

func TestAnEventThatSomeRanksLackIsNotMeasured(t *testing.T) {
	var s profile.Summary
	s.Add(countedRank(0, 2, profile.Count{Event: "cycles", Total: 5}))
	s.Add(profiletest.Rank(1, 2, 10))
	if got, _ := s.Counters.Count(profile.WholeRun, "cycles"); got.Known || !strings.Contains(got.Reason, "1 of 2 ranks") {
		t.Errorf("got %+v", got)
	}
}

func TestPAPIsCountsAreSplitByTimeAndSummedToFlops(t *testing.T) {
	r := countedRank(0, 1, profile.Count{Event: "PAPI_TOT_INS", Total: 1000},
		profile.Count{Event: "PAPI_SP_OPS", Total: 5e9}, profile.Count{Event: "PAPI_DP_OPS", Total: 15e9})
	r.MPI = 2.5
	var s profile.Summary
	s.Add(r)
	if instructions, cycles := s.Counters.Useful(); instructions != profile.Estimated(750) || cycles.Known {
		t.Errorf("got %+v and %+v", instructions, cycles)
	}
	if got := s.Counters.GFlops(10); got != profile.Measured(2) {
		t.Errorf("got %+v GFlop/s", got)
	}
}

func TestTheCyclesOfALargeJobDoNotOverflow(t *testing.T) {
	var s profile.Summary
	for rank := range 4 {
		s.Add(countedRank(rank, 4, profile.Count{Event: "cycles", Total: math.MaxInt64}))
	}
	if got, _ := s.Counters.Count(profile.WholeRun, "cycles"); got.Number != 0x1p65 {
		t.Errorf("got %+v", got)
	}
}

func TestEnergyCountsEachHostOnce(t *testing.T) {
	var halves [2]profile.Summary
	const size = 2 * profiletest.RanksPerHost
	for rank := range size {
		r := countedRank(rank, size)
		r.Counters.Joules = float64(100*(1+rank/profiletest.RanksPerHost) - rank%2)
		halves[rank%2].Add(r)
	}
	halves[1].Merge(&halves[0])
	if got := halves[1].Counters.Energy(2); got != profile.Measured(300) {
		t.Errorf("got %+v", got)
	}
	if got := halves[1].Counters.Energy(3); got.Known {
		t.Errorf("a host is missing, and yet: %+v", got)
	}
}

func sampledRank(rank, size, stacks int) *profile.Rank {
	r := profiletest.Rank(rank, size, 10)
	r.Samples = &profile.Samples{Rate: 100, Lost: 1}
	sites := []int{profiletest.Site(r, "leaf", 1), profiletest.Site(r, "main", 2)}
	for thread := range stacks {
		r.Samples.Stacks = append(r.Samples.Stacks, profile.Stack{Sites: sites, Thread: thread, Count: 2, Time: 0.25})
	}
	return r
}

func TestTooManyStacksLoseTheirThreadsAndNoSampleInAnyOrder(t *testing.T) {
	const size, stacks = 3, profile.MaxStacks/2 + 1
	var inOrder, merged profile.Summary
	for rank := range size {
		inOrder.Add(sampledRank(rank, size, stacks))

		var part, received profile.Summary
		var wire bytes.Buffer
		part.Add(sampledRank(size-1-rank, size, stacks))
		if err := gob.NewEncoder(&wire).Encode(&part); err != nil {
			t.Fatal(err)
		}
		if err := gob.NewDecoder(&wire).Decode(&received); err != nil {
			t.Fatal(err)
		}
		merged.Merge(&received)
	}
	if got := inOrder.Samples; got.Detail != profile.NoThreads || len(got.Stacks) != size || got.Total().Count != 2*size*stacks || got.Lost != size {
		t.Fatalf("got detail %d, %d stacks, %+v and %d lost", got.Detail, len(got.Stacks), got.Total(), got.Lost)
	}
	if diff := cmp.Diff(inOrder.Samples, merged.Samples); diff != "" {
		t.Error(diff)
	}
}
