package findings

import (
	"fmt"

	"goipm/report/profile"
)

// longStartup is the least start-up, in seconds, that is worth a finding. Any MPI takes a second or two.
const longStartup = 5

func startupTime(s *profile.Summary) profile.Stat {
	return s.Stat(func(row *profile.Row) float64 { return float64(row.Startup) })
}

func startup(r *run) (Finding, losses) {
	took := startupTime(r.Summary)
	f := Finding{
		Call: "MPI_Init",
		Evidence: fmt.Sprintf("From its start to the end of MPI_Init, the average rank took %s and the slowest (rank %d) %s. The work after that took %s.",
			seconds(took.Mean()), took.MaxRank, seconds(took.Max), seconds(r.runtime)),
		Advice: "Do more work in each job. If the time is not the program's own before MPI_Init, put its libraries and Python packages on node-local storage, " +
			"and launch through PMIx (Slurm: --mpi=pmix).",
	}
	r.blameHeavy(&f, func(row *profile.Row) float64 { return float64(row.Startup) })
	return f, losses{starting: r.left[starting]}
}
