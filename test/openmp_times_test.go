package test

import (
	"fmt"
	"math"
	"testing"

	"goipm/test/harness"
)

const (
	ompUnit      = 0.05          // seconds of work(1) in the omp_ programs; every wait that they are built to have is at least this
	ompTolerance = 0.3 * ompUnit // for the instructions between the program's readings of the clock and the profiler's
)

// ompTimed runs a program that keeps its own account of its threads' time with omp_work.h.
func ompTimed(t *testing.T, source string, command []string) *ompCheck {
	t.Helper()
	run := harness.Profiled(t, command)
	c := ompRead(t, source, run.Report())
	c.own = run.Own()
	return c
}

func (c *ompCheck) near(what string, got, want, tolerance float64) {
	c.t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		c.t.Errorf("%s: got %.4f, want %.4f within %.4f", what, got, want, tolerance)
	}
}

// ownSeconds adds up the program's account of one activity in a region, over some thread numbers or else all.
func ownSeconds(own harness.Readings, region, activity string, threads ...int) (seconds float64) {
	if threads == nil {
		threads = []int{0, 1, 2}
	}
	for _, thread := range threads {
		seconds += own.Sum(fmt.Sprintf("%s: %s of %d", region, activity, thread))
	}
	return seconds
}

// doubt is how far the program's account of a region can be from the truth.
func (c *ompCheck) doubt(account string) float64 {
	return ompTolerance + c.own.Sum(account+": queued")
}

// times compares a region's times with an account, for some thread numbers or else all.
func (c *ompCheck) times(account string, region ompRegion, got ompTimes, threads ...int) {
	c.t.Helper()
	// The program does not see the threads' time before their first step, nor a border that lies inside a call.
	unseen := max(region.Wallclock.Total-c.own.Sum(account+": wallclock"), 0) * float64(region.Threads)
	for activity, seconds := range map[string]float64{
		"useful": got.Useful, "mpi": got.MPI, "implicit_barrier": got.Implicit, "explicit_barrier": got.Explicit,
		"critical": got.Critical, "lock": got.Lock, "taskwait": got.Taskwait,
	} {
		c.near(fmt.Sprint(account, ", ", activity, " ", threads), seconds, ownSeconds(c.own, account, activity, threads...), c.doubt(account)+unseen)
	}
}

// whole checks the time of a region that the program saw begin and end.
func (c *ompCheck) whole(account string, region ompRegion) {
	c.t.Helper()
	start := c.own.Sum(account + ": start")
	c.near(account+", wallclock", region.Wallclock.Total, c.own.Sum(account+": wallclock")+start/2, c.doubt(account)+start/2)
}

// recursive checks the entries of a region that runs inside itself, and its times over all threads.
func (c *ompCheck) recursive(comment string, entries int64) {
	c.t.Helper()
	region := c.find(c.Regions, comment)
	wantSame(c.t, comment+", entries", region.Entries, entries)
	region.Wallclock.Total = c.own.Sum(comment+": wallclock") + c.own.Sum(comment+": start") // the report's has each level again
	c.times(comment, region, region.ompTimes)
}

// eachThread checks them for each thread.
func (c *ompCheck) eachThread(comment string, entries ...int64) ompRegion {
	c.t.Helper()
	region := c.find(c.Regions, comment)
	if region.Threads != len(entries) || len(region.ByThread) != len(entries) {
		c.t.Fatalf("%s: got %d threads, want %d", comment, region.Threads, len(entries))
	}
	for number, got := range region.ByThread {
		wantSame(c.t, fmt.Sprintf("%s, entries of thread %d", comment, number), got.Entries, entries[number])
		c.times(comment, region, got, number)
	}
	return region
}

// threads checks a region's time, and each thread's.
func (c *ompCheck) threads(comment string, entries ...int64) ompRegion {
	c.t.Helper()
	region := c.eachThread(comment, entries...)
	c.whole(comment, region)
	return region
}

