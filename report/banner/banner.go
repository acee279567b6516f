// Package banner writes IPM's banner, followed by goipm's own lines. IPM's
// lines keep their word positions, since sites' scripts pick figures from them.
package banner

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/report/xmllog"
)

const gibibyte = 1 << 30

// Text returns the terse or the full banner.
func Text(r *analysis.Report, full bool) string {
	p := &page{r: r, s: r.Summary}
	p.header()
	p.table()
	if full {
		p.calls(p.s.Calls, ioCalls(p.s), p.wall().Sum)
	}
	p.blank()
	p.rule()
	if paths := p.s.ShownRegions(); full && len(paths) > 1 {
		for _, path := range paths {
			p.region(path)
		}
	}
	p.own(full)
	return p.out.String()
}

func (p *page) header() {
	job := &p.s.Job
	version := xmllog.IPMVersion
	if job.ByIPM() && job.Version != "" {
		version = safetext.Line(job.Version)
	}
	p.out.WriteString("##IPMv" + version + strings.Repeat("#", 56) + "\n")
	p.blank()
	host := ""
	if len(p.s.Rows) > 0 {
		host = p.s.Rows[0].Host
	}
	p.line("command   : %-26s", job.Command)
	p.pair("start", date(job.Start), "host", fmt.Sprintf("%-16s", cmp.Or(host, "unknown")))
	p.pair("stop", date(job.End), "wallclock", fmt.Sprintf("%.2f", p.s.Wall()))
	inMPI := notMeasured
	if !p.s.MPIOff() {
		inMPI = p.percent(p.mpi().Sum)
	}
	p.pair("mpi_tasks", fmt.Sprintf("%d on %d nodes", p.s.Size(), p.s.Hosts()), "%comm", inMPI)
	p.openMPHeader()
	p.ioHeader()
	memory := unmeasured
	if stat, known := p.s.Memory(); known {
		memory = fmt.Sprintf("%.2f", stat.Sum/gibibyte)
	}
	p.pair("mem [GB]", memory, "gflop/sec", p.gflops())
	p.blank()
}

// date always has five words, as scripts expect.
func date(t time.Time) string {
	if t.IsZero() {
		return "--- --- -- --:--:-- ----"
	}
	return t.Format("Mon Jan 02 15:04:05 2006")
}

func (p *page) wall() profile.Stat {
	return p.seconds(func(row *profile.Row) profile.Seconds { return row.Wall })
}

func (p *page) mpi() profile.Stat { return p.seconds(mpiTime) }

func mpiTime(row *profile.Row) profile.Seconds { return row.MPI }

// ifMPI hides a figure that the mpi module did not measure.
func (p *page) ifMPI(stat profile.Stat) profile.Stat {
	if p.s.MPIOff() {
		return profile.Stat{}
	}
	return stat
}

func (p *page) table() {
	p.columns()
	p.row("wallclock", p.wall())
	p.row("MPI", p.ifMPI(p.mpi()))
	p.openMPTimes()
	p.ioTimes()
	p.line("%%wall     :")
	p.shareRow("  MPI", p.ifMPI(p.shares(mpiTime)))
	p.openMPShares()
	p.ioShares()
	p.line("#calls    :")
	p.countRow("  MPI", p.ifMPI(p.s.Stat(func(row *profile.Row) float64 { return float64(row.Calls) })))
	p.ioCounts()
	p.memoryRow()
}

func (p *page) memoryRow() {
	stat, known := p.s.Memory()
	if !known {
		stat = profile.Stat{}
	}
	p.row("mem [GB]", scaled(stat, 1.0/gibibyte))
}

func (p *page) calls(mpi, files map[string]*profile.CallTotal, wall float64) {
	var calls map[string]*profile.CallTotal
	profile.MergeTotals(&calls, mpi)
	profile.MergeTotals(&calls, files)
	p.blank()
	p.line("%34s %14s %14s", "[time]", "[count]", "<%wall>")
	for _, name := range profile.ByTime(calls) {
		call, share := calls[name], unmeasured
		if wall > 0 {
			share = fmt.Sprintf("%.2f", 100*call.Time.Sum/wall)
		}
		if call.Count > 0 {
			p.line("%-20s    %10.2f     %10d     %10s", name, call.Time.Sum, call.Count, share)
		}
	}
}

func (p *page) region(path string) {
	region := p.s.Regions[path]
	names := strings.Split(path, profile.RegionSeparator)
	// As in IPM, a rank that never entered the region counts as 0.
	all := func(stat profile.Stat) profile.Stat {
		if stat.N == 0 {
			return stat
		}
		return stat.Over(stat.N + len(p.s.Rows) - region.Count.N)
	}
	p.rule()
	p.line("region    :'%s'", names[len(names)-1])
	if path != profile.NoRegion {
		p.line("nesting   :'ipm_main' -> '%s'  ", strings.Join(names, "' -> '"))
	}
	p.columns()
	p.row("wallclock", all(region.Wall))
	p.row("MPI", p.ifMPI(all(region.MPI)))
	p.regionOpenMPTimes(path)
	p.line("%%wall     :")
	p.shareRow("  MPI", p.ifMPI(all(region.MPIShare)))
	p.regionOpenMPShares(path)
	p.line("#calls    :")
	p.countRow("  MPI", p.ifMPI(all(region.Count)))
	p.memoryRow()
	p.calls(region.Calls, p.s.IO.InRegion(path), region.Wall.Sum)
	p.regionCounters(path)
	p.blank()
	p.rule()
}
