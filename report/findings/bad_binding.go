package findings

import (
	"fmt"

	"goipm/internal/number"
)

func badBinding(r *run) (Finding, losses) {
	ranks, c, charge := r.chargeGroups(func(c cpuGroup) bool { return c.spare })
	if len(ranks) == 0 {
		return Finding{}, losses{}
	}
	threads := max(c.rows[0].Team.Threads, 1)
	f := r.sharingCPUs(ranks,
		fmt.Sprintf("On %s, %s threads of %s took turns on %s (rank %d may use only CPU %s), though the host has %d.",
			c.host, count(c.threads), number.Plural(len(c.rows), "rank"), number.Plural(c.cpus, "CPU"), c.rows[0].Rank, c.rows[0].CPUs, c.rows[0].HostCPUs),
		fmt.Sprintf("Give each rank %s of its own: --map-by slot:PE=%d in Open MPI, -bind-to core:%[2]d in MPICH, --cpus-per-task=%[2]d in Slurm.",
			number.Plural(threads, "core"), threads))
	if r.Job.NoMPI {
		f.Advice = fmt.Sprintf("Let the program use %d CPUs (taskset, or --cpus-per-task in Slurm), or set OMP_NUM_THREADS=%d.", threads, c.cpus)
	}
	return f, charge
}