// cut checks a region that the window begins or ends in, and which therefore cannot outlast it.
func (c *ompCheck) cut(comment string, entries ...int64) {
	c.t.Helper()
	wall := c.eachThread(comment, entries...).Wallclock.Total
	if least, most := c.own.Sum(comment+": wallclock")-ompTolerance, c.windows()+1e-5; wall < least || wall > most {
		c.t.Errorf("%s: got %g s, want from %g to %g", comment, wall, least, most)
	}
}

func (c *ompCheck) windows() (seconds float64) {
	for _, rank := range c.PerRank {
		seconds += rank.Wallclock
	}
	return seconds
}

// coreSeconds is the job's core time, of which every loss is a share.
func (c *ompCheck) coreSeconds(threads int) float64 {
	return c.Wallclock * float64(len(c.PerRank)*threads)
}

// efficiencies works POP's metrics out from the program's accounts of the outermost regions, and of "inner".
func (c *ompCheck) efficiencies(threads int, regions ...string) {
	c.t.Helper()
	n, inMPI := float64(threads), c.own.Sum("serial mpi")
	var parallel, useful, surplus, doubt float64
	for _, process := range c.own {
		own := harness.Readings{process}
		held, worked := 0.0, ownSeconds(own, "inner", "useful")
		for _, region := range regions {
			held += own.Sum(region+": wallclock") - ownSeconds(own, region, "mpi", 0)
			worked += ownSeconds(own, region, "useful")
			inMPI += ownSeconds(own, region, "mpi", 0)
		}
		parallel, useful, surplus = parallel+held, useful+min(worked, n*held), surplus+max(worked-n*held, 0)
	}
	for _, region := range regions {
		doubt += c.doubt(region) + math.Abs(c.find(c.Regions, region).Wallclock.Total-c.own.Sum(region+": wallclock"))
	}
	serial, all := c.windows()-inMPI-parallel, c.coreSeconds(threads)
	for key, want := range map[string]float64{
		"parallel": (useful + serial) / all, "process": n * (parallel + serial) / all,
		"openmp_region": 1 - (n*parallel-useful)/all, "serial_region": 1 - (n-1)*serial/all,
	} {
		if c.POP.Additive[key] == nil {
			c.t.Fatalf("%s is not measured: %s", key, c.POP.Reasons[key])
		}
		c.near(key, *c.POP.Additive[key], want, n*(doubt+c.own.Sum("inner: queued"))/all)
	}
	var lost float64
	for _, region := range c.Regions {
		lost += *region.Loss
	}
	// Work beside the main thread's MPI makes up for waiting: on its own rank in the efficiency, and on any in a region's loss.
	tolerance := 1e-9
	if inMPI > c.own.Sum("serial mpi") {
		tolerance = (surplus + n*doubt) / all
	}
	c.near("the regions' losses", lost, 1-*c.POP.Additive["openmp_region"], tolerance)
}

// loss checks that a region whose team is all that it holds is charged its threads' waiting.
func (c *ompCheck) loss(comment string, threadsOfRank int) {
	c.t.Helper()
	region := c.find(c.Regions, comment)
	own := float64(region.Threads)*region.Wallclock.Total - ownSeconds(c.own, comment, "useful")
	c.near(comment+", seconds lost", *region.Loss*c.coreSeconds(threadsOfRank), own, c.doubt(comment))
	c.near(comment+", share of the loss", *region.Share, *region.Loss/(1-*c.POP.Additive["openmp_region"]), 1e-6)
}

