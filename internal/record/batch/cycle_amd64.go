package batch

import (
	"golang.org/x/sys/cpu"

	"goipm/record/event"
)

// Fastest returns the fastest loops that the processor can run.
func Fastest() Loops {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI2 {
		return Vector
	}
	return Plain
}

// asmEvent is there because the assembler sees the layout only of its own package's types.
type asmEvent event.Event

var _ asmEvent

// countFours returns how many events at the start of b have the fields of those of a, in whole fours.
//
//go:noescape
func countFours(a, b []event.Event, compared *fields) int

// sumFours sums the times of count fours of events that lie period apart. The time
// before the first began at *since, and likewise for each at the same distance from it.
//
//go:noescape
func sumFours(first *event.Event, since *uint64, period, count int, sums *fours)
