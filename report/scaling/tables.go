package scaling

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"goipm/internal/number"
	"goipm/internal/tabular"
)

func (s *Study) label(p *Point) string {
	label := number.Count(p.Totals.Cores)
	if p.Totals.Cores > p.Ranks && p.Totals.Cores%p.Ranks == 0 {
		label += fmt.Sprintf(" (%d×%d)", p.Ranks, p.Totals.Cores/p.Ranks)
	}
	return strings.TrimSpace(label + " " + s.tag(p))
}

func (s *Study) unitTitle() string { return strings.ToUpper(s.unit()[:1]) + s.unit()[1:] + "s" }

func (s *Study) speedupName() string {
	if s.Weak {
		return "Scaled speed-up"
	}
	return "Speed-up"
}

// runsTable has a row for each size. People see it turned, as popTable.
func (s *Study) runsTable() *tabular.Table {
	t := tabular.Of("runs", "", s.Points)
	titleIf := func(shown bool, title string) string {
		if !shown {
			return ""
		}
		return title
	}
	size := func(key string, inNodes bool, of func(Point) int) {
		t.Add(key, "", tabular.Count, func(p Point) tabular.Cell {
			if p.InNodes != inNodes {
				return tabular.Cell{}
			}
			return tabular.Int(of(p))
		})
	}
	named := s.any(func(p *Point) bool { return p.Name != "" || p.Application != s.Points[0].Application })
	t.Label("name", titleIf(named, "Name"), tabular.Words, func(p Point) tabular.Cell { return tabular.Text(cmp.Or(p.Name, p.Application)) })
	t.Label("source", "", tabular.Code, func(p Point) tabular.Cell { return tabular.Text(p.Source) })
	size("ranks", false, func(p Point) int { return p.Ranks })
	size("cores", false, func(p Point) int { return p.Totals.Cores })
	size("nodes", true, func(p Point) int { return p.Ranks })
	repeated := s.any(func(p *Point) bool { return p.Repeats > 1 })
	t.Add("repeats", titleIf(repeated, "Runs"), tabular.Count, func(p Point) tabular.Cell { return tabular.Int(p.Repeats) })
	t.Add("runtime", "Runtime", tabular.Seconds, func(p Point) tabular.Cell { return tabular.Value(p.Totals.Runtime) })
	t.Add("speedup", s.speedupName(), tabular.Number, func(p Point) tabular.Cell { return tabular.Value(p.Speedup) })
	t.Add("ideal_speedup", "", tabular.Number, func(p Point) tabular.Cell { return tabular.Value(p.Ideal) })
	t.Add("speedup_share", "Share of the ideal speed-up", tabular.Efficiency, func(p Point) tabular.Cell { return tabular.Value(p.Efficiency) })
	shown := s.metrics()
	for _, metric := range s.tree() {
		title := titleIf(slices.Contains(shown, metric), metric.Title)
		t.Add(string(metric.Key), title, tabular.Efficiency, func(p Point) tabular.Cell { return tabular.Value(p.Metrics[metric.Key]) })
	}
	t.Add("split_method", "", tabular.Words, func(p Point) tabular.Cell { return tabular.Text(p.POP.SplitMethod) })
	t.Add("command", "", tabular.Code, func(p Point) tabular.Cell { return tabular.Text(p.Command) })
	t.Add("finding", "", tabular.Words, func(p Point) tabular.Cell { return tabular.Text(p.main().kind) })
	t.Add("finding_severity", "", tabular.Percent, func(p Point) tabular.Cell { return tabular.Float(p.main().severity).If(p.finding != nil) })
	t.Add("best_layout", "", tabular.Words, func(p Point) tabular.Cell { return tabular.Flag(true).If(p.bestLayout) })
	t.Add("scaling_stops", "", tabular.Words, func(p Point) tabular.Cell { return tabular.Flag(true).If(p.stops) })
	return t.Table
}

func (p *Point) main() *finding { return cmp.Or(p.finding, &finding{}) }

