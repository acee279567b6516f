package fold

import "goipm/report/profile"

// The profile over time has a fixed size, which the default limits leave whole.
const intervalsShare = 10

// withShortIntervals returns r, or a copy whose intervals take no more than their share of the limit.
func withShortIntervals(r *profile.Rank, limit int) *profile.Rank {
	size := func(v *profile.Intervals) int { return measure(&profile.Rank{Intervals: v}) - measure(&profile.Rank{}) }
	if r.Intervals == nil || size(r.Intervals) <= limit/intervalsShare {
		return r
	}
	folded, v := *r, &profile.Intervals{Width: r.Intervals.Width, List: r.Intervals.List}
	for len(v.List) > 1 && size(v) > limit/intervalsShare {
		v = v.Halved()
	}
	folded.Intervals, folded.Warnings = v.Rounded(), append([]string(nil), r.Warnings...)
	if len(v.List) < len(r.Intervals.List) {
		Warn(&folded, Intervals)
	}
	return &folded
}
