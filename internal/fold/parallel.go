package fold

import (
	"cmp"
	"maps"
	"slices"

	"goipm/report/profile"
)

// foldParallel sums the shortest parallel regions as the unknown site, thread by thread.
func foldParallel(r *profile.Rank, most int) {
	type setting struct {
		site, within           int
		nested, early, foreign bool
	}
	openMP := *r.OpenMP
	walls, records, unnamed := map[int]profile.Seconds{}, map[int]int{}, map[setting]bool{}
	for _, p := range openMP.Regions {
		walls[p.Site] += p.Wall
		records[p.Site]++
		unnamed[setting{0, p.Within, p.Nested, p.Early, p.Foreign}] = true
	}
	kept, used := map[int]int{}, len(unnamed)
	for _, site := range slices.SortedFunc(maps.Keys(walls), func(a, b int) int { return cmp.Or(cmp.Compare(walls[b], walls[a]), a-b) }) {
		if used += records[site]; used <= most {
			kept[site] = site
		}
	}
	openMP.Regions = merged(openMP.Regions, func(p *profile.Parallel) setting {
		if p.Site, p.Within = kept[p.Site], kept[p.Within]; p.Site == 0 {
			p.Caller = 0
		}
		return setting{p.Site, p.Within, p.Nested, p.Early, p.Foreign}
	}, addParallel)
	if len(openMP.Regions) < len(r.OpenMP.Regions) {
		r.OpenMP = &openMP
		Warn(r, ParallelRegions)
	}
}

func addParallel(sum, p *profile.Parallel) {
	sum.Entries, sum.Wall, sum.MainMPI, sum.Serial = sum.Entries+p.Entries, sum.Wall+p.Wall, sum.MainMPI+p.MainMPI, sum.Serial+p.Serial
	threads := make([]profile.ThreadTimes, max(len(sum.Threads), len(p.Threads))) // the first are still the whole rank's
	copy(threads, sum.Threads)
	for number, thread := range p.Threads {
		threads[number].Add(thread)
	}
	sum.Threads = threads
}
