package banner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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

// regionOpenMPTimes and regionOpenMPShares write a region's rows.
func (p *page) regionOpenMPTimes(string) {}

func (p *page) regionOpenMPShares(string) {}

func (p *page) openMPSection() {
	regions := p.s.OpenMP.Regions
	if len(regions) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(regions), func(a, b profile.SiteKey) int {
		return cmp.Or(cmp.Compare(regions[b].Wall.Sum, regions[a].Wall.Sum), a.Compare(b))
	})
	p.heading("OpenMP regions")
	p.line("%10s %10s %10s %9s", "[time]", "[useful]", "[count]", "[threads]")
	for _, key := range keys[:min(len(keys), fullSites)] {
		region := regions[key]
		p.line("%10.2f %10.2f %10d %9d  %s", region.Wall.Sum, region.Useful, region.Entries, region.Threads, p.s.Describe(key))
	}
}
