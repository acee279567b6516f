package html

import (
	"goipm/report/analysis"
	"goipm/report/html/page"
)

// ioSection shows the file calls.
func ioSection(r *analysis.Report) []page.Block { return nil }
