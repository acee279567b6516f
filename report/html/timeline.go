package html

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"goipm/internal/number"
	"goipm/report/findings"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// timeline shows the trace.
func (r report) timeline() []page.Block {
	replay := r.v.Replay()
	if replay.Absent != "" {
		return tables(replay)
	}
	overview := &r.Replay.Overview
	blocks := []page.Block{show(replay), r.trace(overview)}
	if len(overview.Bands) < r.s.Size() {
		blocks = append(blocks, coarseTimeline(overview, r.s.Focus().From))
	}
	return slices.Concat(blocks, r.criticalPath(), tables(r.v.Unmodelled()))
}

func bandNames(o *profile.Overview) (names []string) {
	for _, band := range o.Bands {
		names = append(names, profile.RankSet{band.Ranks}.Phrase())
	}
	return names
}

func (r report) trace(o *profile.Overview) page.Trace {
	command, names := r.cutCommand(), map[profile.SiteCall]string{{}: "other calls"}
	label := func(site profile.SiteCall) string {
		if names[site] == "" {
			names[site] = findings.Place(r.s, site)
		}
		return names[site]
	}
	origin := r.s.Focus().From // the replay of a part has its own clock
	trace := page.Trace{
		Title: "The calls of each rank's main thread", Caption: "Drag across the lanes to zoom in, and point at a call for its name and times.",
		Start: float64(origin), Command: &command, Step: float64(o.Step), Threads: r.s.Size(),
		States: []page.State{
			profile.Waiting:       {Name: "waiting", Colour: page.WaitColour},
			profile.Communicating: {Name: "other MPI time", Colour: page.MPIColour},
			profile.InFileCall:    {Name: "MPI-IO", Colour: page.IOColour},
			profile.Activities:    {Name: "computing", Colour: page.ComputeColour},
		},
	}
	merged := false
	for _, band := range o.Bands {
		lane := page.Lane{Name: "rank " + strconv.Itoa(band.Ranks.First), Start: float64(origin + band.Start), End: float64(origin + band.End)}
		for _, piece := range band.Pieces {
			piece.Start, piece.End = origin+piece.Start, origin+piece.End
			lane.Pieces = append(lane.Pieces, pieceOf(&piece, label(piece.Site)))
			merged = merged || lane.Pieces[len(lane.Pieces)-1].Shares != nil
		}
		trace.Lanes, trace.End = append(trace.Lanes, lane), max(trace.End, lane.End)
	}
	trace.End = max(trace.End, float64(origin+r.Replay.Span))
	if merged {
		trace.Caption += " Brief calls are merged under the name of the longest. The report of a range has finer ones, and goipm parse --format perfetto has all."
	}
	sampled := len(o.Bands) < r.s.Size()
	if sampled {
		trace.Title = "The calls of " + number.Count(len(o.Bands)) + " of the " + number.Plural(r.s.Size(), "rank")
	}
	if merged || sampled {
		trace.Costs = costliest(o.Costs, label)
	}
	return trace
}

func pieceOf(piece *profile.Piece, label string) page.Piece {
	const rounding = 0.999
	shown, length := page.Piece{Start: float64(piece.Start), End: float64(piece.End), Label: label}, piece.End-piece.Start
	if shown.State = slices.IndexFunc(piece.Times[:], func(time profile.Seconds) bool { return time >= rounding*length }); piece.Merged || shown.State < 0 {
		for _, time := range piece.Times {
			shown.Shares = append(shown.Shares, profile.Share(time, length))
		}
	}
	return shown
}

// costliest sums the sites that have one label, and all but the costliest labels as one.
func costliest(sites []profile.SiteCosts, label func(profile.SiteCall) string) []page.Cost {
	const most = 48
	totals := map[string]float64{}
	for _, site := range sites {
		for _, time := range site.Time {
			totals[label(site.Site)] += float64(time)
		}
	}
	names := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(cmp.Compare(totals[b], totals[a]), cmp.Compare(a, b)) })
	names = names[:min(len(names), most)]
	var costs []page.Cost
	for _, site := range sites {
		name := label(site.Site)
		if !slices.Contains(names, name) {
			name = label(profile.SiteCall{})
		}
		name = table.Shorten(name, 200)
		i := slices.IndexFunc(costs, func(cost page.Cost) bool { return cost.Label == name })
		if i < 0 {
			i, costs = len(costs), append(costs, page.Cost{Label: name, Time: make(page.Numbers, len(site.Time)), Waiting: make(page.Numbers, len(site.Time))})
		}
		for step, time := range site.Time {
			costs[i].Time[step] += float64(time)
			costs[i].Waiting[step] += float64(site.Waiting[step])
		}
	}
	return costs
}

func coarseTimeline(o *profile.Overview, origin profile.Seconds) page.HeatMap {
	heat := page.HeatMap{
		Title: "Time in MPI of all ranks, over the whole trace", ColumnName: "Time", Rows: bandNames(o),
		Caption: "Each cell is " + number.Seconds(o.Slice) + " of the main threads. Hover to see how much of it was waiting.",
		Measures: []page.Axis{
			{Name: "In MPI", Unit: page.Fraction, Max: 1}, {Name: "Waiting", Unit: page.Fraction}, {Name: "MPI-IO", Unit: page.Fraction},
		},
	}
	for row, band := range o.Bands {
		for column, shares := range band.Slices {
			if row == 0 {
				heat.Columns = append(heat.Columns, number.Seconds(origin+o.Slice*profile.Seconds(column)))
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
			course.X, course.Y = append(course.X, float64(r.s.Focus().From)+(float64(i)+0.5)*float64(r.Replay.Overview.Slice)), append(course.Y, float64(rank))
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
