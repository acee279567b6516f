package banner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/internal/version"
	"goipm/report/profile"
	"goipm/report/safetext"
)

const gibibyte = 1 << 30

// ipm writes the lines that IPM has.
func (p *page) ipm(full bool) {
	p.header()
	p.overRanks()
	if full && p.v.For("Calls") == p.v {
		p.callsAndRegions()
		return
	}
	p.blank()
	p.rule()
}

func (p *page) callsAndRegions() {
	p.calls(p.v.Calls(), p.v.PosixCalls(), p.total("wallclock").Sum)
	p.blank()
	p.rule()
	if regions := p.v.Regions(); regions.Len > 1 {
		for row, path := range p.s.ShownRegions() {
			p.region(regions, row, path)
		}
	}
}

// total returns a quantity of the view's Totals. It is of no ranks if it was not measured.
func (p *page) total(key string) profile.Stat { return p.totals.At(0, key).Stat() }

// has reports whether the job has the lines of a quantity of the Totals, measured or not.
func (p *page) has(key string) bool { return !p.totals.At(0, key).IsBlank() }

// ifMeasured hides a quantity that derives from one of the Totals that was not measured.
func (p *page) ifMeasured(key string, stat profile.Stat) profile.Stat {
	if p.total(key).N == 0 {
		return profile.Stat{}
	}
	return stat
}

func (p *page) header() {
	job, about := &p.s.Job, version.IPM
	if job.ByIPM() && job.Version != "" {
		about = safetext.Line(job.Version)
	}
	p.out.WriteString("##IPMv" + about + strings.Repeat("#", 56) + "\n")
	p.blank()
	host := ""
	if len(p.s.Rows) > 0 {
		host = p.s.Rows[0].Host
	}
	p.line("command   : %-26s", job.Command)
	p.pair("start", date(job.Start), "host", fmt.Sprintf("%-16s", cmp.Or(host, "unknown")))
	p.pair("stop", date(job.End), "wallclock", fmt.Sprintf("%.2f", p.s.Wall()))
	p.pair("mpi_tasks", fmt.Sprintf("%d on %d nodes", p.s.Size(), p.s.Hosts()), "%comm", p.percent("mpi"))
	if p.has("openmp") {
		p.pair("omp_thrds", fmt.Sprintf("%d", figure{p.v.For("OpenMP").OpenMP().At(0, "threads")}), "%omp", p.percent("openmp"))
	}
	if p.has("file_io") {
		p.pair("files", fmt.Sprintf("%d", figure{p.ofFiles("files")}), "%i/o", p.percent("file_io"))
	}
	memory := scale(p.totals.At(0, "peak_memory"), 1.0/gibibyte)
	p.pair("mem [GB]", fmt.Sprintf("%.2f", memory), "gflop/sec", p.v.Computation().At(0, "gflops").Value().Text("%.2f"))
	p.blank()
}

// ofFiles returns a figure of the file calls, which a part of a run does not have.
func (p *page) ofFiles(key string) tab.Cell {
	if p.s.Part != nil {
		return tab.NotMeasured(profile.OnlyOfWholeRun)
	}
	return p.v.IO().At(0, key)
}

// pair writes a line of the header.
func (p *page) pair(left, leftValue, right, rightValue string) {
	p.line("%-9s : %-26s %-9s : %s", left, leftValue, right, rightValue)
}

// percent writes one of the Totals as a percentage of all ranks' time.
func (p *page) percent(key string) string {
	if part, wall := p.total(key), p.total("wallclock").Sum; part.N > 0 && wall > 0 {
		return fmt.Sprintf("%.2f", 100*part.Sum/wall)
	}
	return number.NotMeasured
}

// date always has five words, as scripts expect.
func date(t time.Time) string {
	if t.IsZero() {
		return "--- --- -- --:--:-- ----"
	}
	return t.Format("Mon Jan 02 15:04:05 2006")
}

// shares describes one of the Totals as a share of each rank's own time, as IPM does.
func (p *page) shares(key string, of func(*profile.Row) profile.Seconds) profile.Stat {
	return p.ifMeasured(key, p.s.Stat(func(row *profile.Row) float64 { return profile.Share(of(row), row.Wall) }))
}

func (p *page) overRanks() {
	p.columns()
	p.row("wallclock", p.total("wallclock"))
	p.row("MPI", p.total("mpi"))
	if p.has("openmp") {
		p.row("OMP", p.total("openmp"))
		p.row("OMP idle", p.total("openmp_idle"))
	}
	if p.has("file_io") {
		p.row("I/O", p.total("file_io"))
	}
	p.line("%%wall     :")
	p.shareRow("  MPI", p.shares("mpi", func(row *profile.Row) profile.Seconds { return row.MPI }))
	if p.has("openmp") {
		p.shareRow("  OMP", p.shares("openmp", func(row *profile.Row) profile.Seconds { return row.Team.Wall }))
	}
	if p.has("file_io") {
		p.shareRow("  I/O", p.shares("file_io", func(row *profile.Row) profile.Seconds { return row.FileIO }))
	}
	p.line("#calls    :")
	p.countRow("  MPI", p.total("mpi_calls"))
	if p.has("file_io") {
		p.countRow("  I/O", padded(p.ofFiles("count").Stat(), len(p.s.Rows)))
		p.row("I/O [GB]", scaled(padded(p.ofFiles("bytes").Stat(), len(p.s.Rows)), 1.0/gibibyte))
	}
	p.memoryRow()
}

