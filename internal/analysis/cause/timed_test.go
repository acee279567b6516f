package cause_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/waits/waitstest"
)

// overTime analyses a job on 2 ranks whose step 0 is its set-up.
func overTime(steps int, rate float64, step func(rank, step int) []piece) *analysis.Report {
	j := job{ranks: 2, steps: steps, rate: rate, step: step}
	ranks := j.run()
	for i, timed := range waitstest.OverTime(j.ranks, j.steps, 1, func(rank, step int) waitstest.Step { return waitstest.Step{Compute: j.seconds(rank, step)} }) {
		ranks[i].Intervals, ranks[i].Loops = timed.Intervals, timed.Loops
	}
	return analysis.Analyse(profiletest.Summarise(ranks...), nil)
}

func TestEachFindingWithATimeNamesItsOwnRoutine(t *testing.T) {
	type pieces func(rank, step int) piece
	var (
		setUp  pieces = func(rank, step int) piece { return piece{"read_mesh", when(step == 0 && rank == 0, 2500)} }
		stalls pieces = func(rank, step int) piece { return piece{"dump", when(step%40 == 20 && rank == 0, 400)} }
		often  pieces = func(rank, step int) piece { return piece{"dump", when(step%10 == 5 && rank == 0, 80)} }
		spell  pieces = func(rank, step int) piece { return piece{"ignite", when(step/40 == 2 && rank == 1, 50)} }
		drift  pieces = func(rank, step int) piece { return piece{"particles", when(rank == 1, float64(step)/8)} }
		heavy  pieces = func(rank, step int) piece { return piece{"refine", when(step > 0 && rank == 0, 10)} }
	)
	for _, c := range []struct {
		steps  int
		faults []pieces
		want   map[string]string
	}{
		{200, []pieces{setUp}, map[string]string{"serial_setup": "read_mesh"}},
		{200, []pieces{stalls}, map[string]string{"recurring_stall": "dump"}},
		{4000, []pieces{often}, map[string]string{"recurring_stall": "dump"}},
		{200, []pieces{spell}, map[string]string{"slow_spell": "ignite"}},
		{200, []pieces{drift}, map[string]string{"growing_imbalance": "particles"}},
		{200, []pieces{setUp, drift}, map[string]string{"serial_setup": "read_mesh", "growing_imbalance": "particles"}},
		{200, []pieces{setUp, stalls, heavy}, map[string]string{"serial_setup": "read_mesh", "recurring_stall": "dump", "load_imbalance": "refine"}},
	} {
		report := overTime(c.steps, min(100, 40_000/float64(c.steps)), func(rank, step int) []piece {
			all := []piece{{"advance", when(step > 0, 10)}}
			for _, fault := range c.faults {
				all = append(all, fault(rank, step))
			}
			return all
		})
		got := map[string]string{}
		for _, f := range report.Findings {
			if got[f.Kind] = ""; f.Cause.Named() {
				got[f.Kind] = f.Cause.Function
				t.Log(f.Cause.Text, f.Evidence)
			}
		}
		if !maps.Equal(got, c.want) || !strings.Contains(report.Verdict(), got[report.Findings[0].Kind]) {
			t.Errorf("got %v, want %v: %s", got, c.want, report.Verdict())
		}
	}
}

// Rank 0 stalls 5 times, for 0.4 s in pack and 1.6 s in its GPU's runtime.
func TestAHostRoutineIsNotChargedTheGPUsPartOfAStall(t *testing.T) {
	j := job{ranks: 2, steps: 200, rate: 100, step: func(rank, step int) []piece {
		stalls := step%40 == 20 && rank == 0
		return []piece{{"advance", when(step%40 != 20, 10)}, {"pack", when(stalls, 400)}, {"libcuda:wait", when(stalls, 1600)}}
	}}
	ranks := j.run()
	for i, timed := range waitstest.OverTime(j.ranks, j.steps, 0, func(rank, step int) waitstest.Step { return waitstest.Step{Compute: j.seconds(rank, step)} }) {
		ranks[i].Intervals, ranks[i].Loops = timed.Intervals, timed.Loops
		ranks[i].GPUs = &profile.GPUs{Mode: profile.GPUKernels, Timed: true, Runtime: profile.Seconds(when(i == 0, 8))}
	}
	_, report := first(t, ranks)
	i := slices.IndexFunc(report.Findings, func(f findings.Finding) bool { return f.Kind == "recurring_stall" })
	if i < 0 {
		t.Fatalf("the stall is not among %+v", report.Findings)
	}
	if cause := report.Findings[i].Cause; cause == nil || cause.Named() || !strings.Contains(cause.Reason, "GPU") {
		t.Errorf("got %+v, want the GPU as the reason for naming no routine", cause)
	}
}

func TestACheckpointOfAllRanksNamesItsRoutine(t *testing.T) {
	j := job{ranks: 2, steps: 200, rate: 100, step: func(_, step int) []piece { return []piece{{"advance", 10}, {"dump", when(step%40 == 20, 200)}} }}
	ranks := j.run()
	for i, timed := range waitstest.OverTime(j.ranks, j.steps, 0, func(_, step int) waitstest.Step {
		return waitstest.Step{Compute: 0.01, Files: when(step%40 == 20, 0.2), Written: int64(when(step%40 == 20, 1<<20))}
	}) {
		ranks[i].Intervals, ranks[i].Loops = timed.Intervals, timed.Loops
	}
	if f, _ := first(t, ranks); f.Kind != "recurring_stall" || !f.Cause.Named() || f.Cause.Function != "dump" {
		t.Errorf("got %s with %+v", f.Kind, f.Cause)
	}
}

func TestAStallWithFewSamplesNamesNoRoutine(t *testing.T) {
	f := overTime(200, 2, func(rank, step int) []piece {
		return []piece{{"advance", 10}, {"dump", when(step%40 == 20 && rank == 0, 200)}}
	}).Findings[0]
	if f.Kind != "recurring_stall" || f.Cause.Named() || !strings.Contains(f.Cause.Reason, "too few samples") {
		t.Errorf("got %s with %+v", f.Kind, f.Cause)
	}
}
