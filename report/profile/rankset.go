package profile

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// RankSet is a set of ranks, as sorted ranges that neither touch nor overlap.
// Its methods never change the set that they are called on.
type RankSet []RankRange

// RankRange is the ranks from First to Last, both included.
type RankRange struct{ First, Last int }

// shownRanges is how many ranges String writes out.
const shownRanges = 8

// RanksOf returns the set of the given ranks, which may be in any order.
func RanksOf(ranks ...int) RankSet {
	var set RankSet
	for _, rank := range slices.Sorted(slices.Values(ranks)) {
		set = set.extend(RankRange{rank, rank})
	}
	return set
}

// extend adds, in place, a range that starts no earlier than the last one.
func (s RankSet) extend(next RankRange) RankSet {
	if n := len(s); n > 0 && next.First <= s[n-1].Last+1 {
		s[n-1].Last = max(s[n-1].Last, next.Last)
		return s
	}
	return append(s, next)
}

// With returns the set with rank added.
func (s RankSet) With(rank int) RankSet { return s.Union(RankSet{{rank, rank}}) }

// Union returns the ranks that are in either set.
func (s RankSet) Union(other RankSet) RankSet {
	var union RankSet
	for len(s)+len(other) > 0 {
		if len(s) == 0 || len(other) > 0 && other[0].First < s[0].First {
			s, other = other, s
		}
		union, s = union.extend(s[0]), s[1:]
	}
	return union
}

// Has reports whether rank is in the set.
func (s RankSet) Has(rank int) bool {
	i, _ := slices.BinarySearchFunc(s, rank, func(r RankRange, rank int) int { return cmp.Compare(r.Last, rank) })
	return i < len(s) && s[i].First <= rank
}

// All yields the ranks in rising order.
func (s RankSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, r := range s {
			for rank := r.First; rank <= r.Last; rank++ {
				if !yield(rank) {
					return
				}
			}
		}
	}
}

// Len is the number of ranks.
func (s RankSet) Len() int {
	n := 0
	for _, r := range s {
		n += r.Last - r.First + 1
	}
	return n
}

// String writes the set as "0-3, 8", and cuts a long one short.
func (s RankSet) String() string {
	shown := s[:min(len(s), shownRanges)]
	parts := make([]string, len(shown))
	for i, r := range shown {
		parts[i] = strconv.Itoa(r.First)
		if r.Last > r.First {
			parts[i] += "-" + strconv.Itoa(r.Last)
		}
	}
	text := strings.Join(parts, ", ")
	if rest := s[len(shown):].Len(); rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	return text
}

// RankOrder is the ranges of a RankSet, in another order.
type RankOrder []RankRange

// WorstFirst orders the set's ranges by the heaviest rank of each, so that a list that is cut short still has the worst.
func (s RankSet) WorstFirst(weight func(rank int) float64) RankOrder {
	heaviest := make(map[RankRange]float64, len(s))
	for _, r := range s {
		most := weight(r.First)
		for rank := r.First + 1; rank <= r.Last; rank++ {
			most = max(most, weight(rank))
		}
		heaviest[r] = most
	}
	return slices.SortedStableFunc(slices.Values(s), func(a, b RankRange) int { return cmp.Compare(heaviest[b], heaviest[a]) })
}

// Cut reports whether String leaves some of the ranks out.
func (s RankSet) Cut() bool { return len(s) > shownRanges }

// String writes the ranks as RankSet does: "8, 0-3".
func (o RankOrder) String() string { return RankSet(o).String() }

// Phrase writes the ranks as RankSet does: "ranks 8, 0-3".
func (o RankOrder) Phrase() string { return RankSet(o).Phrase() }

// Phrase writes the set as "rank 3" or "ranks 0-3, 8".
func (s RankSet) Phrase() string {
	if s.Len() == 1 {
		return "rank " + s.String()
	}
	return "ranks " + s.String()
}
