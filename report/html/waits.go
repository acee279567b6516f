package html

import (
	"goipm/report/analysis"
	"goipm/report/html/page"
)

// waitsSection divides MPI time into waiting and transfer.
func waitsSection(r *analysis.Report) []page.Block { return nil }
