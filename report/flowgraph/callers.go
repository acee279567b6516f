package flowgraph

import (
	"goipm/report/profile"
	"goipm/report/table"
)

// callers is a tree of the frames above call sites, with the same numbers for all ranks. Number 0 stands for none.
type callers struct {
	frames  []frame
	numbers map[frame]int
	text    int
}

type frame struct {
	site   profile.SiteKey
	parent int
}

func (c *callers) number(f frame) int {
	if c.frames == nil {
		c.frames, c.numbers = []frame{{}}, map[frame]int{}
	}
	number, known := c.numbers[f]
	if !known && len(c.frames) < mostFrames && c.text < mostText {
		number, c.text = len(c.frames), c.text+textOf(f.site)
		c.numbers[f], c.frames = number, append(c.frames, f)
	}
	return number
}

func textOf(site profile.SiteKey) int {
	return len(site.Object) + len(site.Source.Function) + len(site.Source.File)
}

// of returns the number of r.Callers[path]. known has those of the rank that were asked for before.
func (c *callers) of(r *profile.Rank, path int, known map[int]int) int {
	number, ok := known[path]
	if path > 0 && !ok {
		caller := r.Callers[path]
		f := frame{site: r.Key(caller.Site)}
		if caller.Parent < path {
			f.parent = c.of(r, caller.Parent, known)
		}
		number = c.number(f)
		known[path] = number
	}
	return number
}

// callerLines returns, for each node, the lines that name its callers: the nearest, and those at which
// its path parts from that of another node with the same site. A whole path would fill the page.
func (g *graph) callerLines(describe func(profile.SiteKey) string) [][]string {
	const mostLines = 6
	lines := make([][]string, len(g.nodes))
	var tell func(group, at []int, depth int, skipped bool)
	tell = func(group, at []int, depth int, skipped bool) {
		var order []profile.SiteKey
		parts, ended := map[profile.SiteKey][]int{}, false
		for _, n := range group {
			if at[n] == 0 {
				ended = true
				continue
			}
			f := g.callers.frames[at[n]]
			if parts[f.site] == nil {
				order = append(order, f.site)
			}
			parts[f.site], at[n] = append(parts[f.site], n), f.parent
		}
		shown := depth == 0 || len(order) > 1 || ended
		for _, site := range order {
			text := "from " + table.Shorten(describe(site), longestLine)
			if skipped {
				text = "… " + text
			}
			for _, n := range parts[site] {
				if shown && len(lines[n]) < mostLines {
					lines[n] = append(lines[n], text)
				}
			}
			if len(parts[site]) > 1 {
				tell(parts[site], at, depth+1, !shown)
			}
		}
	}
	groups, at := map[signature][]int{}, make([]int, len(g.nodes))
	for number, n := range g.nodes {
		s := n.signature
		at[number], s.caller = s.caller, 0
		groups[s] = append(groups[s], number)
	}
	for _, group := range groups {
		tell(group, at, 0, false)
	}
	return lines
}
