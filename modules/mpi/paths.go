package mpi

import (
	"cmp"
	"maps"
	"slices"

	"goipm/record/event"
	"goipm/record/statefile"
)

// pathsByTime returns the paths in the tables, those that took longest first, with the computing before them as in package fold.
func pathsByTime(t *tables) []uint64 {
	times := map[uint64]uint64{}
	for _, entry := range t.all {
		if site := entry.Key.Signature().Site; statefile.IsPath(site) {
			times[site] += entry.Total + entry.Before
		}
	}
	return slices.SortedFunc(maps.Keys(times), func(a, b uint64) int { return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a, b)) })
}

// reunite takes the paths from the requests of each site at which a full table has kept the path
// of only a posting or only its completion. settle would not find the one for the other.
func reunite(rows []row, frames statefile.Frames) {
	bare := func(r *row) origin { return origin{frames.Innermost(r.Site), r.Call, r.Region} }
	pathless, completed := map[origin]bool{}, map[origin]bool{}
	for i := range rows {
		if r := &rows[i]; !statefile.IsPath(r.Site) {
			pathless[r.origin()] = true
		}
		if r := &rows[i]; r.Role == event.Settles || r.Role == event.Cancels {
			completed[bare(r)] = true
		}
	}
	for i := range rows {
		if o := bare(&rows[i]); pathless[o] && completed[o] {
			rows[i].Site = o.site
		}
	}
}
