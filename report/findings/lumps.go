package findings

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

// longestFirst returns the stretches of a rank in detail by their falling length; nil if it has none.
func (r *run) longestFirst(rank int) []profile.ComputingStretches {
	i := slices.IndexFunc(r.Timing.Details, func(d profile.RankDetail) bool { return d.Rank == rank })
	if i < 0 {
		return nil
	}
	list := slices.DeleteFunc(slices.Clone(r.Timing.Details[i].Computing.Stretches), func(s profile.ComputingStretches) bool { return s.Count <= 0 })
	slices.SortStableFunc(list, func(a, b profile.ComputingStretches) int {
		return cmp.Compare(b.Computing/profile.Seconds(b.Count), a.Computing/profile.Seconds(a.Count))
	})
	return list
}

// firstOf returns the computing of the first n stretches of a list.
func firstOf(list []profile.ComputingStretches, n int64) (seconds float64) {
	for _, s := range list {
		taken := min(s.Count, n)
		seconds, n = seconds+float64(s.Computing)*float64(taken)/float64(s.Count), n-taken
	}
	return seconds
}

// lumps returns the number and the seconds of the few stretches that hold most of the busiest rank's lead; 0 if there are none.
// They are few if as many of another rank's longest hold little of its work: a smaller domain would then shorten the wrong ones.
// This needs no count of steps, so it holds where the counted loop is an outer one.
func (r *run) lumps() (n int64, seconds float64) {
	const mostOfLead, littleOfWork = 2.0 / 3, 0.25
	if len(r.aside) > 0 {
		return 0, 0 // the longest stretches may be those of a finding with a time
	}
	var light *profile.Row
	for _, detail := range r.Timing.Details {
		if row := r.Row(detail.Rank); row != nil && r.workOf(row) <= r.work.Mean() && (light == nil || r.workOf(row) > r.workOf(light)) {
			light = row
		}
	}
	if light == nil {
		return 0, 0
	}
	others := r.longestFirst(light.Rank)
	for _, s := range r.longestFirst(r.work.MaxRank) {
		n, seconds = n+s.Count, seconds+float64(s.Computing)
		theirs := firstOf(others, n)
		if len(others) == 0 || theirs > littleOfWork*r.workOf(light) {
			break
		}
		// A rank with more of all work has its longest stretches longer too, but the rest as well.
		if seconds-theirs >= mostOfLead*(r.work.Max-r.workOf(light)) {
			return n, seconds
		}
	}
	return 0, 0
}
