package view

import (
	"cmp"

	tab "goipm/internal/tabular"
	"goipm/report/pop"
	"goipm/report/profile"
)

func regionTables(v *View) []*tab.Table {
	paths := v.s.ShownRegions()
	return []*tab.Table{v.Regions(), v.RegionCalls(paths...), v.RegionPosixCalls(paths...)}
}

// regionName is what programs call a region.
func regionName(path string) string { return cmp.Or(profile.RegionName(path), "unnamed") }

// Region returns the cell that names a region.
func Region(path string) tab.Cell {
	cell := tab.Text(regionName(path)).In(tab.Code)
	if path == profile.NoRegion {
		return cell.Showing("the rest of the run").Hinting(profile.NoRegion)
	}
	return cell
}

// regionTable starts a table with a row for each of the paths.
func regionTable(key, title string, paths []string) tab.List[string] {
	t := tab.Of(key, title, paths)
	t.InRegion(regionName)
	t.Label("name", "Region", tab.Code, Region)
	return t
}

// Regions has a row for each of the Summary's ShownRegions.
func (v *View) Regions() *tab.Table {
	const noTimes = "the log has no usable times for this region"
	t := regionTable("regions", "Regions", v.s.ShownRegions())
	t.WorstFirst = "wallclock"
	t.Caption = "A region includes those inside it. Its efficiencies are multiplicative, of MPI only, and over the ranks that entered it."
	add := func(key, title string, unit tab.Unit, absent string, cell func(*profile.RegionTotal) tab.Cell) {
		t.Add(key, title, unit, func(path string) tab.Cell { return cell(v.s.Regions[path]).Unless(absent) })
	}
	timed := func(key, title string, unit tab.Unit, absent string, cell func(*profile.RegionTotal) tab.Cell) {
		add(key, title, unit, absent, func(r *profile.RegionTotal) tab.Cell { return cell(r).Unless(unless(r.Wall.N > 0, noTimes)) })
	}
	type region = *profile.RegionTotal
	add("ranks", "Ranks", tab.Count, "", func(r region) tab.Cell { return tab.Int(r.Count.N) })
	add("exits", "Entries", tab.Count, "", func(r region) tab.Cell { return tab.Int(r.Exits) })
	timed("wallclock", "", tab.Seconds, "", func(r region) tab.Cell { return tab.Spread(r.Wall) })
	timed("", "Time, mean", tab.Seconds, "", func(r region) tab.Cell { return tab.Float(r.Wall.Mean()) })
	timed("share", "Of the run", tab.Share, "", func(r region) tab.Cell { return v.ofRun(r.Wall.Sum, len(v.s.Rows)) })
	timed("mpi", "", tab.Seconds, v.mpiAbsent, func(r region) tab.Cell { return tab.Spread(r.MPI) })
	timed("mpi_share", "MPI share", tab.Percent, v.mpiAbsent, func(r region) tab.Cell { return tab.Ratio(r.MPI.Sum, r.Wall.Sum) })
	add("mpi_calls", "", tab.Count, v.mpiAbsent, func(r region) tab.Cell { return tab.Spread(r.Count) })
	onGPU := v.hasGPUs && v.s.GPUTimed()
	if onGPU {
		t.Caption += " Time in the GPU's runtime is not useful, so offload is a factor of parallel."
	}
	for _, metric := range []pop.Metric{
		{Key: pop.Parallel, Title: "Parallel"}, {Key: pop.LoadBalance, Title: "Load balance"}, {Key: pop.Communication, Title: "Communication"},
		{Key: pop.Offload, Title: titleIf(onGPU, "Offload")},
	} {
		timed(string(metric.Key), metric.Title, tab.Efficiency, v.mpiAbsent, func(r region) tab.Cell {
			cell := tab.Value(pop.OfSomeRanks(v.s, pop.OfRegion(r)[metric.Key])).Unless(unless(r.Wall.Max > 0, "no time was recorded"))
			if onGPU && (metric.Key == pop.Parallel || metric.Key == pop.Offload) {
				return cell.Unless(unless(r.GPU.N > 0, cmp.Or(v.onlyWhole(), "the log has no time in the GPU's runtime for this region")))
			}
			return cell.If(metric.Key != pop.Offload)
		})
	}
	return t.Table
}

func (v *View) regionCallTable(paths []string, of func(path string) map[string]*profile.CallTotal) *tab.Table {
	var rows []call
	for _, path := range paths {
		region := v.s.Regions[path]
		rows = append(rows, callsOf(of(path), call{region: path, ranks: region.Count.N, seconds: region.Wall.Sum})...)
	}
	t := callTable("region_calls", "MPI calls", "Of the region", rows)
	t.InRegion(func(c call) string { return regionName(c.region) })
	return t.Table
}

// RegionCalls has the MPI functions of each of the regions, with those of the regions inside it.
func (v *View) RegionCalls(paths ...string) *tab.Table {
	return v.ofCalls(v.regionCallTable(paths, func(path string) map[string]*profile.CallTotal { return v.s.Regions[path].Calls }))
}

// RegionPosixCalls has the same for POSIX and stdio. People see their sums in RegionIO.
func (v *View) RegionPosixCalls(paths ...string) *tab.Table {
	return v.regionCallTable(paths, v.s.IO.InRegion).ForPrograms().Unless(v.posixAbsent())
}
