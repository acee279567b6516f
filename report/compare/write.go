package compare

import (
	"fmt"
	"io"

	"goipm/internal/tabular"
	"goipm/report/html/page"
)

// WriteText writes the comparison for a terminal, with the largest differences of each kind.
func (c *Comparison) WriteText(w io.Writer) error {
	const rows = 10
	tables := []*tabular.Table{c.sidesTable(), measured(c.metricsTable())}
	for _, p := range parts() {
		if t := c.table(p); telling(t) {
			if t.Title += ", time of the average rank"; t.Len > rows {
				t.Title += fmt.Sprintf(" (the %d largest differences of %d)", rows, t.Len)
			}
			tables = append(tables, t.Pick(t.First(rows)))
		}
	}
	return tabular.Document{Verdict: c.Verdict(), Tables: tables, Notes: c.Notes}.WriteText(w, rows)
}

// WriteCSV writes every row.
func (c *Comparison) WriteCSV(w io.Writer) error {
	t := c.table(part{})
	t.Columns = append(t.Columns, tabular.Column{Key: "estimate", Cell: func(row int) tabular.Cell {
		return tabular.Text("yes").If(c.Rows[row].A.Estimate || c.Rows[row].B.Estimate)
	}})
	return tabular.WriteCSV(w, []string{"kind", "name", "call", "a", "b", "change", "verdict", "p", "count_a", "count_b", "estimate"}, t)
}

// WriteJSON writes one object, with the runs and a list for each kind of row.
func (c *Comparison) WriteJSON(w io.Writer) error {
	tables := []*tabular.Table{c.runsTable(), c.metricsTable()}
	for _, p := range parts() {
		tables = append(tables, c.table(p))
	}
	return tabular.Document{Verdict: c.Verdict(), Tables: tables, Notes: c.Notes}.WriteJSON(w)
}

// WriteHTML writes the comparison as one page.
func (c *Comparison) WriteHTML(w io.Writer) error {
	p := page.Page{
		Title: "Comparison", Subtitle: c.A[0].Application,
		Head: []page.Block{
			page.Verdict{Text: c.Verdict(), Tone: c.lines(Metric)[0].verdict().Tone},
			page.Columns{page.TableOf(measured(c.metricsTable())), page.Stack{c.runsChart(), page.TableOf(c.sidesTable()), page.List(c.Notes)}},
		},
	}
	for _, part := range parts() {
		if t := c.table(part); telling(t) {
			t.Title, t.Caption = "", "The time of the average rank, by falling difference."
			p.Sections = append(p.Sections, page.Section{Title: part.title, Blocks: []page.Block{page.TableOf(t)}})
		}
	}
	return p.Write(w)
}

// runsChart shows the noise itself.
func (c *Comparison) runsChart() page.Block {
	bars := page.Bars{Title: "Runtime of each run", Category: "Run", Value: page.Axis{Name: "Runtime", Unit: page.Seconds}}
	for k := range max(len(c.A), len(c.B)) {
		bars.Categories = append(bars.Categories, fmt.Sprint(k+1))
	}
	for i, runs := range [][]*Run{c.A, c.B} {
		bars.Series = append(bars.Series, page.Series{Name: "AB"[i : i+1], Values: each(runs, func(run *Run) float64 { return run.metrics[runtime].Number })})
	}
	return bars
}
