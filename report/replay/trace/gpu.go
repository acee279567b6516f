package trace

import (
	"fmt"

	"goipm/record/journal"
)

// GPUEvents visits the work of a rank's devices and its calls of their runtime, in no order, with their times
// within the trace. Those outside it are left out.
func (t *Trace) GPUEvents(r *Rank, visit func(e *journal.GPUEvent, start, end float64)) error {
	if !r.index.HasGPU {
		return nil
	}
	for e, err := range r.index.GPUEvents(pooled{&t.files, r.path}) {
		if err != nil {
			return fmt.Errorf("%s: %w", r.path, err)
		}
		if start, end := r.time(e.Start), r.time(e.End); start <= end && end >= 0 && start <= t.End && t.Covers(start, end) {
			visit(&e, t.within(max(start, 0)), t.within(min(end, t.End)))
		}
	}
	return nil
}
