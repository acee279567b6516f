package flowgraph

import "slices"

// deepest bounds the nesting. A function that is called from many places makes cycles that are no loop of the program.
const deepest = 8

// scope is a loop, or the whole graph.
type scope struct {
	nodes []int // those that are in no inner loop
	loops []*scope

	head            int
	repeats         []step // the edges back to the head
	entries, passes int64
}

// nest finds the loops. A loop is a strongly connected part of the graph. Its head
// is the node by which it is entered most often, and its inner loops are the cycles that avoid the head.
func (g *graph) nest() *scope {
	all := make([]int, len(g.nodes))
	for number := range all {
		all[number] = number
	}
	whole := &scope{head: start}
	g.divide(whole, all, 0)
	return whole
}

func (g *graph) divide(outer *scope, nodes []int, depth int) {
	if depth == deepest {
		outer.nodes = nodes
		return
	}
	for _, part := range g.components(nodes, outer.head) {
		if only := part[0]; len(part) == 1 && (only == outer.head || g.edges[step{only, only}] == nil) {
			outer.nodes = append(outer.nodes, only)
			continue
		}
		loop := g.loop(part)
		g.divide(loop, part, depth+1)
		outer.loops = append(outer.loops, loop)
	}
}

// loop takes nodes in rising order.
func (g *graph) loop(nodes []int) *scope {
	loop, entered := &scope{head: nodes[0]}, map[int]int64{}
	for _, from := range nodes {
		entered[from] += g.nodes[from].count
		for _, to := range g.nodes[from].next {
			entered[to] -= g.edges[step{from, to}].count
		}
	}
	for _, number := range nodes {
		if loop.entries += entered[number]; entered[number] > entered[loop.head] {
			loop.head = number
		}
	}
	loop.passes = g.nodes[loop.head].count
	for _, from := range nodes {
		if back := (step{from, loop.head}); g.edges[back] != nil {
			loop.repeats = append(loop.repeats, back)
		}
	}
	return loop
}

// components is Tarjan's algorithm on the given nodes, without the edges into cut. Its result is in rising order.
func (g *graph) components(nodes []int, cut int) (parts [][]int) {
	const unseen, done = 0, -1
	place := make(map[int]int, len(nodes)) // on the stack, from 1
	for _, number := range nodes {
		place[number] = unseen
	}
	var stack []int
	var visit func(int) int
	visit = func(number int) (lowest int) {
		stack = append(stack, number)
		own := len(stack)
		place[number], lowest = own, own
		for _, next := range g.nodes[number].next {
			switch at, among := place[next]; {
			case !among || next == cut || at == done:
			case at == unseen:
				lowest = min(lowest, visit(next))
			default:
				lowest = min(lowest, at)
			}
		}
		if lowest == own {
			for _, member := range stack[own-1:] {
				place[member] = done
			}
			parts, stack = append(parts, slices.Sorted(slices.Values(stack[own-1:]))), stack[:own-1]
		}
		return lowest
	}
	for _, number := range nodes {
		if place[number] == unseen {
			visit(number)
		}
	}
	slices.SortFunc(parts, func(a, b []int) int { return a[0] - b[0] })
	return parts
}
