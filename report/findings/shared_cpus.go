package findings

import (
	"fmt"
	"slices"

	"goipm/report/profile"
	"goipm/report/waits"
)

// On a host with a rank on every CPU, the launcher takes some of their time to start the job and forward its output.
const (
	launcherSeconds = 0.1
	launcherShare   = 0.15
)

// sharedCPUs is charged what the ranks lost while they were ready to run and
// other processes had their CPUs.
func sharedCPUs(r *run) (Finding, losses) {
	queued := r.Stat(func(row *profile.Row) float64 { return float64(row.Queued) })
	ownThreads := func(c cpuGroup) bool { _, contended, _ := r.strain(c); return contended }
	if queued.Max < max(Threshold*r.runtime, min(launcherSeconds, launcherShare*r.runtime)) || slices.ContainsFunc(r.cpuGroups, ownThreads) {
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
	own := "The job itself has no more threads than CPUs."
	if len(r.cpuGroups) > 0 {
		own = "The job has more threads than CPUs too, but used too little of those to be the cause."
	}
	f := r.sharingCPUs(ranks,
		fmt.Sprintf("Rank %d, on %s, was ready to run but had no CPU for %s of %s, and the average rank for %s. %s",
			worst.Rank, worst.Host, seconds(queued.Max), seconds(r.runtime), seconds(queued.Mean()), own),
		"Look for other processes on the host, for another job that is bound to the same cores, or for a container's CPU quota. "+
			"Ask for whole hosts (Slurm: --exclusive), or bind to cores that are free.")
	charge := losses{
		useful:      r.share(delayed.Sum),
		imbalance:   max(r.imbalanceFrom(beyondUsual), r.fromSpeed()),
		threadWaits: delayed.Mean() / r.runtime, // a team waits for the thread that has no CPU
	}.within(r.left)
	// A message moves only while both of its ranks have a CPU. The time in which one had none shows in MPI
	// as waiting, transfer or polling, whichever the call happened to be.
	second := r.Stat(func(row *profile.Row) float64 {
		if row == worst {
			return 0
		}
		return float64(row.Queued)
	})
	stalled := 1 - (1-queued.Max/r.runtime)*(1-second.Max/r.runtime)
	inMPI := r.left[serialisation] + r.left[transfer] + r.left[undivided]
	share := max(profile.Share(stalled-charge[useful]-charge[imbalance], inMPI), waits.QueuedShare(worst))
	for _, a := range []account{serialisation, transfer, undivided} {
		charge[a] = share * r.left[a]
	}
	charge[serialisation] = max(charge[serialisation], delayed.Max/r.runtime)
	return f, charge
}
