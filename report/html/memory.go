package html

import (
	"fmt"
	"slices"

	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// memorySection shows the peak resident memory of ranks and hosts.
func memorySection(r *analysis.Report) []page.Block {
	s := r.Summary
	measured := &profile.Summary{Rows: slices.DeleteFunc(slices.Clone(s.Rows), func(row profile.Row) bool { return row.PeakMemory <= 0 })}
	if len(measured.Rows) == 0 {
		return []page.Block{page.NotMeasured{What: "Peak memory", Reason: "the log does not hold it"}}
	}
	peak := measured.Stat(memoryOf)
	var partial page.Block
	if peak.N < len(s.Rows) {
		partial = page.NotMeasured{What: "The other ranks' memory", Reason: "the log holds only that of " + measured.Ranks(func(*profile.Row) bool { return true }).Phrase()}
	}
	if peak.N == 1 {
		return []page.Block{page.Facts{{Label: fmt.Sprintf("Peak resident memory (rank %d)", peak.MaxRank), Value: table.Bytes(peak.Max)}}, partial}
	}
	hosts := table.Table{
		Title: "Hosts, the fullest first", Columns: []string{"Host", "Ranks", "Sum of peaks", "Largest peak"},
		Caption: "A sum is an upper bound: ranks share some memory, and need not peak together.",
	}
	for _, host := range byHost(measured) {
		stat := host.stat(memoryOf)
		hosts.Add(table.Text(host.first), table.Count(stat.N), table.Bytes(stat.Sum), table.Bytes(stat.Max))
	}
	hosts.SortFalling(2)
	bins := byRank(measured).binned()
	chart := page.Bars{
		Title: "Peak resident memory by rank", Category: "Rank", Categories: bins.labels(), Value: page.Axis{Name: "Memory", Unit: page.Bytes},
		Series: []page.Series{bins.series("Peak", page.Sky, memoryOf, largest)},
	}
	if len(bins) < peak.N {
		chart.Caption = "A bar is the largest of its ranks."
	}
	return []page.Block{
		page.Facts{
			{Label: fmt.Sprintf("Largest peak (rank %d)", peak.MaxRank), Value: table.Bytes(peak.Max)},
			{Label: "Mean peak", Value: table.Bytes(peak.Mean())},
			{Label: "Sum of peaks", Value: table.Bytes(peak.Sum)},
		},
		page.Columns{chart, page.Table(hosts)},
		partial,
	}
}
