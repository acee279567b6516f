package callpath

import (
	"cmp"
	"slices"

	"goipm/report/profile"
	"goipm/report/waits"
)

// Wait is the part of some calls' time in which they waited for other ranks.
type Wait struct {
	Time     profile.Seconds
	Known    bool // false where the time of the calls could not be divided
	Estimate bool
}

// Add sums other into w.
func (w *Wait) Add(other Wait) {
	*w = Wait{w.Time + other.Time, w.Known || other.Known, w.Estimate || other.Estimate}
}

// bytesPerCall take about as long to move as a call takes to start, on any network.
const bytesPerCall = 8192

// Waiting divides each site's waiting among its paths. They share its transfer by their calls and bytes, and the rest of
// their time is waiting. Only a replayed site with one path is exact. split is by line of source.
func (p *Paths) Waiting(split *waits.Split) map[*Path]Wait {
	waiting := map[*Path]Wait{}
	weight := func(path *Path) float64 {
		return float64(max(path.Count, 1)) + float64(max(path.Bytes, 0))/bytesPerCall
	}
	for at, paths := range p.through {
		site, ok := split.Sites[at]
		if !ok {
			continue
		}
		transfer, weights := -site.Wait, 0.0
		for _, path := range paths {
			transfer, weights = transfer+path.Time, weights+weight(path)
		}
		// The fastest come first, since what they have no time for falls to the others.
		paths = slices.Clone(paths)
		slices.SortStableFunc(paths, func(a, b *Path) int { return cmp.Compare(float64(a.Time)/weight(a), float64(b.Time)/weight(b)) })
		for _, path := range paths {
			own := min(path.Time, max(transfer, 0)*profile.Seconds(weight(path)/max(weights, weight(path))))
			transfer, weights = transfer-own, weights-weight(path)
			if site.Wait <= 0 {
				own = path.Time // and no rounding error passes for waiting
			}
			waiting[path] = Wait{path.Time - own, true, site.Wait > 0 && (!split.Replayed || len(paths) > 1)}
		}
	}
	return waiting
}
