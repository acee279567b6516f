package html

import (
	"slices"

	"goipm/internal/number"
	"goipm/report/html/page"
	"goipm/report/profile"
)

// regions shows the parts of the run that the program named.
func (r report) regions() []page.Block {
	paths := r.s.ShownRegions()
	if !slices.ContainsFunc(paths, func(path string) bool { return path != profile.NoRegion }) {
		marks := `MPI_Pcontrol(1, "name") before one and MPI_Pcontrol(-1, "name") after it`
		if r.s.Job.NoMPI {
			marks = `goipm_region_enter("name") before one and goipm_region_exit("name") after it, from goipm.h`
		}
		return []page.Block{page.Paragraph("The program named no regions. To see its phases apart, put " + marks + ".")}
	}
	const detailed, callsEach = 12, 30
	regions := r.v.Regions()
	regions.Title = ""
	blocks := []page.Block{show(regions)}
	for _, row := range regions.First(detailed) {
		calls := bare(r.v.RegionCalls(paths[row]))
		if calls.Len > callsEach {
			calls = calls.Pick(calls.First(callsEach))
			calls.Caption = "The " + number.Plural(callsEach, "function") + " that took the most time."
		}
		if calls.Len > 0 {
			blocks = append(blocks, folded("MPI calls in "+text(regions, row, "name"), calls))
		}
	}
	return blocks
}
