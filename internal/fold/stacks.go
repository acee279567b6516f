package fold

import (
	"cmp"
	"encoding/binary"
	"slices"

	"goipm/report/profile"
)

// foldStacks keeps the most frequent stacks whole, in half of the room. The
// others lose their callers, and the rarest of those their instruction too.
func foldStacks(r *profile.Rank, most int) {
	samples := *r.Samples
	stacks := slices.Clone(samples.Stacks)
	cutRare := func(kept, depth int) {
		kept = min(kept, len(stacks))
		stacks = append(stacks[:kept], mergeStacks(stacks[kept:kept], stacks[kept:], func(s *profile.Stack) {
			s.Sites, s.Cut, s.Thread = s.Sites[:min(len(s.Sites), depth)], s.Cut || len(s.Sites) > depth, min(s.Thread, 1)
		})...)
	}
	byTime := func(a, b profile.Stack) int { return cmp.Compare(b.Time, a.Time) }
	slices.SortStableFunc(stacks, byTime)
	cutRare(most/2, 1)
	if len(stacks) > most {
		slices.SortStableFunc(stacks[most/2:], byTime)
		bare := mergeStacks(nil, stacks, func(s *profile.Stack) { s.Sites, s.Cut, s.Thread = nil, s.Cut || len(s.Sites) > 0, min(s.Thread, 1) })
		cutRare(max(most-len(bare), 0), 0)
	}
	samples.Stacks, r.Samples = stacks, &samples
	Warn(r, Stacks)
}

// mergeStacks returns changed copies of the stacks, with the equal ones added up. room is as for mergedInto.
func mergeStacks(room, stacks []profile.Stack, change func(*profile.Stack)) []profile.Stack {
	type key struct {
		sites, call    string
		thread, region int
		cut            bool
	}
	var sites []byte
	return mergedInto(room, stacks, func(s *profile.Stack) key {
		change(s)
		sites = sites[:0]
		for _, site := range s.Sites {
			sites = binary.AppendVarint(sites, int64(site))
		}
		return key{string(sites), s.Call, s.Thread, s.Region, s.Cut}
	}, func(sum, s *profile.Stack) { sum.Count, sum.Time = sum.Count+s.Count, sum.Time+s.Time })
}
