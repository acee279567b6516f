package pop

import (
	"math"
	"math/rand/v2"
	"testing"

	"goipm/report/profile"
)

func job(rows ...profile.Row) *profile.Summary {
	return &profile.Summary{Job: profile.Job{Format: profile.Format, Size: len(rows)}, Rows: rows}
}

// T = 10; S = 2, 1; O = 6, 4; Uo = (6, 4), (4, 2).
func hybrid() *profile.Summary {
	return job(
		profile.Row{Rank: 0, Wall: 10, MPI: 2, Team: profile.Team{Threads: 2, Parallel: 6, Useful: 6 + 4}},
		profile.Row{Rank: 1, Wall: 10, MPI: 5, Team: profile.Team{Threads: 2, Parallel: 4, Useful: 4 + 2}},
	)
}

func TestHybridJobMatchesTheWorkedExample(t *testing.T) {
	e := Compute(hybrid(), profile.Measured(9))
	for key, want := range map[Key][2]float64{
		Parallel: {.475, .475}, Process: {.650, .650}, LoadBalance: {.850, .8125}, Communication: {.8, .8},
		Transfer: {.9, .9}, Serialisation: {.9, .889},
		Thread: {.825, .731}, OpenMPRegion: {.900, .846}, SerialRegion: {.925, .864},
	} {
		for i, got := range []profile.Value{e.Additive[key], e.Multiplicative[key]} {
			if !got.Known || got.Estimate || math.Abs(got.Number-want[i]) > 5e-4 {
				t.Errorf("%s in scheme %d = %+v, want %v", key, i, got, want[i])
			}
		}
	}
	if e.Cores != 4 || e.Useful != 19 || e.Runtime != 10 || e.MPIOnly || e.SplitMethod != "replayed" {
		t.Errorf("got %+v", e)
	}
	if metric, share := e.LargestLoss(); metric.Key != LoadBalance || math.Abs(share-.15) > 1e-12 {
		t.Errorf("largest loss is %s, %v", metric.Key, share)
	}
}

func TestChildrenExplainTheirParentExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seconds := func(limit float64) profile.Seconds { return profile.Seconds(random.Float64() * limit) }
	for range 500 {
		rows := make([]profile.Row, 1+random.IntN(6))
		for i := range rows {
			// Teams differ in size, and parts may exceed their whole.
			rows[i] = profile.Row{Rank: i, Wall: 9 + seconds(1), MPI: seconds(8),
				Team: profile.Team{Threads: random.IntN(5), Parallel: seconds(9), Useful: seconds(20)}}
		}
		e := Compute(job(rows...), profile.Estimated(float64(seconds(12))))
		loss, product := map[Key]float64{}, map[Key]float64{Parallel: 1, Process: 1, Communication: 1, Thread: 1}
		for _, m := range Tree()[1:] {
			loss[m.Parent] += 1 - e.Additive[m.Key].Number
			product[m.Parent] *= e.Multiplicative[m.Key].Number
		}
		for parent := range product {
			if math.Abs(1-e.Additive[parent].Number-loss[parent]) > 1e-12 || math.Abs(e.Multiplicative[parent].Number-product[parent]) > 1e-12 {
				t.Fatalf("%s is not explained by its children: %+v", parent, rows)
			}
		}
	}
}

func TestUnseenThreadsAreNotMeasured(t *testing.T) {
	unseen, byIPM := hybrid(), hybrid()
	unseen.Rows[1].Unseen = "it started threads of its own"
	byIPM.Job.Format = 0
	for _, s := range []*profile.Summary{unseen, byIPM} {
		e := Compute(s, profile.Value{})
		if !e.MPIOnly || e.Additive[Parallel] != e.Additive[Process] || e.SplitMethod != "" {
			t.Errorf("got %+v", e)
		}
		for _, key := range []Key{Thread, OpenMPRegion, SerialRegion, Transfer, Serialisation} {
			if v := e.Multiplicative[key]; v.Known || v.Reason == "" {
				t.Errorf("%s = %+v, want a reason", key, v)
			}
		}
	}
}

func TestSingleThreadedRanksLoseNothingToThreads(t *testing.T) {
	e := Compute(job(profile.Row{Wall: 4, MPI: 1}), profile.Estimated(3))
	if e.MPIOnly || e.Additive[Thread] != profile.Measured(1) || !e.Additive[Transfer].Estimate || e.SplitMethod != "estimated" {
		t.Errorf("got %+v", e)
	}
}

func TestNoTimeGivesNoFigures(t *testing.T) {
	for _, s := range []*profile.Summary{job(), job(profile.Row{})} {
		for key, v := range Compute(s, profile.Measured(0)).Additive {
			if v.Known || v.Reason == "" {
				t.Errorf("%s = %+v", key, v)
			}
		}
	}
}
