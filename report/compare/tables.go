package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"goipm/internal/analysis/growth"
	"goipm/internal/number"
	"goipm/internal/tabular"
	"goipm/report/profile"
	"goipm/report/table"
)

// line is a row with what it takes to show it.
type line struct {
	*Row
	title      string
	unit       tabular.Unit
	efficiency bool // more of it is better
}

// lines returns the rows of one kind, or all for "".
func (c *Comparison) lines(kind Kind) []line {
	var lines []line
	list := append(metrics(), gpuMetrics()...)
	for i := range c.Rows {
		l := line{Row: &c.Rows[i], unit: tabular.Seconds}
		switch {
		case kind != "" && l.Kind != kind:
			continue
		case l.Kind == Metric:
			l.title, l.unit, l.efficiency = list[i].title, list[i].unit, list[i].efficiency
		case l.Kind == Path:
			l.title = growth.Caller{Names: l.Name, Call: l.Call}.String()
		case l.Name != "" && l.Call != "":
			l.title = l.Call + " at " + l.Name
		default:
			l.title = l.Name + l.Call
		}
		lines = append(lines, l)
	}
	return lines
}

// A part is a kind of row, with the words of its table. One without counts has no column of differences either.
type part struct {
	kind                     Kind
	key, title, name, counts string
}

func parts() []part {
	return []part{
		{Region, "regions", "Regions", "Region", "Entries"}, {OpenMPRegion, "openmp_regions", "OpenMP regions", "Region", "Entries"},
		{Function, "functions", "MPI functions", "Function", "Calls"}, {Site, "sites", "Call sites", "Call site", "Calls"},
		{Routine, "routines", "Sampled routines", "Routine", "Samples"}, {Path, "paths", "Call paths", "Call path", "Calls"},
	}
}

func (c *Comparison) metricsTable() *tabular.Table {
	t := c.table(part{kind: Metric, key: "metrics", title: "Metrics (efficiencies are multiplicative)", name: "Metric"})
	t.Fixed = true
	return t
}

// measured leaves out the metrics that neither side has.
func measured(t *tabular.Table) *tabular.Table {
	return t.Where(func(row int) bool { return t.At(row, "a").IsNumber() || t.At(row, "b").IsNumber() })
}

// telling reports whether a part's table says more than the metrics do.
func telling(t *tabular.Table) bool {
	return t.Len > 1 || t.Len == 1 && t.At(0, "name").String() != profile.NoRegion
}

func (c *Comparison) table(p part) *tabular.Table {
	nameUnit, difference := tabular.Code, "Difference"
	if p.counts == "" {
		nameUnit, difference = tabular.Words, ""
	}
	t := tabular.Of(p.key, p.title, c.lines(p.kind))
	t.Label("", p.name, nameUnit, func(l line) tabular.Cell { return tabular.Text(l.title) })
	t.Label("kind", "", tabular.Words, func(l line) tabular.Cell { return tabular.Text(string(l.Kind)) })
	t.Label("name", "", tabular.Code, func(l line) tabular.Cell { return tabular.Text(l.Name) })
	t.Label("call", "", tabular.Code, func(l line) tabular.Cell { return tabular.Text(l.Call) })
	t.Add("a", "A", tabular.Number, func(l line) tabular.Cell { return l.side(l.A, l.SpreadA) })
	t.Add("b", "B", tabular.Number, func(l line) tabular.Cell { return l.side(l.B, l.SpreadB) })
	t.Add("spread_a", "", tabular.Percent, func(l line) tabular.Cell { return tabular.Float(l.SpreadA).If(l.A.Known && len(c.A) > 1) })
	t.Add("spread_b", "", tabular.Percent, func(l line) tabular.Cell { return tabular.Float(l.SpreadB).If(l.B.Known && len(c.B) > 1) })
	t.Add("difference", difference, tabular.Number, func(l line) tabular.Cell {
		return signed(tabular.Float(l.Difference()).In(l.unit)).If(l.Certainty != "")
	})
	t.Add("change", "", tabular.Percent, func(l line) tabular.Cell { return tabular.Float(l.Change()).If(l.Certainty != "") })
	t.Add("", "Change", tabular.Percent, line.change)
	t.Add("", " ", tabular.Words, line.verdict)
	t.Add("verdict", "", tabular.Words, func(l line) tabular.Cell { return tabular.Text(string(l.Certainty)) })
	t.Add("better", "", tabular.Words, func(l line) tabular.Cell { return tabular.Flag(l.better()).If(l.Certainty == Changed) })
	t.Add("p", "", tabular.Number, func(l line) tabular.Cell {
		return tabular.Float(l.P).If(l.Certainty == Changed || l.Certainty == Noise)
	})
	t.Add("count_a", "", tabular.Number, func(l line) tabular.Cell { return tabular.Float(l.CountA).If(l.Kind != Metric) })
	t.Add("count_b", "", tabular.Number, func(l line) tabular.Cell { return tabular.Float(l.CountB).If(l.Kind != Metric) })
	t.Add("", p.counts, tabular.Number, line.counts)
	return t.Unless(c.absent(p.kind))
}

