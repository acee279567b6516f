package html

import "goipm/report/html/page"

// memory shows the peak resident memory of ranks and hosts.
func (r report) memory() []page.Block {
	ranks, facts := r.v.Ranks(), show(r.v.Memory())
	measured := byRank(ranks, "peak_memory")
	if len(measured) < 2 {
		return []page.Block{facts}
	}
	bins := measured.binned()
	chart := page.Bars{
		Title: "Peak resident memory by rank", Category: "Rank", Categories: bins.labels(), Value: page.Axis{Name: "Memory", Unit: page.Bytes},
		Series: []page.Series{bins.series("Peak", page.Sky, ranks.Column("peak_memory"), largest)},
	}
	if len(bins) < len(measured) {
		chart.Caption = "A bar is the largest of its ranks."
	}
	return []page.Block{facts, page.Columns{chart, show(r.v.HostMemory())}}
}
