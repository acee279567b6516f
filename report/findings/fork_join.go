package findings

import (
	"fmt"

	"goipm/report/pop"
	"goipm/report/profile"
)

// What it may cost a thread to start and end a region: where the runtime's threads spin, and at most where they sleep.
const (
	spinningFork profile.Seconds = 20e-6
	sleepingFork profile.Seconds = 200e-6
)

// threadEntries is how often any thread entered the region.
func threadEntries(p *profile.ParallelTotal) profile.Seconds {
	return profile.Seconds(max(p.Entries*int64(p.Threads), 1))
}

// skew is the waiting that the threads' total work explains.
func skew(p *profile.ParallelTotal) profile.Seconds {
	var most profile.Seconds
	for _, thread := range p.ByThread[:min(len(p.ByThread), profile.MaxTeamThreads-1)] {
		most = max(most, thread.Useful+thread.MPI)
	}
	return min(max(most*profile.Seconds(p.Threads)-p.Useful-p.MPI, 0), atBarriers(p))
}

// beyondImbalance is the waiting at barriers that would be left unexplained even if one thread at a time had done all the work.
func beyondImbalance(p *profile.ParallelTotal) profile.Seconds {
	return max(atBarriers(p)-profile.Seconds(p.Threads-1)*(p.Useful+p.MPI+atLocks(p)), 0)
}

// forkLimit is the longest wait that starting and ending a region explains in this job. Regions with next to no work show it.
func forkLimit(regions []pop.ParallelRegion) profile.Seconds {
	var beyond, entries profile.Seconds
	for _, region := range regions {
		if own := beyondImbalance(region.ParallelTotal); own > 0 {
			beyond, entries = beyond+own, entries+threadEntries(region.ParallelTotal)
		}
	}
	return min(max(2*beyond/max(entries, 1), spinningFork), sleepingFork)
}

// forking is the core time that starting and ending a region took. A region that is itself no longer than that cannot be balanced.
func forking(p *profile.ParallelTotal, limit profile.Seconds) profile.Seconds {
	if p.Wall.Sum < float64(spinningFork)*float64(p.Entries) {
		return p.ImplicitBarrier + p.ExplicitBarrier
	}
	return max(min(p.ImplicitBarrier+p.ExplicitBarrier-skew(p), limit*threadEntries(p)), 0)
}

// forkJoin is charged the short waits of threads that have equal work.
func forkJoin(r *run) (Finding, losses) {
	regions := pop.ParallelRegions(r.Summary, r.pop)
	limit := forkLimit(regions)
	var top *pop.ParallelRegion
	var cost, entries profile.Seconds
	var runs int64
	for i, region := range regions {
		own := forking(region.ParallelTotal, limit)
		cost, entries, runs = cost+own, entries+threadEntries(region.ParallelTotal), runs+region.Entries
		if own > 0 && (top == nil || own > forking(top.ParallelTotal, limit)) {
			top = &regions[i]
		}
	}
	if top == nil {
		return Finding{}, losses{}
	}
	f := Finding{Site: top.Site, Ranks: r.Ranks(func(row *profile.Row) bool { return row.Team.Threads > 1 })}
	f.Evidence = fmt.Sprintf("The average rank entered parallel regions %s times, and starting and ending one cost each thread %s. "+
		"This region has %s of that loss: it was entered %s times, for %s of work on each thread.",
		count(r.perRank(profile.Seconds(runs))), seconds(cost/entries), percent(float64(forking(top.ParallelTotal, limit)/cost)),
		count(r.perRank(profile.Seconds(top.Entries))), seconds(top.Useful/threadEntries(top.ParallelTotal)))
	f.Advice = "Make the regions fewer and longer: move the parallel construct to an outer loop, merge neighbouring loops, or run short ones on one thread with an if clause. " +
		"Another schedule will not help. Without a change to the code, give each thread more data or run fewer threads"
	if !r.Job.NoMPI {
		f.Advice += " and more ranks"
	}
	if f.Advice += "."; cost/entries > spinningFork/2 {
		f.Advice += " Waits this long suggest that the threads sleep between regions: if each has a core of its own, set OMP_WAIT_POLICY=active."
	}
	return f, losses{threadWaits: r.share(float64(cost))}
}
