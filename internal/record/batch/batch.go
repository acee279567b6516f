// Package batch has what every module's pass over a batch of events needs: the loops that they
// share, and the sums that save some of them a pass of their own. It knows no module.
package batch

import (
	"goipm/record/event"
	"goipm/record/statefile"
)

// Loops is a way to run the passes. All give the same results, to the bit.
type Loops uint8

// The kinds of Loops.
const (
	Plain  Loops = iota // in Go
	Vector              // in assembly, for amd64 with AVX2 and BMI2
)

// Elapsed is never negative: a thread may move to a core whose counter is a little behind.
func Elapsed(from, to uint64) uint64 { return uint64(max(int64(to-from), 0)) }

// Kind is the call, region, role, flow, op and datatype, which lie side by side.
func Kind(e *event.Event) uint64 { return *statefile.Cast[uint64](&e.Call) }
