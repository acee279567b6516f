// Package gpustate holds the Go twins of the structures in cshim/include/goipm_gpu_state.h, where they are documented.
// Its methods accept a damaged state, and one that C is changing.
package gpustate

//go:generate sh ../../../mk/godefs.sh twins.go twins_gen.go

import (
	"sync/atomic"

	"goipm/record/statefile"
)

// First returns the first section of a kind as a T, or nil.
func First[T any](state *statefile.State, kind uint32) *T {
	for _, section := range state.Find(kind) {
		return statefile.As[T](section.Data)
	}
	return nil
}

// Name returns a name by its number, or "". n may be nil.
func (n *Names) Name(number uint16) string {
	if n == nil || number == 0 || number >= MostNames || uint32(number) > atomic.LoadUint32(&n.Last) {
		return ""
	}
	from, to := n.Ends[number-1], n.Ends[number]
	if from > to || to > uint32(len(n.Text)) {
		return ""
	}
	const longest = 8192
	return string(n.Text[from:min(to, from+longest)])
}

// IsCall reports whether the record is a call of a GPU's runtime.
func (r *Record) IsCall() bool { return r.Kind >= OtherCall && r.Kind <= Collective }

// CallAt returns the name of the call that a thread was in at a tick, if the ring still has it.
func (q *Queue) CallAt(slot uint32, tick uint64) (name uint16, found bool) {
	if int(slot) < len(q.Current) {
		r := &q.Current[slot]
		if start, end := atomic.LoadUint64(&r.Start), atomic.LoadUint64(&r.End); start != 0 && start <= tick {
			return r.Name, end == 0 || tick <= end
		}
	}
	head := atomic.LoadUint64(&q.Head)
	for back := range min(head, Records) {
		if r := &q.Records[(head-1-back)%Records]; r.Place == slot && r.IsCall() && r.Start <= tick {
			return r.Name, tick <= r.End
		}
	}
	return 0, false
}
