package html

import (
	"slices"

	"goipm/internal/number"
	"goipm/report/findings"
	"goipm/report/html/page"
	"goipm/report/profile"
)

// timeline shows the trace.
func (r report) timeline() []page.Block {
	replay := r.v.Replay()
	if replay.Absent != "" {
		return tables(replay)
	}
	overview := &r.Replay.Overview
	var chart page.Block = coarseTimeline(overview)
	if overview.Stretches != nil {
		chart = exactTimeline(r.s, overview)
	}
	blocks := []page.Block{show(replay), page.Paragraph("For every call, open what goipm parse --format perfetto writes."), chart}
	return slices.Concat(blocks, r.criticalPath(), tables(r.v.Unmodelled()))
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
	for row, band := range o.Bands {
		free[row] = float64(band.Start)
	}
	compute := func(row int, until float64) {
		if until > free[row] {
			timeline.Spans = append(timeline.Spans, page.Span{Lane: row, State: int(profile.Activities), Start: free[row], End: until})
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
	for row, band := range o.Bands {
		compute(row, float64(band.End))
	}
	return timeline
}

func coarseTimeline(o *profile.Overview) page.HeatMap {
	heat := page.HeatMap{
		Title: "Time in MPI as the run goes", ColumnName: "Time", Rows: bandNames(o),
		Caption: "Each cell is " + number.Seconds(o.Slice) + " of the main threads. Hover to see how much of it was waiting.",
		Measures: []page.Axis{
			{Name: "In MPI", Unit: page.Fraction, Max: 1}, {Name: "Waiting", Unit: page.Fraction}, {Name: "MPI-IO", Unit: page.Fraction},
		},
	}
	for row, band := range o.Bands {
		for column, shares := range band.Slices {
			if row == 0 {
				heat.Columns = append(heat.Columns, number.Seconds(o.Slice*profile.Seconds(column)))
			}
			waiting, files := shares[profile.Waiting], shares[profile.InFileCall]
			heat.Cells = append(heat.Cells,
				page.Numbers{float64(column), float64(row), min(waiting+shares[profile.Communicating]+files, 1), min(waiting, 1), min(files, 1)})
		}
	}
	return heat
}

func (r report) criticalPath() []page.Block {
	const shownRanks = 10
	course := page.Curve{Name: "rank", Colour: page.ComputeColour, Style: page.Dots}
	for i, rank := range r.Replay.Path.Course {
		if rank >= 0 {
			course.X, course.Y = append(course.X, (float64(i)+0.5)*float64(r.Replay.Overview.Slice)), append(course.Y, float64(rank))
		}
	}
	path, ranks := r.v.CriticalPath(), r.v.PathRanks()
	return slices.Concat([]page.Block{page.Heading(path.Title)}, tables(path), []page.Block{
		page.Columns{
			page.Plot{
				Title: "The rank that the path is on", X: page.Axis{Name: "Time", Unit: page.Seconds},
				Y: page.Axis{Name: "Rank", Unit: page.Whole}, Curves: []page.Curve{course},
			},
			show(ranks.Pick(ranks.First(shownRanks))),
		},
		show(r.v.PathSites()),
	})
}
