package html

import (
	"goipm/report/analysis"
	"goipm/report/html/page"
)

// openMPSection shows the parallel regions.
func openMPSection(r *analysis.Report) []page.Block { return nil }