func (l line) side(v profile.Value, spread float64) tabular.Cell {
	cell := tabular.Value(v).In(l.unit)
	if spread >= 0.005 {
		return cell.Showing(cell.Show().Text + " ±" + number.WholePercent(spread))
	}
	return cell
}

func signed(cell tabular.Cell) tabular.Cell {
	if cell.Value().Number > 0 {
		return cell.Showing("+" + strings.Replace(cell.Show().Text, "<0.1%", "0.0%", 1))
	}
	return cell
}

func (l line) change() tabular.Cell {
	switch {
	case l.Certainty == "" || l.Certainty == Same:
		return tabular.Cell{}
	case l.efficiency:
		// A percentage of a percentage is easily misread.
		points := 100 * l.Difference()
		return tabular.Float(points).In(tabular.Number).Showing(fmt.Sprintf("%+.1f points", points))
	case l.Difference() > 0 && l.A.Number == 0:
		return tabular.Text("new")
	}
	return signed(tabular.Float(l.Change()).In(tabular.Percent))
}

func (l line) better() bool { return l.Difference() > 0 == l.efficiency }

func (l line) verdict() tabular.Cell {
	switch l.Certainty {
	case Same:
		return tabular.Text("same")
	case Noise:
		return tabular.Text(fmt.Sprintf("noise (p=%.2f)", l.P))
	case Changed:
		word, tone := "worse", table.Poor
		if l.better() {
			word, tone = "better", table.Good
		}
		cell := tabular.Text(word + " (p" + pText(l.P) + ")")
		cell.Tone = tone
		return cell
	default:
		return tabular.Cell{}
	}
}

func (l line) counts() tabular.Cell {
	write := func(x float64) string {
		if math.Abs(x-math.Round(x)) < 1e-6 {
			return number.Whole(x)
		}
		return number.Short(x)
	}
	return tabular.Float(l.CountB).Showing(strings.Join(slices.Compact([]string{write(l.CountA), write(l.CountB)}), " -> "))
}

func (c *Comparison) sidesTable() *tabular.Table {
	type side struct {
		name string
		runs []*Run
	}
	t := tabular.Of("", "", []side{{"A", c.A}, {"B", c.B}})
	t.Fixed = true
	t.Label("", "Side", tabular.Words, func(s side) tabular.Cell { return tabular.Text(s.name) })
	t.Add("", "Runs", tabular.Count, func(s side) tabular.Cell { return tabular.Int(len(s.runs)) })
	t.Add("", "Logs", tabular.Code, func(s side) tabular.Cell {
		if len(s.runs) > 1 {
			return tabular.Text(fmt.Sprintf("%s and %d more", s.runs[0].Source, len(s.runs)-1))
		}
		return tabular.Text(s.runs[0].Source)
	})
	return t.Table
}

// runsTable is for programs; the page draws its runtimes.
func (c *Comparison) runsTable() *tabular.Table {
	t := tabular.Of("runs", "", slices.Concat(c.A, c.B))
	t.Columns = []tabular.Column{{Key: "side", Unit: tabular.Words, Label: true, Cell: func(row int) tabular.Cell {
		if row < len(c.A) {
			return tabular.Text("a")
		}
		return tabular.Text("b")
	}}}
	t.Label("source", "", tabular.Code, func(run *Run) tabular.Cell { return tabular.Text(run.Source) })
	t.Add("application", "", tabular.Words, func(run *Run) tabular.Cell { return tabular.Text(run.Application) })
	t.Add("ranks", "", tabular.Count, func(run *Run) tabular.Cell { return tabular.Int(run.Ranks) })
	t.Add("complete", "", tabular.Words, func(run *Run) tabular.Cell { return tabular.Flag(run.Complete) })
	t.Add("runtime", "", tabular.Seconds, func(run *Run) tabular.Cell { return tabular.Value(run.metrics[runtime]) })
	return t.Table
}
