package scaling

import (
	"cmp"
	"io"
	"slices"

	"goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

// WriteText writes the study for a terminal.
func (s *Study) WriteText(w io.Writer) error {
	return tabular.Document{Verdict: s.Verdict(), Tables: append([]*tabular.Table{s.popTable(), s.textPlot()}, s.causes()...), Notes: s.Notes}.WriteText(w, 0)
}

// WriteCSV writes a row for each run. Scripts count its columns, so later ones are in the JSON alone.
func (s *Study) WriteCSV(w io.Writer) error {
	t := s.runsTable()
	keys := t.Keys()
	return tabular.WriteCSV(w, keys[:slices.Index(keys, "command")], t)
}

// WriteJSON writes one object, whose "runs" are the rows of the CSV.
func (s *Study) WriteJSON(w io.Writer) error {
	return tabular.Document{Verdict: s.Verdict(), Tables: []*tabular.Table{s.optionsTable(), s.runsTable(), s.grewTable()}, Notes: s.Notes}.WriteJSON(w)
}

// WriteHTML writes the study as one page, with plots.
func (s *Study) WriteHTML(w io.Writer) error {
	first, last := s.Points[0], s.Points[len(s.Points)-1]
	var meanings page.Properties
	for _, metric := range s.metrics() {
		meanings = append(meanings, page.Fact{Label: metric.Title, Value: table.Text(metric.Meaning)})
	}
	p := page.Page{
		Title: "Scaling", Subtitle: first.Application,
		Head: []page.Block{
			page.Verdict{Text: s.Verdict(), Tone: table.Rate(last.Efficiency)},
			page.Columns{s.speedupPlot(), s.runtimePlot()},
		},
		Sections: []page.Section{
			{Title: "Efficiencies", Blocks: []page.Block{page.Paragraph(view.AboutPOP), page.TableOf(s.popTable()), page.List(s.Notes), s.efficiencyPlot()}},
			{Title: "What the metrics mean", Blocks: []page.Block{meanings}},
			{Title: "Runs", Blocks: []page.Block{page.TableOf(s.sourcesTable())}},
		},
	}
	if tables := s.causes(); len(tables) > 0 {
		section := page.Section{Title: "Causes"}
		for _, t := range tables {
			section.Blocks = append(section.Blocks, page.TableOf(t))
		}
		p.Sections = slices.Insert(p.Sections, 1, section)
	}
	return p.Write(w)
}

// curve has a point for each run in which the value was measured.
func (ser series) curve(name string, value func(*Point) profile.Value) page.Curve {
	curve := page.Curve{Name: name}
	for _, p := range ser {
		if value(p).Known {
			curve.X, curve.Y = append(curve.X, float64(p.Totals.Cores)), append(curve.Y, value(p).Number)
			curve.Labels = append(curve.Labels, cmp.Or(p.Name, name))
		}
	}
	return curve
}

func (s *Study) againstIdeal(y page.Axis, measured, ideal func(*Point) profile.Value) page.Block {
	plot, all := page.Plot{Title: y.Name, X: s.sizeAxis(), Y: y}, s.series()
	for _, ser := range all {
		tag := ""
		if len(all) > 1 {
			tag = " " + s.tag(ser[0])
		}
		line := ser.curve("Ideal"+tag, ideal)
		line.Style, line.Colour = page.Dashed, page.Grey
		plot.Curves = append(plot.Curves, ser.curve("Measured"+tag, measured), line)
	}
	return plot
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
	all := s.series()
	if len(all) > 1 {
		plot.Title += ", command " + s.tag(all[0][0])
	}
	threaded := s.any(func(p *Point) bool { return p.Totals.Cores > p.Ranks })
	for _, metric := range s.tree() {
		curve := all[0].curve(metric.Title, func(p *Point) profile.Value { return p.Metrics[metric.Key] })
		shown := slices.Contains([]pop.Key{pop.Global, pop.Parallel, pop.LoadBalance, pop.Communication, pop.Computation, gpuParallel}, metric.Key)
		if len(curve.X) > 0 && (shown || threaded && metric.Key == pop.Thread) {
			plot.Curves = append(plot.Curves, curve)
		}
	}
	if plot.Curves == nil {
		return nil
	}
	return plot
}
