package pop

import "goipm/report/profile"

// OfRegion returns a region's multiplicative Parallel, LoadBalance and Communication,
// of MPI only, over the ranks that entered it. Its runtime is its longest on any rank.
func OfRegion(region *profile.RegionTotal) Scheme {
	runtime, work := region.Wall.Max, region.Useful
	return Scheme{
		Parallel:      ratio(work.Mean(), runtime, "the region has no time"),
		LoadBalance:   ratio(work.Mean(), work.Max, "the region has no time outside MPI"),
		Communication: ratio(work.Max, runtime, "the region has no time"),
	}
}

func ratio(part, whole float64, reason string) profile.Value {
	if whole <= 0 {
		return profile.NotMeasured(reason)
	}
	return profile.Measured(part / whole)
}
