package pop

import "goipm/report/profile"

// OfRegion returns a region's multiplicative Parallel, LoadBalance and Communication,
// of MPI only, over the ranks that entered it. Its runtime is its longest on any rank.
// Where waiting for GPUs was timed it has Offload too, which is a factor of Parallel.
func OfRegion(region *profile.RegionTotal) Scheme {
	if region.Wall.Max <= 0 {
		return Scheme{}
	}
	scheme := OfTimes(region.Wall.Max, profile.Measured(region.Useful.Mean()), profile.Measured(region.Useful.Max), profile.Value{}).Multiplicative
	if region.GPU.N > 0 {
		offload := profile.Measured(unit(1 - profile.Share(region.GPU.Sum, region.Useful.Sum)))
		scheme[Offload], scheme[Parallel] = offload, product(scheme[Parallel], offload)
	}
	return scheme
}
