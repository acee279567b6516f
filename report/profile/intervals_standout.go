package profile

import (
	"cmp"
	"slices"
)

// This file chooses the ranks of a large job that keep their Series. Each trait is scored from the rank alone, so
// the choice does not depend on the order of merging.

// Leader is a rank that is among the highest in some trait.
type Leader struct {
	Rank  int
	Score float64
}

// The traits. After these come the work in each half of the rank's run, each quarter, eighth and sixteenth.
const (
	mostWork = iota
	leastWork
	risingWork
	fallingWork
	burstsOfWork
	mostFileIO
	mostMemory
	risingMemory
	firstSlice

	finestSlices = 16
	traits       = firstSlice + 2*finestSlices - 2
)

// leadersOf is the number of ranks that are kept for a trait. Together they are no more than MaxSeries.
func leadersOf(trait int) int {
	switch trait {
	case mostWork:
		return 20
	case risingWork, burstsOfWork, risingMemory:
		return 10
	case leastWork, fallingWork, mostFileIO, mostMemory:
		return 4
	}
	return 2
}

func (s *Series) scores() (scores [traits]float64) {
	var work [MaxIntervals]float64
	var firstMemory, lastMemory float64
	n := len(s.List)
	for i := range s.List {
		work[i] = float64(s.Work(i))
		scores[mostWork] += work[i]
		scores[mostFileIO] += float64(s.List[i].FileIO)
		if memory := float64(s.List[i].Memory); memory > 0 {
			scores[mostMemory], lastMemory = max(scores[mostMemory], memory), memory
			if i <= n/2 || firstMemory == 0 { // the set-up's growth is no leak
				firstMemory = memory
			}
		}
		for parts := 2; parts <= finestSlices; parts *= 2 {
			scores[firstSlice+parts-2+i*parts/n] += work[i]
		}
	}
	for _, w := range work[:n] {
		above := max(w-scores[mostWork]/float64(n), 0)
		scores[burstsOfWork] += above * above / float64(s.Width)
	}
	scores[leastWork] = -scores[mostWork]
	scores[risingWork] = scores[firstSlice+1] - scores[firstSlice]
	scores[fallingWork] = -scores[risingWork]
	scores[risingMemory] = lastMemory - firstMemory
	return scores
}

// enter offers a rank as a leader of a trait, and reports whether it was taken.
func (t *IntervalsSummary) enter(trait int, leader Leader) bool {
	list, room := t.Leaders[trait], leadersOf(trait)
	at, _ := slices.BinarySearchFunc(list, leader, func(a, b Leader) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Rank, b.Rank))
	})
	if at >= room {
		return false
	}
	t.Leaders[trait] = slices.Insert(list[:min(len(list), room-1)], at, leader)
	return true
}

// prune sums up the ranks that lead in nothing, once the job is too large to keep all.
func (t *IntervalsSummary) prune() {
	if t.Ranks <= MaxSeries {
		return
	}
	leads := make(map[int]bool, MaxSeries)
	for _, list := range t.Leaders {
		for _, leader := range list {
			leads[leader.Rank] = true
		}
	}
	t.Series = slices.DeleteFunc(t.Series, func(s Series) bool {
		if leads[s.Rank] {
			delete(leads, s.Rank)
			return false
		}
		t.Rest.add(&s, t.GroupSize)
		return true
	})
}
