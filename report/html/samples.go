package html

import (
	"cmp"
	"slices"

	"goipm/internal/view"
	"goipm/report/hotspots"
	"goipm/report/html/page"
	"goipm/report/profile"
)

const (
	hotRegions        = 20
	hotInRegion       = 15
	enoughWithCallers = 0.25 // of the time, for a flame graph to say more than the table
)

// samples shows the hot functions, overall and by region, and the flame graph.
func (r report) samples() []page.Block {
	sampling := r.v.Sampling(profile.WholeRun)
	if sampling.Absent != "" {
		return tables(sampling)
	}
	overall := view.Hottest(r.v.Functions(profile.WholeRun), view.MostFunctions)
	overall.Title = ""
	return append([]page.Block{show(sampling), sentences(r.v.SampleNotes(), "note"), show(overall), flameGraph(r.v.Samples())},
		slices.Concat(r.routinesByRank(), r.functionsByRegion())...)
}

func (r report) routinesByRank() []page.Block {
	t := r.v.RoutinesByRank()
	if t.Len == 0 || len(r.s.Rows) < 2 {
		return nil
	}
	return []page.Block{show(t)}
}

func (r report) functionsByRegion() []page.Block {
	paths := r.s.ShownRegions()
	if len(paths) < 2 {
		return nil
	}
	blocks := []page.Block{page.Heading("By region")}
	times := map[string]float64{}
	for _, path := range paths {
		times[path] = figure(r.v.Sampling(path), 0, "seconds")
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(times[b], times[a]) })
	for _, path := range paths[:min(len(paths), hotRegions)] {
		if functions := view.Hottest(r.v.Functions(path), hotInRegion); functions.Len > 0 {
			blocks = append(blocks, folded(view.Region(path).Show().Text+": "+text(r.v.Sampling(path), 0, "seconds"), bare(functions)))
		}
	}
	return blocks
}

func flameGraph(p *hotspots.Profile) page.Block {
	root, withCallers := p.Tree()
	if withCallers < enoughWithCallers {
		return page.NotMeasured{What: "Callers", Reason: "most stacks end at their first function; compile with -fno-omit-frame-pointer"}
	}
	return page.Flame{
		Title: "Flame graph", Value: page.Axis{Name: "CPU time", Unit: page.Seconds}, Root: flameFrame(root),
		Caption: "A function lies below its caller. Stacks under " + hotspots.UnknownCallers + " were too deep to copy or too many to keep, or met code without an unwind table.",
	}
}

func flameFrame(node *hotspots.Node) *page.Frame {
	frame := &page.Frame{Name: node.Name, Value: float64(node.Time)}
	for _, child := range node.Children {
		frame.Children = append(frame.Children, flameFrame(child))
	}
	slices.SortFunc(frame.Children, func(a, b *page.Frame) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Name, b.Name))
	})
	return frame
}
