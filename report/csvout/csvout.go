// Package csvout writes a report as one long table with a figure in each row,
// which a spreadsheet can filter and pivot. What was not measured has an empty
// value, and no text from a log becomes a formula.
package csvout

import (
	"io"

	"goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/analysis"
)

// Write writes the report.
func Write(w io.Writer, r *analysis.Report) error {
	return tabular.WriteLongCSV(w, view.New(r).Tables()...)
}
