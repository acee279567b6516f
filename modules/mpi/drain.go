// Package mpi turns the shim's events into table entries, and those into a
// rank's calls. It never calls MPI.
package mpi

import (
	"sync/atomic"

	"goipm/hashtable"
	"goipm/internal/record/batch"
	"goipm/internal/record/comms"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
)

// Module is the MPI module.
type Module struct {
	process *modules.Process
	tables  [event.MaxThreads]*hashtable.Table // by slot
	loops   batch.Loops
	summed  *batch.Summed
	opened  bool // by MPI_Init

	tallies   [event.MaxThreads]*tally        // by slot
	directory atomic.Pointer[comms.Directory] // nil until MPI has started
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start implements modules.Starter.
func (m *Module) Start(p *modules.Process) {
	m.process, m.loops, m.summed = p, batch.Fastest(), p.Summed
	if m.summed == nil {
		m.summed = new(batch.Summed)
	}
}

// Open implements modules.Opener.
func (m *Module) Open(t *event.Thread) {
	header := m.process.State.Header
	t.Previous = header.Opened
	if header.Flags&event.FlagMPI != 0 && !m.opened {
		m.opened = true
		m.process.StartPaths()
		m.openDirectory()
	}
}

// Attach implements modules.ThreadWatcher.
func (m *Module) Attach(t *event.Thread) { t.Previous = m.process.Ticks() }

// Close implements modules.Closer. The indexes make room for the profile.
func (m *Module) Close(*event.Thread) {
	for slot, table := range &m.tables {
		if table != nil {
			table.Close()
			m.tables[slot] = nil
		}
	}
}

// Batch implements modules.BatchWatcher.
func (m *Module) Batch(t *event.Thread, events []event.Event) {
	table := m.tables[t.Slot%event.MaxThreads]
	if table == nil {
		table = m.newTable(t.Slot)
	}
	known := table.Len()
	d := drain{loops: m.loops, table: table, thread: t, events: events, sums: m.summed[t.Slot%event.MaxThreads]}
	if d.apply(0); d.dropped != 0 {
		atomic.AddUint64(&m.process.State.Header.Dropped, d.dropped)
	}
	m.tallyBatch(t, events)
	if table.Len() != known {
		m.process.NoteObjects() // a new call site may lie in a library that is gone by the end
	}
}

func (m *Module) newTable(slot uint32) *hashtable.Table {
	table := hashtable.NewIn(mapped{}, func() *hashtable.Chunk {
		return statefile.As[hashtable.Chunk](m.process.State.Add(event.SectionTable, int(slot), statefile.SizeOf[hashtable.Chunk]()))
	})
	if frames := m.process.State.Frames(); frames != nil {
		table.Shorten = frames.Innermost
	}
	m.summed[slot%event.MaxThreads] = batch.NewSums()
	m.tables[slot%event.MaxThreads] = table
	return table
}
