package gpu

import (
	"goipm/internal/record/gpustate"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
)

// LastTick implements modules.Observer.
func (m *Module) LastTick(state *statefile.State) (last uint64) {
	q := gpustate.First[gpustate.Queue](state, gpustate.SectionQueue)
	if q == nil {
		return 0
	}
	for i := range q.Current {
		last = max(last, q.Current[i].Start)
	}
	for i := range min(q.Head, gpustate.Records) {
		if r := &q.Records[i]; r.Kind > gpustate.Set {
			last = max(last, r.End)
		}
	}
	return last
}

// Observe implements modules.Observer. With the module off, C leaves nothing.
func (m *Module) Observe(*modules.Collection) {}

// settled returns the ledger as it would be had the window closed at c.End, or nil if no runtime was timed.
func settled(c *modules.Collection) *ledger {
	q := gpustate.First[gpustate.Queue](c.State, gpustate.SectionQueue)
	if q == nil || gpustate.First[ledgerState](c.State, gpustate.SectionLedger) == nil {
		return nil
	}
	header := c.State.Header
	if header.Closed != 0 {
		return newLedger(c.State)
	}
	l := newLedger(copyOfLedger(c.State))
	for _, t := range &l.tracks {
		if t != nil {
			t.used = uint64(len(t.sound(t.spans[:0], header.Opened, c.End)))
		}
	}
	l.applied = max(l.applied, q.Head-min(q.Head, gpustate.Records)) // the copy of a running process's may be older
	l.calibrate(header.Latest)
	l.calibrate(latestInstant(q, l.applied, q.Head))
	for _, t := range c.State.Threads() {
		if t.Slot != header.Main {
			continue
		}
		l.addMPI(t.Buffered(), c.End)
		if call := t.InProgress(); call != nil {
			l.addMPI([]event.Event{{Start: call.Start, End: c.End, Call: call.Call}}, c.End)
		}
	}
	l.applyQueue(q, q.Head, c.End, nil)
	for _, r := range q.Files[:min(q.Filled, uint64(len(q.Files)))] {
		l.apply(&r, c.End)
	}
	for _, r := range &q.Current {
		if r.Start != 0 && r.End == 0 && r.IsCall() {
			r.End = c.End
			l.apply(&r, c.End)
		}
	}
	return l
}

func copyOfLedger(state *statefile.State) *statefile.State {
	made := statefile.InMemory()
	*made.Header = *state.Header
	for _, section := range state.Sections() {
		if section.Kind == gpustate.SectionLedger || section.Kind == gpustate.SectionTrack {
			copy(made.Add(section.Kind, section.Index, len(section.Data)), section.Data)
		}
	}
	return made
}
