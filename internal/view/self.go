package view

import (
	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/profile"
)

func selfTables(v *View) []*tab.Table { return []*tab.Table{v.costsByMeasure(), v.Dropped()} }

// cost is one thing that the profiler cost each rank.
type cost struct {
	key, title string
	unit       tab.Unit
	stat       profile.Stat
	estimate   bool
	how        string
}

func (v *View) costs() []cost {
	self := &v.s.Self
	return []cost{
		{"setup_seconds", "Start-up", tab.Seconds, self.Setup, false, "measured; not part of the runtime"},
		{"core_seconds", "Adding up events", tab.Seconds, self.Core, false, "measured, on all threads"},
		{"wrapper_seconds", "Timing MPI and file calls", tab.Seconds, self.Wrappers, true, "estimated as two readings of the clock for each call"},
		{"share", "These two, of the runtime", tab.Percent, self.Share, true, "estimated"},
		{"state_bytes", "Buffers and tables", tab.Bytes, self.State, false, "measured"},
		{"runtime_bytes", "Go runtime", tab.Bytes, self.Runtime, true, "estimated from what Go holds, without its code"},
		{"table_entries", "Table entries", tab.Count, self.Entries, false, "counted"},
		{"table_fill", "Fullest table", tab.Percent, self.Fill, false, "counted; past 100%, sizes and then peers are kept less exactly"},
	}
}

func (c cost) cell(figure tab.Cell) tab.Cell {
	return figure.Estimated(c.estimate).In(c.unit).Unless(unless(c.stat.N > 0, "the job did not run to its end"))
}

// ofSelf returns a table that rests on the self module.
func (v *View) ofSelf(t *tab.Table) *tab.Table {
	return t.Unless(v.s.Failure(profile.ModuleSelf)).IfAsked(v.s.Self.Measured(), notInLog)
}

// Costs has a row for each thing that the profiler itself cost.
func (v *View) Costs() *tab.Table {
	t := tab.Of("", "The profiler's own cost", v.costs())
	t.Fixed, t.Caption = true, "Writing the log comes after these were taken. The cost of watching OpenMP, counters and samples is not among them."
	t.Label("cost", "Cost", tab.Words, func(c cost) tab.Cell { return tab.Text(c.key).Showing(c.title) })
	t.Add("estimated", "", tab.Words, func(c cost) tab.Cell { return tab.Flag(c.estimate) })
	t.Add("ranks", "", tab.Number, func(c cost) tab.Cell { return c.cell(tab.Spread(c.stat)) })
	t.Add("mean", "Average rank", tab.Number, func(c cost) tab.Cell { return c.cell(tab.Float(c.stat.Mean())) })
	t.Add("max", "Most on a rank", tab.Number, func(c cost) tab.Cell { return c.cell(most(c.stat)) })
	t.Add("", "How it is known", tab.Words, func(c cost) tab.Cell { return tab.Text(c.how) })
	return v.ofSelf(t.Table)
}

// costsByMeasure is Costs turned over, as the CSV has it.
func (v *View) costsByMeasure() *tab.Table {
	costs := v.Costs()
	names := map[string]string{"max": "most on a rank", "mean": "average rank"}
	t := tab.Of("self", "", []string{"max", "mean"})
	t.Named(func(measure string) string { return names[measure] })
	for row, c := range v.costs() {
		t.Add(c.key, "", c.unit, func(measure string) tab.Cell { return costs.At(row, measure) })
	}
	return v.ofSelf(t.Table)
}

// Dropped has the calls that were not recorded.
func (v *View) Dropped() *tab.Table {
	t := tab.Record("self", "", "all ranks")
	t.Set("dropped", "", tab.Count, tab.Int(v.s.Self.Dropped))
	if v.s.Self.Dropped > 0 {
		t.Warnings = []string{"Not recorded, for want of memory or of a thread slot, or inside a call of another fiber: " + number.Plural(v.s.Self.Dropped, "call") + "."}
	}
	return v.ofSelf(t)
}
