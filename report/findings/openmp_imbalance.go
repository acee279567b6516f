package findings

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/report/pop"
	"goipm/report/profile"
)

// leastToSchedule is a thread's work in one entry of a region that repays handing out chunks, and the cache that they lose.
const leastToSchedule profile.Seconds = 200e-6

// openMPImbalance is charged the threads' waiting beyond the cost of starting and ending regions.
func openMPImbalance(r *run) (Finding, losses) {
	idle := func(row *profile.Row) float64 {
		t := r.times(row)
		return float64(t.Parallel)*float64(t.Threads) - float64(t.UsefulParallel)
	}
	charge := losses{threadWaits: r.left[threadWaits]}
	f := Finding{
		Evidence: fmt.Sprintf("The average thread was without work for %s inside parallel regions.", seconds(r.Stat(idle).Sum/float64(r.pop.Cores))),
		Advice:   "Profile a run with goipm and IPM_LOG=full, which shows the parallel regions, and whether their threads have unequal work or the regions are too short.",
	}
	r.blameHeavy(&f, idle)
	regions := pop.ParallelRegions(r.Summary, r.pop)
	if r.Part != nil {
		f.Advice = "See the parallel regions of the whole run, which show whether their threads have unequal work or the regions are too short."
	}
	if len(regions) == 0 {
		return f, charge
	}
	limit := forkLimit(regions)
	lost := func(p pop.ParallelRegion) profile.Seconds { return p.Held - p.Useful - forking(p.ParallelTotal, limit) }
	top := slices.MaxFunc(regions, func(a, b pop.ParallelRegion) int { return cmp.Compare(lost(a), lost(b)) })
	region := top.ParallelTotal
	most := r.Stat(func(row *profile.Row) float64 { return float64(r.times(row).Threads) }).Max
	f.Site = top.Site
	f.Evidence += fmt.Sprintf(" In this region of %s threads, they worked for %s in all, and waited %s at barriers and %s for locks and critical sections.",
		count(region.Threads), seconds(region.Useful), seconds(atBarriers(region)), seconds(atLocks(region)))
	const dynamic = "schedule(guided), or schedule(dynamic) with chunks of 20 microseconds of work or more"
	switch each := region.Useful / threadEntries(region); {
	case float64(region.Threads) < most && region.Held-region.Useful > 2*(atBarriers(region)+atLocks(region)):
		f.Advice = fmt.Sprintf("This region runs on %s of %s threads. Look at its num_threads and if clauses.", count(region.Threads), count(most))
	case atLocks(region) > atBarriers(region):
		f.Advice = "The threads queue for a lock or critical section. Make it shorter, or replace it with a reduction, an atomic, or a copy of the data for each thread."
	case beyondImbalance(region) > skew(region):
		f.Evidence += " That is more waiting than unequal work can cause."
		f.Advice = "Check that each thread has a core to itself, and remove barriers from the region's inner loops. Another schedule will not help."
	case each < leastToSchedule:
		f.Evidence += fmt.Sprintf(" Each entry gives a thread only %s of work.", seconds(each))
		f.Advice = "The region is too short for a dynamic schedule, which would cost more than it gains. Divide its iterations by their cost beforehand, or merge it with its neighbours."
	case skew(region) < (atBarriers(region)-forking(region, limit))/4:
		f.Evidence += " Over the whole run its threads worked equally long."
		f.Advice = "The threads take turns to be last, or wait at many barriers. Add nowait where no barrier is needed, and check that each thread has a core to itself. " +
			"Only if the cost of the iterations changes from step to step, try " + dynamic + "."
	default:
		f.Advice = "Give the threads equal work: try " + dynamic + ". Collapse loops of few iterations."
		if factor := slowThread(regions, region); factor > 1+2*Threshold {
			f.Evidence += fmt.Sprintf(" Its busiest thread took %.2f times as long as the others in the other regions too, so its core may be slower.", factor)
			f.Advice = "Run again with the threads bound to cores of their own (OMP_PROC_BIND=spread, OMP_PLACES=cores). Change the schedule only if the same thread stays last."
		}
	}
	return f, charge
}

// slowThread returns the factor by which the busiest thread of one region is slower in all of them; 1 if no core's speed explains that region.
func slowThread(regions []pop.ParallelRegion, in *profile.ParallelTotal) float64 {
	if in.Threads < 2 || in.Threads != len(in.ByThread) {
		return 1
	}
	busiest := 0
	for number, thread := range in.ByThread {
		if thread.Useful > in.ByThread[busiest].Useful {
			busiest = number
		}
	}
	partOf := func(p *profile.ParallelTotal) part {
		own := p.ByThread[busiest].Useful
		return part{float64(own), float64(p.Useful-own) / float64(len(p.ByThread)-1)}
	}
	var parts []part
	for _, region := range regions {
		if len(region.ByThread) == len(in.ByThread) {
			parts = append(parts, partOf(region.ParallelTotal))
		}
	}
	factor, _ := commonFactor(parts)
	if own := partOf(in); factor > slowestCore || (factor-1)*own.usual < own.excess()/2 {
		return 1
	}
	return factor
}

func atBarriers(p *profile.ParallelTotal) profile.Seconds {
	return p.ImplicitBarrier + p.ExplicitBarrier + p.Taskwait
}

func atLocks(p *profile.ParallelTotal) profile.Seconds { return p.Critical + p.Lock }
