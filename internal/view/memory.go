package view

import (
	"fmt"
	"slices"

	tab "goipm/internal/tabular"
	"goipm/report/profile"
)

func memoryTables(v *View) []*tab.Table { return []*tab.Table{v.Memory(), v.HostMemory()} }

// peaks describes the peak memory of those of a host's ranks that have one.
func (v *View) peaks(host Host) profile.Stat {
	host.Rows = slices.DeleteFunc(slices.Clone(host.Rows), func(i int) bool { return v.s.Rows[i].PeakMemory <= 0 })
	return v.onHost(host, memoryOf)
}

// Memory has the peak resident memory of the ranks for which the log holds it.
func (v *View) Memory() *tab.Table {
	var peak profile.Stat
	for _, host := range v.hosts() {
		peak.Merge(v.peaks(host))
	}
	t := tab.Record("memory", "Peak memory", "all ranks")
	t.Set("largest", fmt.Sprintf("Largest peak (rank %d)", peak.MaxRank), tab.Bytes, tab.Float(peak.Max))
	t.Set("largest_rank", "", tab.ID, tab.Int(peak.MaxRank))
	t.Set("mean", "Mean peak", tab.Bytes, tab.Float(peak.Mean()).If(peak.N > 1))
	t.Set("total", "Sum of peaks", tab.Bytes, tab.Float(peak.Sum).If(peak.N > 1))
	if peak.N > 0 && peak.N < len(v.s.Rows) {
		with := v.s.Ranks(func(row *profile.Row) bool { return row.PeakMemory > 0 })
		t.Warnings = []string{"The log holds only the memory of " + with.Phrase() + "; the other ranks' is not measured."}
	}
	return t.Unless(unless(peak.N > 0, notInLog))
}

// HostMemory has the same for each host.
func (v *View) HostMemory() *tab.Table {
	t := tab.Of("host_memory", "Hosts, the fullest first", slices.DeleteFunc(slices.Clone(v.hosts()), func(h Host) bool { return v.peaks(h).N == 0 }))
	t.WorstFirst, t.Caption = "total", "A sum is an upper bound: ranks share some memory, and need not peak together."
	t.Label("host", "Host", tab.Words, func(h Host) tab.Cell { return tab.Text(h.Name) })
	t.Add("ranks", "Ranks", tab.Count, func(h Host) tab.Cell { return tab.Int(v.peaks(h).N) })
	t.Add("total", "Sum of peaks", tab.Bytes, func(h Host) tab.Cell { return tab.Float(v.peaks(h).Sum) })
	t.Add("largest", "Largest peak", tab.Bytes, func(h Host) tab.Cell { return most(v.peaks(h)) })
	return t.Unless(unless(t.Len > 0, notInLog))
}
