package profile

import "goipm/record/mpicall"

// Stretches is the main thread's stretches of computing that are alike. A stretch runs up to an MPI call that needs
// something from another rank. Calls that only post, send or poll in vain lie within it, and their time is its waiting too.
type Stretches struct {
	Call string `log:"call"` // that ends them
	Site int    `log:"site"` // index into Rank.Sites
	Path int    `log:"path"` // index into Rank.Callers
	// Length is the number of bits of the nanoseconds of computing and waiting
	// together, and so about the same on the ranks that meet in the call.
	Length int `log:"length"`
	// Waited is the WaitLevel of each of them.
	Waited    int     `log:"waited"`
	Count     int64   `log:"count"`
	Computing Seconds `log:"computing"`
	Waiting   Seconds `log:"waiting"` // all of their time in MPI
}

// CanEndStretch reports whether a function's calls end a stretch, unless they find nothing or complete only sends.
func CanEndStretch(function mpicall.Info) bool {
	switch function.Kind {
	case mpicall.Other, mpicall.Send, mpicall.Start, mpicall.OneSided, mpicall.Lifecycle:
		return false
	default:
		return function.Mode == mpicall.Blocking || function.Mode == mpicall.Polling
	}
}

// WaitLevels is the number of values of WaitLevel.
const WaitLevels = 4

// WaitLevel grades the waiting of a stretch, from 0 for next to none. There are
// grades, since only the other ranks can tell how much of it is transfer.
func WaitLevel(waiting, whole uint64) int {
	switch sixteenth := whole / 16; {
	case waiting < sixteenth:
		return 0
	case waiting < 3*sixteenth:
		return 1
	case waiting < 7*sixteenth:
		return 2
	}
	return 3
}

// Stretch returns the stretch of a stack, or nil if that is not known.
func (s *Samples) Stretch(stack *Stack) *Stretches {
	if stack.Stretch < 1 || stack.Stretch > len(s.Stretches) {
		return nil
	}
	return &s.Stretches[stack.Stretch-1]
}
