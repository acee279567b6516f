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

// Wrapped returns one of two ranks that run for 10 seconds, and call MPI_Allreduce through the wrappers
// global_sum and reduce: 100 times from residual, where rank 0 waits for 4 seconds, and 10 times from time_step.
func Wrapped(rank int) *profile.Rank {
	r := Rank(rank, 2, 10)
	call := func(caller string, line int, count int64, time, before profile.Seconds) profile.Entry {
		return profile.Entry{
			Call: "MPI_Allreduce", Site: Site(r, "reduce", 10), Peer: profile.NoPeer, Size: 8, Flow: profile.Contributes, Count: count, Time: time,
			Path:   Path(r, Site(r, "global_sum", 20), Site(r, caller, line), Site(r, "step", line+20), Site(r, "main", 90)),
			Before: before, BeforeSquares: float64(before*before) / float64(count),
		}
	}
	wait := profile.Seconds(4 * (1 - rank))
	Record(r, call("residual", 30, 100, wait+0.001, 9-wait), call("time_step", 40, 10, 0.0001, 0.9989))
	return r
}
