package view

import (
	"cmp"

	tab "goipm/internal/tabular"
	"goipm/report/profile"
	"goipm/report/waits"
)

// modelled returns a table that rests on the fitted models.
func (v *View) modelled(t *tab.Table) *tab.Table {
	why := "no call moved a message that a model could be fitted to"
	if waits.SizesMixed(v.s) {
		why = v.r.Split.Ideal.Reason
	}
	return v.fromEntries(t.IfAsked(len(v.estimate().Models) > 0, cmp.Or(v.mpiAbsent, v.entriesAbsent(), why)))
}

// Models has the time s + r n of a message of n bytes, for each kind of call.
func (v *View) Models() *tab.Table {
	type model = waits.Model
	t := tab.Of("deficiency_models", "Fitted models", v.estimate().Models)
	t.Fixed = true
	t.Label("name", "Calls", tab.Code, func(m model) tab.Cell { return tab.Text(m.Name) })
	t.Add("latency", "Latency s", tab.Seconds, func(m model) tab.Cell { return tab.Value(m.Latency) })
	t.Add("seconds_per_byte", "", tab.Number, func(m model) tab.Cell { return tab.Value(m.PerByte) })
	t.Add("bandwidth", "Bandwidth 1/r", tab.Bandwidth, func(m model) tab.Cell { return tab.Value(m.Bandwidth()) })
	t.Add("sizes", "Sizes fitted", tab.Count, func(m model) tab.Cell { return tab.Int(m.Sizes) })
	return v.modelled(t.Table)
}

// Shortfalls has the sites whose calls took longer than their model, the worst first.
func (v *View) Shortfalls() *tab.Table {
	type site = waits.Shortfall
	t := tab.Of("deficiency_sites", "Sites that fall furthest short", v.estimate().Shortfalls)
	t.Caption = "Seconds are sums over ranks."
	siteLabels(v, t, "call", func(s site) profile.SiteCall { return s.SiteCall })
	t.Add("count", "Calls", tab.Count, func(s site) tab.Cell { return tab.Int(s.Count) })
	t.Add("achieved", "Achieved", tab.Seconds, func(s site) tab.Cell { return tab.Float(s.Achieved) })
	t.Add("modelled", "Modelled", tab.Seconds, func(s site) tab.Cell { return tab.Float(s.Modelled) })
	t.Add("", "Short by", tab.Seconds, func(s site) tab.Cell { return tab.Float(s.Lost()) })
	return v.modelled(t.Table)
}

// SizeGaps has the same for each function and size, by function and then by size.
func (v *View) SizeGaps() *tab.Table {
	type gap = waits.SizeGap
	t := tab.Of("deficiency_sizes", "Each call and size", v.estimate().Sizes)
	t.WorstFirst, t.Caption = "short_by", "Times are those of one call, but for the last."
	t.Named(func(g gap) string { return sizeName(g.SizeClass) })
	t.Label("call", "Call", tab.Code, func(g gap) tab.Cell { return tab.Text(g.Call) })
	t.Add("up_to", "Size up to", tab.Bytes, func(g gap) tab.Cell { return tab.Int(g.Limit) })
	t.Add("model", "", tab.Code, func(g gap) tab.Cell { return tab.Text(g.Model) })
	t.Add("count", "Calls", tab.Count, func(g gap) tab.Cell { return tab.Int(g.Count) })
	t.Add("bytes", "", tab.Bytes, func(g gap) tab.Cell { return tab.Float(g.Bytes) })
	t.Add("fastest", "Fastest", tab.Seconds, func(g gap) tab.Cell { return tab.Float(g.Fastest) })
	t.Add("achieved", "", tab.Seconds, func(g gap) tab.Cell { return tab.Float(g.Achieved) })
	t.Add("modelled", "", tab.Seconds, func(g gap) tab.Cell { return tab.Float(g.Modelled) })
	t.Add("", "Achieved", tab.Seconds, func(g gap) tab.Cell { return tab.Ratio(g.Achieved, g.Count) })
	t.Add("", "Modelled", tab.Seconds, func(g gap) tab.Cell { return tab.Ratio(g.Modelled, g.Count) })
	t.Add("short_by", "Short by, in all", tab.Seconds, func(g gap) tab.Cell { return tab.Float(max(g.Lost(), 0)) })
	return v.modelled(t.Table)
}
