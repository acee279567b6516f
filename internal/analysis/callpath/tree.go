package callpath

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

// Node is a run of functions in the call tree, each of which calls only the next. Its totals include its children's.
type Node struct {
	Steps []Step
	profile.PathTotal
	Wait     Wait
	Children []*Node // the one that took longest first
	Others   int     // if not 0, it has no Steps, and sums so many branches that the tree has no room for

	byName map[function]*Node
}

// Step is a function of a Node.
type Step struct {
	Name    string
	From    *Frame // the line that calls it on the path that took longest; nil if that is not known
	Wrapper bool   // it lies below the Lead of every path
	MPI     bool
}

// mostLevels bounds the depth of a tree.
const mostLevels = 64

// Tree returns the call tree of the paths, whose root has no Steps. It keeps the limit
// nodes that took longest, and sums what that leaves out of each in a last child.
func Tree(paths []*Path, waiting map[*Path]Wait, limit int) *Node {
	root := &Node{}
	for _, path := range paths {
		node := root
		add := func() {
			node.Add(path.PathTotal)
			node.Wait.Add(waiting[path])
		}
		descend := func(key function, step Step) {
			child := profile.At(&node.byName, key)
			if child.Steps == nil {
				child.Steps, node.Children = []Step{step}, append(node.Children, child)
			}
			node, child.Steps[0].Wrapper = child, child.Steps[0].Wrapper && step.Wrapper
			add()
		}
		if add(); path.Cut {
			descend(function{}, Step{Name: UnknownCallers})
		}
		var from *Frame
		for depth, frame := range slices.Backward(path.Frames) {
			descend(frame.function(), Step{Name: frame.Brief(), From: from, Wrapper: depth < path.Lead})
			from = frame
		}
		descend(function{path.Call, "/"}, Step{Name: path.Call, From: from, MPI: true}) // which no binary is called
	}

	// A parent comes before its children and took no less, so the first of them form a tree.
	nodes := root.join(nil, 0)
	slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Compare(b.Time, a.Time) })
	kept := map[*Node]bool{}
	for _, node := range nodes[:min(len(nodes), limit)] {
		kept[node] = true
	}
	root.prune(kept)
	return root
}

// join makes one node of each run below n, and appends them to nodes, a parent before its children.
func (n *Node) join(nodes []*Node, level int) []*Node {
	slices.SortStableFunc(n.Children, func(a, b *Node) int { return cmp.Compare(b.Time, a.Time) })
	for _, child := range n.Children {
		for len(child.Children) == 1 {
			only := child.Children[0]
			child.Steps, child.Children = append(child.Steps, only.Steps...), only.Children
		}
		if child.byName = nil; level < mostLevels {
			nodes = child.join(append(nodes, child), level+1)
		}
	}
	return nodes
}

func (n *Node) prune(kept map[*Node]bool) {
	others := &Node{}
	n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool {
		if kept[child] {
			child.prune(kept)
			return false
		}
		others.Others++
		others.Add(child.PathTotal)
		others.Wait.Add(child.Wait)
		return true
	})
	if others.Others > 0 {
		n.Children = append(n.Children, others)
	}
}
