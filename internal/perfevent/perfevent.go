// Package perfevent knows the names of the events that Linux can count, and
// why one cannot be counted. The library and the goipm command share it, so it
// uses no cgo; on other systems it only says that there are no counters.
package perfevent

import "errors"

// Code is an event as perf_event_open takes it.
type Code struct {
	Type                     uint32
	Config, Config1, Config2 uint64
	UserOnly                 bool // leave out what happens in the kernel, even where it may be counted
}

// Term is a counter and what each of its counts is worth.
type Term struct {
	Code
	Weight uint64
}

// Event is something that IPM_HPM can name. Its count is the weighted sum of its terms.
type Event struct {
	Name    string
	Aliases []string
	Help    string
	Terms   []Term
	// Absent says why this processor has no such event. There are no terms then.
	Absent string
}

// ContextSwitches is the one event that has no terms and is counted all the
// same, by getrusage: perf's counter reads 0 for an ordinary user.
const ContextSwitches = "context-switches"

// Set is a named list of events.
type Set struct {
	Name   string
	Events []string
}

// DefaultSet is counted when IPM_HPM names nothing.
const DefaultSet = "default"

// Sets returns the named sets. Each has what its derived figures need.
func Sets() []Set {
	with := func(events ...string) []string {
		return append([]string{"instructions", "cycles", "task-clock"}, events...)
	}
	return []Set{
		{DefaultSet, with("page-faults", ContextSwitches, "cpu-migrations")},
		{"cache", with("cache-references", "cache-misses", "L1-dcache-loads", "L1-dcache-load-misses")},
		{"branch", with("branches", "branch-misses")},
		{"flops", with("flops")},
		{"memory", with("LLC-loads", "LLC-load-misses", "dTLB-load-misses", "page-faults", "major-faults")},
	}
}

// Status says what the calling user can count on this machine. An error is one
// line in lower case, with the cause and the remedy.
type Status struct {
	Software error // nil if perf_event_open works, which is all that sampling needs
	Hardware error // nil if instructions and cycles can be counted
	UserOnly bool  // what happens in the kernel is left out
}

// ErrNoPMU is why no hardware event can be counted on many machines.
var ErrNoPMU = errors.New("this machine has no hardware counters; a virtual machine needs its PMU passed through")
