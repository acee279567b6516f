package html

import (
	"cmp"
	"slices"

	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

// regionsSection shows the parts of the run that the program named.
func regionsSection(r *analysis.Report) []page.Block {
	s := r.Summary
	paths := s.ShownRegions()
	if !slices.ContainsFunc(paths, func(path string) bool { return path != profile.NoRegion }) {
		marks := `MPI_Pcontrol(1, "name") before one and MPI_Pcontrol(-1, "name") after it`
		if s.Job.NoMPI {
			marks = `goipm_region_enter("name") before one and goipm_region_exit("name") after it, from goipm.h`
		}
		return []page.Block{page.Paragraph("The program named no regions. To see its phases apart, put " + marks + ".")}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(s.Regions[b].Wall.Sum, s.Regions[a].Wall.Sum) })
	t := table.Table{
		Caption: "A region includes those inside it. Its efficiencies are multiplicative, of MPI only, and over the ranks that entered it.",
		Columns: []string{"Region", "Ranks", "Entries", "Time, mean", "Of the run", "MPI share", "Parallel", "Load balance", "Communication"},
	}
	wall := s.Stat(wallOf).Sum
	for _, path := range paths {
		region := s.Regions[path]
		row := []table.Cell{regionName(path), table.Count(region.Count.N), table.Count(region.Exits)}
		scheme := pop.OfRegion(region)
		if region.Wall.N == 0 {
			row = append(row, slices.Repeat([]table.Cell{table.NotMeasured("the log has no usable times for this region")}, 3)...)
		} else {
			row = append(row, table.Seconds(region.Wall.Mean()), table.Share(region.Wall.Sum, wall), table.Percent(region.MPI.Sum/region.Wall.Sum))
		}
		if s.MPIOff() {
			row[len(row)-1], scheme = table.Value(r.POP.Additive[pop.Process], table.Percent), r.POP.Multiplicative
		}
		t.Add(append(row, table.Efficiency(scheme[pop.Parallel]), table.Efficiency(scheme[pop.LoadBalance]), table.Efficiency(scheme[pop.Communication]))...)
	}
	blocks := []page.Block{page.Table(t)}

	const detailed, callsEach = 12, 30
	for _, path := range paths[:min(len(paths), detailed)] {
		if region := s.Regions[path]; len(region.Calls) > 0 {
			calls := callTable(region.Calls, region.Count.N, region.Wall.Sum, "Of the region")
			if len(calls.Rows) > callsEach {
				calls.Caption = "The " + table.Plural(callsEach, "function") + " that took the most time."
				calls.Rows = calls.Rows[:callsEach]
			}
			blocks = append(blocks, page.Details{Summary: "MPI calls in " + regionName(path).Text, Blocks: []page.Block{page.Table(calls)}})
		}
	}
	return blocks
}

func regionName(path string) table.Cell {
	if path == profile.NoRegion {
		return table.Cell{Text: "the rest of the run", Hint: profile.NoRegion}
	}
	return table.Code(profile.RegionName(path))
}
