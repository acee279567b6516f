package html

import (
	"goipm/internal/charts"
	"goipm/report/html/page"
	"goipm/report/profile"
)

// sizes shows the distribution of message sizes.
func (r report) sizes() []page.Block {
	t := r.v.Sizes()
	if t.Absent != "" {
		return tables(t)
	}
	bars := charts.Sizes(r.s.Sizes)
	if bars == nil {
		return nil
	}
	return append(warned(t), page.Paragraph(t.Caption), bars, folded("Table of sizes", bare(t)))
}

// SizeCharts draws the number of messages and their time by size and function. It is nil without messages.
func SizeCharts(sizes map[profile.SizeClass]*profile.CallTotal) page.Block {
	return charts.Sizes(sizes)
}
