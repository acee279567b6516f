package html

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// trafficSection shows who sent how much to whom.
func trafficSection(r *analysis.Report) []page.Block {
	s, links := r.Summary, r.Traffic.Links()
	switch {
	case s.Job.NoMPI || s.MPIOff() || s.Size() < 2 && len(links) == 0:
		return nil
	case !hasEntries(s):
		return []page.Block{page.NotMeasured{What: "The communication matrix", Reason: noEntries}}
	case r.Traffic == nil:
		return []page.Block{page.NotMeasured{What: "The communication matrix", Reason: "it is built only when a log is read"}}
	}
	blocks := []page.Block{partialEntries(s)}
	if n := r.Traffic.Unplaced; n > 0 {
		blocks = append(blocks, page.Warning(fmt.Sprintf("Left out, because the log names no rank of this job as their peer: %s.", table.Plural(n, "message"))))
	}
	if len(links) == 0 {
		return append(blocks, page.Paragraph("No point-to-point or one-sided messages between ranks were recorded. Collectives are not shown here."))
	}
	if s.Job.ByIPM() {
		blocks = append(blocks, page.Paragraph("IPM rounds message sizes down, so the amounts of data are lower bounds."))
	}
	return append(blocks, trafficFacts(s, links), page.Columns{matrix(s.Size(), links), busiestPairs(links)})
}

const noEntries = "the log has no table entries; run with IPM_LOG=full to get them"

func hasEntries(s *profile.Summary) bool {
	return slices.ContainsFunc(s.Rows, func(row profile.Row) bool { return row.HasEntries })
}

// partialEntries warns where what is drawn from table entries is not of the whole job.
func partialEntries(s *profile.Summary) page.Block {
	if len(s.Missing()) == 0 && !slices.ContainsFunc(s.Rows, func(row profile.Row) bool { return !row.HasEntries && row.Calls > 0 }) {
		return nil
	}
	with := s.Ranks(func(row *profile.Row) bool { return row.HasEntries })
	return page.Warning("This covers only the calls of " + with.Phrase() + ": the log has no table entries for the rest.")
}

func trafficFacts(s *profile.Summary, links []profile.Link) page.Block {
	var messages, bytes, placed, remote float64
	senders := 0
	for i, link := range links {
		messages, bytes = messages+float64(link.Messages), bytes+float64(link.Bytes)
		if i == 0 || link.From != links[i-1].From {
			senders++
		}
		if from, to := s.Row(link.From), s.Row(link.To); from != nil && to != nil {
			placed += float64(link.Bytes)
			if from.Host != to.Host {
				remote += float64(link.Bytes)
			}
		}
	}
	facts := page.Facts{
		{Label: "Data", Value: table.Bytes(bytes)},
		{Label: "Messages", Value: table.Count(int64(messages))},
		{Label: "Mean size", Value: table.Bytes(bytes / messages)},
		{Label: "Peers of a sender, mean", Value: table.Number(float64(len(links)) / float64(senders))},
	}
	if s.Hosts() > 1 && placed == bytes && bytes > 0 {
		facts = append(facts, page.Fact{Label: "Data between hosts", Value: table.Percent(remote / bytes)})
	}
	return facts
}

func matrix(size int, links []profile.Link) page.Block {
	for _, link := range links {
		size = max(size, link.From+1, link.To+1)
	}
	width := perBar(size)
	var labels []string
	for first := 0; first < size; first += width {
		labels = append(labels, span(first, min(first+width, size)-1))
	}
	chart := page.HeatMap{
		Title: "Communication matrix", Caption: "Point-to-point and one-sided data, on a logarithmic scale. Collectives are not shown.",
		RowName: "From rank", ColumnName: "To rank", Rows: labels, Columns: labels,
		Measures: []page.Axis{{Name: "Data", Unit: page.Bytes, Log: true}, {Name: "Messages", Unit: page.Whole}},
	}
	if width > 1 {
		chart.Caption += fmt.Sprintf(" A cell sums %d senders and %[1]d receivers.", width)
	}
	cells := map[[2]int]page.Numbers{}
	for _, link := range links {
		at := [2]int{link.To / width, link.From / width}
		cell := cells[at]
		if cell == nil {
			cell = page.Numbers{float64(at[0]), float64(at[1]), 0, 0}
			cells[at], chart.Cells = cell, append(chart.Cells, cell)
		}
		cell[2] += float64(link.Bytes)
		cell[3] += float64(link.Messages)
	}
	return chart
}

func busiestPairs(links []profile.Link) page.Block {
	const limit = 100
	// There may be millions of links, so only the best so far are kept in order.
	var best []profile.Link
	for _, link := range links {
		i, _ := slices.BinarySearchFunc(best, link, func(kept, link profile.Link) int { return cmp.Or(cmp.Compare(link.Bytes, kept.Bytes), -1) })
		if i < limit {
			best = slices.Insert(best[:min(len(best), limit-1)], i, link)
		}
	}
	t := table.Table{Title: "Pairs that moved the most data", Columns: []string{"From rank", "To rank", "Data", "Messages", "Mean size"}}
	if len(links) > limit {
		t.Caption = fmt.Sprintf("The first %d of %s.", limit, table.Plural(len(links), "pair"))
	}
	for _, link := range best {
		t.Add(table.ID(link.From), table.ID(link.To), table.Bytes(link.Bytes), table.Count(link.Messages),
			table.Bytes(float64(link.Bytes)/float64(link.Messages)))
	}
	return page.Table(t)
}
