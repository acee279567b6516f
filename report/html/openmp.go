package html

import (
	tab "goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/html/page"
	"goipm/report/pop"
)

const chartedParallelRegions = 8

// openMP shows the parallel regions.
func (r report) openMP() []page.Block {
	facts := r.v.OpenMP()
	if facts.Absent != "" {
		return tables(facts)
	}
	var blocks []page.Block
	threaded := !facts.At(0, "threads").IsBlank()
	if threaded {
		blocks = append(blocks, show(facts))
	}
	if reason := pop.Unseen(r.s); reason != "" && (!r.s.Job.ByIPM() || threaded) {
		blocks = append(blocks, page.NotMeasured{What: "Thread efficiency", Reason: reason})
	}
	// A region has too many figures for one table.
	regions, early := r.v.ParallelRegions(), r.v.EarlyRegions()
	var activities []string
	for _, activity := range view.Activities() {
		activities = append(activities, activity.Key)
	}
	keys := append([]string{"site", "entries"}, activities...)
	times := regions.Select(keys...)
	times.Title, times.Caption = "Where the threads' time went", "Sums are over ranks and threads, without nested regions. "+
		"In code from GCC, the barriers that end static loops and single constructs count as explicit."
	blocks = append(blocks, tables(regions.Without(activities...), times)...)
	for row, threads := range r.v.Threads(false)[:min(regions.Len, chartedParallelRegions)] {
		if threads.Len > 1 && threads.At(0, "useful").IsNumber() { // a bar has no word for what it lacks
			blocks = append(blocks, page.Details{Summary: "Threads of " + regions.RowName(row), Blocks: []page.Block{threadBars(threads)}})
		}
	}
	return append(blocks, show(early.Select(keys...)))
}

func threadBars(threads *tab.Table) page.Bars {
	colours := []page.Colour{page.ComputeColour, page.MPIColour, page.IdleColour, page.Vermilion, page.Sky, page.Yellow, page.Grey}
	bars := page.Bars{Title: threads.Title, Caption: threads.Caption, Category: "Thread", Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true}
	for row := range threads.Len {
		bars.Categories = append(bars.Categories, text(threads, row, "thread"))
	}
	for i, activity := range view.Activities() {
		series, sum := page.Series{Name: activity.Title, Colour: colours[i%len(colours)]}, 0.0
		for row := range threads.Len {
			series.Values = append(series.Values, figure(threads, row, activity.Key))
			sum += series.Values[row]
		}
		if sum > 0 {
			bars.Series = append(bars.Series, series)
		}
	}
	return bars
}
