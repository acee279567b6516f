// Package gpu gives meaning to what the adapters of GPU runtimes record through cshim/gpu: kernels, copies and the
// host's calls, each device's busy time, and what the main thread did while a device was idle. It knows no vendor,
// and its memory does not grow with the number of launches.
package gpu

import (
	"math"
	"sync"
	"sync/atomic"

	"goipm/internal/record/gpustate"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/journal"
)

// newSites is Signal's answer if the loaded objects should be noted, as cshim/gpu/queue.c has it.
const newSites = 1

// Module is the gpu module.
type Module struct {
	process *modules.Process
	active  atomic.Bool // there is a ledger

	mu      sync.Mutex
	closed  bool
	queue   *gpustate.Queue
	names   *gpustate.Names
	ledger  *ledger
	main    *event.Thread
	drained uint64 // the main thread's Drains at its last batch
	known   []string
	shown   []journal.GPUEvent
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start implements modules.Starter.
func (m *Module) Start(p *modules.Process) { m.process = p }

// Open implements modules.Opener.
func (m *Module) Open(t *event.Thread) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.main, m.drained = t, 0; m.ledger != nil {
		m.ledger.restart()
		m.ledger.calibrate(m.process.State.Header.Latest)
	}
}

// Close implements modules.Closer.
func (m *Module) Close(*event.Thread) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
}

// Batch implements modules.BatchWatcher.
func (m *Module) Batch(t *event.Thread, events []event.Event) {
	if !m.active.Load() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if t == m.main {
		m.ledger.addMPI(events, math.MaxUint64)
		m.drained = atomic.LoadUint64(&t.Drains)
	}
}

// Signal implements modules.Signaller. It empties the queue.
func (m *Module) Signal(*event.Thread, int64) (answer int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return -1
	}
	if m.ledger == nil {
		m.begin()
	}
	l, head := m.ledger, atomic.LoadUint64(&m.queue.Head)
	now := m.process.Ticks()
	l.calibrate(latestInstant(m.queue, l.applied, head))
	// The main thread may be adding to its buffer, but cannot empty it without the lock, unless it has had its batch.
	if t := m.main; t != nil && (m.drained == 0 || atomic.LoadUint64(&t.Drains) != m.drained) {
		l.addMPI(t.Events[:min(atomic.LoadUint32(&t.Used), event.Batch)], now)
	}
	m.shown = m.shown[:0]
	l.applyQueue(m.queue, head, now, m.show)
	if m.process.GPUBatch != nil {
		m.process.GPUBatch(m.shown)
	}
	const second = 1e6 // so that a killed job's trace and samples lack little
	atomic.StoreUint64(&m.queue.Due, now+l.micros(second))
	atomic.StoreUint64(&m.queue.Tail, head)
	if l.newSites {
		l.newSites, answer = false, newSites
	}
	return answer
}

func (m *Module) begin() {
	state := m.process.State
	m.queue, m.names = gpustate.First[gpustate.Queue](state, gpustate.SectionQueue), gpustate.First[gpustate.Names](state, gpustate.SectionNames)
	m.ledger, m.known = newLedger(state), make([]string, gpustate.MostNames)
	m.shown = make([]journal.GPUEvent, 0, gpustate.Records)
	m.ledger.calibrate(state.Header.Latest)
	m.process.StartPaths()
	m.active.Store(true)
}

// latestInstant returns the last reading of both clocks among some of the queue's records, or 0.
func latestInstant(q *gpustate.Queue, first, head uint64) event.Instant {
	for n := head; n > first; n-- {
		if r := &q.Records[(n-1)%gpustate.Records]; r.Kind == gpustate.Now {
			return event.Instant{Ticks: r.End, Nanos: int64(r.Bytes)}
		}
	}
	return event.Instant{}
}

func (m *Module) show(r *gpustate.Record) {
	name := &m.known[r.Name%gpustate.MostNames]
	if *name == "" {
		*name = m.names.Name(r.Name)
	}
	e := journal.GPUEvent{Start: r.Start, End: r.End, Bytes: r.Bytes, Name: *name, Kind: journal.GPUKind(r.Kind)}
	if r.IsCall() {
		e.Slot = int(r.Place)
	} else {
		e.Device, e.Stream = int(r.Device), int(r.Place)
	}
	m.shown = append(m.shown, e)
}
