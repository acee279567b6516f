package banner

import (
	"fmt"
	"slices"
	"strings"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/profile"
)

func (p *page) openMP() {
	if !p.missing("OpenMP regions", p.v.OpenMP()) {
		p.parallelRegions("OpenMP regions (useful and idle are summed over the threads)", p.v.ParallelRegions())
		p.parallelRegions("OpenMP regions before MPI_Init returned, which are in no figure above", p.v.EarlyRegions())
	}
}

func (p *page) parallelRegions(title string, t *tab.Table) {
	if t.Len == 0 {
		return
	}
	p.heading("%s", title)
	p.line("%8s %9s %8s %9s %9s %10s", "[time]", "[useful]", "[idle]", "[count]", "[threads]", "<%loss>")
	p.table(t, fullRows, "%8.2f %9.2f %8.2f %9d %9d %10.2f  %s", "wallclock", "useful", "idle", "entries", "threads", "share_of_loss%", "site")
	if more := t.Len - fullRows; more > 0 {
		p.line("  and %d more, which goipm parse lists", more)
	}
}

func (p *page) io() {
	if p.missing("File I/O", p.v.IO()) || !p.has("file_io") {
		return
	}
	calls := p.v.PosixCalls()
	p.heading("%-20s %13s %14s %14s", "File I/O", "[time]", "[count]", "[bytes]")
	moving := calls.Where(func(row int) bool { return calls.At(row, "bytes").Value().Number > 0 })
	p.table(moving, moving.Len, "  %-18s %13.2f %14d %14d", "", "seconds", "count", "bytes")

	files := p.v.Files(fullRows)
	if files.Len == 0 || files.RowName(0) == view.OtherFilesName {
		return
	}
	p.heading("%9s %11s %14s %14s  %s", "[time]", "[count]", "[bytes read]", "[written]", "Busiest files")
	for row := range files.Len {
		format := "%9.2f %11d %14d %14d  %s"
		if files.At(row, "partial").IsSet() {
			format += " (at least)"
		}
		p.table(files.Pick([]int{row}), 1, format, "seconds", "count", "bytes_read", "bytes_written", "")
	}
}

func (p *page) counters() {
	run := p.v.Computation()
	if p.missing("Counters", run) {
		return
	}
	reasons := p.counts(p.v.Events(), profile.WholeRun)
	if joules := run.At(0, "joules"); joules.IsNumber() {
		p.line("  %-24s %16.1f", "energy [J]", figure{joules})
		p.line("  %-24s %16s", "mean power [W]", run.At(0, "watts").Value().Text("%.1f"))
	}
	for _, reason := range reasons {
		p.paragraph("  "+number.NotMeasured+": ", reason)
	}
	p.remarks(p.v.CounterNotes())

	if gains := p.v.Gains(); len(gains.Titled()) > 0 {
		p.heading("Regions by what tuning their computation could gain")
		p.line("%14s %14s", "<%computation>", "<%margin>")
		for row := range min(gains.Len, fullRows) {
			p.line("%14s %14s  %s", markedPercent(gains.At(row, "share")), markedPercent(gains.At(row, "improvement_margin")), gains.RowName(row))
		}
	}
}

// counts writes a region's events and what derives from them, and returns why some are not measured.
func (p *page) counts(events *tab.Table, path string) (reasons []string) {
	p.heading("%-26s %16s %16s", "Counters (~ is estimated)", "[total]", "[useful]")
	for row := range events.Len {
		total, useful := events.At(row, "total"), events.At(row, "useful")
		if total.IsAbsent() {
			p.line("  %-24s %16s", events.RowName(row), number.NotMeasured)
		} else {
			p.line("%s", strings.TrimRight(fmt.Sprintf("  %-24s %16s %16s  %s",
				events.RowName(row), marked(total, "%.0f"), marked(useful, "%.0f"), events.At(row, "marks")), " "))
		}
		if reason := useful.Value().Reason; useful.IsAbsent() && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	for _, column := range p.v.Figures(path).Titled() {
		text := marked(column.At(0), "%.2f")
		if column.Unit == tab.Percent {
			text = markedPercent(column.At(0))
		}
		p.line("  %-24s %33s", column.Title, text)
	}
	return reasons
}

func (p *page) remarks(notes *tab.Table) {
	for row := range notes.Len {
		p.paragraph("  note: ", notes.At(row, "note").String())
	}
}

func (p *page) hotFunctions() {
	if p.missing("Hot functions", p.v.Sampling(profile.WholeRun)) {
		return
	}
	p.heading("Hot functions")
	p.line("%10s %9s %10s", "[CPU time]", "[in MPI]", "<%CPU>")
	hottest := view.Hottest(p.v.Functions(profile.WholeRun), fullRows)
	p.table(hottest, fullRows, "%10.2f %9.2f %10.2f  %.200s", "seconds", "seconds_in_mpi", "share%", "")
	if callers := hottest.Where(func(row int) bool { return hottest.At(row, "seconds_in_libraries").Value().Number >= 0.005 }); callers.Len > 0 {
		p.line("%31s", "[in libraries that it calls]")
		p.table(callers, fullRows, "%31.2f  %.200s", "seconds_in_libraries", "")
	}
	p.remarks(p.v.SampleNotes())
}

func (p *page) self() {
	const (
		title    = "The profiler's own cost, per rank"
		mebibyte = 1 << 20
	)
	costs := p.v.Costs()
	if p.missing(title, costs) {
		return
	}
	p.heading("%-36s %12s %12s", title, "<avg>", "max")
	for _, line := range []struct {
		key, label string
		factor     float64
		decimals   int
	}{
		{"setup_seconds", "start-up [ms]", 1e3, 2},
		{"core_seconds", "adding up events [ms]", 1e3, 2},
		{"wrapper_seconds", "timing MPI and file calls [ms]", 1e3, 2},
		{"share", "these two, % of wallclock", 100, 2},
		{"state_bytes", "buffers and tables [MB]", 1.0 / mebibyte, 2},
		{"runtime_bytes", "Go runtime [MB]", 1.0 / mebibyte, 2},
		{"table_fill", "fullest table, % of capacity", 100, 2},
		{"table_entries", "table entries", 1, 0},
	} {
		cost, remark := costs.At(costs.Find("cost", line.key), "ranks"), ""
		if cost.Value().Estimate {
			remark = "  (estimated)"
		}
		if stat := scaled(cost.Stat(), line.factor); stat.N == 0 {
			p.line("  %-34s %12s", line.label, number.NotMeasured)
		} else {
			p.line("  %-34s %12.*f %12.*f%s", line.label, line.decimals, stat.Mean(), line.decimals, stat.Max, remark)
		}
	}
	p.line("  %-34s %12d", "dropped calls, on all ranks", figure{p.v.Dropped().At(0, "dropped")})
}
