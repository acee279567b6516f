package history

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"goipm/internal/analysis/usual"
	"goipm/internal/number"
	"goipm/internal/tabular"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

func (s *Study) runTable() *tabular.Table {
	t := tabular.Record("run", "", s.log)
	t.Set("name", "", tabular.Code, tabular.Text(s.log))
	t.Set("application", "", tabular.Words, tabular.Text(s.application))
	t.Set("verdict", "", tabular.Words, tabular.Text(string(s.Outcome)))
	t.Set("usual", "", tabular.Seconds, tabular.Float(s.UsualTime()))
	t.Set("now", "", tabular.Seconds, tabular.Float(s.Run.Time()))
	t.Set("difference", "", tabular.Seconds, tabular.Float(s.Difference()))
	t.Set("least_usual", "", tabular.Seconds, tabular.Float(s.Least))
	t.Set("most_usual", "", tabular.Seconds, tabular.Float(s.Most))
	t.Set("cause_kind", "", tabular.Words, tabular.Text(string(s.Cause.Kind)))
	t.Set("cause", "", tabular.Words, tabular.Text(s.Cause.Title))
	t.Set("host", "", tabular.Words, tabular.Text(s.Cause.Host))
	t.Set("note", "", tabular.Words, tabular.Text(s.Cause.Evidence))
	return t
}

func figureTable(key, title, label string, figures []usual.Figure, unit func(usual.Figure) tabular.Unit) tabular.List[usual.Figure] {
	t := tabular.Of(key, title, figures)
	t.Fixed = true
	t.Label("name", label, tabular.Words, func(f usual.Figure) tabular.Cell { return tabular.Text(f.Key).Showing(f.Title) })
	t.Add("usual", "Usual", tabular.Number, func(f usual.Figure) tabular.Cell { return tabular.Value(f.Usual).In(unit(f)) })
	t.Add("now", "This run", tabular.Number, func(f usual.Figure) tabular.Cell { return tabular.Value(f.Now).In(unit(f)) })
	t.Add("estimate", "", tabular.Words, func(f usual.Figure) tabular.Cell { return tabular.Text("yes").If(f.Now.Estimate) })
	return t
}

// signed shows a difference with its sign.
func signed(v profile.Value, write func(float64) string) tabular.Cell {
	if !v.Known || v.Number == 0 {
		return tabular.Value(v)
	}
	text := "+" + write(math.Abs(v.Number))
	if v.Number < 0 {
		text = "-" + text[1:]
	}
	if v.Estimate {
		text = "~" + text
	}
	return tabular.Value(v).Showing(text)
}

func (s *Study) parts() []usual.Figure {
	return slices.DeleteFunc(s.Parts(), func(f usual.Figure) bool { return f.Key == usual.Undivided && !f.Known() })
}

func (s *Study) partsTable() *tabular.Table {
	t := figureTable("parts", "Time of the average rank", "Part", s.parts(), func(usual.Figure) tabular.Unit { return tabular.Seconds })
	t.Add("difference", "Difference", tabular.Seconds, func(f usual.Figure) tabular.Cell { return signed(f.Difference(), number.Seconds) })
	return t.Table
}

func (s *Study) countsTable() *tabular.Table {
	t := figureTable("counts", "What the program did", "Count", s.Counts(), func(f usual.Figure) tabular.Unit {
		if strings.HasSuffix(f.Key, "_bytes") {
			return tabular.Bytes
		}
		return tabular.Count
	})
	t.Add("difference", "", tabular.Number, func(f usual.Figure) tabular.Cell { return tabular.Value(f.Difference()) })
	t.Add("", "Change", tabular.Percent, func(f usual.Figure) tabular.Cell {
		change := f.Difference()
		change.Number /= f.Usual.Number
		return signed(change, number.Percent).If(f.Known() && f.Usual.Number > 0)
	})
	return t.Table
}

func (s *Study) earlierTable() *tabular.Table {
	newestFirst := slices.Clone(s.earlier)
	slices.Reverse(newestFirst)
	t := tabular.Of("earlier_runs", "Earlier runs", newestFirst)
	t.Add("start", "Started (UTC)", tabular.Words, func(e usual.Entry) tabular.Cell {
		start := time.Unix(0, e.Start).UTC()
		return tabular.Text(start.Format(time.RFC3339)).Showing(start.Format(time.DateTime))
	})
	t.Add("seconds", "Took", tabular.Seconds, func(e usual.Entry) tabular.Cell { return tabular.Float(e.Time()) })
	t.Add("is_usual", "Usual", tabular.Words, func(e usual.Entry) tabular.Cell { return tabular.Flag(s.isUsual(e.Run)) })
	t.Label("name", "Log", tabular.Code, func(e usual.Entry) tabular.Cell { return tabular.Text(e.Log) })
	return t.Table
}

func (s *Study) document() tabular.Document {
	return tabular.Document{Verdict: s.Verdict(), Notes: s.Notes, Tables: []*tabular.Table{s.runTable(), s.partsTable(), s.countsTable(), s.earlierTable()}}
}

// WriteText writes the study for a terminal, with the latest of the earlier runs.
func (s *Study) WriteText(w io.Writer) error { return s.document().WriteText(w, 10) }

// WriteJSON writes one object, with each table under its key.
func (s *Study) WriteJSON(w io.Writer) error { return s.document().WriteJSON(w) }

// WriteCSV writes every table as rows of one, whose first column says which.
func (s *Study) WriteCSV(w io.Writer) error {
	return tabular.WriteCSV(w, []string{
		"table", "name", "usual", "now", "difference", "estimate", "verdict", "cause_kind", "cause", "host", "note", "start", "seconds", "is_usual",
	}, s.document().Tables...)
}

// WriteHTML writes the study as one page.
func (s *Study) WriteHTML(w io.Writer) error {
	verdict := page.Verdict{Text: s.Verdict(), Tone: table.Good}
	if s.slower() {
		verdict.Tone = table.Poor
	}
	earlier := s.earlierTable()
	earlier.Title = ""
	p := page.Page{
		Title: "Against earlier runs", Subtitle: s.log,
		Head:     []page.Block{verdict, page.Columns{page.TableOf(s.partsTable()), page.TableOf(s.countsTable())}, page.List(s.Notes)},
		Sections: []page.Section{{Title: "Earlier runs", Blocks: []page.Block{s.chart(), page.TableOf(earlier)}}},
	}
	return p.Write(w)
}

func (s *Study) chart() page.Block {
	bars := page.Bars{Title: "Time of each run", Category: "Runs before this one", Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true}
	runs := append(slices.Clone(s.Earlier), s.Run)
	for i := range runs {
		bars.Categories = append(bars.Categories, fmt.Sprint(len(runs)-1-i))
	}
	add := func(name string, colour page.Colour, has func(*usual.Run) bool) {
		series := page.Series{Name: name, Colour: colour}
		for _, run := range runs {
			if series.Values = append(series.Values, math.NaN()); has(run) {
				series.Values[len(series.Values)-1] = run.Time()
			}
		}
		if slices.ContainsFunc(runs, has) {
			bars.Series = append(bars.Series, series)
		}
	}
	add("Usual", page.Blue, s.isUsual)
	add("Stands out", page.Grey, func(run *usual.Run) bool { return run != s.Run && !s.isUsual(run) })
	add("This run", page.Orange, func(run *usual.Run) bool { return run == s.Run })
	return bars
}
