package fold

import "goipm/report/profile"

// eachPath visits all that refers to r.Callers. It changes nothing that r shares, its entries aside.
func eachPath(r *profile.Rank, visit func(path *int)) {
	for i := range r.Entries {
		visit(&r.Entries[i].Path)
	}
	if r.Samples != nil {
		samples := *r.Samples
		samples.Stretches = changed(samples.Stretches, func(s *profile.Stretches) { visit(&s.Path) })
		r.Samples = &samples
	}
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
			*id = 0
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