func ompConstructs() map[string]func(*ompCheck) {
	once := func(comment string) func(*ompCheck) { return func(c *ompCheck) { c.threads(comment, 1, 1) } }
	return map[string]func(*ompCheck){
		"barriers": func(c *ompCheck) {
			c.threads("barriers", 1, 1)
			c.efficiencies(2, "barriers")
		},
		"critical": once("critical"), "locks": once("locks"), "ordered": once("ordered"), "sections": once("sections"),
		"reductions": once("reductions"), "copyprivate": once("copyprivate"), "tasks": once("tasks in the last barrier"),
		"task_waits": once("task waits"), "taskloop": once("taskloop"),
		"skipped_ordered": once("skipped ordered"), "doacross": once("doacross"),
		"loops": func(c *ompCheck) {
			for _, loop := range []string{"dynamic", "guided", "runtime", "inner loop"} {
				c.threads(loop, 1, 1)
				c.loss(loop, 2)
			}
		},
		"sizes": func(c *ompCheck) {
			c.threads("sizes", 3, 2, 1)
			c.efficiencies(3, "sizes")
		},
		"nested": func(c *ompCheck) {
			outer, inner := c.threads("outer", 1, 1), c.threads("inner", 2, 2)
			if outer.Nested || !inner.Nested {
				c.t.Errorf("nested: the outer region says %v and the inner %v", outer.Nested, inner.Nested)
			}
			c.efficiencies(4, "outer")
			c.loss("inner", 4)
		},
		"recursion": func(c *ompCheck) { c.recursive("recursive", 1+2*39) },
	}
}

func TestOpenMPConstructsGiveTheSameTimesOnEveryRuntime(t *testing.T) {
	for _, toolchain := range ompToolchains() {
		for name, check := range ompConstructs() {
			t.Run(toolchain.name+"/"+name, func(t *testing.T) {
				c := ompTimed(t, "omp_constructs.c", []string{harness.Build(t, toolchain.compiler, "omp_constructs.c", toolchain.flags...), name})
				check(c)
				wantSame(t, "runtime", c.Runtime, toolchain.runtime)
			})
		}
	}
}

func TestOpenMPInFortranIsMeasured(t *testing.T) {
	program := harness.Build(t, "gfortran", "omp_fortran.f90", "-fopenmp", harness.Program("omp_fortran_work.c"))
	ompTimed(t, "omp_fortran.f90", []string{program}).threads("fortran", 1, 1)
}

func TestOpenMPFromAnOldGCCIsMeasured(t *testing.T) {
	c := ompTimed(t, "omp_old_gcc.c", []string{harness.Build(t, "gcc", "omp_old_gcc.c", "-fopenmp")})
	c.threads("plain", 1, 1)
	c.threads("loop", 1, 1)
}

func TestMPIInAParallelRegionIsNotUseful(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		for _, name := range []string{"main_calls", "worker_calls"} {
			c := ompTimed(t, "omp_hybrid.c", ompHybrid(t, mpi, name))
			c.threads("with MPI", 2, 2)
			c.efficiencies(2, "with MPI")
		}
	})
}

func TestRegionsBeforeMPIInitAreShownAndCountInNoEfficiency(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		c := ompTimed(t, "omp_hybrid.c", ompHybrid(t, mpi, "early"))
		c.threads("uneven", 2, 2)
		c.near("serial time before the last region", c.threads("even", 2, 2).Serial, c.own.Sum("before even"),
			c.doubt("uneven")+c.own.Sum("even: start")+c.own.Sum("leaving solve"))
		early := c.find(c.Early, "uneven")
		c.times("before MPI_Init", early, early.ompTimes)
		c.efficiencies(2, "uneven", "even")
	})
}

func TestARegionAroundMPIInitCountsFromThere(t *testing.T) {
	c := ompTimed(t, "omp_hybrid.c", ompHybrid(t, harness.OpenMPI(), "around"))
	c.cut("around", 0, 0)
	c.efficiencies(2, "around")
}

func TestAnExitInsideARegionCountsItsTimeSoFar(t *testing.T) {
	ompTimed(t, "omp_threads.c", []string{harness.Build(t, "gcc", "omp_threads.c", "-fopenmp"), "exits"}).cut("exits", 1, 1)
}
