package view

import (
	"cmp"

	tab "goipm/internal/tabular"
	"goipm/report/pop"
	"goipm/report/profile"
)

func rankTables(v *View) []*tab.Table { return []*tab.Table{v.Hosts(), v.Ranks()} }

// quantity is something that each rank has.
type quantity = func(*profile.Row) float64

func wallOf(row *profile.Row) float64     { return float64(row.Wall) }
func startupOf(row *profile.Row) float64  { return float64(row.Startup) }
func parallelOf(row *profile.Row) float64 { return float64(row.Team.Wall) }
func workOf(row *profile.Row) float64     { return float64(pop.RankTimes(row, true).Work()) }
func mpiOf(row *profile.Row) float64      { return wallOf(row) - workOf(row) }
func fileIOOf(row *profile.Row) float64   { return min(float64(row.FileIO), workOf(row)) }
func memoryOf(row *profile.Row) float64   { return float64(row.PeakMemory) }

// computationOf includes file calls where those were not measured.
func (v *View) computationOf(row *profile.Row) float64 {
	if !v.r.POP.FileIO.Known {
		return workOf(row) - gpuOf(row)
	}
	return max(workOf(row)-gpuOf(row)-fileIOOf(row), 0)
}

// Ranks has a row for each of the Summary's rows. A rank keeps its own figures where a module failed on another.
func (v *View) Ranks() *tab.Table {
	type row = *profile.Row
	s, e := v.s, &v.r.POP
	filesFailed := s.Failure(profile.ModuleIO, profile.ModuleMPI) != ""
	noFiles := func(r row) string {
		if filesFailed {
			return s.FailureOn(r.Rank, profile.ModuleIO, profile.ModuleMPI)
		}
		return reasonOf(e.FileIO)
	}
	unseen, noUseful := pop.Unseen(s), reasonOf(e.OfPresentRanks().Additive[pop.Parallel])
	_, allPeaks := s.Memory()
	atEnd := func(r row) string {
		return cmp.Or(v.onlyWhole(), unless(!r.Unfinished, "it is read at the end, which the rank did not reach"))
	}

	t := tab.Of("ranks", "Ranks, the busiest first", pointers(s.Rows))
	t.WorstFirst, t.Lookup = "outside_mpi", true
	t.Label("rank", "Rank", tab.ID, func(r row) tab.Cell { return tab.Int(r.Rank) })
	t.Add("host", "Host", tab.Words, func(r row) tab.Cell { return tab.Text(r.Host) })
	t.Add("wallclock", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.Wall) })
	t.Add("outside_mpi", "Outside MPI", tab.Seconds, func(r row) tab.Cell { return tab.Float(workOf(r)).Unless(s.MPIAbsentOn(r)) })
	t.Add("mpi", "In MPI", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.MPI).Unless(s.MPIAbsentOn(r)) })
	t.Add("", "MPI share", tab.Share, func(r row) tab.Cell { return tab.Ratio(mpiOf(r), r.Wall).Unless(s.MPIAbsentOn(r)) })
	t.Add("mpi_calls", titleIf(s.PartLacksCalls() == "", "MPI calls"), tab.Count, func(r row) tab.Cell {
		return tab.Int(r.Calls).Unless(cmp.Or(s.MPIAbsentOn(r), s.PartLacksCalls()))
	})
	t.Add("computation", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(v.computationOf(r)).Unless(s.MPIAbsentOn(r)) })
	t.Add("useful", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(pop.RankTimes(r, e.MPIOnly).Useful()).Unless(noUseful) })
	t.Add("file_io", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.FileIO).Unless(noFiles(r)) })
	t.Add("gpu", titleIf(v.hasGPUs && s.GPUTimed(), "GPU's runtime"), tab.Seconds, func(r row) tab.Cell {
		return tab.Float(gpuOf(r)).If(r.GPUs.Timed).Unless(r.GPUs.Unseen)
	})
	t.Add("user", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.User).Unless(atEnd(r)) })
	t.Add("system", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.System).Unless(atEnd(r)) })
	t.Add("threads", "", tab.Count, func(r row) tab.Cell {
		return tab.Int(max(r.Team.Threads, 1)).Unless(unless(r.Team.Threads > 0, unseen))
	})
	t.Add("peak_memory", titleIf(allPeaks, "Peak memory"), tab.Bytes, func(r row) tab.Cell { return positive(tab.Int(r.PeakMemory), notInLog) })
	t.Add("cpus", "", tab.Words, func(r row) tab.Cell { return tab.Text(r.CPUs).Or(notInLog) })
	t.Add("finished", "", tab.Words, func(r row) tab.Cell { return tab.Flag(!r.Unfinished) })
	return t.Table
}

// Host is the ranks of one host.
type Host struct {
	Name string
	Rows []int // indices into the Summary's rows, and so rows of Ranks
}

// RanksByHost returns the hosts in the order of their lowest ranks.
func (v *View) RanksByHost() []Host { return v.hosts() }

func byHost(s *profile.Summary) []Host {
	var hosts []Host
	index := map[string]int{}
	for i := range s.Rows {
		name := s.Rows[i].Host
		if _, ok := index[name]; !ok {
			index[name], hosts = len(hosts), append(hosts, Host{Name: name})
		}
		hosts[index[name]].Rows = append(hosts[index[name]].Rows, i)
	}
	return hosts
}

func (v *View) onHost(host Host, of quantity) (stat profile.Stat) {
	for _, i := range host.Rows {
		stat.Add(v.s.Rows[i].Rank, of(&v.s.Rows[i]))
	}
	return stat
}

// Hosts has the time of each host's ranks.
func (v *View) Hosts() *tab.Table {
	timed := func(cell func(Host) tab.Cell) func(Host) tab.Cell {
		return func(h Host) tab.Cell {
			reason := ""
			for _, i := range h.Rows {
				reason = cmp.Or(reason, unless(!v.s.Rows[i].MPIOff, v.mpiAbsent))
			}
			return cell(h).Unless(reason)
		}
	}
	t := tab.Of("per_host", "Hosts, the busiest first", v.hosts())
	t.WorstFirst = "outside_mpi_mean"
	t.Label("host", "Host", tab.Words, func(h Host) tab.Cell { return tab.Text(h.Name) })
	t.Add("ranks", "Ranks", tab.Count, func(h Host) tab.Cell { return tab.Int(len(h.Rows)) })
	t.Add("outside_mpi_mean", "Outside MPI, mean", tab.Seconds, timed(func(h Host) tab.Cell { return tab.Float(v.onHost(h, workOf).Mean()) }))
	t.Add("outside_mpi_max", "Busiest rank", tab.Seconds, timed(func(h Host) tab.Cell { return most(v.onHost(h, workOf)) }))
	t.Add("mpi_share", "MPI share", tab.Share, timed(func(h Host) tab.Cell { return tab.Ratio(v.onHost(h, mpiOf).Sum, v.onHost(h, wallOf).Sum) }))
	return t.Table
}

// most is the largest value of any rank, which it names on hover.
func most(stat profile.Stat) tab.Cell {
	cell := tab.Float(stat.Max).If(stat.N > 0)
	if stat.N > 0 && stat.MaxRank >= 0 {
		cell.Hint = profile.RanksOf(stat.MaxRank).Phrase()
	}
	return cell
}
