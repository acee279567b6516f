package fold

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

// foldCommunicators keeps those that took longest, and sums the rest in one without a size.
func foldCommunicators(r *profile.Rank, most int) {
	list := slices.Clone(r.Communicators.List)
	slices.SortStableFunc(list, func(a, b profile.Communicator) int { return cmp.Compare(b.Time, a.Time) })
	var kept []profile.Communicator
	var others profile.Communicator
	for _, c := range list {
		if c.Size > 0 && len(kept) < most-1 {
			kept = append(kept, c)
			continue
		}
		others.Count, others.Time, others.Bytes = others.Count+c.Count, others.Time+c.Time, profile.AddBytes(others.Bytes, c.Bytes)
	}
	r.Communicators = &profile.Communicators{Partial: r.Communicators.Partial, List: append(kept, others)}
}
