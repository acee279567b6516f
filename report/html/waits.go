package html

import (
	"cmp"
	"slices"

	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
	"goipm/report/waits"
)

// waitsSection divides MPI time into waiting and transfer.
func waitsSection(r *analysis.Report) []page.Block {
	if r.Summary.Job.NoMPI || len(r.Summary.Calls) == 0 {
		return nil
	}
	return slices.Concat(waitStates(r), estimateBesideReplay(r), rankClusters(r), deficiency(r))
}

func waitStates(r *analysis.Report) []page.Block {
	split := r.Waits.ByLine(r.Summary)
	if len(split.Sites) == 0 {
		return []page.Block{page.NotMeasured{What: "Waiting and transfer", Reason: cmp.Or(split.Ideal.Reason, "no call communicated")}}
	}
	intro := "Waiting is time in MPI before the other ranks were ready; transfer is the rest. These figures come from the replay of the trace."
	if !split.Replayed {
		intro = "Waiting is time in MPI before the other ranks were ready; transfer is the rest. " +
			"These figures are estimates from the profile. A run with IPM_TRACE=1 gives exact ones."
	}
	blocks := []page.Block{page.Paragraph(intro)}
	if r.Summary.Job.ByIPM() {
		blocks = append(blocks, page.Paragraph("IPM's logs lack the computing time before each call. Calls that cannot be divided without it are left out."))
	}
	if !split.Ideal.Known {
		blocks = append(blocks, page.NotMeasured{What: "The runtime on an ideal network", Reason: split.Ideal.Reason})
	}
	return append(blocks, waitBars(r.Summary, split), waitTable(r.Summary, split))
}

func waitBars(s *profile.Summary, split *waits.Split) page.Bars {
	const shown = 8
	bars := page.Bars{
		Title: "Waiting and transfer at the costliest sites", Caption: "Seconds of the average rank.",
		Value: page.Axis{Unit: page.Seconds}, Stacked: true, Horizontal: true,
		Series: []page.Series{
			{Name: "late sender", Colour: page.WaitColour}, {Name: "late receiver", Colour: page.Purple},
			{Name: "waiting at a collective", Colour: page.Sky}, {Name: "transfer", Colour: page.MPIColour},
		},
	}
	keys := split.ByTime()
	for _, key := range keys[:min(len(keys), shown)] {
		site := split.Sites[key]
		bars.Categories = append(bars.Categories, findings.Place(s, key))
		for i, time := range []profile.Seconds{site.LateSender, site.LateReceiver, site.AtCollective, site.Transfer} {
			bars.Series[i].Values = append(bars.Series[i].Values, float64(time)/float64(len(s.Rows)))
		}
	}
	return bars
}

func waitTable(s *profile.Summary, split *waits.Split) page.Table {
	t := table.Table{
		Title: "Each call site", Caption: "Seconds are sums over ranks.",
		Columns: []string{"Call", "Site", "Time", "Waiting", "Late sender", "Late receiver", "At collective", "Transfer", "Waited for"},
	}
	cell := func(time profile.Seconds) table.Cell {
		return table.Value(profile.Value{Number: float64(time), Known: true, Estimate: !split.Replayed && time > 0}, table.Seconds)
	}
	for _, key := range split.ByTime() {
		site := split.Sites[key]
		t.Add(table.Code(key.Call), table.Code(s.Describe(key.Site)), table.Seconds(site.Wait+site.Transfer), table.Share(site.Wait, site.Wait+site.Transfer),
			cell(site.LateSender), cell(site.LateReceiver), cell(site.AtCollective), cell(site.Transfer), table.Text(site.Cause.String()))
	}
	return page.Table(t)
}

func estimateBesideReplay(r *analysis.Report) []page.Block {
	if !r.Waits.Replayed {
		return nil
	}
	t := table.Table{
		Title: "Estimate and replay", Caption: "What the profile alone would have said. Efficiencies are multiplicative.",
		Columns: []string{"", "Estimate", "Replay"}, Fixed: true,
	}
	estimate := r.EstimatedPOP()
	for _, metric := range pop.Tree() {
		if metric.Parent == pop.Communication {
			t.Add(table.Text(metric.Title), table.Efficiency(estimate.Multiplicative[metric.Key]), table.Efficiency(r.POP.Multiplicative[metric.Key]))
		}
	}
	t.Add(table.Text("Runtime on an ideal network"), table.Value(r.Split.Ideal, table.Seconds), table.Value(r.Waits.Ideal, table.Seconds))
	return []page.Block{page.Table(t)}
}

func rankClusters(r *analysis.Report) []page.Block {
	if len(r.Clusters) < 2 {
		return nil
	}
	t := table.Table{
		Title: "Ranks that behave alike", Caption: "Seconds of the average rank in each group.",
		Columns: []string{"Ranks", "Number", "Computing", "Least", "Most", "MPI", "File I/O", "Idle threads"}, Fixed: true,
	}
	for _, c := range r.Clusters {
		t.Add(table.Text(c.Ranks.String()), table.Count(c.Ranks.Len()), table.Seconds(c.Compute.Mean()), table.Seconds(c.Compute.Min), table.Seconds(c.Compute.Max),
			table.Seconds(c.MPI.Mean()), table.Value(c.FileIO, table.Seconds), table.Value(c.Idle, table.Seconds))
	}
	return []page.Block{page.Table(t)}
}
