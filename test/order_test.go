package test

import (
	"path/filepath"
	"slices"
	"testing"

	"goipm/test/harness"
)

// The runs of mirror.c are too short for their time to count, so these tests force the new order.

func TestOpenMPITakesTheNewOrder(t *testing.T) {
	harness.Each(t, []harness.MPI{harness.OpenMPI(), harness.Conda("openmpi5")}, func(t *testing.T, mpi harness.MPI) {
		launcher, variables := acrossHosts(t, mpi)
		program, file := mpi.Build(t, "mirror.c"), filepath.Join(t.TempDir(), "rankfile")
		before := harness.Profiled(t, append(launcher, program), variables...).Succeeded().Log()
		order := []string{"order", "--force", "-f", "rankfile", "-o", file, before}
		if mpi.Name == "openmpi" { // it takes relative names only from a scheduler
			order = append(order, "--hosts", "127.0.0.2,127.0.0.3")
		}
		wantSaid(t, harness.Goipm(t, order...).Succeeded().Stdout, "4 MiB  100.0%", "the new order")

		unbound := slices.Index(launcher, "--bind-to")
		launcher = slices.Replace(slices.Clone(launcher), unbound, unbound+2, "--use-hwthread-cpus", "--rankfile", file) // two CPUs may be one core
		after := harness.Profiled(t, append(launcher, program), variables...).Succeeded().Log()
		wantHosts(t, after, "node2", "node3", "node3", "node2")
		wantSaid(t, harness.Goipm(t, "order", after).Succeeded().Stdout, "no point-to-point data pass between hosts")
	})
}

func TestSrunTakesTheNewOrder(t *testing.T) {
	run := underSlurm(t, `
		IPM_OUTFILE=before LD_PRELOAD=$preload srun --mpi=pmi2 -N 2 --ntasks-per-node=2 "$1"
		salloc -N 2 --ntasks-per-node=2 sh -ec '
			goipm order --force -f srun --hosts "$(scontrol show hostnames)" -o hostfile before.ipm.xml
			IPM_OUTFILE=after LD_PRELOAD=$preload SLURM_HOSTFILE=hostfile srun --mpi=pmi2 --distribution=arbitrary -n 4 "$0"' "$1"`,
		harness.MPICH().Build(t, "mirror.c"))
	wantHosts(t, filepath.Join(run.Folder, "before.ipm.xml"), "node1", "node1", "node2", "node2")
	wantHosts(t, filepath.Join(run.Folder, "after.ipm.xml"), "node1", "node2", "node2", "node1")
}
