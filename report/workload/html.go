package workload

import (
	"io"
	"slices"
	"strings"

	"goipm/internal/charts"
	"goipm/internal/number"
	"goipm/internal/tabular"
	"goipm/report/html/page"
	"goipm/report/table"
)

// WriteHTML writes the summary as one page.
func (s *Summary) WriteHTML(w io.Writer) error {
	verdict := page.Verdict{Text: s.Verdict(), Tone: table.Rate(s.Total.Parallel.Value()), Tags: []page.Tag{
		{Text: number.Plural(s.chosen, "log")}, {Text: number.Plural(len(s.Applications), "application")}, {Text: number.Plural(len(s.Users), "user")},
	}}
	if len(s.Skipped) > 0 {
		verdict.Tags = append(verdict.Tags, page.Tag{Text: number.Plural(len(s.Skipped), "file") + " skipped", Tone: table.Fair})
	}
	analyses := s.analysisTables()
	p := page.Page{Title: "Workload", Subtitle: strings.Join(s.Folders, " "), Head: []page.Block{
		verdict,
		page.Paragraph("Parallel efficiency is the share of the cores' time that went into useful work, and lost hours are the rest. " +
			"Load balance says how evenly a job spread its work, and communication how little its busiest rank was held up by MPI. Each job weighs as much as its core hours."),
		page.List(s.notesFor(analyses)),
	}}
	for _, t := range analyses {
		p.Sections = append(p.Sections, section(t))
	}
	for _, b := range s.breakdowns() {
		blocks := section(s.groupTable(b)).Blocks
		p.Sections = append(p.Sections, page.Section{Title: b.heading(), Blocks: append([]page.Block{b.chart()}, blocks...)})
	}
	var sizes page.Block = page.NotMeasured{What: "Message sizes", Reason: "no log has table entries"}
	if drawn := charts.Sizes(s.Sizes); drawn != nil {
		sizes = drawn
	}
	p.Sections = append(p.Sections, section(s.wastefulTable()), section(s.callTable(), sizes), section(s.skippedTable()))
	return p.Write(w)
}

// section has a table's title as its own. It is left out of the page if the table is empty.
func section(t *tabular.Table, more ...page.Block) page.Section {
	if t.Len == 0 {
		return page.Section{}
	}
	title := t.Title
	t.Title = ""
	return page.Section{Title: title, Blocks: append([]page.Block{page.TableOf(t)}, more...)}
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
	var names []string
	caption := ""
	for _, g := range b.groups[:shown] {
		useful.Values, lost.Values = append(useful.Values, g.Parallel.sum), append(lost.Values, g.Lost)
		unmeasured.Values = append(unmeasured.Values, g.CoreHours-g.Parallel.weight)
		if names = append(names, g.name); g.Extrapolated > 0 {
			names[len(names)-1], caption = "~ "+g.name, "Hours marked ~ are in part extrapolated."
		}
	}
	chart := page.Bars{
		Categories: names, Caption: caption, Value: page.Axis{Name: "Core hours"}, Series: []page.Series{useful, lost}, Stacked: true, Horizontal: !b.ordered,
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
