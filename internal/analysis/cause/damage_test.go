package cause_test

import (
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/whatif"
)

func TestDamagedSamplesGiveFiniteAnswersOrNone(t *testing.T) {
	numbers := []int{0, -1, 1, 2, 99999, math.MaxInt, math.MinInt}
	times := []float64{0, -1, 1, 1e-320, 1e150, 1e308, math.Inf(1), math.NaN()}
	steps := []func(rank, step int) float64{onRankOne, func(rank, step int) float64 { return when(step%2 == rank, 6) }}
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 2))
		ranks := job{ranks: 2, steps: 10, rate: 1000, seed: seed, step: beside("refine step", steps[seed%2])}.run()
		for range 1 + random.IntN(4) {
			samples := ranks[random.IntN(2)].Samples
			stack, stretch := &samples.Stacks[random.IntN(len(samples.Stacks))], &samples.Stretches[random.IntN(len(samples.Stretches))]
			n, time := numbers[random.IntN(len(numbers))], profile.Seconds(times[random.IntN(len(times))])
			damages := []func(){
				func() { stack.Time = time }, func() { stack.Count = int64(n) }, func() { stack.Stretch = n }, func() { stack.Sites = []int{n} },
				func() { stretch.Computing = time }, func() { stretch.Waiting = time }, func() { stretch.Count = int64(n) },
				func() { stretch.Waited, stretch.Length = n, n }, func() { stretch.Site, stretch.Path = n, n },
			}
			damages[random.IntN(len(damages))]()
		}
		for _, r := range ranks {
			if err := r.Repair(); err != nil {
				t.Fatal(err)
			}
		}
		report := analysis.Analyse(profiletest.Summarise(ranks...), nil)
		wall := report.Summary.Wall()
		for _, f := range report.Findings {
			if !(f.Gain.Number >= 0 && f.Gain.Number <= float64(wall)) || f.Cause != nil && !(f.Cause.Seconds >= 0 && f.Cause.Seconds <= 2*wall) {
				t.Errorf("seed %d: a run of %g s has %s with %+v and a gain of %g", seed, wall, f.Kind, f.Cause, f.Gain.Number)
			}
		}
		answer, err := whatif.AskCode(report, whatif.Machine{Speed: 1}, []whatif.Change{{Function: "refine", Spread: true}})
		if err == nil {
			err = answer.WriteJSON(io.Discard)
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
