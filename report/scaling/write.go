package scaling

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

func (p *Point) label() string {
	label := table.Count(p.Totals.Cores).Text
	if p.Totals.Cores > p.Ranks && p.Totals.Cores%p.Ranks == 0 {
		label += fmt.Sprintf(" (%d×%d)", p.Ranks, p.Totals.Cores/p.Ranks)
	}
	return label
}

// table is POP's table: a column for each run.
func (s *Study) table() table.Table {
	t := table.Table{Title: "POP efficiencies, multiplicative scheme", Columns: []string{s.unitTitle()}, Fixed: true}
	if s.Additive {
		t.Title = "POP efficiencies, additive scheme under parallel efficiency"
	}
	for i := range s.Points {
		t.Columns = append(t.Columns, s.Points[i].label())
	}
	row := func(title table.Cell, cell func(*Point) table.Cell) {
		cells := []table.Cell{title}
		for i := range s.Points {
			cells = append(cells, cell(&s.Points[i]))
		}
		t.Add(cells...)
	}
	if s.any(func(p *Point) bool { return p.Name != "" || p.Application != s.Points[0].Application }) {
		row(table.Text("Name"), func(p *Point) table.Cell { return table.Text(cmp.Or(p.Name, p.Application)) })
	}
	if s.any(func(p *Point) bool { return p.Repeats > 1 }) {
		row(table.Text("Runs"), func(p *Point) table.Cell { return table.Count(p.Repeats) })
	}
	row(table.Text("Runtime"), func(p *Point) table.Cell { return table.Value(p.Totals.Runtime, table.Seconds) })
	row(table.Text(s.speedupName()), func(p *Point) table.Cell { return table.Value(p.Speedup, table.Number) })
	row(table.Text("Share of the ideal speed-up"), func(p *Point) table.Cell { return table.Efficiency(p.Efficiency) })
	for _, metric := range s.metrics() {
		row(table.Cell{Text: metric.Title, Hint: metric.Meaning, Indent: metric.Depth}, func(p *Point) table.Cell { return table.Efficiency(p.Metrics[metric.Key]) })
	}
	return t
}

func (s *Study) unitTitle() string { return strings.ToUpper(s.unit()[:1]) + s.unit()[1:] + "s" }

func (s *Study) speedupName() string {
	if s.Weak {
		return "Scaled speed-up"
	}
	return "Speed-up"
}

// WriteText writes the study for a terminal.
func (s *Study) WriteText(w io.Writer) error {
	_, err := io.WriteString(w, table.Document(s.Verdict(), []table.Table{s.table(), s.textPlot()}, s.Notes))
	return err
}

// textPlot draws the speed-up as bars, each dotted on to the ideal.
func (s *Study) textPlot() table.Table {
	const width = 50
	t := table.Table{Columns: []string{s.unitTitle(), s.speedupName(), "# reached, . ideal"}}
	largest := 0.0
	for _, p := range s.Points {
		largest = max(largest, p.Speedup.Number, p.Ideal.Number)
	}
	for i := range s.Points {
		p := &s.Points[i]
		bar := slices.Repeat([]byte{'.'}, int(math.Round(width*(max(p.Speedup.Number, p.Ideal.Number)/largest))))
		for k := range int(math.Round(width * (p.Speedup.Number / largest))) {
			bar[k] = '#'
		}
		t.Add(table.Cell{Text: p.label(), Numeric: true}, table.Value(p.Speedup, table.Number), table.Text(string(bar)))
	}
	return t
}

// WriteCSV writes a row for each run.
func (s *Study) WriteCSV(w io.Writer) error {
	t := table.Table{Columns: []string{"name", "source", "ranks", "cores", "nodes", "repeats", "runtime", "speedup", "ideal_speedup", "speedup_share"}}
	for _, metric := range pop.ScalingTree() {
		t.Columns = append(t.Columns, string(metric.Key))
	}
	t.Columns = append(t.Columns, "split_method")
	for _, p := range s.Points {
		size := []table.Cell{table.Count(p.Ranks), table.Count(p.Totals.Cores), {}}
		if p.InNodes {
			size = []table.Cell{{}, {}, table.Count(p.Ranks)}
		}
		row := append(append([]table.Cell{table.Text(cmp.Or(p.Name, p.Application)), table.Text(p.Source)}, size...), table.Count(p.Repeats))
		values := []profile.Value{p.Totals.Runtime, p.Speedup, p.Ideal, p.Efficiency}
		for _, metric := range pop.ScalingTree() {
			values = append(values, p.Metrics[metric.Key])
		}
		for _, v := range values {
			row = append(row, table.Value(v, table.Number))
		}
		t.Add(append(row, table.Text(p.POP.SplitMethod))...)
	}
	return t.WriteCSV(w)
}

