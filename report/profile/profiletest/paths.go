package profiletest

import (
	"slices"

	"goipm/report/profile"
)

// Path returns the Entry.Path of callers at these indices into r.Sites, innermost
// first, whose last is the program's outermost frame. It adds those that are new.
func Path(r *profile.Rank, callers ...int) int { return path(r, false, callers) }

// CutPath is Path for callers whose last has further ones, which are not known.
func CutPath(r *profile.Rank, callers ...int) int { return path(r, true, callers) }

func path(r *profile.Rank, cut bool, callers []int) (index int) {
	if len(r.Callers) == 0 {
		r.Callers = []profile.Caller{{}}
	}
	for _, site := range slices.Backward(callers) {
		caller := profile.Caller{Site: site, Parent: index, Cut: cut && index == 0}
		if index = 1 + slices.Index(r.Callers[1:], caller); index == 0 {
			index, r.Callers = len(r.Callers), append(r.Callers, caller)
		}
	}
	return index
}
