package html

import (
	"maps"

	"goipm/record/mpicall"
	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// ioSection shows the file calls.
func ioSection(r *analysis.Report) []page.Block {
	s := r.Summary
	calls := maps.Clone(s.IO.Calls)
	for name, total := range s.Calls {
		if mpicall.Lookup(name).Kind == mpicall.File {
			profile.At(&calls, name).Merge(total)
		}
	}
	if len(calls) == 0 {
		return nil
	}
	byCall := callTable(calls, len(s.Rows), s.Stat(wallOf).Sum, "Of the run")
	byCall.Title = "File calls"
	byCall.Caption = "POSIX, stdio and MPI-IO, summed over ranks and threads. A write may end in the kernel's cache, long before the data reach a disk."
	facts := page.Facts{{Label: "Of the runtime", Value: table.Value(r.POP.FileIO, table.Percent)}}
	if s.Job.ByIPM() || len(s.IO.Calls) == 0 {
		return []page.Block{facts, page.Table(byCall)}
	}
	total, but := s.IO.Total(), ""
	if len(calls) > len(s.IO.Calls) {
		but = ", without MPI-IO"
	}
	facts = append(facts,
		page.Fact{Label: "Read" + but, Value: table.Bytes(total.BytesRead)},
		page.Fact{Label: "Written" + but, Value: table.Bytes(total.BytesWritten)},
		page.Fact{Label: "Most files on a rank", Value: table.Count(int64(s.IO.Files.Max))})
	return []page.Block{facts, page.Table(byCall), fileTable(&s.IO), fileSizeCharts(s.IO.Sizes), regionIOTable(s)}
}

func fileTable(io *profile.IOSummary) page.Block {
	t := table.Table{
		Title:   "Files",
		Columns: []string{"File", "Time", "Ranks", "Read", "Reads", "Written", "Writes", "Other calls", "Their time"},
		Caption: "POSIX and stdio calls. Other calls open, close, seek or flush.",
	}
	add := func(name, ranks table.Cell, use profile.FileUse) {
		t.Add(name, table.Seconds(use.Time()), ranks, table.Bytes(use.BytesRead), table.Count(use.Reads),
			table.Bytes(use.BytesWritten), table.Count(use.Writes), table.Count(use.OtherCalls), table.Seconds(use.OtherTime))
	}
	for path, total := range io.ByFile {
		add(table.Code(path), table.Count(total.Ranks), total.FileUse)
	}
	if io.Others.Calls() > 0 {
		add(table.Text("other files"), table.Cell{}, io.Others)
		t.Caption += " Only each rank's busiest files are named, so some of a named file's calls may be among those of the other files."
	}
	if len(t.Rows) == 0 {
		return nil
	}
	t.SortFalling(1)
	return page.Table(t)
}

func fileSizeCharts(sizes map[profile.SizeClass]*profile.CallTotal) page.Block {
	charts, ok := SizeCharts(sizes).(page.Columns)
	if !ok {
		return nil
	}
	if counts, ok := charts[0].(page.Bars); ok {
		counts.Title, counts.Value.Name = "Reads and writes by size", "Calls"
		charts[0] = counts
	}
	return charts
}

func regionIOTable(s *profile.Summary) page.Block {
	paths := s.ShownRegions()
	if len(paths) < 2 {
		return nil
	}
	t := table.Table{Title: "By region", Caption: "POSIX and stdio calls.", Columns: []string{"Region", "Time", "Calls", "Data"}}
	for _, path := range paths {
		var sum profile.CallTotal
		calls := s.IO.InRegion(path)
		for _, name := range profile.ByTime(calls) {
			sum.Merge(calls[name])
		}
		if sum.Count > 0 {
			t.Add(regionName(path), table.Seconds(sum.Time.Sum), table.Count(sum.Count), data(&sum))
		}
	}
	t.SortFalling(1)
	return page.Table(t)
}
