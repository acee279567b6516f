package html

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/report/analysis"
	"goipm/report/hotspots"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

const (
	hotFunctions      = 100
	hotRegions        = 20
	hotInRegion       = 15
	enoughWithCallers = 0.25 // of the time, for a flame graph to say more than the table
)

// samplesSection shows the hot functions, overall and by region, and the flame graph.
func samplesSection(r *analysis.Report) []page.Block {
	s := r.Summary
	if s.Samples.Ranks == 0 {
		return nil
	}
	if reason := hotspots.Absent(s); reason != "" {
		return []page.Block{page.NotMeasured{What: "Hot functions", Reason: reason}}
	}
	p := hotspots.New(s)
	functions, sum := p.Functions(profile.WholeRun)
	used := s.Stat(func(row *profile.Row) float64 { return float64(row.User + row.System) }).Sum
	text := fmt.Sprintf("Sampled: %s of CPU time, in %s at %d a second",
		table.Seconds(sum.Time).Text, table.Plural(sum.Count, "sample"), s.Samples.Rate)
	if used > 0 {
		text += ". The job used " + table.Seconds(used).Text
	}
	blocks := []page.Block{page.Paragraph(text + ".")}
	if notes := hotspots.Notes(s); len(notes) > 0 {
		blocks = append(blocks, asSentences(notes))
	}
	overall := functionsTable(functions, sum, hotFunctions)
	overall.Caption = "A function includes what was inlined into it. The last column counts only stacks that reach it. A name in brackets is a file without symbols."
	blocks = append(blocks, overall, flameGraph(p))
	return append(blocks, functionsByRegion(s, p)...)
}

func functionsTable(functions []hotspots.Function, sum profile.SampleTotal, most int) page.Table {
	t := table.Table{Columns: []string{"Function", "In", "CPU time", "Share", "Inside MPI", "With callees"}}
	for _, f := range functions[:min(len(functions), most)] {
		if f.Self.Count > 0 {
			t.Add(table.Code(f.Name), table.Code(f.Object), table.Seconds(f.Self.Time), table.Share(f.Self.Time, sum.Time),
				table.Percent(profile.Share(f.InMPI, f.Self.Time)), table.Seconds(f.Total))
		}
	}
	return page.Table(t)
}

func functionsByRegion(s *profile.Summary, p *hotspots.Profile) []page.Block {
	paths := s.ShownRegions()
	if len(paths) < 2 {
		return nil
	}
	blocks := []page.Block{page.Heading("By region")}
	times := map[string]profile.Seconds{}
	for _, path := range paths {
		_, sum := p.Functions(path)
		times[path] = sum.Time
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(times[b], times[a]) })
	for _, path := range paths[:min(len(paths), hotRegions)] {
		if functions, sum := p.Functions(path); sum.Count > 0 {
			blocks = append(blocks, page.Details{
				Summary: regionName(path).Text + ": " + table.Seconds(sum.Time).Text,
				Blocks:  []page.Block{functionsTable(functions, sum, hotInRegion)},
			})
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
		Caption: "A function lies below its caller. Stacks under " + hotspots.UnknownCallers + " were cut at code without frame pointers.",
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
