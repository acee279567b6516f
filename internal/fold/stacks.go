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
	if samples.Unasked && most == 0 {
		samples.Stacks, samples.Stretches, samples.Absent, r.Samples = nil, nil, "the log had no room for samples; raise IPM_LOG_LIMIT", &samples
		return
	}
	stacks := slices.Clone(samples.Stacks)
	samples.Stretches = foldStretches(samples.Stretches, stacks, most/4)
	cutRare := func(kept, depth int) {
		kept = min(kept, len(stacks))
		stacks = append(stacks[:kept], mergeStacks(stacks[kept:kept], stacks[kept:], func(s *profile.Stack) {
			s.Sites, s.Cut, s.Thread = s.Sites[:min(len(s.Sites), depth)], s.Cut || len(s.Sites) > depth, min(s.Thread, 1)
			if depth == 0 {
				s.Stretch, s.BeforeSend = 0, false
			}
		})...)
	}
	byTime := func(a, b profile.Stack) int { return cmp.Compare(b.Time, a.Time) }
	slices.SortStableFunc(stacks, byTime)
	cutRare(most/2, 1)
	if len(stacks) > most {
		slices.SortStableFunc(stacks[most/2:], byTime)
		bare := mergeStacks(nil, stacks, func(s *profile.Stack) {
			s.Sites, s.Cut, s.Thread, s.Stretch, s.BeforeSend = nil, s.Cut || len(s.Sites) > 0, min(s.Thread, 1), 0, false
		})
		cutRare(max(most-len(bare), 0), 0)
	}
	samples.Stacks, r.Samples = stacks, &samples
	if !samples.Unasked {
		Warn(r, Stacks)
	}
}

// yieldSamples shortens samples that nobody asked for. Down to a fifth of the limit they give way to everything, and
// from there to all but the rarer call paths: a cause is named from both.
func yieldSamples(samples, paths *part, r *profile.Rank, excess, limit int) {
	const fewPaths = 64
	length, size := samples.length(r), measure(samples.alone(r))
	switch more := paths.length(r); {
	case size <= limit/5 && more > fewPaths && more <= paths.most:
		paths.most = max(more-more*excess/measure(paths.alone(r))-more/32-1, more/2)
	case length > samples.most:
		samples.most = 0
	default:
		samples.most = max(length-length*excess/size-length/32-1, length/2)
	}
}

// foldStretches returns the stretches that took longest, and renumbers those of the stacks.
func foldStretches(all []profile.Stretches, stacks []profile.Stack, most int) (kept []profile.Stretches) {
	if len(all) <= most {
		return all
	}
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(all[b].Computing+all[b].Waiting, all[a].Computing+all[a].Waiting)
	})
	numbers := map[int]int{}
	for _, i := range order[:most] {
		kept = append(kept, all[i])
		numbers[i+1] = len(kept)
	}
	for i := range stacks {
		s := &stacks[i]
		s.Stretch = numbers[s.Stretch]
		s.BeforeSend = s.BeforeSend && s.Stretch != 0
	}
	return kept
}

// mergeStacks returns changed copies of the stacks, with the equal ones added up. room is as for mergedInto.
func mergeStacks(room, stacks []profile.Stack, change func(*profile.Stack)) []profile.Stack {
	type key struct {
		sites, call             string
		thread, region, stretch int
		cut, beforeSend, idle   bool
	}
	var sites []byte
	return mergedInto(room, stacks, func(s *profile.Stack) key {
		change(s)
		sites = sites[:0]
		for _, site := range s.Sites {
			sites = binary.AppendVarint(sites, int64(site))
		}
		return key{string(sites), s.Call, s.Thread, s.Region, s.Stretch, s.Cut, s.BeforeSend, s.DeviceIdle}
	}, func(sum, s *profile.Stack) { sum.Count, sum.Time = sum.Count+s.Count, sum.Time+s.Time })
}
