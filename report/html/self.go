package html

import (
	"goipm/report/analysis"
	"goipm/report/html/page"
)

// selfSection shows what the profiler itself cost.
func selfSection(r *analysis.Report) []page.Block { return nil }
