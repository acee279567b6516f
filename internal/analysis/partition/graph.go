package partition

import "iter"

// Graph is undirected, with weighted edges. A vertex of a coarsened graph stands for several.
type Graph struct {
	first  []int32 // the edges of v are first[v] to first[v+1]; each edge is there from both ends
	to     []int32
	weight []float64
	size   []int32
}

// Edge joins two vertices.
type Edge struct {
	A, B   int
	Weight float64
}

// NewGraph returns a graph of n vertices. It ranges over the edges twice, sums those of one pair,
// and leaves out loops, edges without weight and those with an end that is no vertex.
func NewGraph(n int, edges iter.Seq[Edge]) *Graph {
	counts := func(e Edge) bool { return e.A != e.B && min(e.A, e.B) >= 0 && max(e.A, e.B) < n && e.Weight > 0 }
	g := &Graph{first: make([]int32, n+1), size: make([]int32, n)}
	for e := range edges {
		if counts(e) {
			g.first[e.A]++
			g.first[e.B]++
		}
	}
	for v := range n {
		g.first[v+1] += g.first[v]
		g.size[v] = 1
	}
	g.to, g.weight = make([]int32, g.first[n]), make([]float64, g.first[n])
	for e := range edges {
		if counts(e) {
			g.first[e.A]--
			g.first[e.B]--
			a, b := g.first[e.A], g.first[e.B]
			g.to[a], g.weight[a], g.to[b], g.weight[b] = int32(e.B), e.Weight, int32(e.A), e.Weight
		}
	}
	return g.contract(ascending(n), n)
}

func (g *Graph) len() int { return len(g.size) }

// Cut is the weight of the edges between different parts.
func (g *Graph) Cut(part []int32) (cut float64) {
	for v := range int32(g.len()) {
		for e := g.first[v]; e < g.first[v+1]; e++ {
			if u := g.to[e]; u > v && part[u] != part[v] {
				cut += g.weight[e]
			}
		}
	}
	return cut
}

// contract returns the graph of the n parts.
func (g *Graph) contract(part []int32, n int) *Graph {
	c := &Graph{first: make([]int32, n+1), size: make([]int32, n), to: make([]int32, 0, len(g.to)/2), weight: make([]float64, 0, len(g.to)/2)}
	after := make([]int32, n) // one past the latest edge to each part
	for _, v := range byPart(part, n) {
		p := part[v]
		c.size[p] += g.size[v]
		for e := g.first[v]; e < g.first[v+1]; e++ {
			switch q := part[g.to[e]]; {
			case q == p:
			case after[q] > c.first[p]:
				c.weight[after[q]-1] += g.weight[e]
			default:
				c.to, c.weight = append(c.to, q), append(c.weight, g.weight[e])
				after[q] = int32(len(c.to))
			}
		}
		c.first[p+1] = int32(len(c.to))
	}
	return c
}

// among returns the graph of some vertices, numbered as they are listed. scratch has a 0 for each vertex of g, before and after.
func (g *Graph) among(vertices, scratch []int32) *Graph {
	sub := &Graph{first: make([]int32, len(vertices)+1), size: make([]int32, len(vertices))}
	for i, v := range vertices {
		scratch[v] = int32(i + 1)
	}
	for i, v := range vertices {
		for e := g.first[v]; e < g.first[v+1]; e++ {
			if u := scratch[g.to[e]]; u > 0 {
				sub.to, sub.weight = append(sub.to, u-1), append(sub.weight, g.weight[e])
			}
		}
		sub.first[i+1], sub.size[i] = int32(len(sub.to)), g.size[v]
	}
	for _, v := range vertices {
		scratch[v] = 0
	}
	return sub
}

// byPart lists the vertices of the n parts, one part after another.
func byPart(part []int32, n int) []int32 {
	next, list := make([]int32, n+1), make([]int32, len(part))
	for _, p := range part {
		next[p+1]++
	}
	for p := range n {
		next[p+1] += next[p]
	}
	for v, p := range part {
		list[next[p]] = int32(v)
		next[p]++
	}
	return list
}

func ascending(n int) []int32 {
	list := make([]int32, n)
	for i := range list {
		list[i] = int32(i)
	}
	return list
}
