package pop_test

import (
	"math"
	"testing"

	"goipm/report/pop"
	"goipm/report/profile"
)

func totals(cores int, runtime, useful, instructions, cycles float64) pop.Totals {
	return pop.Totals{
		Cores: cores, Runtime: profile.Measured(runtime), Parallel: profile.Measured(useful / runtime / float64(cores)),
		Useful: profile.Measured(useful), Instructions: profile.Measured(instructions), Cycles: profile.Measured(cycles),
	}
}

func expectScheme(t *testing.T, got pop.Scheme, want map[pop.Key]float64) {
	t.Helper()
	for key, number := range want {
		if !got[key].Known || math.Abs(got[key].Number-number) > 1e-12 {
			t.Errorf("%s is %+v, want %v", key, got[key], number)
		}
	}
}

func TestComputationScalingIsTheProductOfItsChildren(t *testing.T) {
	// The reference runs 400 instructions at an IPC of 2 and 2 cycles a second.
	// The other runs 500 for the same work, at an IPC of 1.25 and 1.6 cycles a second.
	reference := totals(2, 50, 100, 400, 200)
	want := map[pop.Key]float64{pop.Instruction: 0.8, pop.IPC: 0.625, pop.Frequency: 0.8, pop.Computation: 0.4, pop.Global: 0.4 * 0.78125}
	strong, weak := pop.Scale(reference, totals(8, 40, 250, 500, 400), false), pop.Scale(reference, totals(8, 160, 1000, 2000, 1600), true)
	for _, scaling := range []pop.Scaling{strong, weak} {
		expectScheme(t, scaling.Metrics, want)
		if scaling.Speedup.Number != 1.25 || scaling.Ideal.Number != 4 || scaling.Efficiency.Number != 0.3125 {
			t.Errorf("the speed-up is %+v", scaling)
		}
	}
	if strong.IdealRuntime.Number != 12.5 || weak.IdealRuntime.Number != 50 {
		t.Errorf("the ideal runtimes are %v and %v", strong.IdealRuntime, weak.IdealRuntime)
	}
}

func TestScalingWithoutCountersKeepsTheReason(t *testing.T) {
	run := totals(4, 30, 110, 0, 0)
	run.Instructions, run.Cycles = profile.NotMeasured("no PMU"), profile.NotMeasured("no PMU")
	metrics := pop.Scale(totals(2, 50, 100, 400, 200), run, false).Metrics
	for _, key := range []pop.Key{pop.Instruction, pop.IPC, pop.Frequency} {
		if metrics[key] != profile.NotMeasured("no PMU") {
			t.Errorf("%s is %+v", key, metrics[key])
		}
	}
}

func TestTimesGiveOnlyWhatTheyShow(t *testing.T) {
	all := pop.OfTimes(10, profile.Measured(6), profile.Measured(8), profile.Measured(9))
	expectScheme(t, all.Multiplicative, map[pop.Key]float64{pop.Parallel: 0.6, pop.LoadBalance: 0.75, pop.Communication: 0.8, pop.Transfer: 0.9, pop.Serialisation: 8.0 / 9})
	expectScheme(t, all.Additive, map[pop.Key]float64{pop.LoadBalance: 0.8, pop.Serialisation: 0.9})
	for key, value := range pop.OfTimes(10, profile.Measured(6), profile.Value{}, profile.Value{}).Multiplicative {
		if value.Known != (key == pop.Parallel) {
			t.Errorf("from the mean alone, %s is %+v", key, value)
		}
	}
}
