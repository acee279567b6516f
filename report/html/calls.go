package html

import (
	"cmp"

	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// callsSection lists the MPI functions, and the places that called them.
func callsSection(r *analysis.Report) []page.Block {
	s := r.Summary
	if len(s.Calls) == 0 {
		return nil
	}
	wall := s.Stat(wallOf).Sum
	t := callTable(s.Calls, len(s.Rows), wall, "Of the run")
	t.Title = "MPI functions"
	t.Caption = "Sums are over ranks and threads. Where the rank with the least time in a call has far less than the rank with the most, the difference is often waiting."
	if s.Job.ByIPM() {
		t.Caption += " IPM rounds sizes down, so data is a lower bound."
	}
	blocks := []page.Block{page.Table(t)}
	switch {
	case s.Job.ByIPM():
		return append(blocks, page.NotMeasured{What: "Call sites", Reason: "IPM's logs do not hold them"})
	case !hasEntries(s):
		return append(blocks, page.NotMeasured{What: "Call sites", Reason: noEntries})
	}
	return append(blocks, partialEntries(s), siteTable(s, wall))
}

// callTable lists calls, with their share of wall, the summed time of ranks ranks.
func callTable(calls map[string]*profile.CallTotal, ranks int, wall float64, share string) table.Table {
	t := table.Table{Columns: []string{"Function", "Time", share, "Calls", "Time per call", "Least on a rank", "Most on a rank", "Data"}}
	var outside [][]table.Cell
	for _, name := range profile.ByTime(calls) {
		total := calls[name]
		time := total.Time.Over(ranks)
		most := table.Seconds(time.Max)
		most.Hint = "rank " + table.ID(time.MaxRank).Text
		row := []table.Cell{
			table.Code(name), table.Seconds(time.Sum), shareOfRun(name, time.Sum, wall), table.Count(total.Count),
			table.Seconds(time.Sum / float64(total.Count)), table.Seconds(time.Min), most, data(total),
		}
		switch {
		case inWindow(name):
			t.Add(row...)
		case time.Sum > 0:
			outside = append(outside, row)
		default: // counted, but not timed
			outside = append(outside, []table.Cell{row[0], {}, row[2], row[3], {}, {}, {}, {}})
		}
	}
	t.Rows = append(t.Rows, outside...)
	return t
}

func shareOfRun(call string, time, wall float64) table.Cell {
	if !inWindow(call) {
		return table.Cell{Hint: "outside the runtime"}
	}
	return table.Share(time, wall)
}

// data leaves blank the many calls that move none.
func data(total *profile.CallTotal) table.Cell {
	if total.Bytes == 0 {
		return table.Cell{}
	}
	return table.Bytes(total.Bytes)
}

func siteTable(s *profile.Summary, wall float64) page.Block {
	t := table.Table{Title: "Call sites", Columns: []string{"Call site", "Function", "Time", "Of the run", "Calls", "Time per call", "Longest call", "Data"}}
	for _, total := range s.MergedSites() {
		if !inWindow(total.Call) {
			continue
		}
		site := table.Code(s.Describe(total.Site))
		if place := s.Places[total.Site]; place != nil {
			site.Hint = cmp.Or(place.Source.File, place.Object.Path)
			if place.Source.Line == 0 {
				t.Caption = "An address stands where the binary has no line numbers (compile with -g), or was not found unchanged (see goipm parse --symbols)."
			}
		}
		t.Add(site, table.Code(total.Call), table.Seconds(total.Time.Sum), table.Share(total.Time.Sum, wall), table.Count(total.Count),
			table.Seconds(total.Time.Sum/float64(total.Count)), table.Seconds(total.Max), data(&total.CallTotal))
	}
	return page.Table(t)
}
