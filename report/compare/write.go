package compare

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// figures returns a row's A, B, change and verdict.
func figures(row *Row, format func(float64) table.Cell, efficiency bool) []table.Cell {
	side := func(v profile.Value, spread float64) table.Cell {
		cell := table.Value(v, format)
		if spread >= 0.005 {
			cell.Text += fmt.Sprintf(" ±%.0f%%", 100*spread)
		}
		return cell
	}
	change, verdict := signed(table.Percent(row.Change())), table.Cell{}
	if row.Difference() > 0 && row.A.Number == 0 {
		change = table.Cell{Text: "new", Numeric: true, Number: math.MaxFloat64}
	}
	switch row.Certainty {
	case "":
		change = table.Cell{}
	case Same:
		change, verdict = table.Cell{}, table.Text("same")
	case Untested:
	case Noise:
		verdict = table.Text(fmt.Sprintf("noise (p=%.2f)", row.P))
	case Changed:
		verdict = table.Cell{Text: "worse", Tone: table.Poor}
		if row.Difference() > 0 == efficiency {
			verdict = table.Cell{Text: "better", Tone: table.Good}
		}
		verdict.Text += " (p" + pText(row.P) + ")"
	}
	if efficiency && change.Numeric {
		// A percentage of a percentage is easily misread.
		change = table.Cell{Text: fmt.Sprintf("%+.1f points", 100*row.Difference()), Numeric: true, Number: row.Difference()}
	}
	return []table.Cell{side(row.A, row.SpreadA), side(row.B, row.SpreadB), change, verdict}
}

func signed(cell table.Cell) table.Cell {
	if cell.Number > 0 {
		cell.Text = "+" + strings.Replace(cell.Text, "<0.1%", "0.0%", 1)
	}
	return cell
}

func (c *Comparison) metricsTable() table.Table {
	t := table.Table{Title: "Metrics (efficiencies are multiplicative)", Columns: []string{"Metric", "A", "B", "Change", ""}, Fixed: true}
	for i, m := range metrics() {
		if row := &c.Rows[i]; row.A.Known || row.B.Known {
			t.Add(append([]table.Cell{table.Text(m.title)}, figures(row, m.format, m.efficiency)...)...)
		}
	}
	return t
}

// partTables returns a table for each kind of part that the runs have, with at most limit rows.
func (c *Comparison) partTables(limit int) []table.Table {
	var tables []table.Table
	for _, part := range []struct {
		kind                Kind
		title, name, counts string
	}{
		{Region, "Regions", "Region", "Entries"}, {OpenMPRegion, "OpenMP regions", "Region", "Entries"},
		{Function, "MPI functions", "Function", "Calls"}, {Site, "Call sites", "Call site", "Calls"},
	} {
		rows := c.of(part.kind)
		if len(rows) == 0 || len(rows) == 1 && rows[0].Name == profile.NoRegion {
			continue
		}
		t := table.Table{Title: part.title + ", time of the average rank", Columns: []string{part.name, "A", "B", "Difference", "Change", "", part.counts}}
		if len(rows) > limit {
			t.Title += fmt.Sprintf(" (the %d largest differences of %d)", limit, len(rows))
		}
		for _, row := range rows[:min(len(rows), limit)] {
			cells := append([]table.Cell{table.Code(row.title())}, figures(&row, table.Seconds, false)...)
			difference := signed(table.Seconds(row.Difference()))
			if row.Certainty == "" {
				difference = table.Cell{}
			}
			t.Add(append(slices.Insert(cells, 3, difference), counts(&row))...)
		}
		tables = append(tables, t)
	}
	return tables
}

func (c *Comparison) of(kind Kind) []Row {
	return slices.DeleteFunc(slices.Clone(c.Rows), func(row Row) bool { return row.Kind != kind })
}

func (r *Row) title() string {
	if r.Name != "" && r.Call != "" {
		return r.Call + " at " + r.Name
	}
	return r.Name + r.Call
}

func counts(row *Row) table.Cell {
	format := func(x float64) table.Cell {
		if math.Abs(x-math.Round(x)) < 1e-6 {
			return table.Whole(x)
		}
		return table.Number(x)
	}
	a, b := format(row.CountA), format(row.CountB)
	if a.Text != b.Text {
		b.Text = a.Text + " -> " + b.Text
	}
	return b
}

func (c *Comparison) sides() table.Table {
	t := table.Table{Columns: []string{"Side", "Runs", "Logs"}, Fixed: true}
	for i, runs := range [][]*Run{c.A, c.B} {
		logs := runs[0].Source
		if len(runs) > 1 {
			logs += fmt.Sprintf(" and %d more", len(runs)-1)
		}
		t.Add(table.Text("AB"[i:i+1]), table.Count(len(runs)), table.Code(logs))
	}
	return t
}

// WriteText writes the comparison for a terminal, with the largest differences of each kind.
func (c *Comparison) WriteText(w io.Writer) error {
	_, err := io.WriteString(w, table.Document(c.Verdict(), append([]table.Table{c.sides(), c.metricsTable()}, c.partTables(10)...), c.Notes))
	return err
}

// WriteCSV writes every row.
func (c *Comparison) WriteCSV(w io.Writer) error {
	t := table.Table{Columns: []string{"kind", "name", "call", "a", "b", "change", "verdict", "p", "count_a", "count_b", "estimate"}}
	for _, row := range c.Rows {
		var change, p, countA, countB, estimate table.Cell
		if row.Certainty != "" {
			change = table.Number(row.Change())
		}
		if row.Certainty == Changed || row.Certainty == Noise {
			p = table.Number(row.P)
		}
		if row.Kind != Metric {
			countA, countB = table.Number(row.CountA), table.Number(row.CountB)
		}
		if row.A.Estimate || row.B.Estimate {
			estimate = table.Text("yes")
		}
		t.Add(table.Text(string(row.Kind)), table.Text(row.Name), table.Text(row.Call), table.Value(row.A, table.Number), table.Value(row.B, table.Number),
			change, table.Text(string(row.Certainty)), p, countA, countB, estimate)
	}
	return t.WriteCSV(w)
}

// WriteHTML writes the comparison as one page.
func (c *Comparison) WriteHTML(w io.Writer) error {
	p := page.Page{
		Title: "Comparison", Subtitle: c.A[0].Application,
		Head: []page.Block{
			page.Verdict{Text: c.Verdict(), Tone: figures(&c.Rows[0], table.Seconds, false)[3].Tone},
			page.Columns{page.Table(c.metricsTable()), page.Stack{c.runsChart(), page.Table(c.sides()), page.List(c.Notes)}},
		},
	}
	for _, t := range c.partTables(page.MaxRows) {
		title, caption, _ := strings.Cut(t.Title, ", ")
		t.Title, t.Caption = "", "The "+caption+", by falling difference."
		p.Sections = append(p.Sections, page.Section{Title: title, Blocks: []page.Block{page.Table(t)}})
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
