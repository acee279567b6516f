package cause

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

// Routine is a function of the application, with the libraries that it called.
type Routine struct {
	Name    string
	Seconds []profile.Seconds // on each rank
}

// ByRank returns the sampled ranks that s has in detail, in order, and their routines, the longest on any rank first.
func ByRank(s *profile.Summary) (numbers []int, routines []Routine) {
	return byRank(s, func(*sample) bool { return true })
}

func byRank(s *profile.Summary, chosen func(*sample) bool) (numbers []int, routines []Routine) {
	ranks := slices.DeleteFunc(ranksOf(s), func(r *rank) bool { return len(r.samples) == 0 })
	slices.SortFunc(ranks, func(a, b *rank) int { return cmp.Compare(a.Rank, b.Rank) })
	index := map[string]int{}
	for i, r := range ranks {
		numbers = append(numbers, r.Rank)
		for _, one := range r.samples {
			if !chosen(&one) {
				continue
			}
			name := "(no routine known)"
			if len(one.frames) > 0 && !one.nameless {
				name = one.frames[0].Function
			}
			if _, known := index[name]; !known {
				index[name], routines = len(routines), append(routines, Routine{name, make([]profile.Seconds, len(ranks))})
			}
			routines[index[name]].Seconds[i] += profile.Seconds(one.seconds)
		}
	}
	slices.SortFunc(routines, func(a, b Routine) int {
		return cmp.Or(cmp.Compare(slices.Max(b.Seconds), slices.Max(a.Seconds)), cmp.Compare(a.Name, b.Name))
	})
	return numbers, routines
}
