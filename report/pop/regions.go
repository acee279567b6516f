package pop

import (
	"cmp"
	"maps"
	"slices"

	"goipm/report/profile"
)

// ParallelRegion is one parallel region and what it cost.
type ParallelRegion struct {
	Name string // its place in the source
	Site profile.SiteKey
	*profile.ParallelTotal
	// Efficiency is the useful share of the core time that the region held.
	Efficiency profile.Value
	// Share is its part of the loss in OpenMP region efficiency. The regions' shares add up to 1, if anything was lost.
	Share profile.Value
	// Loss is the same as a share of the job's core time. The losses add up to
	// 1 less the additive OpenMP region efficiency.
	Loss profile.Value
}

// ParallelRegions returns the regions of the window: first the one that lost the most or, where that is not known, ran longest.
func ParallelRegions(s *profile.Summary, e Efficiencies) []ParallelRegion {
	regions := byPlace(s, s.OpenMP.Regions)
	whole := e.Additive[OpenMPRegion]
	var lost float64
	for _, region := range regions {
		lost += lostIn(region.ParallelTotal)
	}
	for i := range regions {
		region := &regions[i]
		if !whole.Known {
			region.withhold(whole.Reason)
			continue
		}
		region.Efficiency = profile.NotMeasured("the main thread spent no time in it outside MPI")
		if region.Held > 0 {
			region.Efficiency = profile.Measured(unit(float64(region.Useful / region.Held)))
		}
		region.Share = profile.Measured(0)
		if lost > 0 {
			region.Share.Number = lostIn(region.ParallelTotal) / lost
		}
		region.Loss = profile.Measured(region.Share.Number * (1 - whole.Number))
	}
	sortRegions(regions)
	return regions
}

// EarlyRegions returns the regions that ran before the window, the longest first.
func EarlyRegions(s *profile.Summary) []ParallelRegion {
	regions := byPlace(s, s.OpenMP.Early)
	for i := range regions {
		regions[i].withhold("it ran before MPI_Init had returned")
	}
	sortRegions(regions)
	return regions
}

func lostIn(total *profile.ParallelTotal) float64 { return float64(max(total.Held-total.Useful, 0)) }

func (r *ParallelRegion) withhold(reason string) {
	absent := profile.NotMeasured(reason)
	r.Efficiency, r.Share, r.Loss = absent, absent, absent
}

// byPlace joins the copies that a compiler made of one region, as it does for each instance of a template.
func byPlace(s *profile.Summary, totals map[profile.SiteKey]*profile.ParallelTotal) []ParallelRegion {
	type place struct{ name, file string }
	var regions []ParallelRegion
	index := map[place]int{}
	for _, site := range slices.SortedFunc(maps.Keys(totals), profile.SiteKey.Compare) {
		key := place{name: s.DescribeParallel(site, totals[site])}
		if known := s.Places[site]; known != nil {
			key.file = known.Source.File
		}
		i, ok := index[key]
		if !ok {
			i, index[key] = len(regions), len(regions)
			regions = append(regions, ParallelRegion{Name: key.name, Site: site, ParallelTotal: &profile.ParallelTotal{}})
		}
		regions[i].Merge(totals[site])
	}
	return regions
}

func sortRegions(regions []ParallelRegion) {
	slices.SortStableFunc(regions, func(a, b ParallelRegion) int {
		return cmp.Or(cmp.Compare(b.Share.Number, a.Share.Number), cmp.Compare(b.Wall.Sum, a.Wall.Sum))
	})
}
