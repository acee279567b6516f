// Package perfetto is an output format.
package perfetto

import (
	"io"

	"goipm/report/analysis"
)

// Write writes the report.
func Write(w io.Writer, r *analysis.Report) error { return nil }
