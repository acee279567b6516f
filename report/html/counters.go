package html

import (
	"goipm/report/analysis"
	"goipm/report/html/page"
)

// countersSection shows the event counts.
func countersSection(r *analysis.Report) []page.Block { return nil }
