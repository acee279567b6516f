// Package perfevent knows the names of the events that Linux can count, and
// why one cannot be counted. The library and the goipm command share it, so it
// uses no cgo; on other systems it only says that there are no counters.
package perfevent

import (
	"errors"
	"slices"
)

// Code is an event as perf_event_open takes it.
type Code struct {
	Type                     uint32
	Config, Config1, Config2 uint64
	UserOnly                 bool // leave out what happens in the kernel, even where it may be counted
	KernelOnly               bool // leave out what happens in user mode
}

// These are PERF_TYPE_SOFTWARE, PERF_TYPE_RAW and PERF_COUNT_SW_*, which package unix has only on Linux.
const (
	softwareType, rawType = 1, 4
	cpuClock, taskClock   = 0, 1
)

// IsSoftware reports whether the kernel counts c without a hardware counter.
func (c Code) IsSoftware() bool { return c.Type == softwareType }

// IsClock reports whether c counts time, which includes that in either mode whatever is asked.
func (c Code) IsClock() bool {
	return c.IsSoftware() && (c.Config == taskClock || c.Config == cpuClock)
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

// Sets returns the named sets of a processor's catalogue. Each has what its derived figures need.
func Sets(catalogue []Event) []Set {
	with := func(events ...string) []string {
		return append([]string{"instructions", "cycles", "task-clock"}, events...)
	}
	// first returns the first list whose events the processor all has.
	first := func(lists ...[]string) []string {
		lacks := func(name string) bool {
			return !slices.ContainsFunc(catalogue, func(event Event) bool { return event.Name == name && event.Absent == "" })
		}
		for _, list := range lists {
			if !slices.ContainsFunc(list, lacks) {
				return list
			}
		}
		return nil
	}
	outer := first([]string{"cache-references", "cache-misses"}, []string{"L2-references", "L2-misses"})
	inner := first([]string{"L1-dcache-loads", "L1-dcache-load-misses"}, []string{"L1-dcache-accesses", "L1-dcache-misses"})
	memory := first([]string{"LLC-loads", "LLC-load-misses"}, []string{"L2-dcache-misses", "memory-fills"}, []string{"L2-dcache-misses"})
	tlb := first([]string{"dTLB-load-misses"}, []string{"L2-dTLB-misses"}, []string{"L1-dTLB-misses"})
	return []Set{
		{DefaultSet, with("page-faults", ContextSwitches, "cpu-migrations")},
		{"cache", with(slices.Concat(outer, inner)...)},
		{"branch", with("branches", "branch-misses")},
		{"flops", with("flops")},
		{"memory", with(slices.Concat(memory, tlb, []string{"page-faults", "major-faults"})...)},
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
