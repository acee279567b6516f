package fold

import (
	"slices"
	"strings"

	"goipm/report/profile"
)

// Detail is a set of the kinds of detail that can be given up.
type Detail uint

// The kinds of detail.
const (
	ExactSizes Detail = 1 << iota
	SizeClasses
	Threads
	Peers
	Sites
	NestedRegions
	Regions
	Stacks
	ParallelRegions
	Intervals
	Kernels
	GPUSites
	Tables
	Paths
)

var phrases = [...]string{
	"message sizes within a power of two",
	"message sizes across powers of two (calls have their mean size)",
	"the calls of threads",
	"some peers",
	"some call sites",
	"later nested regions into those around them",
	"later regions into " + FurtherRegions,
	"rare call stacks",
	"short parallel regions",
	"neighbouring intervals of time",
	"the kernels that took least time",
	"the places of short GPU calls",
	"all table entries and files",
}

const (
	opening = "to fit the log's limit, these were merged: "
	closing = "; total counts, times and bytes are exact, and IPM_LOG_LIMIT=none lifts the limit"
)

// Warn adds to the rank's one warning about what was given up. Ordinary jobs lose some paths, so that is only noted.
func Warn(r *profile.Rank, lost Detail) {
	r.PathsMerged = r.PathsMerged || lost&Paths != 0
	if lost &^= Paths; lost == 0 {
		return
	}
	place := slices.IndexFunc(r.Warnings, func(text string) bool { return strings.HasPrefix(text, opening) })
	if place < 0 {
		place, r.Warnings = len(r.Warnings), append(r.Warnings, "")
	}
	for bit, phrase := range phrases {
		if strings.Contains(r.Warnings[place], phrase) {
			lost |= 1 << bit
		}
	}
	if lost&SizeClasses != 0 {
		lost &^= ExactSizes
	}
	var list []string
	for bit, phrase := range phrases {
		if lost&(1<<bit) != 0 {
			list = append(list, phrase)
		}
	}
	r.Warnings[place] = opening + strings.Join(list, ", ") + closing
}
