package html

import (
	"goipm/report/analysis"
	"goipm/report/html/page"
)

// samplesSection shows where the samples fell.
func samplesSection(r *analysis.Report) []page.Block { return nil }
