package cause

import "goipm/report/profile"

// leadUp is some computing, known only by the MPI call that it leads up to.
type leadUp struct {
	call    string
	sites   []profile.SiteKey
	seconds float64
}

// heaviestPath returns the path with the most of a quantity, summed over the ranks; nil unless it has over half of whole.
func heaviestPath(ranks []*rank, whole float64, quantity func(*rank, *profile.ComputingPath) float64) *leadUp {
	type key struct {
		call string
		path uint64
	}
	var order []*leadUp
	paths := map[key]*leadUp{}
	for _, r := range ranks {
		for i := range r.Computing.Paths {
			p := &r.Computing.Paths[i]
			k := key{p.Call, p.Path}
			if paths[k] == nil {
				paths[k] = &leadUp{call: p.Call, sites: r.Computing.Keys(p.Sites)}
				order = append(order, paths[k])
			}
			paths[k].seconds += quantity(r, p)
		}
	}
	var top *leadUp
	for _, p := range order {
		if p.seconds > whole/2 && (top == nil || p.seconds > top.seconds) {
			top = p
		}
	}
	return top
}
