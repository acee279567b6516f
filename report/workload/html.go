package workload

import (
	"io"
	"slices"
	"strings"

	"goipm/report/html"
	"goipm/report/html/page"
	"goipm/report/table"
)

// WriteHTML writes the summary as one page.
func (s *Summary) WriteHTML(w io.Writer) error {
	verdict := page.Verdict{Text: s.Verdict(), Tone: table.Rate(s.Total.Parallel.Value()), Tags: []page.Tag{
		{Text: table.Plural(s.Read+s.Cached, "log")}, {Text: table.Plural(len(s.Applications), "application")}, {Text: table.Plural(len(s.Users), "user")},
	}}
	if len(s.Skipped) > 0 {
		verdict.Tags = append(verdict.Tags, page.Tag{Text: table.Plural(len(s.Skipped), "file") + " skipped", Tone: table.Fair})
	}
	p := page.Page{Title: "Workload", Subtitle: strings.Join(s.Folders, " "), Head: []page.Block{
		verdict,
		page.Paragraph("Parallel efficiency is the share of the cores' time that went into useful work, and lost hours are the rest. " +
			"Load balance says how evenly a job spread its work, and communication how little its busiest rank was held up by MPI. Each job weighs as much as its core hours."),
		page.List(s.Notes()),
	}}
	for _, b := range s.breakdowns() {
		p.Sections = append(p.Sections, page.Section{Title: b.heading(), Blocks: []page.Block{b.chart(), page.Table(s.groupTable(b))}})
	}
	wasteful := s.wastefulTable()
	wasteful.Caption = "Run goipm parse on a log to see where its time went, and what to try."
	skipped := table.Table{Columns: []string{"File", "Reason"}}
	for _, file := range s.Skipped {
		skipped.Add(table.Code(file.Path), table.Text(file.Reason))
	}
	calls := s.callTable()
	calls.Caption = "Data, and the sizes below, are from the logs that have table entries. IPM's logs round sizes down."
	var sizes page.Block = page.NotMeasured{What: "Message sizes", Reason: "no log has table entries"}
	if charts := html.SizeCharts(s.Sizes); charts != nil {
		sizes = charts
	}
	p.Sections = append(p.Sections, section("Jobs that waste the most", wasteful), section("MPI functions", calls, sizes), section("Skipped files", skipped))
	return p.Write(w)
}

// section is left out of the page if its table is empty.
func section(title string, t table.Table, more ...page.Block) page.Section {
	if len(t.Rows) == 0 {
		return page.Section{}
	}
	return page.Section{Title: title, Blocks: append([]page.Block{page.Table(t)}, more...)}
}

func (b breakdown) chart() page.Block {
	const largest = 10
	shown := len(b.groups)
	if !b.ordered {
		shown = min(shown, largest)
	}
	if shown < 2 {
		return nil
	}
	useful, lost := page.Series{Name: "Useful", Colour: page.ComputeColour}, page.Series{Name: "Lost", Colour: page.MPIColour}
	unmeasured := page.Series{Name: "Efficiency not measured", Colour: page.Grey}
	for _, g := range b.groups[:shown] {
		useful.Values, lost.Values = append(useful.Values, g.Parallel.sum), append(lost.Values, g.Lost)
		unmeasured.Values = append(unmeasured.Values, g.CoreHours-g.Parallel.weight)
	}
	chart := page.Bars{
		Categories: b.names[:shown], Value: page.Axis{Name: "Core hours"}, Series: []page.Series{useful, lost}, Stacked: true, Horizontal: !b.ordered,
		Title: "Core hours " + strings.ToLower(b.heading()),
	}
	if b.ordered {
		chart.Category = b.title
	}
	if slices.Max(unmeasured.Values) > 0 {
		chart.Series = append(chart.Series, unmeasured)
	}
	return chart
}
