package test

import (
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

// Rank 1's kernel is five times as long as rank 0's, and rank 0 waits for it in MPI_Barrier.
func TestTheFirstFindingNamesTheLongerKernelAndItsRank(t *testing.T) {
	mpi := harness.OpenMPI()
	run := harness.Profiled(t, mpi.Launch(2, onPoCL(t, mpi.Build(t, "opencl/work.c", withOpenCL), "unequal")...), timeKernels, "IPM_TRACE=1").Succeeded()
	var report struct {
		Verdict  string
		Findings []struct {
			Kind, Kernel string
			Ranks        []int
			Cause        *struct{ Function string }
		}
	}
	run.Report().Decode(t, &report)
	if len(report.Findings) == 0 {
		t.Fatal("there is no finding: ", report.Verdict)
	}
	if first := report.Findings[0]; first.Kind != "device_imbalance" || first.Kernel != "relax" || !slices.Equal(first.Ranks, []int{1}) {
		t.Errorf("the first finding is %+v: %s", first, report.Verdict)
	}
	for _, f := range report.Findings {
		if f.Kind == "load_imbalance" || f.Cause != nil && f.Cause.Function != "" {
			t.Errorf("the host is blamed by %+v", f)
		}
	}
	timeline := harness.Goipm(t, "parse", "--format", "perfetto", "--output", "-", run.Log()).Succeeded().Stdout
	if kernels := strings.Count(timeline, `"name":"relax"`); kernels != 20 {
		t.Errorf("the timeline has %d kernels, want 20", kernels)
	}
}
