package html

import (
	"cmp"
	"slices"

	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/waits"
)

// deficiency sets the time of calls against a model of the network.
func (r report) deficiency() []page.Block {
	models, sites, sizes := r.v.Models(), r.v.Shortfalls(), r.v.SizeGaps()
	if sizes.Len == 0 {
		return nil
	}
	about := []page.Block{
		page.Heading("Achieved against modelled time"),
		page.Paragraph("The model gives a message of n bytes the time s + r n, fitted to the job's own fastest call of each size. " +
			"A call that falls short of it waited for another rank, or shared the network or the memory."),
	}
	sites.Warnings, sizes.Warnings = nil, nil // they are the models'
	return slices.Concat(about, warned(models), deficiencyPlot(r.Split.Sizes), tables(models, sites), []page.Block{folded(sizes.Title, sizes)})
}

// deficiencyPlot draws the functions that took longest. It needs more than one size.
func deficiencyPlot(sizes []waits.SizeGap) []page.Block {
	type curves struct {
		achieved, modelled page.Curve
		time               profile.Seconds
	}
	var all []*curves
	for _, s := range sizes {
		if s.Limit == 0 {
			continue
		}
		if len(all) == 0 || all[len(all)-1].achieved.Name != s.Call {
			all = append(all, &curves{achieved: page.Curve{Name: s.Call, Style: page.Dots}, modelled: page.Curve{Name: s.Call + ", modelled", Style: page.Dashed}})
		}
		c, calls := all[len(all)-1], float64(s.Count)
		c.time += s.Achieved
		c.achieved.X, c.achieved.Y = append(c.achieved.X, s.Bytes/calls), append(c.achieved.Y, float64(s.Achieved)/calls)
		c.modelled.X, c.modelled.Y = c.achieved.X, append(c.modelled.Y, float64(s.Modelled)/calls)
	}
	all = slices.DeleteFunc(all, func(c *curves) bool { return len(c.achieved.X) < 2 })
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b *curves) int { return cmp.Compare(b.time, a.time) })
	plot := page.Plot{
		Title: "Time of one call", Caption: "Dots are the mean achieved, and dashes the model.",
		X: page.Axis{Name: "message size", Unit: page.Bytes, Log: true}, Y: page.Axis{Unit: page.Seconds, Log: true},
	}
	colours := []page.Colour{page.Blue, page.Orange, page.Green, page.Purple}
	for i, c := range all[:min(len(all), len(colours))] {
		c.achieved.Colour, c.modelled.Colour = colours[i], colours[i]
		plot.Curves = append(plot.Curves, c.achieved, c.modelled)
	}
	return []page.Block{plot}
}
