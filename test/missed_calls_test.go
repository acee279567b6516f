package test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

func TestLaterCallsCountAfterACallbackHasNotReturned(t *testing.T) {
	// Beside the 3 barriers of each rank.
	cases := map[string]map[string]int64{
		"times_out": {"MPI_Reduce_local": 2}, "jumps": {"MPI_Send": 2}, "jumps_from_afar": {"MPI_Send": 2}, "throws": {"MPI_Send": 2},
		"often": {"MPI_Send": 10000}, "reduction_throws": {"MPI_Reduce_local": 2}, "stays_inside": {"MPI_Send": 0, "MPI_Reduce_local": 2},
		"gives_way": {"MPI_Reduce_local": 2}, "thread_exits": {"MPI_Reduce_local": 2, "MPI_Bcast": 2},
	}
	if runtime.GOARCH == "amd64" {
		cases["switches_context"] = map[string]int64{"MPI_Send": 2, "MPI_Bcast": 2}
	}
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		// The one calls __longjmp_chk, and the other the plain functions.
		fortify := map[bool]string{true: "-D_FORTIFY_SOURCE=2", false: "-U_FORTIFY_SOURCE"}[mpi.Name == harness.MPICH().Name]
		report := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "jumps.cpp", "-O2", "-fopenmp", fortify)), "OMP_WAIT_POLICY=passive").Report()
		for name, counts := range cases {
			t.Run(name, func(t *testing.T) {
				counts["MPI_Barrier"], counts["write"] = 6, 2
				report.Region(t, name).WantCounts(t, counts)
			})
		}
		if waited := report.Region(t, "times_out").Call("MPI_Reduce_local").Seconds; waited < 0.19 {
			t.Errorf("the calls that a signal ended after 0.1 s each took %v s", waited)
		}
		var figures struct{ Self struct{ Dropped int64 } }
		report.Decode(t, &figures)
		wantSame(t, "the fibers' dropped calls", figures.Self.Dropped, 2)
	})
}

func TestAJobEndsWellAfterAJumpOutOfAWait(t *testing.T) {
	mpi := harness.OpenMPI()
	program := mpi.Build(t, "guest/gives_up.c", "-rdynamic")
	for _, rank := range []string{"0", "1"} { // the root of our tree, and a rank with a parent and a child
		run := harness.Profiled(t, mpi.Launch(4, program, rank), "OMPI_MCA_mpi_yield_when_idle=1", "IPM_TRACE=1").Succeeded()
		wantSame(t, "ranks that ended", strings.Count(run.Stdout, "host: ended\n"), 4)
		wantSaid(t, run.Stderr, "a rank has broken off a call of MPI")
		harness.Parse(t, run.Logs()...).WantCounts(t, map[string]int64{"MPI_Recv": 1, "MPI_Finalize": 4})
	}
}

func TestDeepBindingAndDlsymAreCounted(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		plugin := mpi.Build(t, "deep.c", slices.Concat(sharedFlags, []string{"-DLIBRARY"})...)
		hardened := mpi.Build(t, "deep.c", slices.Concat(sharedFlags, []string{"-DLIBRARY", "-fno-plt", "-Wl,-z,now,-z,relro"})...)
		linked, plain := mpi.Build(t, "deep.c", "-DLINKED"), harness.Build(t, "gcc", "deep.c")
		for name, command := range map[string][]string{
			"lazy": {linked, "lazy", plugin}, "read-only": {linked, "now", hardened},
			"MPI too": {plain, "lazy", plugin}, "dlsym": {plain, "dlsym", plugin},
		} {
			t.Run(name, func(t *testing.T) {
				run := harness.Profiled(t, mpi.Launch(2, command...))
				run.Report().WantCounts(t, map[string]int64{"MPI_Init": 2, "MPI_Barrier": 10})
				wantSaid(t, run.Stdout, "host: 1 1\n")
			})
		}
	})
}

func TestUncountableCallsVoidTheMetrics(t *testing.T) {
	mpi := harness.MPICH()
	plugin := mpi.Build(t, "deep.c", slices.Concat(sharedFlags, []string{"-DLIBRARY"})...)
	for name, command := range map[string][]string{
		"gprof has the hook": {mpi.Build(t, "deep.c", "-DLINKED", "-pg"), "lazy", plugin},
		"dlmopen":            {mpi.Build(t, "deep.c", "-DLINKED"), "dlmopen", plugin},
	} {
		t.Run(name, func(t *testing.T) {
			report := harness.Profiled(t, mpi.Launch(2, command...)).Report()
			wantSame(t, "load balance", report.POP.Multiplicative["load_balance"], nil)
			wantSaid(t, strings.Join(report.Warnings, "\n"), "RTLD_DEEPBIND or dlmopen")
		})
	}
	run := harness.Profiled(t, mpi.Launch(2, harness.Build(t, "gcc", "deep.c"), "dlmopen", plugin)).Succeeded()
	wantSaid(t, run.Stderr, "opened MPI with dlmopen")
}

func TestADeeplyBoundPluginKeepsItsOwnStandInForMPI(t *testing.T) {
	mpi := harness.MPICH()
	plugin := harness.Build(t, "gcc", "deep_stub.c", sharedFlags...)
	stub := harness.Build(t, "gcc", "deep_stub.c", slices.Concat(sharedFlags, []string{"-DCALLER", "-Wl,--no-as-needed", plugin})...)
	run := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "deep.c", "-DLINKED"), "lazy", stub))
	wantSaid(t, run.Stdout, "stub: 42 42\n")
	if report := run.Report(); report.POP.Multiplicative["load_balance"] == nil {
		t.Errorf("the metrics are withheld: %q", report.Warnings)
	}
}
