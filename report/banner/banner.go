// Package banner writes IPM's banner, followed by goipm's own lines.
package banner

import "goipm/report/analysis"

// Text returns the terse or the full banner.
func Text(r *analysis.Report, full bool) string { return "" }
