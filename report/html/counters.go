package html

import (
	"fmt"
	"slices"
	"strings"

	"goipm/report/analysis"
	"goipm/report/derived"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// countersSection shows the event counts, what derives from them, and which region to tune first.
func countersSection(r *analysis.Report) []page.Block {
	s := r.Summary
	if len(s.Counters.Events()) == 0 {
		return nil
	}
	var blocks []page.Block
	if facts := counterFacts(s); len(facts) > 0 {
		blocks = append(blocks, facts)
	}
	if events := eventsTable(s); len(events.Rows) > 0 {
		blocks = append(blocks, page.Table(events))
	}
	blocks = append(blocks, absentCounts(s)...)
	if gains := derived.Ranking(s); len(gains) > 1 || len(gains) == 1 && gains[0].Margin.Known {
		blocks = append(blocks, page.Table(gainsTable(s, gains)))
	}
	if len(s.ShownRegions()) > 1 {
		blocks = append(blocks, page.Details{Summary: "Counts by region", Blocks: []page.Block{page.Table(regionCountsTable(s))}})
	}
	if notes := derived.Notes(s); len(notes) > 0 {
		blocks = append(blocks, asSentences(notes))
	}
	return blocks
}

func asSentences(notes []string) page.List {
	var list page.List
	for _, note := range notes {
		list = append(list, strings.ToUpper(note[:1])+note[1:]+".")
	}
	return list
}

func figureCell(f derived.Figure) table.Cell {
	if f.Fraction {
		return table.Value(f.Value, table.Percent)
	}
	return table.Value(f.Value, table.Number)
}

func countCell(event string, v profile.Value) table.Cell {
	return table.Value(v, func(n float64) table.Cell {
		switch {
		case strings.HasSuffix(event, "-clock"):
			return table.Seconds(n / 1e9)
		case n < 100:
			return table.Count(int64(n + 0.5))
		}
		return table.Number(n)
	})
}

func counterFacts(s *profile.Summary) (facts page.Facts) {
	for _, figure := range derived.Wanted(s, profile.WholeRun) {
		if figure.Known {
			facts = append(facts, page.Fact{Label: figure.Title, Value: figureCell(figure)})
		}
	}
	if joules, watts := derived.Energy(s); joules.Known {
		facts = append(facts, page.Fact{Label: "Energy in joules", Value: table.Value(joules, table.Number)},
			page.Fact{Label: "Mean power in watts", Value: table.Value(watts, table.Number)})
	}
	return facts
}

func eventsTable(s *profile.Summary) table.Table {
	t := table.Table{
		Title: "Events", Caption: "Summed over ranks and threads. Useful is what lies outside MPI and the profiler. A tilde marks an estimate.",
		Columns: []string{"Event", "Total", "Useful", "Useful share", "Marks"},
	}
	for _, event := range s.Counters.Events() {
		if total, useful := s.Counters.Count(profile.WholeRun, event); total.Known {
			t.Add(table.Code(event), countCell(event, total), countCell(event, useful), table.Share(useful.Number, total.Number),
				table.Text(strings.Join(derived.Marks(s, event), ", ")))
		}
	}
	return t
}

// absentCounts has a line for each reason, with the events and figures that lack for it.
func absentCounts(s *profile.Summary) (blocks []page.Block) {
	var reasons []string
	things := map[string][]string{}
	note := func(what string, v profile.Value) {
		if v.Known {
			return
		}
		if !slices.Contains(reasons, v.Reason) {
			reasons = append(reasons, v.Reason)
		}
		things[v.Reason] = append(things[v.Reason], what)
	}
	for _, figure := range derived.Wanted(s, profile.WholeRun) {
		note(figure.Title, figure.Value)
	}
	for _, event := range s.Counters.Events() {
		total, _ := s.Counters.Count(profile.WholeRun, event)
		note(event, total)
	}
	if joules, _ := derived.Energy(s); !s.Job.ByIPM() {
		note("Energy", joules)
	}
	for _, reason := range reasons {
		blocks = append(blocks, page.NotMeasured{What: strings.Join(things[reason], ", "), Reason: reason})
	}
	return blocks
}

func gainsTable(s *profile.Summary, gains []derived.Gain) table.Table {
	t := table.Table{
		Title:   "Regions by what tuning could gain",
		Caption: "Without cycles and instructions, regions go by their CPU time outside MPI, which is the most that tuning could save.",
		Columns: []string{"Region", "Computation's share"},
	}
	margins := slices.ContainsFunc(gains, func(gain derived.Gain) bool { return gain.Margin.Known })
	if margins {
		best := derived.BestCPI(s)
		t.Columns = append(t.Columns, "Improvement margin")
		t.Caption = fmt.Sprintf("The margin is the share of all the job's cycles that would be saved if the region ran at the processor's best CPI, %s. "+
			"It is a bound: little code comes near that.", table.Value(best, table.Number).Text)
	}
	whole := derived.Figures(s, profile.WholeRun)
	for _, figure := range whole {
		if figure.Known {
			t.Columns = append(t.Columns, figure.Title)
		}
	}
	bar := func(fraction float64) table.Cell { return table.Share(fraction, 1) }
	for _, gain := range gains {
		row := []table.Cell{regionName(gain.Path), table.Value(gain.Share, bar)}
		if margins {
			row = append(row, table.Value(gain.Margin, bar))
		}
		for i, figure := range derived.Figures(s, gain.Path) {
			if whole[i].Known {
				row = append(row, figureCell(figure))
			}
		}
		t.Add(row...)
	}
	return t
}

func regionCountsTable(s *profile.Summary) table.Table {
	t := table.Table{Caption: "A region includes those inside it.", Columns: []string{"Region", "Event", "Total", "Useful"}}
	for _, path := range s.ShownRegions() {
		for _, event := range s.Counters.Events() {
			if whole, _ := s.Counters.Count(profile.WholeRun, event); whole.Known {
				total, useful := s.Counters.Count(path, event)
				t.Add(regionName(path), table.Code(event), countCell(event, total), countCell(event, useful))
			}
		}
	}
	return t
}
