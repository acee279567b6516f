package test

import (
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

func TestARankThatIsSlowerThroughoutIsNotToldToGiveUpWork(t *testing.T) {
	mpi := harness.OpenMPI()
	program := mpi.Build(t, "faults.c", "-fopenmp")
	for variant, kinds := range map[string][2]string{"fault": {"uneven_speed", "load_imbalance"}, "cured": {"load_imbalance", "uneven_speed"}} {
		report, own := reportAndOwn(harness.Profiled(t, mpi.Launch(2, program, "uneven_speed", variant)))
		// The fault is a sixth of the run, so even a short lack of CPUs can be the larger cause.
		if f := findingOf(report, kinds[0]); (f == nil || !slices.Equal(f.Ranks, []int{1})) && delayedShare(own) < 0.05 {
			t.Errorf("%s: got %+v, want %s on rank 1", variant, report.Findings, kinds[0])
		}
		if f := findingOf(report, kinds[1]); f != nil && f.Severity > 2*delayedShare(own) {
			t.Errorf("%s: got %+v; the machine took %.2f of the run", variant, f, delayedShare(own))
		}
	}
}

func TestShortRegionsAreToldFromUnevenOnes(t *testing.T) {
	program := harness.Build(t, "gcc", "short_regions.c", "-fopenmp")
	report, own := reportAndOwn(harness.Profiled(t, []string{program, "short"}, "OMP_WAIT_POLICY=passive"))
	// A region that took much longer than any start of a thread was waiting for a CPU.
	if findingOf(report, "fork_join") == nil && own.Max("region") < 1e-3 {
		t.Errorf("got %+v for regions of %g s, want fork_join", report.Findings, own.Max("region"))
	}
	if slices.ContainsFunc(report.Findings, func(f harness.Finding) bool { return strings.Contains(f.Advice, "schedule(") }) {
		t.Errorf("empty regions are told to change their schedule: %+v", report.Findings)
	}
	report = harness.Profiled(t, []string{program, "uneven"}, "OMP_WAIT_POLICY=passive").Report()
	if f := findingOf(report, "openmp_imbalance"); f == nil || !strings.Contains(f.Advice, "schedule(dynamic)") || findingOf(report, "fork_join") != nil {
		t.Errorf("got %+v, want only openmp_imbalance, with a dynamic schedule", report.Findings)
	}
}

func TestTheProfilerAdmitsItsOwnCost(t *testing.T) {
	mpi := harness.OpenMPI()
	program := mpi.Build(t, "faults.c", "-fopenmp")
	for variant, want := range map[string]bool{"fault": true, "cured": false} {
		run := harness.Profiled(t, mpi.Launch(2, program, "profiler_cost", variant))
		report, delayed := run.Report(), delayedShare(run.Own())
		said, found := strings.Contains(run.Stdout, "goipm's own cost was about"), findingOf(report, "profiler_cost") != nil
		// The cost is over half of the time in which the ranks ran.
		if (said != want || found != want) && delayed < 0.8 {
			t.Errorf("%s: got %+v, and the machine took %.2f of the run:\n%s", variant, report.Findings, delayed, run.Stdout)
		}
	}
}
