package html

import (
	"strconv"

	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

const chartedParallelRegions = 8

// threadActivity is one kind of a thread's time.
type threadActivity struct {
	name   string
	colour page.Colour
	of     func(profile.ThreadTimes) profile.Seconds
}

func threadActivities() []threadActivity {
	return []threadActivity{
		{"Useful", page.ComputeColour, func(t profile.ThreadTimes) profile.Seconds { return t.Useful }},
		{"MPI", page.MPIColour, func(t profile.ThreadTimes) profile.Seconds { return t.MPI }},
		{"Implicit barriers", page.IdleColour, func(t profile.ThreadTimes) profile.Seconds { return t.ImplicitBarrier }},
		{"Explicit barriers", page.Vermilion, func(t profile.ThreadTimes) profile.Seconds { return t.ExplicitBarrier }},
		{"Critical", page.Sky, func(t profile.ThreadTimes) profile.Seconds { return t.Critical }},
		{"Locks", page.Yellow, func(t profile.ThreadTimes) profile.Seconds { return t.Lock }},
		{"Task waits", page.Grey, func(t profile.ThreadTimes) profile.Seconds { return t.Taskwait }},
	}
}

// openMPSection shows the parallel regions.
func openMPSection(r *analysis.Report) []page.Block {
	s := r.Summary
	regions, early := pop.ParallelRegions(s, r.POP), pop.EarlyRegions(s)
	var blocks []page.Block
	inRegions := s.Stat(func(row *profile.Row) float64 { return float64(row.Team.Wall) })
	if inRegions.Sum > 0 {
		blocks = append(blocks, openMPFacts(r, inRegions.Sum))
	}
	if reason := pop.Unseen(s); reason != "" && (!s.Job.ByIPM() || inRegions.Sum > 0) {
		blocks = append(blocks, page.NotMeasured{What: "Thread efficiency", Reason: reason})
	}
	if len(regions) > 0 {
		blocks = append(blocks, page.Table(lossTable(regions, len(s.Rows))), page.Table(threadTimeTable(regions)))
	}
	for _, region := range regions[:min(len(regions), chartedParallelRegions)] {
		if len(region.ByThread) > 1 {
			blocks = append(blocks, page.Details{Summary: "Threads of " + region.Name, Blocks: []page.Block{threadBars(region)}})
		}
	}
	if len(early) > 0 {
		t := threadTimeTable(early)
		t.Title, t.Caption = "Parallel regions before MPI_Init returned", "They are part of start-up, and count in no efficiency."
		blocks = append(blocks, page.Table(t))
	}
	return blocks
}

func openMPFacts(r *analysis.Report, inRegions float64) page.Facts {
	s := r.Summary
	threads := s.Stat(func(row *profile.Row) float64 { return float64(row.Team.Threads) }).Max
	wall := s.Stat(func(row *profile.Row) float64 { return float64(row.Wall) }).Sum
	facts := page.Facts{
		{Label: "Most threads of a rank", Value: table.Count(int(threads))},
		{Label: "Time in parallel regions", Value: table.Percent(inRegions / wall)},
	}
	if s.OpenMP.Runtime != "" {
		facts = append(facts, page.Fact{Label: "Runtime", Value: table.Text(s.OpenMP.Runtime)})
	}
	return facts
}

func parallelName(region pop.ParallelRegion) table.Cell {
	if region.Nested {
		return table.Code(region.Name + " (nested)")
	}
	return table.Code(region.Name)
}

func lossTable(regions []pop.ParallelRegion, ranks int) table.Table {
	t := table.Table{
		Title: "Parallel regions",
		Caption: "The shares divide the loss in OpenMP region efficiency. A thread that is left out of a team counts as lost. " +
			"Times are the mean of the ranks; the last is the serial code that ran since the previous region.",
		Columns: []string{"Region", "Share of the loss", "Core time lost", "Efficiency", "Entries", "Threads", "Time", "Serial before"},
	}
	for _, region := range regions {
		t.Add(parallelName(region), table.Value(region.Share, func(share float64) table.Cell { return table.Share(share, 1) }),
			table.Value(region.Loss, table.Percent), table.Efficiency(region.Efficiency),
			table.Count(region.Entries), table.Count(region.Threads),
			table.Seconds(region.Wall.Sum/float64(ranks)), table.Seconds(float64(region.Serial)/float64(ranks)))
	}
	return t
}

func threadTimeTable(regions []pop.ParallelRegion) table.Table {
	t := table.Table{
		Title: "Where the threads' time went",
		Caption: "Sums are over ranks and threads, without nested regions. " +
			"In code from GCC, the barriers that end static loops and single constructs count as explicit.",
		Columns: []string{"Region", "Entries"},
	}
	activities := threadActivities()
	for _, activity := range activities {
		t.Columns = append(t.Columns, activity.name)
	}
	for _, region := range regions {
		row, sum := []table.Cell{parallelName(region), table.Count(region.Entries)}, profile.SumThreads(region.ByThread)
		for _, activity := range activities {
			row = append(row, table.Seconds(activity.of(sum)))
		}
		t.Add(row...)
	}
	return t
}

func threadBars(region pop.ParallelRegion) page.Bars {
	bars := page.Bars{
		Title: "Time of each thread", Caption: "Summed over the ranks. The thread with the most useful time is the one that the others wait for.",
		Category: "Thread", Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true,
	}
	for number := range region.ByThread {
		bars.Categories = append(bars.Categories, strconv.Itoa(number))
	}
	if region.Threads > len(region.ByThread) {
		bars.Categories[len(bars.Categories)-1] += " and up"
	}
	sum := profile.SumThreads(region.ByThread)
	for _, activity := range threadActivities() {
		if activity.of(sum) == 0 {
			continue
		}
		series := page.Series{Name: activity.name, Colour: activity.colour}
		for _, thread := range region.ByThread {
			series.Values = append(series.Values, float64(activity.of(thread)))
		}
		bars.Series = append(bars.Series, series)
	}
	return bars
}
