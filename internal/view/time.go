package view

import (
	tab "goipm/internal/tabular"
	"goipm/record/mpicall"
	"goipm/report/pop"
	"goipm/report/profile"
)

func timeTables(v *View) []*tab.Table { return []*tab.Table{v.Time(), v.Totals(), v.TimeByKind()} }

func (v *View) startup() tab.Cell {
	return positive(tab.Float(v.s.Stat(startupOf).Max), notInLog).If(!v.s.Job.NoMPI && v.s.Part == nil)
}

// Time divides the run's time. The shares of computation, file I/O, the GPU's runtime, MPI and ended ranks add up to 1.
func (v *View) Time() *tab.Table {
	s, e := v.s, &v.r.POP
	share := func(of quantity) tab.Cell { return v.ofRun(s.Stat(of).Sum, len(s.Rows)).Or("no time was recorded") }
	ended := share(func(row *profile.Row) float64 { return v.runtime - wallOf(row) })
	t := tab.Record("time", "Time", "run")
	t.Set("runtime", "Runtime", tab.Seconds, tab.Float(e.Runtime))
	t.Set("startup", "Start-up", tab.Seconds, v.startup())
	t.Set("computation", "Computation", tab.Percent, share(v.computationOf).Unless(v.mpiAbsent))
	t.Set("file_io", "File I/O", tab.Percent, share(fileIOOf).Unless(reasonOf(e.FileIO)))
	t.Set("gpu", "In the GPU's runtime", tab.Percent, share(gpuOf).Unless(s.KernelsAbsent()).If(v.hasGPUs))
	t.Set("mpi", "MPI", tab.Percent, share(mpiOf).Unless(v.mpiAbsent).If(!s.Job.NoMPI))
	t.Set("ended", "Ended early", tab.Percent, ended.Hinting("ranks that had ended while others still ran").If(len(s.Rows) > 1))
	t.Set("core_hours", "Core hours", tab.Hours, tab.Float(pop.CoreHours(e.Runtime, e.CoresOfJob(s))).Estimated(len(s.Rows) < s.Size()))
	t.Set("file_io_of_windows", "", tab.Percent, tab.Value(e.FileIO)) // of each rank's own time, as IPM has it
	t.Set("cores", "", tab.Count, tab.Int(e.Cores))
	t.Set("useful_seconds", "", tab.Seconds, tab.Float(e.Useful).Unless(reasonOf(e.OfPresentRanks().Additive[pop.Parallel])))
	t.Set("split_method", "", tab.Words, tab.Text(e.SplitMethod))

	switch {
	case s.Part != nil:
		t.Caption = "The runtime is that of the part, " + s.Part.Times() + "."
	case s.Job.ByIPM():
		t.Caption = "IPM wrote this log, so the runtime includes start-up."
	case s.Job.NoMPI:
		t.Caption = "The runtime runs from the start of the program to its exit."
	default:
		t.Caption = "The runtime runs from the end of MPI_Init to the start of MPI_Finalize. Start-up comes before it, and counts in no efficiency."
	}
	if len(s.Rows) > 1 {
		t.Caption += " It is that of the rank that ran longest, and a share of the run is one of that time on all ranks."
	}
	t.Caption += " The efficiencies count file I/O as useful work."
	if e.Cores > len(s.Rows) {
		t.Caption += " A rank's times are those of its main thread."
	}
	return t
}

