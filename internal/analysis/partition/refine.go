package partition

import "slices"

// refine brings side 0 to the size want, as nearly as the largest vertex allows, and lowers the cut.
// It is the method of Fiduccia and Mattheyses: move each vertex once, the best first and at a loss if need be,
// then go back to the best state on the way.
func (s *search) refine(g *Graph, side []int32, want int32) {
	const mostPasses = 8
	r := &s.refiner
	r.Graph, r.side, r.excess, r.tolerance = g, side, -want, slices.Max(g.size)-1
	for v, at := range side {
		r.excess += g.size[v] * (1 - at)
	}
	for range mostPasses {
		if !r.pass() {
			break
		}
	}
}

// A refiner keeps its lists from one graph to the next.
type refiner struct {
	*Graph
	side              []int32
	excess, tolerance int32 // of side 0 over its size

	gain   []float64 // by how much a move would lower the cut
	moved  []bool
	moves  []int32
	queues [2]queue
	inner  [2]int32 // no vertex of that side below this one is left to move
}

// pass reports whether it has found a better state.
func (r *refiner) pass() bool {
	// Straightening a step in a mesh's cut takes a run of moves without gain, as long as the border.
	patience := 16 + r.start()
	imbalance := func() int32 { return max(r.excess-r.tolerance, -r.excess-r.tolerance, 0) }
	var gained, mostGained float64
	kept, leastImbalance := 0, imbalance()
	for len(r.moves)-kept < patience {
		slack := r.tolerance
		if leastImbalance == 0 { // leaving the balance for a while lets a whole row of a mesh change sides
			slack += int32(r.len() / 64)
		}
		v := r.next(slack)
		if v < 0 {
			break
		}
		gained += r.gain[v]
		r.move(v)
		if now := imbalance(); now < leastImbalance || now == leastImbalance && gained > mostGained {
			kept, leastImbalance, mostGained = len(r.moves), now, gained
		}
	}
	for _, v := range r.moves[kept:] {
		r.flip(v)
	}
	return kept > 0
}

// start queues the vertices at the border, and returns their number.
func (r *refiner) start() (border int) {
	n := r.len()
	r.gain, r.moved, r.moves, r.inner = slices.Grow(r.gain[:0], n)[:n], slices.Grow(r.moved[:0], n)[:n], r.moves[:0], [2]int32{}
	clear(r.moved)
	r.queues[0].reset(n)
	r.queues[1].reset(n)
	for v := range int32(n) {
		var to [2]float64
		for e := r.first[v]; e < r.first[v+1]; e++ {
			to[r.side[r.to[e]]] += r.weight[e]
		}
		own := r.side[v]
		if r.gain[v] = to[1-own] - to[own]; to[1-own] > 0 {
			r.queues[own].set(v, r.gain[v])
			border++
		}
	}
	return border
}

// next returns the vertex to move, or -1. It is of the larger side if that exceeds its size by more than slack.
func (r *refiner) next(slack int32) int32 {
	var from int32
	switch a, b := r.queues[0].items, r.queues[1].items; {
	case r.excess > slack:
	case r.excess < -slack:
		from = 1
	case len(a) > 0 && len(b) > 0 && a[0].gain != b[0].gain:
		if b[0].gain > a[0].gain {
			from = 1
		}
	case r.excess < 0:
		from = 1
	}
	if len(r.queues[from].items) > 0 {
		return r.queues[from].pop()
	}
	for v := &r.inner[from]; int(*v) < r.len(); *v++ { // the side has no border left
		if r.side[*v] == from && !r.moved[*v] {
			return *v
		}
	}
	return -1
}

func (r *refiner) flip(v int32) {
	r.excess += r.size[v] * (2*r.side[v] - 1)
	r.side[v] ^= 1
}

func (r *refiner) move(v int32) {
	r.flip(v)
	r.moved[v], r.moves = true, append(r.moves, v)
	for e := r.first[v]; e < r.first[v+1]; e++ {
		u := r.to[e]
		if r.moved[u] {
			continue
		}
		if r.side[u] == r.side[v] {
			r.gain[u] -= 2 * r.weight[e]
		} else {
			r.gain[u] += 2 * r.weight[e]
		}
		r.queues[r.side[u]].set(u, r.gain[u])
	}
}
