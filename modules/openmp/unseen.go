package openmp

import (
	"time"

	"goipm/modules"
	"goipm/record/ompstate"
	"goipm/report/profile"
)

// Below these, other threads are taken for idle helpers: a watchdog, those of MPI, of a BLAS that is never called, our own.
const (
	strayShare   = 0.05 // of the window, in CPU time
	strayAtLeast = 50 * time.Millisecond
	// Starting and ending a worker takes CPU time outside the span in which we know it.
	strayPerWorker = 200 * time.Microsecond
	foreignShare   = 0.01 // of the window, in regions that other threads started
)

// Unseen says why threads may have computed unseen; "" if none did. It works
// with the module off, and must be called after Collect otherwise.
func Unseen(c *modules.Collection) string {
	found := threadCounts(c.State)
	has := func(fact uint32) bool { return found.Facts&fact != 0 }
	silent := has(ompstate.FactLLVMRan) && !has(ompstate.FactLLVM)
	stray := time.Duration(found.Stray) - time.Duration(found.Ended)*strayPerWorker
	computed := stray > strayAtLeast && stray.Seconds() > strayShare*float64(c.Rank.Wall)
	foreign := foreignTime(c.Rank.OpenMP) > foreignShare*c.Rank.Wall
	aside := foreign || computed || !has(ompstate.FactStrayKnown)
	switch {
	case has(ompstate.FactOff):
		return "the program uses OpenMP, and IPM_MODULES leaves out openmp"
	case silent && has(ompstate.FactOtherTool):
		return "the OpenMP runtime reports to another OMPT tool; run without that tool"
	case silent:
		return "the OpenMP runtime reported no regions: OMP_TOOL is disabled, the program has its own OMPT tool, or the runtime was built without OMPT"
	case has(ompstate.FactNoRoom):
		return "some OpenMP threads or tasks were not recorded, for want of memory or of a slot"
	case has(ompstate.FactLeague) && aside:
		return "the teams of a teams construct ran side by side on the host, outside the main thread's parallel regions"
	case has(ompstate.FactHelpers) && aside:
		return "target tasks ran on the OpenMP runtime's helper threads, outside the main thread's parallel regions"
	case foreign:
		return "threads other than the main one started parallel regions"
	case computed:
		return "threads computed outside OpenMP, or in an OpenMP runtime that is linked statically"
	case !has(ompstate.FactStrayKnown) && found.Created > found.Workers:
		return "threads outside OpenMP were started, and their CPU time is known only at the end of a run"
	}
	return ""
}

func foreignTime(record *profile.OpenMP) profile.Seconds {
	var time profile.Seconds
	if record != nil {
		for i := range record.Regions {
			if region := &record.Regions[i]; region.Foreign && !region.Nested && !region.Early {
				time += region.Wall
			}
		}
	}
	return time
}