// WriteHTML writes the study as one page, with plots.
func (s *Study) WriteHTML(w io.Writer) error {
	first, last := s.Points[0], s.Points[len(s.Points)-1]
	efficiencies := s.table()
	efficiencies.Caption = "Each run against the first. 100% is ideal, and under 80% deserves a look."
	var meanings page.Properties
	for _, metric := range s.metrics() {
		meanings = append(meanings, page.Fact{Label: metric.Title, Value: table.Text(metric.Meaning)})
	}
	sources := table.Table{Columns: []string{"File", s.unitTitle(), "Runtime"}}
	for _, p := range s.Points {
		sources.Add(table.Code(p.Source), table.Count(p.Totals.Cores), table.Value(p.Totals.Runtime, table.Seconds))
	}
	p := page.Page{
		Title: "Scaling", Subtitle: first.Application,
		Head: []page.Block{
			page.Verdict{Text: s.Verdict(), Tone: table.Rate(last.Efficiency)},
			page.Columns{s.speedupPlot(), s.runtimePlot()},
		},
		Sections: []page.Section{
			{Title: "Efficiencies", Blocks: []page.Block{page.Table(efficiencies), page.List(s.Notes), s.efficiencyPlot()}},
			{Title: "What the metrics mean", Blocks: []page.Block{meanings}},
			{Title: "Runs", Blocks: []page.Block{page.Table(sources)}},
		},
	}
	return p.Write(w)
}

// curve has a point for each run in which the value was measured.
func (s *Study) curve(name string, value func(*Point) profile.Value) page.Curve {
	curve := page.Curve{Name: name}
	for i := range s.Points {
		if p := &s.Points[i]; value(p).Known {
			curve.X, curve.Y = append(curve.X, float64(p.Totals.Cores)), append(curve.Y, value(p).Number)
			curve.Labels = append(curve.Labels, cmp.Or(p.Name, name))
		}
	}
	return curve
}

func (s *Study) againstIdeal(y page.Axis, measured, ideal func(*Point) profile.Value) page.Block {
	line := s.curve("Ideal", ideal)
	line.Style, line.Colour = page.Dashed, page.Grey
	return page.Plot{Title: y.Name, X: s.sizeAxis(), Y: y, Curves: []page.Curve{s.curve("Measured", measured), line}}
}

func (s *Study) sizeAxis() page.Axis {
	return page.Axis{Name: s.unitTitle(), Unit: page.Whole, Log: true}
}

func (s *Study) speedupPlot() page.Block {
	return s.againstIdeal(page.Axis{Name: s.speedupName(), Log: true},
		func(p *Point) profile.Value { return p.Speedup }, func(p *Point) profile.Value { return p.Ideal })
}

func (s *Study) runtimePlot() page.Block {
	return s.againstIdeal(page.Axis{Name: "Runtime", Unit: page.Seconds, Log: !s.Weak},
		func(p *Point) profile.Value { return p.Totals.Runtime }, func(p *Point) profile.Value { return p.IdealRuntime })
}

func (s *Study) efficiencyPlot() page.Block {
	plot := page.Plot{Title: "Efficiencies by size", X: s.sizeAxis(), Y: page.Axis{Name: "Efficiency", Unit: page.Fraction}}
	threaded := s.any(func(p *Point) bool { return p.Totals.Cores > p.Ranks })
	for _, metric := range pop.ScalingTree() {
		curve := s.curve(metric.Title, func(p *Point) profile.Value { return p.Metrics[metric.Key] })
		shown := slices.Contains([]pop.Key{pop.Global, pop.Parallel, pop.LoadBalance, pop.Communication, pop.Computation}, metric.Key)
		if len(curve.X) > 0 && (shown || threaded && metric.Key == pop.Thread) {
			plot.Curves = append(plot.Curves, curve)
		}
	}
	if plot.Curves == nil {
		return nil
	}
	return plot
}
