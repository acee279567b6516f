package findings

import (
	"fmt"

	"goipm/report/pop"
	"goipm/report/profile"
)

func openMPImbalance(r *run) (Finding, losses) {
	idle := func(row *profile.Row) float64 {
		t := r.times(row)
		return float64(t.Parallel)*float64(t.Threads) - float64(t.UsefulParallel)
	}
	f := Finding{
		Evidence: fmt.Sprintf("The average thread was without work for %s inside parallel regions.", seconds(r.Stat(idle).Sum/float64(r.pop.Cores))),
		Advice:   "Give the threads equal work: try schedule(dynamic) or schedule(guided), collapse short loops, and add nowait where no barrier is needed.",
	}
	r.blameHeavy(&f, idle)
	regions := pop.ParallelRegions(r.Summary, r.pop)
	if len(regions) == 0 {
		return f, losses{threadWaits: r.left[threadWaits]}
	}
	f.Site = regions[0].Site
	region := regions[0].ParallelTotal
	most := r.Stat(func(row *profile.Row) float64 { return float64(r.times(row).Threads) }).Max
	f.Evidence += fmt.Sprintf(" In this region of %s threads, they worked for %s in all, and waited %s at barriers and %s for locks and critical sections.",
		count(region.Threads), seconds(region.Useful), seconds(atBarriers(region)), seconds(atLocks(region)))
	const shortRegion = 20e-6
	switch {
	case float64(region.Threads) < most && region.Held-region.Useful > 2*(atBarriers(region)+atLocks(region)):
		f.Advice = fmt.Sprintf("This region runs on %s of %s threads. Look at its num_threads and if clauses.", count(region.Threads), count(most))
	case atLocks(region) > atBarriers(region):
		f.Advice = "The threads queue for a lock or critical section. Make it shorter, or replace it with a reduction, an atomic, or a copy of the data for each thread."
	case region.Wall.Sum < shortRegion*float64(region.Entries):
		f.Advice = "The region is too short to repay starting its threads. Move the parallel construct to an outer loop, or merge it with its neighbours."
	}
	return f, losses{threadWaits: r.left[threadWaits]}
}

func atBarriers(p *profile.ParallelTotal) profile.Seconds {
	return p.ImplicitBarrier + p.ExplicitBarrier + p.Taskwait
}

func atLocks(p *profile.ParallelTotal) profile.Seconds { return p.Critical + p.Lock }
