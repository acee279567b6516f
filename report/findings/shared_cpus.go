package findings

import (
	"fmt"

	"goipm/report/profile"
	"goipm/report/waits"
)

// sharedCPUs is charged what the ranks lost while they were ready to run and
// other processes had their CPUs.
func sharedCPUs(r *run) (Finding, losses) {
	queued := r.Stat(func(row *profile.Row) float64 { return float64(row.Queued) })
	if queued.Max < Threshold*r.runtime || len(r.cpuGroups) > 0 { // in such a group, it was the job's own threads
		return Finding{}, losses{}
	}
	// All that was not spent in MPI delayed the computing.
	inWork := func(row *profile.Row) float64 {
		return max(float64(row.Queued)-waits.QueuedShare(row)*float64(row.MPI), 0)
	}
	delayed := r.Stat(inWork)
	// Delay that slows every rank alike stretches the job's own imbalance, and is not its cause.
	usual := r.Stat(waits.QueuedShare).Min
	beyondUsual := func(row *profile.Row) float64 { return max(inWork(row)-usual*r.workOf(row), 0) / (1 - usual) }
	ranks := r.Ranks(func(row *profile.Row) bool { return float64(row.Queued) > queued.Max/2 })
	worst := r.Row(queued.MaxRank)
	f := r.sharingCPUs(ranks,
		fmt.Sprintf("Rank %d, on %s, was ready to run but had no CPU for %s of %s, and the average rank for %s. The job itself has no more threads than CPUs.",
			worst.Rank, worst.Host, seconds(queued.Max), seconds(r.runtime), seconds(queued.Mean())),
		"Look for other processes on the host, for another job that is bound to the same cores, or for a container's CPU quota. "+
			"Ask for whole hosts (Slurm: --exclusive), or bind to cores that are free.")
	share := waits.QueuedShare(worst)
	return f, losses{
		useful:        r.share(delayed.Sum),
		imbalance:     r.imbalanceFrom(beyondUsual),
		serialisation: delayed.Max / r.runtime,
		threadWaits:   delayed.Mean() / r.runtime, // a team waits for the thread that has no CPU
		transfer:      r.left[transfer] * share,
		undivided:     r.left[undivided] * share,
	}
}
