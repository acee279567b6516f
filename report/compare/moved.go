package compare

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"goipm/report/profile"
)

// moved finds the places of A that are elsewhere in B: an edit higher up in a
// file changes every line below it, and a rebuild every address. Where a function
// calls one MPI function from as many places in B as in A, they are paired in order.
func moved(a, b []*Run) map[key]key {
	inA, inB := byFunction(a), byFunction(b)
	to := map[key]key{}
	for function, before := range inA {
		if after := inB[function]; len(after) == len(before) {
			for i := range before {
				to[before[i]] = after[i]
			}
		}
	}
	return to
}

type function struct {
	kind             Kind
	name, file, call string
}

// byFunction lists the places of the runs in their order within each function.
func byFunction(runs []*Run) map[function][]key {
	places := map[key]profile.Place{}
	for _, run := range runs {
		maps.Copy(places, run.places)
	}
	functions := map[function][]key{}
	for _, k := range slices.SortedFunc(maps.Keys(places), func(x, y key) int {
		return cmp.Or(cmp.Compare(places[x].Source.Line, places[y].Source.Line), cmp.Compare(places[x].Address, places[y].Address))
	}) {
		if source := places[k].Source; source.Function != "" {
			f := function{k.kind, source.Function, path.Base(source.File), k.call}
			functions[f] = append(functions[f], k)
		}
	}
	return functions
}

// unnamedAcrossBuilds reports whether a binary was rebuilt, and has places that are known only by their address.
func unnamedAcrossBuilds(runs []*Run) bool {
	builds, unnamed := map[string]map[profile.Object]bool{}, map[string]bool{}
	for _, run := range runs {
		for _, place := range run.places {
			name := path.Base(place.Object.Path)
			if builds[name] == nil {
				builds[name] = map[profile.Object]bool{}
			}
			place.Object.Path = ""
			builds[name][place.Object], unnamed[name] = true, unnamed[name] || place.Source.Function == ""
			if unnamed[name] && len(builds[name]) > 1 {
				return true
			}
		}
	}
	return false
}