func (p *page) memoryRow() { p.row("mem [GB]", scaled(p.total("peak_memory"), 1.0/gibibyte)) }

// calls lists MPI's functions and those of files together, by falling time.
func (p *page) calls(mpi, files *tab.Table, wall float64) {
	type call struct {
		name        string
		time, count float64
	}
	var calls []call
	for _, t := range []*tab.Table{mpi, files} {
		for row := range t.Len {
			calls = append(calls, call{t.RowName(row), t.At(row, "seconds").Value().Number, t.At(row, "count").Value().Number})
		}
	}
	slices.SortFunc(calls, func(a, b call) int {
		return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(b.count, a.count), cmp.Compare(a.name, b.name))
	})
	p.blank()
	p.line("%34s %14s %14s", "[time]", "[count]", "<%wall>")
	for _, c := range calls {
		if c.count > 0 {
			p.line("%-20s    %10.2f     %10.0f     %10.2f", c.name, c.time, c.count, figure{tab.Ratio(100*c.time, wall)})
		}
	}
}

func (p *page) region(regions *tab.Table, row int, path string) {
	region, names := p.s.Regions[path], strings.Split(path, profile.RegionSeparator)
	// As in IPM, a rank that never entered the region counts as 0.
	all := func(stat profile.Stat) profile.Stat { return padded(stat, stat.N+len(p.s.Rows)-region.Count.N) }
	wall := regions.At(row, "wallclock").Stat()
	named := cmp.Or(p.s.OpenMP.Named[path], &profile.NamedTotal{})
	threads := func(stat profile.Stat) profile.Stat { return p.ifMeasured("openmp", stat.Over(len(p.s.Rows))) }
	p.rule()
	p.line("region    :'%s'", names[len(names)-1])
	if path != profile.NoRegion {
		p.line("nesting   :'ipm_main' -> '%s'  ", strings.Join(names, "' -> '"))
	}
	p.columns()
	p.row("wallclock", all(wall))
	p.row("MPI", all(regions.At(row, "mpi").Stat()))
	if len(p.s.OpenMP.Named) > 0 {
		p.row("OMP", threads(named.Wall))
		p.row("OMP idle", threads(named.Idle))
	}
	p.line("%%wall     :")
	p.shareRow("  MPI", p.ifMeasured("mpi", all(region.MPIShare)))
	if len(p.s.OpenMP.Named) > 0 {
		p.shareRow("  OMP", threads(named.Share))
	}
	p.line("#calls    :")
	p.countRow("  MPI", all(regions.At(row, "mpi_calls").Stat()))
	p.memoryRow()
	p.calls(p.v.RegionCalls(path), p.v.RegionPosixCalls(path), wall.Sum)
	if events := p.v.RegionEvents(path); events.Len > 0 {
		p.counts(events, path)
	}
	p.blank()
	p.rule()
}

// padded counts as 0 those of n ranks that lack a quantity, unless all do.
func padded(stat profile.Stat, n int) profile.Stat {
	if stat.N == 0 {
		return stat
	}
	return stat.Over(n)
}

func scaled(stat profile.Stat, factor float64) profile.Stat {
	stat.Sum, stat.Min, stat.Max = stat.Sum*factor, stat.Min*factor, stat.Max*factor
	return stat
}

func (p *page) columns() { p.line("          :       [total]        <avg>          min          max") }

// The rows of IPM's table say "not measured" for a Stat of no ranks.

func (p *page) row(label string, stat profile.Stat) {
	p.cells(label, stat, "%10.2f   %10.2f   %10.2f   %10.2f ", stat.Sum, stat.Mean(), stat.Min, stat.Max)
}

func (p *page) shareRow(label string, stat profile.Stat) {
	p.cells(label, stat, "%23.2f   %10.2f   %10.2f ", 100*stat.Mean(), 100*stat.Min, 100*stat.Max)
}

func (p *page) countRow(label string, stat profile.Stat) {
	p.cells(label, stat, "%10d   %10d   %10d   %10d", int64(stat.Sum), int64(stat.Mean()), int64(stat.Min), int64(stat.Max))
}

func (p *page) cells(label string, stat profile.Stat, format string, figures ...any) {
	if stat.N == 0 {
		p.line("%-9s :  %s", label, number.NotMeasured)
	} else {
		p.line("%-9s :    %s", label, fmt.Sprintf(format, figures...))
	}
}