// Totals has the quantities of IPM's banner and a few more, each over the ranks. Those of OpenMP and file I/O are blank in a job that has none.
func (v *View) Totals() *tab.Table {
	s := v.s
	over := func(of quantity) tab.Cell { return tab.Spread(s.Stat(of)) }
	// A log of IPM may have a number of threads but no times.
	threaded, noOpenMP := s.Stat(parallelOf).Sum > 0, s.Failure(profile.ModuleOpenMP)
	memory, known := s.Memory()
	t := tab.Record("totals", "", "all ranks")
	t.Set("wallclock", "", tab.Seconds, over(wallOf).Or("the log has no rank"))
	t.Set("startup", "", tab.Seconds, positive(over(startupOf), notInLog).If(!s.Job.NoMPI && s.Part == nil))
	t.Set("outside_mpi", "", tab.Seconds, over(workOf).Unless(v.mpiAbsent))
	t.Set("mpi", "", tab.Seconds, over(func(row *profile.Row) float64 { return float64(row.MPI) }).Unless(v.mpiAbsent))
	t.Set("mpi_calls", "", tab.Count, over(func(row *profile.Row) float64 { return float64(row.Calls) }).Unless(s.PartLacksCalls()).Unless(v.mpiAbsent))
	t.Set("openmp", "", tab.Seconds, over(parallelOf).If(threaded).Unless(noOpenMP))
	t.Set("openmp_idle", "", tab.Seconds, over(func(row *profile.Row) float64 {
		return float64(row.Team.Idle) / float64(max(row.Team.Threads, 1))
	}).If(threaded).Unless(noOpenMP))
	t.Set("file_io", "", tab.Seconds, over(func(row *profile.Row) float64 { return float64(row.FileIO) }).
		Unless(s.Failure(profile.ModuleMPI)).If(s.IO.Count.Sum > 0 || s.Part != nil && s.Part.HasFile).Unless(s.Failure(profile.ModuleIO)))
	t.Set("peak_memory", "", tab.Bytes, tab.Spread(memory).Unless(unless(known, "the log does not hold it for every rank")))
	return t
}

// Unreturned is the kind of the calls that a job was in when it stopped.
const Unreturned = "Calls that had not returned"

// TimeByKind divides the time in MPI by the kind of call.
func (v *View) TimeByKind() *tab.Table {
	var kinds map[string]*profile.CallTotal
	for _, name := range profile.ByTime(v.s.Calls) {
		if total := v.s.Calls[name]; InWindow(name) && total.Time.Sum > 0 {
			profile.At(&kinds, kindName(mpicall.Lookup(name))).Merge(total)
		}
	}
	for _, p := range v.s.Pending {
		if InWindow(p.Call) && p.For > 0 {
			profile.At(&kinds, Unreturned).Add(p.Rank, profile.Call{Count: 1, Time: p.For})
		}
	}
	if v.s.PartLacksCalls() != "" {
		kinds = v.kindsOverTime()
	}
	t := tab.Of("time_by_kind", "Its time in MPI, by kind of call", profile.ByTime(kinds))
	t.Label("kind", "Kind", tab.Words, tab.Text)
	t.Add("seconds", "", tab.Seconds, func(kind string) tab.Cell {
		return tab.Float(kinds[kind].Time.Sum).Estimated(kinds[kind].Untimed > 0)
	})
	t.Add("mean_seconds", "Time", tab.Seconds, func(kind string) tab.Cell {
		return tab.Ratio(kinds[kind].Time.Sum, len(v.s.Rows)).Estimated(kinds[kind].Untimed > 0)
	})
	return t.Unless(v.mpiAbsent)
}

// InWindow reports whether a function's time is part of the runtime, as MPI_Init's is not.
func InWindow(call string) bool { return mpicall.Lookup(call).Kind != mpicall.Lifecycle }

func kindName(call mpicall.Info) string {
	switch kind := call.Kind; {
	case call.Mode == mpicall.Polling:
		return "Polling"
	case kind.Collective():
		return "Collectives"
	case kind >= mpicall.Send && kind <= mpicall.Start:
		return "Sends and receives"
	case kind == mpicall.Complete:
		return "Waits for requests"
	case kind == mpicall.OneSided || kind == mpicall.WindowSync:
		return "One-sided"
	case kind == mpicall.File:
		return "MPI-IO"
	case kind == mpicall.Create:
		return "Communicators, windows"
	}
	return "Other"
}
