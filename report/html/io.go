package html

import (
	"goipm/internal/charts"
	"goipm/report/html/page"
)

// io shows the file calls.
func (r report) io() []page.Block {
	calls := r.v.FileCalls()
	if calls.Len == 0 {
		return tables(calls)
	}
	// MPI-IO alone gives a share, but none of the other totals.
	facts := r.v.Time().Select("file_io")
	facts.Columns[0].Title = "Of the runtime"
	facts.Columns = append(facts.Columns, r.v.IO().Titled()...)
	var sizes page.Block
	if t := r.v.FileSizes(); t.Len > 0 {
		sizes = charts.Sizes(r.s.IO.Sizes)
		if both, ok := sizes.(page.Columns); ok {
			if counts, ok := both[0].(page.Bars); ok {
				counts.Title = t.Title
				both[0] = counts
			}
		}
	}
	return []page.Block{show(facts), show(calls), show(r.v.Files(len(r.s.IO.ByFile))), sizes, show(r.v.RegionIO())}
}
