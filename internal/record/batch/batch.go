// Package batch has what every module's pass over a batch of events needs. All of it is small enough to be inlined.
package batch

import (
	"goipm/record/event"
	"goipm/record/statefile"
)

// Elapsed is never negative: a thread may move to a core whose counter is a little behind.
func Elapsed(from, to uint64) uint64 { return uint64(max(int64(to-from), 0)) }

// Kind is the call, region, role, flow, op and datatype, which lie side by side.
func Kind(e *event.Event) uint64 { return *statefile.Cast[uint64](&e.Call) }
