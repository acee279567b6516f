package profile

// RankSet is a set of ranks, as sorted ranges that neither touch nor overlap.
type RankSet []RankRange

// RankRange is the ranks from First to Last, both included.
type RankRange struct{ First, Last int }

// With returns the set with rank added.
func (s RankSet) With(rank int) RankSet { return s }

// Union returns the ranks that are in either set.
func (s RankSet) Union(other RankSet) RankSet { return s }

// Len is the number of ranks.
func (s RankSet) Len() int { return 0 }

// String writes the set as "0-3, 8", and cuts a long one short.
func (s RankSet) String() string { return "" }
