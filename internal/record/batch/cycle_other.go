//go:build !amd64

package batch

import "goipm/record/event"

// Fastest returns the fastest loops that the processor can run.
func Fastest() Loops { return Plain }

const noVectors = "this processor has no vector loops"

func countFours(_, _ []event.Event, _ *fields) int { panic(noVectors) }

func sumFours(*event.Event, *uint64, int, int, *fours) { panic(noVectors) }
