// Package banner writes IPM's banner, followed by goipm's own lines. IPM's
// lines keep their word positions, since sites' scripts pick figures from them.
// Every figure, and every reason for the absence of one, is the view's.
package banner

import (
	"goipm/internal/view"
	"goipm/report/analysis"
)

// Text returns the terse or the full banner.
func Text(r *analysis.Report, full bool) string { return text(r, view.New(r), full) }

func text(r *analysis.Report, v *view.View, full bool) string {
	p := &page{r: r, s: r.Summary, v: v, totals: v.Totals()}
	p.ipm(full)
	p.own(full)
	return p.out.String()
}
