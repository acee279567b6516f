package hotspots

import (
	"path"
	"slices"
	"strings"

	"goipm/report/profile"
)

// depthOfMain returns the place of main among a stack's sites, or -1. In a stripped program it is what libc's start has called.
func depthOfMain(s *profile.Summary, sites []profile.SiteKey) int {
	depth := -1
	for i, site := range slices.Backward(sites) {
		switch name := functionAt(s, site).Name; {
		case name == "main":
			return i
		case strings.HasPrefix(name, "__libc_start_"):
			depth = i - 1
		}
	}
	return depth
}

// InWrapper reports whether a stack is in the profiler's own work around an MPI call, with what that asks of the
// system. Such time is no part of the routine that made the call.
func InWrapper(s *profile.Summary, sites []profile.SiteKey) bool {
	for _, site := range sites {
		place := s.Places[site]
		if place == nil {
			return false
		}
		folder, name := path.Split(place.Object.Path)
		own := strings.HasSuffix(folder, "/goipm/")
		if own && strings.HasPrefix(name, "mpi-") {
			return true
		}
		if !own && !hasAnyPrefix(name, "libgoipm. libc. libc- libpthread linux-vdso") {
			return false
		}
	}
	return false
}
