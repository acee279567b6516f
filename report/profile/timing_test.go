package profile_test

import (
	"bytes"
	"encoding/gob"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/waits/waitstest"
)

func TestTimingIsTheSameInAnyOrderOfMerging(t *testing.T) {
	ranks := waitstest.Run(70, waitstest.Memory(), waitstest.Halo(10, 8192, func(p *waitstest.Process, _ int) float64 { return p.Random.Float64() })).Ranks
	want := profiletest.Summarise(ranks...).Timing
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		var parts []*profile.Summary
		for _, i := range random.Perm(len(ranks)) {
			parts = append(parts, profiletest.Summarise(ranks[i]))
		}
		for len(parts) > 1 {
			var wire bytes.Buffer
			var sent profile.Summary
			if err := gob.NewEncoder(&wire).Encode(parts[0]); err != nil {
				t.Fatal(err)
			}
			if err := gob.NewDecoder(&wire).Decode(&sent); err != nil {
				t.Fatal(err)
			}
			parts = parts[1:]
			parts[random.IntN(len(parts))].Merge(&sent)
		}
		near := cmp.Comparer(func(a, b profile.Seconds) bool { return math.Abs(float64(a-b)) < 1e-9 })
		if diff := cmp.Diff(want, parts[0].Timing, near, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestTimingKeepsTheDetailsOfFewRanksAndTheBusiestFirst(t *testing.T) {
	s := &profile.Summary{}
	for rank := range 2000 {
		r := profiletest.Stencil(rank, 2000)
		if rank == 1234 {
			r.MPI = 0.5
		}
		s.Add(r)
	}
	if details := s.Timing.Details; len(details) != 16 || details[0].Rank != 1234 {
		t.Errorf("got %d ranks, first %d", len(details), details[0].Rank)
	}
}

func TestSpreadOfComputingLeavesOutTheSetUp(t *testing.T) {
	// After a first stretch of 50 s and one of 0, ten of 1 s and ten of 3 s: their deviation is 1.
	r := profiletest.Rank(0, 1, 100)
	profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Count: 22, Time: 1, Before: 90, BeforeSquares: 2600, BeforeMax: 50})
	if got := profiletest.Summarise(r).Timing.Sorted()[0].Spread; math.Abs(float64(got)-20) > 1e-9 {
		t.Errorf("got %v, want 20 times 1 s", got)
	}
}

func TestTimingPassesOverImpossibleEntries(t *testing.T) {
	r := profiletest.Rank(0, 1, 100)
	for _, time := range []float64{-1, math.NaN(), math.Inf(1), 2} {
		r.Entries = append(r.Entries, profile.Entry{Call: "MPI_Barrier", Count: 1, Time: profile.Seconds(time)})
	}
	if got := profiletest.Summarise(r).Timing.Sorted()[0].Time(); got != 2 {
		t.Errorf("got %v, want 2", got)
	}
}
