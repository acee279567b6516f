package view

import (
	"cmp"

	tab "goipm/internal/tabular"
	"goipm/report/findings"
	"goipm/report/profile"
)

func findingTables(v *View) []*tab.Table { return []*tab.Table{v.Findings()} }

func causeOf(f *findings.Finding) *findings.Cause { return cmp.Or(f.Cause, &findings.Cause{}) }

// FindingCauses has a row for each finding, which is blank unless its code is known.
func (v *View) FindingCauses() *tab.Table {
	type finding = *findings.Finding
	t := tab.Of("findings.cause", "Causes", pointers(v.r.Findings))
	t.Add("function", "Function", tab.Code, func(f finding) tab.Cell { return tab.Text(causeOf(f).Function) })
	t.Add("file", "File", tab.Code, func(f finding) tab.Cell { return tab.Text(causeOf(f).File) })
	t.Add("line", "Line", tab.Count, func(f finding) tab.Cell { return tab.Int(causeOf(f).Line).If(causeOf(f).Line > 0) })
	t.Add("frames", "Callers", tab.Code, func(f finding) tab.Cell { return tab.Frames(causeOf(f).Frames) })
	t.Add("seconds", "Time", tab.Seconds, func(f finding) tab.Cell { return tab.Float(causeOf(f).Seconds).If(len(causeOf(f).Frames) > 0) })
	t.Add("before_call", "Before", tab.Code, func(f finding) tab.Cell { return tab.Text(causeOf(f).Call) })
	t.Add("reason", "Why no routine", tab.Words, func(f finding) tab.Cell { return tab.Text(causeOf(f).Reason) })
	return t.Table
}

// Findings has the causes of lost time, the costliest first.
func (v *View) Findings() *tab.Table {
	type finding = *findings.Finding
	t := tab.Of("findings", "Findings", pointers(v.r.Findings))
	t.Caption = "The causes of lost time, the costliest first."
	t.InRegion(func(f finding) string { return profile.RegionName(f.Region) })
	t.Label("kind", "", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Kind) })
	t.Add("title", "Finding", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Title) })
	t.Add("severity", "Core time", tab.Percent, func(f finding) tab.Cell { return tab.Float(f.Severity).Estimated(f.Estimate) })
	t.Add("of_gpu_time", "", tab.Words, func(f finding) tab.Cell { return tab.Flag(f.OfDevices) })
	t.Add("estimated", "", tab.Words, func(f finding) tab.Cell { return tab.Flag(f.Estimate) })
	t.Add("ranks", "Ranks", tab.Words, func(f finding) tab.Cell { return tab.Ranks(f.Ranks).Showing(f.Who().String()) })
	t.Add("worst_ranks", "", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Culprits().Phrase()).If(len(f.Ranks) > 0) })
	t.Add("site", "", tab.Code, func(f finding) tab.Cell { return tab.Text(f.SiteName(v.s)) })
	t.Add("caller", "", tab.Code, func(f finding) tab.Cell {
		origin, ok := f.Origin(v.paths())
		return tab.Text(origin.String()).If(ok)
	})
	t.Add("call", "", tab.Code, func(f finding) tab.Cell { return tab.Text(f.Call) })
	t.Add("kernel", "", tab.Code, func(f finding) tab.Cell { return tab.Text(f.Kernel) })
	t.Add("at_call", "", tab.Words, func(f finding) tab.Cell { return tab.Text(string(f.AtCall)) })
	t.Add("region", "", tab.Code, func(f finding) tab.Cell { return tab.Text(profile.RegionName(f.Region)) })
	t.Add("where", "Where", tab.Words, func(f finding) tab.Cell { return tab.Text(f.WhereAmong(v.s, v.paths())) })
	when := func(f finding) *profile.Span { return cmp.Or(f.When, &profile.Span{}) }
	t.Add("from", "From", tab.Seconds, func(f finding) tab.Cell { return tab.Float(when(f).From).If(f.When != nil) })
	t.Add("to", "To", tab.Seconds, func(f finding) tab.Cell { return tab.Float(when(f).To).If(f.When != nil) })
	t.Add("times", "", tab.Count, func(f finding) tab.Cell { return tab.Int(f.Times).If(f.Times > 0) })
	t.Add("period_seconds", "", tab.Seconds, func(f finding) tab.Cell { return tab.Float(f.Period).If(f.Period > 0) })
	t.Add("bytes_written", "", tab.Bytes, func(f finding) tab.Cell { return tab.Int(f.Written).If(f.Written > 0) })
	t.Add("limit_reached_seconds", "", tab.Seconds, func(f finding) tab.Cell { return tab.Value(f.Full).If(f.Warns() && !f.OfRequest()) })
	t.Add("cause_text", "Cause", tab.Words, func(f finding) tab.Cell { return tab.Text(causeOf(f).Text) })
	t.Add("gain_seconds", "Gain", tab.Seconds, func(f finding) tab.Cell { return tab.Value(f.Gain) })
	t.Add("evidence", "Evidence", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Evidence) })
	t.Add("advice", "Advice", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Advice) })
	return t.Table
}
