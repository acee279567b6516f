// Package partition divides a graph into parts of given sizes, with little weight on the edges between them.
// The same input gives the same parts.
//
// METIS, Scotch and KaHIP do this job, but Go reaches them only through cgo, which the goipm command does without.
// They also aim at sizes within a tolerance, while a host has an exact number of places.
package partition

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Effort says how long to search.
type Effort int

// Quick makes one attempt. Thorough makes that and more, so its cut is never the larger.
const (
	Quick Effort = iota
	Thorough
)

type search struct {
	random  *rand.Rand
	refiner refiner
	scratch []int32
	tries   int // of each bisection
	// largestFirst says which prime factor of the number of parts is taken first.
	largestFirst bool
}

// Improve returns the part of each vertex. The parts have the sizes of those of present, which are numbered from 0
// with none empty. If it finds no smaller cut it returns present itself.
func Improve(g *Graph, present []int32, effort Effort) []int32 {
	if g.Cut(present) == 0 {
		return present
	}
	sizes := make([]int32, slices.Max(present)+1)
	for _, p := range present {
		sizes[p]++
	}
	if slices.Max(sizes) == 1 {
		return present
	}
	s := &search{random: rand.New(rand.NewPCG(1, 2)), scratch: make([]int32, g.len()), tries: 1}
	// A candidate lists the vertices of one part after another.
	parts := func(list []int32) []int32 {
		part := make([]int32, len(list))
		for p, size := range sizes {
			for _, v := range list[:size] {
				part[v] = int32(p)
			}
			list = list[size:]
		}
		return part
	}
	best, least := present, g.Cut(present)
	consider := func(part []int32) {
		if cut := g.Cut(part); cut < least {
			best, least = part, cut
		}
	}
	if list := tiles(g, slices.Max(sizes)); list != nil {
		consider(parts(list))
	}
	consider(parts(s.divide(g, ascending(g.len()), sizes)))
	if effort == Thorough {
		// Small graphs get more attempts, since they cost little.
		const work, mostTries = 2 << 20, 12
		s.tries = min(max(work/(g.len()+len(g.to)), 1), mostTries)
		consider(s.exchange(g, best, len(sizes)))
		for _, s.largestFirst = range []bool{false, true} {
			if s.tries > 1 && (!s.largestFirst || s.factor(len(sizes)) > 2) {
				consider(s.exchange(g, parts(s.divide(g, ascending(g.len()), sizes)), len(sizes)))
			}
		}
	}
	return best
}

// divide sorts the vertices, in place, into parts of the sizes, by recursive bisection.
func (s *search) divide(g *Graph, vertices, sizes []int32) []int32 {
	if len(sizes) == 1 {
		return vertices
	}
	// Taking the prime factors in turn keeps the cuts of a mesh flat: 27 parts become 9 and 18, not 13 and 14.
	factor := s.factor(len(sizes))
	half, want := len(sizes)/factor*(factor/2), int32(0)
	for _, size := range sizes[:half] {
		want += size
	}
	sub, unsorted := g.among(vertices, s.scratch), slices.Clone(vertices)
	for i, v := range byPart(leastCut(sub, s.tries, func() []int32 { return s.bisect(sub, want, int32(sub.len())) }), 2) {
		vertices[i] = unsorted[v]
	}
	s.divide(g, vertices[:want], sizes[:half])
	s.divide(g, vertices[want:], sizes[half:])
	return vertices
}

// factor returns the smallest prime factor of n, or the largest.
func (s *search) factor(n int) int {
	for p := 2; p < n; p++ {
		for n%p == 0 && p < n {
			if !s.largestFirst {
				return p
			}
			n /= p
		}
	}
	return n
}

// exchange returns the n parts after neighbours have traded vertices, which mends what an early bisection could not foresee.
func (s *search) exchange(g *Graph, part []int32, n int) []int32 {
	part = slices.Clone(part)
	members := make([][]int32, n)
	for v, p := range part {
		members[p] = append(members[p], int32(v))
	}
	changed := make([]int, n) // the round after a part's latest change
	for round := 0; round < 2+s.tries && slices.Contains(changed, round); round++ {
		for _, pair := range heaviestPairs(g.contract(part, n)) {
			if max(changed[pair.A], changed[pair.B]) < round {
				continue
			}
			both, want := slices.Concat(members[pair.A], members[pair.B]), len(members[pair.A])
			sub, side := g.among(both, s.scratch), make([]int32, len(both))
			for i := want; i < len(both); i++ {
				side[i] = 1
			}
			before := sub.Cut(side)
			if s.refine(sub, side, int32(want)); sub.Cut(side) >= before {
				continue
			}
			for i, p := range []int{pair.A, pair.B} {
				members[p], changed[p] = members[p][:0], round+1
				for j, v := range both {
					if side[j] == int32(i) {
						members[p], part[v] = append(members[p], v), int32(p)
					}
				}
			}
		}
	}
	return part
}

// heaviestPairs returns the heaviest edges, a few for each vertex, so that the work stays linear where all parts are neighbours.
func heaviestPairs(g *Graph) (pairs []Edge) {
	const each = 8
	heavier := func(a, b Edge) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.A, b.A), cmp.Compare(a.B, b.B))
	}
	var own []Edge
	for v := range g.len() {
		own = own[:0]
		for e := g.first[v]; e < g.first[v+1]; e++ {
			own = append(own, Edge{min(v, int(g.to[e])), max(v, int(g.to[e])), g.weight[e]})
		}
		slices.SortFunc(own, heavier)
		pairs = append(pairs, own[:min(len(own), each)]...)
	}
	slices.SortFunc(pairs, heavier)
	return slices.Compact(pairs)
}
