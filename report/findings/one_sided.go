package findings

import (
	"strings"

	"goipm/record/mpicall"
)

func isOneSided(call string) bool {
	kind := mpicall.Lookup(call).Kind
	return kind == mpicall.OneSided || kind == mpicall.WindowSync
}

// windowAdvice is for waiting in a one-sided call, which no receive would end. It is "" for other calls.
func windowAdvice(call string) string {
	const (
		post = "Call MPI_Win_post on the target before it computes, and MPI_Win_start as late as the origin can."
		lock = "Compute outside the lock, take shared locks with accumulates or MPI_Fetch_and_op, or spread the data over more targets."
	)
	switch {
	case !isOneSided(call):
		return ""
	case call == "MPI_Win_wait" || call == "MPI_Win_test":
		return "A target waits until each origin has called MPI_Win_complete. Have origins complete before they compute, and the target compute before it waits."
	case call == "MPI_Win_start" || call == "MPI_Win_complete":
		return "An origin waits until its target has exposed the window. " + post
	case strings.HasPrefix(call, "MPI_Win_"):
		return "Another rank held the lock. " + lock
	}
	return "The target had not exposed its window, or another rank held its lock. " + post + " " + lock
}
