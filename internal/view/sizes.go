package view

import (
	"cmp"
	"maps"
	"slices"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/profile"
)

func sizeTables(v *View) []*tab.Table { return []*tab.Table{v.Sizes()} }

// Sizes has the messages of each function by size.
func (v *View) Sizes() *tab.Table {
	t := sizeTable("sizes", "Message sizes", v.s.Sizes)
	t.Caption = "Small messages cost latency, and large ones bandwidth. A collective's size is one rank's part. " +
		"A message counts at its send and at its receive; a nonblocking one at the call that posted it, without the time of the wait that follows."
	if v.s.Job.ByIPM() {
		t.Caption += " IPM rounds sizes down, so these are lower bounds."
	}
	return v.fromEntries(t)
}

// sizeTable lists size classes by function, then by size.
func sizeTable(key, title string, sizes map[profile.SizeClass]*profile.CallTotal) *tab.Table {
	type class = profile.SizeClass
	t := tab.Of(key, title, slices.SortedFunc(maps.Keys(sizes), func(a, b class) int {
		return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Limit, b.Limit))
	}))
	t.WorstFirst = "seconds"
	t.Named(sizeName)
	t.Label("name", "Function", tab.Code, func(c class) tab.Cell { return tab.Text(c.Call) })
	t.Add("up_to", "Size, up to", tab.Bytes, func(c class) tab.Cell { return tab.Int(c.Limit) })
	t.Add("count", "Calls", tab.Count, func(c class) tab.Cell { return tab.Int(sizes[c].Count) })
	t.Add("bytes", "Data", tab.Bytes, func(c class) tab.Cell { return bytes(sizes[c].Bytes) })
	t.Add("seconds", "Time", tab.Seconds, func(c class) tab.Cell { return tab.Float(sizes[c].Time.Sum) })
	t.Add("", "Time per call", tab.Seconds, func(c class) tab.Cell { return tab.Ratio(sizes[c].Time.Sum, sizes[c].Count) })
	return t.Table
}

func sizeName(class profile.SizeClass) string {
	return class.Call + " up to " + number.Bytes(class.Limit)
}
