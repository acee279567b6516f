package replay

import (
	"maps"
	"math"
	"slices"

	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// keptSteps is how many steps of a path stay apart before they are summed.
const keptSteps = 256

// step is the last stretch of a critical path. Each thread has the path that
// leads to where it is; a call that waited takes over its partner's. Paths
// share their past, and the collector frees those that no thread follows.
type step struct {
	before      *step
	total       *pathSum // if set, it stands for this step and all before it
	depth       int64
	rank, site  int32
	end, length float64
	computes    bool
}

type pathSum struct {
	ranks  map[int]float64
	sites  map[int32]pathTime
	course [overviewSlices]int32 // the rank plus 1
}

type pathTime struct{ compute, mpi float64 }

// then returns the path with a step added. s may be nil.
func (s *step) then(next step, slice float64) *step {
	next.before = s
	if s != nil {
		next.depth = s.depth + 1
	}
	if next.depth%keptSteps == 0 {
		// Sum an old step, not this one: most paths pass through it, so one sum serves them all.
		old := s
		for old != nil && old.total == nil && old.depth > next.depth-keptSteps {
			old = old.before
		}
		if old != nil && old.total == nil {
			old.total, old.before = old.sum(slice), nil
		}
	}
	return &next
}

func (s *step) sum(slice float64) *pathSum {
	base := s
	for base != nil && base.total == nil {
		base = base.before
	}
	sum := pathSum{ranks: map[int]float64{}, sites: map[int32]pathTime{}}
	if base != nil {
		sum = *base.total
		sum.ranks, sum.sites = maps.Clone(sum.ranks), maps.Clone(sum.sites)
	}
	for ; s != base; s = s.before {
		sum.ranks[int(s.rank)] += s.length
		time := sum.sites[s.site]
		if s.computes {
			time.compute += s.length
		} else {
			time.mpi += s.length
		}
		sum.sites[s.site] = time
		for i := max(math.Ceil((s.end-s.length)/slice-0.5), 0); i < overviewSlices && (i+0.5)*slice < s.end; i++ {
			sum.course[int(i)] = s.rank + 1
		}
	}
	return &sum
}

func (p *pathSum) result(t *trace.Trace) profile.CriticalPath {
	var path profile.CriticalPath
	for _, rank := range worst(p.ranks) {
		path.Ranks = append(path.Ranks, profile.PathRank{Rank: rank, Time: profile.Seconds(p.ranks[rank])})
	}
	for site, time := range p.sites {
		path.Sites = append(path.Sites,
			profile.PathSite{SiteCall: t.Sites[site], Compute: profile.Seconds(time.compute), MPI: profile.Seconds(time.mpi)})
	}
	slices.SortFunc(path.Sites, profile.PathSite.Order)
	for _, site := range path.Sites {
		path.Compute += site.Compute
		path.MPI += site.MPI
	}
	for _, rank := range p.course {
		path.Course = append(path.Course, int(rank)-1)
	}
	return path
}
