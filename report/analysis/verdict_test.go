package analysis

import (
	"testing"

	"goipm/report/profile"
	sim "goipm/report/waits/waitstest"
)

func TestVerdictGivesTheEfficiencyAndTheFirstFinding(t *testing.T) {
	uneven := sim.Synchronised(func(p *sim.Process, _ int) float64 { return 20 * float64(p.Rank+1) })
	for _, c := range []struct {
		program sim.Program
		change  func(*profile.Rank)
		want    string
	}{
		{sim.Synchronised(sim.Always(40)), func(*profile.Rank) {},
			"The job spent 100% of its core time on useful work, and no single cause cost as much as 5%."},
		{uneven, func(*profile.Rank) {},
			"The job spent 75% of its core time on useful work; the largest loss, 25%, is load imbalance (rank 1), seen in MPI_Allreduce at main app.c:10."},
		{uneven, func(r *profile.Rank) { r.Sites[1].Source, r.Unseen = profile.Source{Function: "solve"}, "threads ran" },
			"The job spent 75% of its time outside MPI; the largest loss, 25%, is load imbalance (rank 1), seen in MPI_Allreduce at solve."},
		{sim.Pipeline(0.02, 8), func(r *profile.Rank) { r.Unfinished = true },
			"The recorded part of the job spent 50% of its core time on useful work; the largest loss, about 50%, is waiting for late senders, seen in MPI_Recv at main app.c:21."},
		{sim.Synchronised(sim.Always(40)), func(r *profile.Rank) { r.Queued, r.User = r.Wall/2, r.Wall/2 },
			"The job spent 100% of its core time outside MPI and not idle, but some of that was wasted too; the largest loss, about 50%, is sharing CPUs with other processes."},
		{sim.Synchronised(sim.Always(40)), func(r *profile.Rank) { r.Job.Size = 4 },
			"The job is not judged: the profile covers only 2 of 4 ranks, and the others may differ."},
		{sim.Synchronised(sim.Always(40)), func(r *profile.Rank) { r.Wall, r.MPI, r.Startup = 0.002, 0, 0.3 },
			"The job is not judged: it ran for only 2.00 ms."},
		{sim.Synchronised(sim.Always(40)), func(r *profile.Rank) {
			r.Wall, r.MPI, r.Unfinished, r.Pending = 0.002, 0, true, []profile.Pending{{Call: "MPI_Abort"}}
		}, "The job stopped with ranks 0-1 inside MPI_Abort, and is not judged: only 2.00 ms of the run were recorded."},
		{sim.Pipeline(0.0005, 8), func(r *profile.Rank) { r.Wall, r.MPI = 0.12, 0.012 },
			"The job spent 90% of its core time on useful work, and ran too briefly for a cause to be named."},
		{uneven, func(r *profile.Rank) {
			r.Unfinished, r.Pending = true, []profile.Pending{{Call: "MPI_Recv", For: profile.Seconds(60 + r.Rank)}}
		}, "The job stopped with ranks 0-1 inside MPI_Recv; rank 1 had been waiting for 61.0 s."},
		{sim.Synchronised(sim.Always(40)), func(r *profile.Rank) { r.Unfinished, r.Pending = true, []profile.Pending{{Call: "MPI_Recv"}} },
			"The job stopped with ranks 0-1 inside MPI_Recv; until then it spent 100% of its core time on useful work, and no single cause cost as much as 5%."},
	} {
		run := sim.Run(2, sim.Memory(), c.program)
		for _, r := range run.Ranks {
			c.change(r)
		}
		if got := Analyse(run.Summary(), nil).Verdict(); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
