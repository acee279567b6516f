package html

import (
	"fmt"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/html/page"
	"goipm/report/profile"
)

// fewBars is the most bars that leave room for a table beside them.
const fewBars = 12

// balance shows how the work is spread over ranks and hosts, and lets the reader look up any rank.
func (r report) balance() []page.Block {
	ranks, work := r.v.Ranks(), r.v.Totals().At(0, "outside_mpi")
	switch {
	case ranks.Len < 2:
		return nil
	case work.IsAbsent():
		return []page.Block{page.NotMeasured{What: "The balance of the ranks", Reason: work.Value().Reason}, show(ranks)}
	}
	stat := work.Stat()
	blocks := []page.Block{
		page.Paragraph(fmt.Sprintf("The busiest rank sets the pace, and the others wait for it in MPI. Outside MPI, rank %d spent the most time (%s) "+
			"and rank %d the least (%s); the average is %s.", stat.MaxRank, number.Seconds(stat.Max), stat.MinRank, number.Seconds(stat.Min), number.Seconds(stat.Mean()))),
	}
	if chart := r.balanceChart(ranks, "Time by rank", "Rank", byRank(ranks, "wallclock")); ranks.Len <= fewBars {
		blocks = append(blocks, page.Columns{chart, show(ranks)})
	} else {
		blocks = append(blocks, chart, show(ranks))
	}
	hosts := r.v.Hosts()
	if hosts.Len < 2 {
		return blocks
	}
	chart := r.balanceChart(ranks, "Time by host", "Host", r.byHost())
	if hosts.Len <= fewBars {
		return append(blocks, page.Columns{chart, show(hosts)})
	}
	return append(blocks, chart, folded("Table of hosts", hosts))
}

func (r report) balanceChart(ranks *tab.Table, title, category string, all groups) page.Block {
	bins := all.binned()
	chart := page.Bars{Title: title, Category: category, Categories: bins.labels(), Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true}
	for _, part := range r.timeParts() {
		chart.Series = append(chart.Series, bins.series(part.name, part.colour, ranks.Column(part.key), profile.Stat.Mean))
	}
	if len(bins) < ranks.Len {
		chart.Caption = "A bar is the average of its ranks. The marks show their extremes, so that no single rank is hidden."
		chart.Lines = []page.Series{
			bins.series("Most time outside MPI", page.Black, ranks.Column("outside_mpi"), largest),
			bins.series("Least time outside MPI", page.Sky, ranks.Column("outside_mpi"), smallest),
		}
	}
	return chart
}
