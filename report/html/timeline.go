package html

import (
	"fmt"
	"slices"

	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/replay"
	"goipm/report/table"
)

// timelineSection shows the trace.
func timelineSection(r *analysis.Report) []page.Block {
	if r.Replay == nil {
		return nil
	}
	traced := r.Replay.ByLine(r.Summary)
	blocks := []page.Block{page.Paragraph(fmt.Sprintf("The replay matched %s and %s in %s. For every call, open what goipm parse --format perfetto writes.",
		table.Plural(traced.Messages, "message"), table.Plural(traced.Collectives, "collective"), table.Plural(traced.Calls, "call")))}
	if !traced.Ideal.Known {
		blocks = append(blocks, page.Warning("This section shows only a part of the run: "+traced.Ideal.Reason+"."))
	}
	if traced.Overview.Stretches != nil {
		blocks = append(blocks, exactTimeline(r.Summary, &traced.Overview))
	} else {
		blocks = append(blocks, coarseTimeline(&traced.Overview))
	}
	return slices.Concat(blocks, criticalPath(r.Summary, traced), unmodelledCalls(traced))
}

func bandNames(o *profile.Overview) (names []string) {
	for _, band := range o.Bands {
		names = append(names, profile.RankSet{band.Ranks}.Phrase())
	}
	return names
}

func exactTimeline(s *profile.Summary, o *profile.Overview) page.Timeline {
	timeline := page.Timeline{
		Title: "The calls of each rank's main thread", Caption: "Drag the slider to zoom.",
		Lanes: bandNames(o),
		States: []page.State{
			profile.Waiting:       {Name: "waiting", Colour: page.WaitColour},
			profile.Communicating: {Name: "other MPI time", Colour: page.MPIColour},
			profile.InFileCall:    {Name: "MPI-IO", Colour: page.IOColour},
			profile.Activities:    {Name: "computing", Colour: page.ComputeColour},
		},
	}
	free := make([]float64, len(o.Bands))
	for lane, band := range o.Bands {
		free[lane] = float64(band.Start)
	}
	compute := func(lane int, until float64) {
		if until > free[lane] {
			timeline.Spans = append(timeline.Spans, page.Span{Lane: lane, State: int(profile.Activities), Start: free[lane], End: until})
		}
	}
	for _, stretch := range o.Stretches {
		compute(stretch.Band, float64(stretch.Start))
		free[stretch.Band] = max(free[stretch.Band], float64(stretch.End))
		timeline.Spans = append(timeline.Spans, page.Span{
			Lane: stretch.Band, State: int(stretch.Activity), Start: float64(stretch.Start), End: float64(stretch.End),
			Label: findings.Place(s, stretch.Site),
		})
	}
	for lane, band := range o.Bands {
		compute(lane, float64(band.End))
	}
	return timeline
}

func coarseTimeline(o *profile.Overview) page.HeatMap {
	heat := page.HeatMap{
		Title: "Time in MPI as the run goes", ColumnName: "Time", Rows: bandNames(o),
		Caption: "Each cell is " + table.Seconds(o.Slice).Text + " of the main threads. Hover to see how much of it was waiting.",
		Measures: []page.Axis{
			{Name: "In MPI", Unit: page.Fraction, Max: 1}, {Name: "Waiting", Unit: page.Fraction}, {Name: "MPI-IO", Unit: page.Fraction},
		},
	}
	for row, band := range o.Bands {
		for column, shares := range band.Slices {
			if row == 0 {
				heat.Columns = append(heat.Columns, table.Seconds(o.Slice*profile.Seconds(column)).Text)
			}
			waiting, files := shares[profile.Waiting], shares[profile.InFileCall]
			heat.Cells = append(heat.Cells,
				page.Numbers{float64(column), float64(row), min(waiting+shares[profile.Communicating]+files, 1), min(waiting, 1), min(files, 1)})
		}
	}
	return heat
}

func criticalPath(s *profile.Summary, traced *profile.Replay) []page.Block {
	const shownRanks = 10
	path := &traced.Path
	course := page.Curve{Name: "rank", Colour: page.ComputeColour, Style: page.Dots}
	for i, rank := range path.Course {
		if rank >= 0 {
			course.X, course.Y = append(course.X, (float64(i)+0.5)*float64(traced.Overview.Slice)), append(course.Y, float64(rank))
		}
	}
	ranks := table.Table{Title: "Ranks on the critical path", Columns: []string{"Rank", "Time", "Share"}}
	for _, rank := range path.Ranks[:min(len(path.Ranks), shownRanks)] {
		ranks.Add(table.ID(rank.Rank), table.Seconds(rank.Time), table.Share(rank.Time, path.Length()))
	}
	sites := table.Table{
		Title: "Call sites on the critical path", Caption: "Computing is listed under the MPI call that it leads to.",
		Columns: []string{"Call", "Site", "Computing before", "In the call", "Share"},
	}
	for _, site := range path.Sites {
		sites.Add(table.Code(site.Call), table.Code(s.Describe(site.Site)), table.Seconds(site.Compute), table.Seconds(site.MPI),
			table.Share(site.Compute+site.MPI, path.Length()))
	}
	return []page.Block{
		page.Heading("Critical path"),
		page.Paragraph(fmt.Sprintf("The chain of work and messages that set the runtime has %s of computing and %s in MPI. "+
			"Only a change to what lies on it makes the run shorter.", table.Seconds(path.Compute).Text, table.Seconds(path.MPI).Text)),
		page.Columns{
			page.Plot{
				Title: "The rank that the path is on", X: page.Axis{Name: "Time", Unit: page.Seconds},
				Y: page.Axis{Name: "Rank", Unit: page.Whole}, Curves: []page.Curve{course},
			},
			page.Table(ranks),
		},
		page.Table(sites),
	}
}

func unmodelledCalls(r *profile.Replay) []page.Block {
	if len(r.Unmodelled) == 0 {
		return nil
	}
	return []page.Block{page.Table(replay.UnmodelledTable(r))}
}
