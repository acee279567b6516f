package view

import (
	tab "goipm/internal/tabular"
	"goipm/report/findings"
	"goipm/report/profile"
)

func findingTables(v *View) []*tab.Table { return []*tab.Table{v.Findings()} }

// Findings has the causes of lost time, the costliest first.
func (v *View) Findings() *tab.Table {
	type finding = *findings.Finding
	t := tab.Of("findings", "Findings", pointers(v.r.Findings))
	t.Caption = "The causes of lost time, the costliest first."
	t.InRegion(func(f finding) string { return profile.RegionName(f.Region) })
	t.Label("kind", "", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Kind) })
	t.Add("title", "Finding", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Title) })
	t.Add("severity", "Core time", tab.Percent, func(f finding) tab.Cell { return tab.Float(f.Severity).Estimated(f.Estimate) })
	t.Add("estimated", "", tab.Words, func(f finding) tab.Cell { return tab.Flag(f.Estimate) })
	t.Add("ranks", "Ranks", tab.Words, func(f finding) tab.Cell { return tab.Ranks(f.Ranks).Showing(f.Who().String()) })
	t.Add("worst_ranks", "", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Culprits().Phrase()).If(len(f.Ranks) > 0) })
	t.Add("site", "", tab.Code, func(f finding) tab.Cell { return tab.Text(f.SiteName(v.s)) })
	t.Add("caller", "", tab.Code, func(f finding) tab.Cell {
		origin, ok := f.Origin(v.paths())
		return tab.Text(origin.String()).If(ok)
	})
	t.Add("call", "", tab.Code, func(f finding) tab.Cell { return tab.Text(f.Call) })
	t.Add("at_call", "", tab.Words, func(f finding) tab.Cell { return tab.Text(string(f.AtCall)) })
	t.Add("region", "", tab.Code, func(f finding) tab.Cell { return tab.Text(profile.RegionName(f.Region)) })
	t.Add("where", "Where", tab.Words, func(f finding) tab.Cell { return tab.Text(f.WhereAmong(v.s, v.paths())) })
	t.Add("evidence", "Evidence", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Evidence) })
	t.Add("advice", "Advice", tab.Words, func(f finding) tab.Cell { return tab.Text(f.Advice) })
	return t.Table
}
