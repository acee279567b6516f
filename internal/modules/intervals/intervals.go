// Package intervals records a rank's profile over time. It adds each batch of MPI events to a grid
// of its own; cshim/intervals adds file I/O, OpenMP and memory to another without entering Go.
package intervals

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"goipm/internal/record/grid"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
)

// The indices of the grids of calls.
const (
	ofStarter = iota
	ofOthers
)

// soon is a thread's Due that asks for a probe. 0 asks for a reading of its counters too.
const soon = 1

// notYet is the grid's Due until the gate has shed the pages of the start.
const notYet = math.MaxUint64

// Module is the intervals module.
type Module struct {
	process *modules.Process
	shared  atomic.Pointer[grid.Grid] // the process's; nil until the window has opened
	due     uint64                    // the tick from which Tick reads the memory again
	statm   statm

	calls [2]struct {
		mu sync.Mutex
		*grid.Grid
	}
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start implements modules.Starter.
func (m *Module) Start(p *modules.Process) { m.process = p }

// Open implements modules.Opener. Ranks leave a collective just before, so their origins agree without a comparison of clocks.
func (m *Module) Open(t *event.Thread) {
	state := m.process.State
	if m.process.MPIFollows && state.Header.Flags&event.FlagMPI == 0 || state.Seconds(1) == 0 {
		return
	}
	g := m.shared.Load()
	if g == nil {
		g = m.newGrid(grid.SectionProcess, 0)
	}
	// A thread that has jumped out of a signal handler may never give the lock back.
	const tries = 1 << 20
	for try := 0; !g.Lock(); try++ {
		if runtime.Gosched(); try == tries {
			panic("a thread holds the grid")
		}
	}
	defer g.Unlock()
	clear(g.Rows[:])
	clear(g.Recent[:])
	g.Stage, g.Newest = 0, 0
	atomic.StoreUint64(&g.Due, notYet)
	g.Origin, g.Unit = state.Header.Opened, max(uint64(math.Round(1/state.Seconds(grid.Rate))), 1)
	m.shared.Store(g)
	askForProbe(t)
}

func (m *Module) newGrid(kind uint32, index int) *grid.Grid {
	g := statefile.As[grid.Grid](m.process.State.Add(kind, index, statefile.SizeOf[grid.Grid]()))
	if g == nil {
		panic("there is no memory for its counts")
	}
	return g
}

// askForProbe has the thread's next call of MPI read the memory, unless that is due anyway. The probe then keeps itself going.
func askForProbe(t *event.Thread) {
	if atomic.LoadUint64(&t.Due) != 0 {
		atomic.StoreUint64(&t.Due, soon)
	}
}

// Attach implements modules.ThreadWatcher.
func (m *Module) Attach(t *event.Thread) { askForProbe(t) }

// Batch implements modules.BatchWatcher.
func (m *Module) Batch(t *event.Thread, events []event.Event) {
	shared := m.shared.Load()
	if shared == nil {
		return
	}
	index := indexOf(m.process.State, t)
	calls := &m.calls[index]
	calls.mu.Lock()
	defer calls.mu.Unlock()
	if calls.Grid == nil {
		calls.Grid = m.newGrid(grid.SectionCalls, index)
		calls.Origin, calls.Unit = shared.Origin, shared.Unit
	}
	atomic.StoreUint32(&calls.Applied, 0)
	calls.Slot, calls.Drain = t.Slot, t.Drains
	addEvents(grid.Writer{Grid: calls.Grid}, events, m.process.Summed.Of(t, events))
	atomic.CompareAndSwapUint64(&t.Due, math.MaxUint64, soon) // the counters have given up their probes
}

func indexOf(state *statefile.State, t *event.Thread) int {
	if t.Slot == state.Header.Main {
		return ofStarter
	}
	return ofOthers
}

// Tick implements modules.Ticker. It reads the memory for a process whose threads pass no edge, or may open no file.
func (m *Module) Tick() {
	g, now := m.shared.Load(), m.process.Ticks()
	if g == nil || now < m.due || atomic.LoadUint64(&g.Due) == notYet {
		return
	}
	_, m.due = g.Edges(now)
	bytes := m.statm.residentBytes()
	if bytes == 0 {
		return
	}
	if atomic.StoreUint64(&g.Memory, bytes); g.Lock() {
		defer g.Unlock()
		grid.Writer{Grid: g, Kind: grid.OfProcess}.Add(now, &grid.Row{Column: [grid.Columns]uint64{grid.Memory: bytes}})
	}
}
