// Package pprof is an output format.
package pprof

import (
	"io"

	"goipm/report/analysis"
)

// Write writes the report.
func Write(w io.Writer, r *analysis.Report) error { return nil }
