package partition

import "slices"

// coarsest is the number of vertices from which on a graph is cut directly.
const coarsest = 24

// bisect returns the side, 0 or 1, of each vertex, with a size of want on side 0. That is exact if all vertices have size 1.
// It cuts a coarser graph first, where moving one vertex moves many.
func (s *search) bisect(g *Graph, want, total int32) []int32 {
	if g.len() > coarsest {
		if pair, n := s.match(g, max(2, 3*total/coarsest)); n < g.len()*9/10 {
			coarse := s.bisect(g.contract(pair, n), want, total)
			for v, p := range pair {
				pair[v] = coarse[p]
			}
			s.refine(g, pair, want)
			return pair
		}
	}
	const seeds = 4
	return leastCut(g, seeds, func() []int32 {
		side := slices.Repeat([]int32{1}, g.len())
		side[s.random.IntN(g.len())] = 0 // refining grows this side to its size
		s.refine(g, side, want)
		return side
	})
}

func leastCut(g *Graph, tries int, try func() []int32) (best []int32) {
	var least float64
	for range tries {
		side := try()
		if cut := g.Cut(side); best == nil || cut < least {
			best, least = side, cut
		}
	}
	return best
}

// match pairs vertices along heavy edges, up to a size of most, and returns each one's pair and the number of pairs.
func (s *search) match(g *Graph, most int32) (pair []int32, n int) {
	mate, visit := slices.Repeat([]int32{-1}, g.len()), ascending(g.len())
	s.random.Shuffle(len(visit), func(i, j int) { visit[i], visit[j] = visit[j], visit[i] })
	for _, v := range visit {
		if mate[v] >= 0 {
			continue
		}
		best, heaviest := v, 0.0
		for e := g.first[v]; e < g.first[v+1]; e++ {
			if u := g.to[e]; mate[u] < 0 && g.size[u]+g.size[v] <= most {
				if rating := g.weight[e] * g.weight[e] / float64(g.size[u]); rating > heaviest {
					best, heaviest = u, rating
				}
			}
		}
		mate[v], mate[best] = best, v
	}
	pair = visit
	for v, u := range mate {
		if int(u) >= v {
			pair[v], pair[u] = int32(n), int32(n)
			n++
		}
	}
	return pair, n
}