// findingsTable has the main finding of each log. It is empty if none has any.
func (s *Study) findingsTable() *tabular.Table {
	found := s.any(func(p *Point) bool { return p.finding != nil })
	t := tabular.Of("", "The main finding of each run", slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !found || p.code == nil }))
	t.Fixed = true
	t.Label("", s.unitTitle(), tabular.Count, func(p Point) tabular.Cell { return tabular.Int(p.Totals.Cores).Showing(s.label(&p)) })
	t.Add("", "Finding", tabular.Words, func(p Point) tabular.Cell { return tabular.Text(cmp.Or(p.main().title, "none")) })
	t.Add("", "Loss", tabular.Percent, func(p Point) tabular.Cell { return tabular.Float(p.main().severity).If(p.finding != nil) })
	t.Add("", "Where", tabular.Code, func(p Point) tabular.Cell { return tabular.Text(p.main().where) })
	return t.Table
}

// causes returns those of the tables of findings and of growth that have rows.
func (s *Study) causes() []*tabular.Table {
	return slices.DeleteFunc([]*tabular.Table{s.findingsTable(), s.grewTable()}, func(t *tabular.Table) bool { return t.Len == 0 })
}

// popTable is POP's table: a column for each run.
func (s *Study) popTable() *tabular.Table {
	t := tabular.Of("", "POP efficiencies, multiplicative scheme", s.runsTable().Titled())
	if s.Additive {
		t.Title = "POP efficiencies, additive scheme under parallel efficiency"
	}
	t.Caption, t.Fixed = "Each run against the first of its problem. 100% is ideal, and under 80% deserves a look.", true
	t.Label("", s.unitTitle(), tabular.Words, func(figure tabular.Column) tabular.Cell {
		cell := tabular.Text(figure.Title)
		for _, metric := range s.tree() {
			if string(metric.Key) == figure.Key {
				cell.Hint, cell.Indent = metric.Meaning, metric.Depth
			}
		}
		return cell
	})
	for run := range s.Points {
		t.Add("", s.label(&s.Points[run]), tabular.Words, func(figure tabular.Column) tabular.Cell { return figure.At(run) })
	}
	return t.Table
}

func (s *Study) optionsTable() *tabular.Table {
	scheme := "multiplicative"
	if s.Additive {
		scheme = "additive"
	}
	t := tabular.Record("study", "", "")
	t.Set("weak", "", tabular.Words, tabular.Flag(s.Weak))
	t.Set("scheme", "", tabular.Words, tabular.Text(scheme))
	return t
}

// textPlot draws the speed-up as bars, each dotted on to the ideal.
func (s *Study) textPlot() *tabular.Table {
	const width = 50
	largest := 0.0
	for _, p := range s.Points {
		largest = max(largest, p.Speedup.Number, p.Ideal.Number)
	}
	t := tabular.Of("", "", s.Points)
	t.Fixed = true
	t.Label("", s.unitTitle(), tabular.Count, func(p Point) tabular.Cell { return tabular.Int(p.Totals.Cores).Showing(s.label(&p)) })
	t.Add("", s.speedupName(), tabular.Number, func(p Point) tabular.Cell { return tabular.Value(p.Speedup) })
	t.Add("", "# reached, . ideal", tabular.Words, func(p Point) tabular.Cell {
		bar := slices.Repeat([]byte{'.'}, int(math.Round(width*(max(p.Speedup.Number, p.Ideal.Number)/largest))))
		for k := range int(math.Round(width * (p.Speedup.Number / largest))) {
			bar[k] = '#'
		}
		return tabular.Text(string(bar))
	})
	return t.Table
}

func (s *Study) sourcesTable() *tabular.Table {
	t := tabular.Of("", "", s.Points)
	t.Label("", "File", tabular.Code, func(p Point) tabular.Cell { return tabular.Text(p.Source) })
	t.Add("", s.unitTitle(), tabular.Count, func(p Point) tabular.Cell { return tabular.Int(p.Totals.Cores) })
	t.Add("", "Runtime", tabular.Seconds, func(p Point) tabular.Cell { return tabular.Value(p.Totals.Runtime) })
	return t.Table
}
