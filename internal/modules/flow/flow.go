// Package flow records, under IPM_FLOW, which MPI call follows which, and each
// thread's exact sequence of calls. Past a bound it gives up the sequence, and keeps the graph.
package flow

import (
	"sync/atomic"

	"golang.org/x/sys/unix"

	"goipm/internal/callseq"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
)

// Module is the flow module.
type Module struct {
	process   *modules.Process
	recorders [event.MaxThreads]*recorder // by slot
	code      atomic.Int64                // the bytes that all threads have taken for it
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start implements modules.Starter.
func (m *Module) Start(p *modules.Process) { m.process = p }

// Batch implements modules.BatchWatcher.
func (m *Module) Batch(t *event.Thread, events []event.Event) {
	r := &m.recorders[t.Slot%event.MaxThreads]
	if *r == nil {
		if *r = m.newRecorder(int(t.Slot)); *r == nil {
			m.process.Fail("there is no memory for a thread's graph")
			return
		}
	}
	(*r).add(t, events)
}

// Close implements modules.Closer. The coders make room for the profile.
func (m *Module) Close(*event.Thread) {
	for slot, r := range &m.recorders {
		if r != nil {
			_ = unix.Munmap(r.mapping) // it fails only for what was not mapped
			m.recorders[slot] = nil
		}
	}
}

// newRecorder takes its memory straight from the system, which gives only the pages that are used.
func (m *Module) newRecorder(slot int) *recorder {
	r := &recorder{module: m, slot: slot}
	if r.head = statefile.As[head](m.process.State.Add(sectionHead, slot, statefile.SizeOf[head]())); r.head == nil {
		return nil
	}
	r.mapping, _ = unix.Mmap(-1, 0, statefile.SizeOf[workspace](), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if r.workspace = statefile.As[workspace](r.mapping); r.workspace == nil {
		return nil
	}
	return r
}

// codeRoom returns the most bytes of code for a log that has so many for the rank. More would hardly compress to fit.
func codeRoom(logLimit int) int64 {
	const compression = 8
	return int64(min(logLimit, callseq.MaxCode/compression)) * compression
}

// moreCode returns a new section for a thread's code, or why there is none.
func (m *Module) moreCode(slot int) ([]byte, refusal) {
	if m.code.Add(codeChunk) > max(codeRoom(m.process.LogLimit()), codeChunk) {
		return nil, codeFull
	}
	if data := m.process.State.Add(sectionCode, slot, codeChunk); data != nil {
		return data, kept
	}
	return nil, noMemory
}

// beyondWindow reports whether a call is one that opens or closes the window, such as MPI_Init.
func beyondWindow(header *event.Header, e *event.Event) bool {
	return mpicall.ID(e.Call).Info().Kind == mpicall.Lifecycle && (e.Start < header.Opened || header.Closed != 0 && e.End > header.Closed)
}
