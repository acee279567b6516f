package test

import (
	"testing"

	"goipm/test/harness"
)

func TestAThreadThatCallsMPIGetsNoArenaOfMalloc(t *testing.T) {
	mpi := harness.OpenMPI()
	run := harness.Profiled(t, mpi.Launch(1, mpi.Build(t, "arenas.c", "-pthread"))).Succeeded()
	wantSaid(t, run.Stdout, "new arenas: 0\n")
	run.Report().WantCounts(t, map[string]int64{"MPI_Send": 4})
}
