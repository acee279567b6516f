package fold

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"goipm/report/profile"
)

// A path is a site and its callers.
type path struct{ site, callers int }

func pathOf(e *profile.Entry) path { return path{e.Site, e.Path} }

func countPaths(r *profile.Rank) int { return len(pathsByTime(r.Entries)) }

// pathsByTime numbers the paths that have callers from 0, the one that took longest first. The computing before
// its calls counts too: a late rank hardly waits, and would lose the very path in which the others wait for it.
func pathsByTime(entries []profile.Entry) map[path]int32 {
	times := map[path]profile.Seconds{}
	for i := range entries {
		if e := &entries[i]; e.Path != 0 {
			times[pathOf(e)] += e.Time + e.Before
		}
	}
	places := make(map[path]int32, len(times))
	for _, p := range slices.SortedFunc(maps.Keys(times), func(a, b path) int {
		return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a.site, b.site), cmp.Compare(a.callers, b.callers))
	}) {
		number(places, p)
	}
	return places
}

// foldPaths leaves the calls of all but the most paths only their sites.
func foldPaths(r *profile.Rank, most int) {
	t := newTable(r.Entries)
	t.keptPaths = int32(most)
	t.mergeEqual(r)
	Warn(r, Paths)
}

// givePaths keeps as many of the paths as leave room for the entries, and returns how many of those there then are.
func (t *table) givePaths(paths, room int) int {
	keep := func(count int) int {
		t.keptPaths = int32(count)
		_, sum := t.lengths(func(*group) {})
		return sum
	}
	if used := keep(paths); used <= room {
		return used
	}
	return keep(sort.Search(paths, func(count int) bool { return keep(count+1) > room }))
}

// eachPath visits all that refers to r.Callers. It changes nothing that r shares, its entries aside.
func eachPath(r *profile.Rank, visit func(path *int)) {
	for i := range r.Entries {
		visit(&r.Entries[i].Path)
	}
	changeFlow(r, func(n *profile.FlowNodes) { n.Path = changed(n.Path, visit) })
	if r.Samples != nil {
		samples := *r.Samples
		samples.Stretches = changed(samples.Stretches, func(s *profile.Stretches) { visit(&s.Path) })
		r.Samples = &samples
	}
	changeGPUCalls(r, func(c *profile.GPUCall) { visit(&c.Path) })
}

// dropUnusedCallers gives r a list of its own, of only the callers that it refers to.
func dropUnusedCallers(r *profile.Rank) {
	if len(r.Callers) == 0 {
		return
	}
	callers, ids := r.Callers, make([]int, len(r.Callers))
	r.Callers = []profile.Caller{{}}
	var renumber func(id *int)
	renumber = func(id *int) {
		if *id <= 0 || *id >= len(callers) {
			*id = min(*id, 0)
			return
		}
		if caller := callers[*id]; ids[*id] == 0 {
			renumber(&caller.Parent)
			ids[*id], r.Callers = len(r.Callers), append(r.Callers, caller)
		}
		*id = ids[*id]
	}
	eachPath(r, renumber)
}
