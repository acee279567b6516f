package view

import (
	"fmt"

	tab "goipm/internal/tabular"
	"goipm/report/pop"
	"goipm/report/profile"
)

func openMPTables(v *View) []*tab.Table {
	return []*tab.Table{v.OpenMP(), v.ParallelRegions(), v.EarlyRegions(), v.threadTable(pop.ParallelRegions(v.s, *v.r.POP.OfPresentRanks()), "openmp_threads"),
		v.threadTable(pop.EarlyRegions(v.s), "openmp_threads_before_init")}
}

// Activity is one kind of a thread's time in a parallel region.
type Activity struct {
	Key, Title string
	of         func(profile.ThreadTimes) profile.Seconds
}

// Activities returns the columns that divide a thread's time.
func Activities() []Activity {
	type times = profile.ThreadTimes
	return []Activity{
		{"useful", "Useful", func(t times) profile.Seconds { return t.Useful }},
		{"mpi", "MPI", func(t times) profile.Seconds { return t.MPI }},
		{"implicit_barrier", "Implicit barriers", func(t times) profile.Seconds { return t.ImplicitBarrier }},
		{"explicit_barrier", "Explicit barriers", func(t times) profile.Seconds { return t.ExplicitBarrier }},
		{"critical", "Critical", func(t times) profile.Seconds { return t.Critical }},
		{"lock", "Locks", func(t times) profile.Seconds { return t.Lock }},
		{"taskwait", "Task waits", func(t times) profile.Seconds { return t.Taskwait }},
	}
}

func activityColumns[T any](v *View, t tab.List[T], of func(T) profile.ThreadTimes) {
	for _, activity := range Activities() {
		// Time in MPI that was not seen has passed for useful.
		absent := unless(activity.Key != "mpi" && activity.Key != "useful", v.mpiAbsent)
		t.Add(activity.Key, activity.Title, tab.Seconds, func(row T) tab.Cell { return tab.Float(activity.of(of(row))).Unless(absent) })
	}
}

// OpenMP has the job's use of threads. Its figures are blank in a job without parallel regions.
func (v *View) OpenMP() *tab.Table {
	s := v.s
	inRegions := s.Stat(parallelOf).Sum
	t := tab.Record("openmp", "OpenMP", "run")
	t.Set("threads", "Most threads of a rank", tab.Count, tab.Float(float64(s.LargestTeam())).If(inRegions > 0))
	t.Set("share", "Time in parallel regions", tab.Percent, v.ofRun(inRegions, len(s.Rows)).If(inRegions > 0))
	t.Set("runtime", "Runtime", tab.Words, tab.Text(s.OpenMP.Runtime))
	return t.Unless(s.Failure(profile.ModuleOpenMP))
}

// ParallelRegions has the parallel regions of the window, the one that lost the most first.
func (v *View) ParallelRegions() *tab.Table {
	t := v.parallelTable("openmp_regions", "Parallel regions", pop.ParallelRegions(v.s, *v.r.POP.OfPresentRanks()))
	t.Caption = "The shares divide the loss in OpenMP region efficiency. A thread that is left out of a team counts as lost. " +
		"Times are the mean of the ranks; the last is the serial code that ran since the previous region."
	return t
}

// EarlyRegions has those that ran before the window.
func (v *View) EarlyRegions() *tab.Table {
	t := v.parallelTable("openmp_regions_before_init", "Parallel regions before MPI_Init returned", pop.EarlyRegions(v.s))
	t.Caption = "They are part of start-up, and count in no efficiency."
	return t
}

func (v *View) parallelTable(key, title string, regions []pop.ParallelRegion) *tab.Table {
	type region = *pop.ParallelRegion
	t := tab.Of(key, title, pointers(regions))
	t.Label("site", "Region", tab.Code, func(r region) tab.Cell {
		if r.Nested {
			return tab.Text(r.Name).Showing(r.Name + " (nested)")
		}
		return tab.Text(r.Name)
	})
	t.Add("nested", "", tab.Words, func(r region) tab.Cell { return tab.Flag(r.Nested) })
	t.Add("share_of_loss", "Share of the loss", tab.Share, func(r region) tab.Cell { return tab.Value(r.Share) })
	t.Add("loss", "Core time lost", tab.Percent, func(r region) tab.Cell { return tab.Value(r.Loss) })
	t.Add("efficiency", "Efficiency", tab.Efficiency, func(r region) tab.Cell { return tab.Value(r.Efficiency) })
	t.Add("entries", "Entries", tab.Count, func(r region) tab.Cell { return tab.Int(r.Entries) })
	t.Add("threads", "Threads", tab.Count, func(r region) tab.Cell { return tab.Int(r.Threads) })
	t.Add("wallclock", "", tab.Seconds, func(r region) tab.Cell { return tab.Spread(r.Wall) })
	t.Add("", "Time", tab.Seconds, func(r region) tab.Cell { return tab.Ratio(r.Wall.Sum, len(v.s.Rows)) })
	t.Add("serial_before", "", tab.Seconds, func(r region) tab.Cell { return tab.Float(r.Serial).Unless(v.mpiAbsent) })
	t.Add("", "Serial before", tab.Seconds, func(r region) tab.Cell { return tab.Ratio(r.Serial, len(v.s.Rows)).Unless(v.mpiAbsent) })
	activityColumns(v, t, func(r region) profile.ThreadTimes { return profile.SumThreads(r.ByThread) })
	t.Add("idle", "", tab.Seconds, func(r region) tab.Cell {
		sum := profile.SumThreads(r.ByThread)
		return tab.Float(sum.Idle())
	})
	return t.Unless(v.s.Failure(profile.ModuleOpenMP))
}

// Threads returns a table of the threads, summed over ranks, for each row of ParallelRegions or of EarlyRegions.
func (v *View) Threads(early bool) []*tab.Table {
	regions := pop.EarlyRegions(v.s)
	if !early {
		regions = pop.ParallelRegions(v.s, *v.r.POP.OfPresentRanks())
	}
	tables := make([]*tab.Table, len(regions))
	for i := range regions {
		tables[i] = v.threadTable(regions[i:i+1], "openmp_threads")
	}
	return tables
}

func (v *View) threadTable(regions []pop.ParallelRegion, key string) *tab.Table {
	type member struct {
		region *pop.ParallelRegion
		number int
	}
	var members []member
	for _, region := range pointers(regions) {
		for number := range region.ByThread {
			members = append(members, member{region, number})
		}
	}
	t := tab.Of(key, "Time of each thread", members)
	t.Caption = "Summed over the ranks. The thread with the most useful time is the one that the others wait for."
	t.Named(func(m member) string { return fmt.Sprintf("%s thread %d", m.region.Name, m.number) })
	t.Label("thread", "Thread", tab.ID, func(m member) tab.Cell {
		if m.number == len(m.region.ByThread)-1 && m.region.Threads > len(m.region.ByThread) {
			return tab.Int(m.number).Showing(fmt.Sprint(m.number, " and up"))
		}
		return tab.Int(m.number)
	})
	t.Add("entries", "", tab.Count, func(m member) tab.Cell { return tab.Int(m.region.ByThread[m.number].Entries) })
	activityColumns(v, t, func(m member) profile.ThreadTimes { return m.region.ByThread[m.number] })
	return t.Unless(v.s.Failure(profile.ModuleOpenMP))
}
