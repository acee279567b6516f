package pop

import "goipm/report/profile"

// OfRegion returns a region's multiplicative Parallel, LoadBalance and Communication,
// of MPI only, over the ranks that entered it. Its runtime is its longest on any rank.
func OfRegion(region *profile.RegionTotal) Scheme {
	if region.Wall.Max <= 0 {
		return Scheme{}
	}
	return OfTimes(region.Wall.Max, profile.Measured(region.Useful.Mean()), profile.Measured(region.Useful.Max), profile.Value{}).Multiplicative
}
