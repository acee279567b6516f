package partition

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// A stencil is a mesh whose best parts are blocks of a known shape.
type stencil struct {
	mesh, block []int
	periodic    bool
}

func product(sides []int) int {
	n := 1
	for _, side := range sides {
		n *= side
	}
	return n
}

// optimum is the number of edges in the planes between blocks.
func (s stencil) optimum() (cut float64) {
	for d, length := range s.mesh {
		planes := length/s.block[d] - 1
		if s.periodic && planes > 0 {
			planes++
		}
		cut += float64(planes * product(s.mesh) / length)
	}
	return cut
}

func (s stencil) graph(shuffled bool) *Graph {
	n := product(s.mesh)
	name := ascending(n)
	if shuffled {
		rand.New(rand.NewPCG(7, 7)).Shuffle(n, func(i, j int) { name[i], name[j] = name[j], name[i] })
	}
	var edges []Edge
	stride := 1
	for _, length := range s.mesh {
		for v := range n {
			if at := v / stride % length; at+1 < length || s.periodic {
				edges = append(edges, Edge{int(name[v]), int(name[v+((at+1)%length-at)*stride]), 1})
			}
		}
		stride *= length
	}
	return NewGraph(n, slices.Values(edges))
}

func roundRobin(n, parts int) []int32 {
	part := make([]int32, n)
	for v := range part {
		part[v] = int32(v % parts)
	}
	return part
}

func sameSizes(a, b []int32) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func TestStencilsComeNearTheirBestOrder(t *testing.T) {
	for _, s := range []stencil{
		{[]int{512}, []int{32}, false}, {[]int{360}, []int{24}, true},
		{[]int{32, 32}, []int{8, 8}, false}, {[]int{32, 32}, []int{4, 4}, true}, {[]int{30, 18}, []int{6, 6}, false},
		{[]int{8, 8, 8}, []int{2, 2, 2}, true}, {[]int{16, 8, 8}, []int{4, 4, 4}, false}, {[]int{9, 9, 9}, []int{3, 3, 3}, true},
	} {
		for shuffled, margin := range map[bool]float64{false: 1, true: 1.1} {
			g := s.graph(shuffled)
			present := roundRobin(g.len(), g.len()/product(s.block))
			part := Improve(g, present, Thorough)
			ratio := g.Cut(part) / s.optimum()
			if t.Logf("%v, shuffled %v: %.3f of the optimum", s, shuffled, ratio); ratio > margin || !sameSizes(part, present) {
				t.Errorf("%v, shuffled %v: want at most %v, and the same sizes", s, shuffled, margin)
			}
		}
	}
}

func TestGroupsOfUnequalSizesAreFound(t *testing.T) {
	// Rings of heavy edges, each as large as one part, and a light edge from each to the next.
	var edges []Edge
	var present []int32
	sizes := []int{24, 8, 16, 24, 5}
	random := rand.New(rand.NewPCG(3, 4))
	name := random.Perm(24 + 8 + 16 + 24 + 5)
	for p, size := range sizes {
		first := len(present)
		for i := range size {
			edges = append(edges, Edge{name[first+i], name[first+(i+1)%size], 100})
			present = append(present, int32(p))
		}
		edges = append(edges, Edge{name[first], name[len(present)%len(name)], 1})
	}
	g := NewGraph(len(name), slices.Values(edges))
	if part := Improve(g, present, Thorough); g.Cut(part) != float64(len(sizes)) || !sameSizes(part, present) {
		t.Errorf("got a cut of %v with %v, want %d", g.Cut(part), part, len(sizes))
	}
}

func TestAnyGraphKeepsItsSizesGetsNoWorseAndRepeats(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 150 {
		n := 1 + random.IntN(90)
		edges := make([]Edge, random.IntN(1+n*random.IntN(6)))
		star := random.IntN(4) == 0
		for i := range edges {
			if edges[i] = (Edge{random.IntN(n+2) - 1, random.IntN(n), float64(random.Int64() >> random.IntN(64))}); star {
				edges[i].A = 0
			}
		}
		parts := 1 + random.IntN(min(n, 12))
		present := roundRobin(n, parts)
		for v := parts; v < n; v++ {
			present[v] = int32(random.IntN(1 + random.IntN(parts)))
		}
		g := NewGraph(n, slices.Values(edges))
		quick, part := Improve(g, present, Quick), Improve(g, present, Thorough)
		if !sameSizes(part, present) || !sameSizes(quick, present) || g.Cut(part) > g.Cut(quick) || g.Cut(quick) > g.Cut(present) ||
			!slices.Equal(part, Improve(g, present, Thorough)) {
			t.Fatalf("%v\nfrom %v\ngot %v\nand quickly %v", edges, present, part, quick)
		}
	}
}

// BenchmarkStencils reports how near the optimum the cut of a shuffled mesh comes.
func BenchmarkStencils(b *testing.B) {
	for _, s := range []stencil{
		{[]int{256, 256}, []int{8, 8}, true}, {[]int{64, 32, 32}, []int{8, 4, 4}, true},
		{[]int{70, 42}, []int{7, 7}, true}, {[]int{96, 48}, []int{12, 8}, false}, {[]int{20, 15, 10}, []int{5, 5, 5}, false},
		{[]int{24, 12, 12}, []int{4, 4, 3}, true}, {[]int{8, 8, 8, 8}, []int{2, 2, 2, 2}, false},
	} {
		for effort, name := range []string{Quick: "quick", Thorough: "thorough"} {
			b.Run(fmt.Sprint(s.mesh, name), func(b *testing.B) {
				g := s.graph(true)
				var part []int32
				for b.Loop() {
					part = Improve(g, roundRobin(g.len(), g.len()/product(s.block)), Effort(effort))
				}
				b.ReportMetric(g.Cut(part)/s.optimum(), "x-optimum")
			})
		}
	}
}
