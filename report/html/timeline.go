package html

import (
	"goipm/report/analysis"
	"goipm/report/html/page"
)

// timelineSection shows the trace.
func timelineSection(r *analysis.Report) []page.Block { return nil }
