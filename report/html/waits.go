package html

import (
	"slices"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/html/page"
)

// waiting divides MPI time into waiting and transfer.
func (r report) waiting() []page.Block {
	waits := r.v.Waits()
	switch {
	case r.s.Job.NoMPI:
		return nil
	case waits.Len == 0:
		return slices.Concat(tables(waits, r.v.Clusters()), r.deficiency())
	}
	intro := "Waiting is time in MPI before the other ranks were ready; transfer is the rest. "
	if r.Waits.Replayed {
		intro += "These figures come from the replay of the trace."
	} else {
		intro += "These figures are estimates from the profile, with the range that it allows. A run with IPM_TRACE=1 gives exact ones."
	}
	blocks := append(warned(waits), page.Paragraph(intro))
	if r.s.Job.ByIPM() {
		blocks = append(blocks, page.Paragraph("IPM's logs lack the computing time before each call, so mind the ranges."))
	}
	if ideal := r.Waits.Ideal; !ideal.Known {
		blocks = append(blocks, page.NotMeasured{What: "The runtime on an ideal network", Reason: ideal.Reason})
	}
	waits.Title = "Each call site"
	return slices.Concat(blocks, []page.Block{r.waitBars(waits)}, tables(waits, r.v.Estimate(), r.v.Clusters()), r.deficiency())
}

func (r report) waitBars(t *tab.Table) page.Bars {
	const shown = 8
	ranks := r.v.WaitRanks()
	bars := page.Bars{
		Title: "Waiting and transfer at the costliest sites", Caption: "Seconds of the average rank.",
		Value: page.Axis{Unit: page.Seconds}, Stacked: true, Horizontal: true,
		Series: []page.Series{
			{Name: "late sender", Colour: page.WaitColour}, {Name: "late receiver", Colour: page.Purple},
			{Name: "waiting at a collective", Colour: page.Sky}, {Name: "transfer", Colour: page.MPIColour},
		},
	}
	if ranks < r.s.Size() {
		bars.Caption = "Seconds of the average of the " + number.Plural(ranks, "rank") + " covered."
	}
	for _, row := range t.First(shown) {
		name := t.RowName(row)
		if caller := t.At(row, "caller"); !caller.IsBlank() {
			name = t.At(row, "call").String() + " at " + caller.String()
		}
		bars.Categories = append(bars.Categories, name)
		for i, key := range []string{"late_sender", "late_receiver", "at_collective", "transfer"} {
			bars.Series[i].Values = append(bars.Series[i].Values, figure(t, row, key)/float64(ranks))
		}
	}
	return bars
}
