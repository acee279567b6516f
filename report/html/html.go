// Package html writes reports as single pages that need no network.
package html

import (
	"io"

	"goipm/report/analysis"
)

// Write writes the report of one run.
func Write(w io.Writer, r *analysis.Report) error { return nil }
