package partition

import (
	"cmp"
	"slices"
)

// tiles takes the vertices for a mesh that is numbered row by row, as MPI_Cart_create numbers it, and lists them
// in the blocks of a size that cut least. It returns nil if no block fits. Bisection only comes near such blocks.
func tiles(g *Graph, size int32) []int32 {
	strides := stridesOf(g)
	type shape struct {
		sides []int32
		cut   float64
	}
	best := make([]*shape, size+1) // by volume, in the dimensions so far
	best[1] = &shape{}
	part := make([]int32, g.len())
	for d, stride := range strides[:len(strides)-1] {
		length, next := strides[d+1]/stride, make([]*shape, size+1)
		for side := int32(1); side <= min(length, size); side++ {
			if length%side != 0 || size%side != 0 {
				continue
			}
			for v := range part {
				part[v] = int32(v) / stride % length / side
			}
			cut := g.Cut(part)
			for volume := int32(1); volume <= size/side; volume++ {
				if from, to := best[volume], &next[volume*side]; from != nil && (*to == nil || from.cut+cut < (*to).cut) {
					*to = &shape{append(slices.Clip(from.sides), side), from.cut + cut}
				}
			}
		}
		best = next
	}
	if best[size] == nil {
		return nil
	}
	clear(part)
	for d, side := range slices.Backward(best[size].sides) {
		length := strides[d+1] / strides[d]
		for v := range part {
			part[v] = part[v]*(length/side) + int32(v)/strides[d]%length/side
		}
	}
	return byPart(part, g.len()/int(size))
}

// stridesOf returns the distances between neighbours in each dimension, from 1 up, and then the number of vertices.
// They are the distances with the most weight of which each divides the next.
func stridesOf(g *Graph) []int32 {
	const mostDimensions = 6
	n := int32(g.len())
	weight := make([]float64, n)
	for v := range n {
		for e := g.first[v]; e < g.first[v+1]; e++ {
			if u := g.to[e]; u > v {
				weight[u-v] += g.weight[e]
			}
		}
	}
	distances := slices.DeleteFunc(ascending(int(n)), func(d int32) bool { return d < 2 || n%d != 0 || weight[d] == 0 })
	slices.SortStableFunc(distances, func(a, b int32) int { return cmp.Compare(weight[b], weight[a]) })
	strides := []int32{1, n}
	for _, d := range distances {
		if len(strides) <= mostDimensions && !slices.ContainsFunc(strides, func(s int32) bool { return max(s, d)%min(s, d) != 0 }) {
			strides = append(strides, d)
		}
	}
	slices.Sort(strides)
	return strides
}
