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

// balanceSection shows how the work is spread over ranks and hosts.
func balanceSection(r *analysis.Report) []page.Block {
	s := r.Summary
	if len(s.Rows) < 2 {
		return nil
	}
	if s.MPIOff() {
		return []page.Block{mpiOff("The balance of the ranks")}
	}
	work := s.Stat(workOf)
	blocks := []page.Block{
		page.Paragraph(fmt.Sprintf("The busiest rank sets the pace, and the others wait for it in MPI. Outside MPI, rank %d spent the most time (%s) "+
			"and rank %d the least (%s); the average is %s.",
			work.MaxRank, table.Seconds(work.Max).Text, work.MinRank, table.Seconds(work.Min).Text, table.Seconds(work.Mean()).Text)),
	}
	ranks, hosts := byRank(s), byHost(s)
	chart, rows := balanceChart(s, "Time by rank", "Rank", ranks), rankTable(s)
	if len(ranks) <= fewBars {
		blocks = append(blocks, page.Columns{chart, rows})
	} else {
		blocks = append(blocks, chart, page.Details{Summary: "Table of ranks", Blocks: []page.Block{rows}})
	}
	if len(hosts) < 2 {
		return blocks
	}
	chart, rows = balanceChart(s, "Time by host", "Host", hosts), hostTable(hosts)
	if len(hosts) <= fewBars {
		return append(blocks, page.Columns{chart, rows})
	}
	return append(blocks, chart, page.Details{Summary: "Table of hosts", Blocks: []page.Block{rows}})
}

// fewBars is the most bars that leave room for a table beside them.
const fewBars = 12

func balanceChart(s *profile.Summary, title, category string, all groups) page.Block {
	bins := all.binned()
	chart := page.Bars{Title: title, Category: category, Categories: bins.labels(), Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true}
	for _, part := range timeParts(s) {
		chart.Series = append(chart.Series, bins.series(part.name, part.colour, part.of, profile.Stat.Mean))
	}
	if len(bins) < len(s.Rows) {
		chart.Caption = "A bar is the average of its ranks. The marks show their extremes, so that no single rank is hidden."
		chart.Lines = []page.Series{
			bins.series("Most time outside MPI", page.Black, workOf, largest),
			bins.series("Least time outside MPI", page.Sky, workOf, smallest),
		}
	}
	return chart
}

func rankTable(s *profile.Summary) page.Block {
	const extremes = 100
	t := table.Table{Title: "Ranks, the busiest first", Columns: []string{"Rank", "Host", "Outside MPI", "In MPI", "MPI share", "MPI calls"}}
	rows := slices.Clone(s.Rows)
	slices.SortStableFunc(rows, func(a, b profile.Row) int { return cmp.Compare(workOf(&b), workOf(&a)) })
	if len(rows) > page.MaxRows {
		rows = slices.Delete(rows, extremes, len(rows)-extremes)
		t.Caption = fmt.Sprintf("The %d busiest and the %[1]d least busy of %s.", extremes, table.Plural(len(s.Rows), "rank"))
	}
	for i := range rows {
		row := &rows[i]
		t.Add(table.ID(row.Rank), table.Text(row.Host), table.Seconds(workOf(row)), table.Seconds(mpiOf(row)),
			table.Share(mpiOf(row), wallOf(row)), table.Count(row.Calls))
	}
	return page.Table(t)
}

func hostTable(hosts groups) page.Block {
	t := table.Table{Title: "Hosts, the busiest first", Columns: []string{"Host", "Ranks", "Outside MPI, mean", "Busiest rank", "MPI share"}}
	for _, host := range hosts {
		work := host.stat(workOf)
		t.Add(table.Text(host.first), table.Count(work.N), table.Seconds(work.Mean()), table.Seconds(work.Max),
			table.Share(host.stat(mpiOf).Sum, host.stat(wallOf).Sum))
	}
	t.SortFalling(2)
	return page.Table(t)
}
