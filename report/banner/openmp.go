package banner

import (
	"fmt"

	"goipm/report/pop"
	"goipm/report/profile"
)

func (p *page) threads() int {
	return int(p.s.Stat(func(row *profile.Row) float64 { return float64(row.Team.Threads) }).Max)
}

func parallelTime(row *profile.Row) profile.Seconds { return row.Team.Wall }

// hasOpenMP is false for a log of IPM that has a number of threads but no times.
func (p *page) hasOpenMP() bool { return p.seconds(parallelTime).Sum > 0 }

func (p *page) openMPHeader() {
	if p.hasOpenMP() {
		p.pair("omp_thrds", fmt.Sprint(p.threads()), "%omp", p.percent(p.seconds(parallelTime).Sum))
	}
}

func (p *page) openMPTimes() {
	if p.hasOpenMP() {
		p.row("OMP", p.seconds(parallelTime))
		p.row("OMP idle", p.seconds(func(row *profile.Row) profile.Seconds {
			return row.Team.Idle / profile.Seconds(max(row.Team.Threads, 1))
		}))
	}
}

func (p *page) openMPShares() {
	if p.hasOpenMP() {
		p.shareRow("  OMP", p.shares(parallelTime))
	}
}

// namedOpenMP returns a region's OpenMP times over all ranks. It is false where the run has none for any region.
func (p *page) namedOpenMP(path string) (profile.NamedTotal, bool) {
	var total profile.NamedTotal
	if known := p.s.OpenMP.Named[path]; known != nil {
		total = *known
	}
	ranks := len(p.s.Rows)
	return profile.NamedTotal{Wall: total.Wall.Over(ranks), Idle: total.Idle.Over(ranks), Share: total.Share.Over(ranks)},
		len(p.s.OpenMP.Named) > 0
}

func (p *page) regionOpenMPTimes(path string) {
	if total, ok := p.namedOpenMP(path); ok {
		p.row("OMP", total.Wall)
		p.row("OMP idle", total.Idle)
	}
}

func (p *page) regionOpenMPShares(path string) {
	if total, ok := p.namedOpenMP(path); ok {
		p.shareRow("  OMP", total.Share)
	}
}

func (p *page) openMPSection() {
	p.parallelRegions("OpenMP regions (useful and idle are summed over the threads)", pop.ParallelRegions(p.s, p.r.POP))
	p.parallelRegions("OpenMP regions before MPI_Init returned, which are in no figure above", pop.EarlyRegions(p.s))
}

func (p *page) parallelRegions(title string, regions []pop.ParallelRegion) {
	if len(regions) == 0 {
		return
	}
	p.heading("%s", title)
	p.line("%8s %9s %8s %9s %9s %10s", "[time]", "[useful]", "[idle]", "[count]", "[threads]", "<%loss>")
	for _, region := range regions[:min(len(regions), fullSites)] {
		sum, share, name := profile.SumThreads(region.ByThread), unmeasured, region.Name
		if region.Share.Known {
			share = fmt.Sprintf("%.2f", 100*region.Share.Number)
		}
		if region.Nested {
			name += " (nested)"
		}
		p.line("%8.2f %9.2f %8.2f %9d %9d %10s  %s", region.Wall.Sum, sum.Useful, sum.Idle(), region.Entries, region.Threads, share, name)
	}
	if more := len(regions) - fullSites; more > 0 {
		p.line("  and %d more, which goipm parse lists", more)
	}
}
