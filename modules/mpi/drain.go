// Package mpi turns the shim's events into table entries, and those into a
// rank's calls. It never calls MPI.
package mpi

import (
	"math"
	"sync/atomic"

	"goipm/hashtable"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
)

// Module is the MPI module.
type Module struct {
	process *modules.Process
	tables  [event.MaxThreads]*hashtable.Table // by slot
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start implements modules.Starter.
func (m *Module) Start(p *modules.Process) { m.process = p }

// Open implements modules.Opener.
func (m *Module) Open(t *event.Thread) { t.Previous = m.process.State.Header.Opened }

// Attach implements modules.ThreadWatcher.
func (m *Module) Attach(t *event.Thread) { t.Previous = m.process.Ticks() }

// Batch implements modules.BatchWatcher.
func (m *Module) Batch(t *event.Thread, events []event.Event) {
	table := m.tables[t.Slot%event.MaxThreads]
	if table == nil {
		table = m.newTable(t.Slot)
	}
	known := table.Len()
	if dropped := apply(table, t, events, 0); dropped != 0 {
		atomic.AddUint64(&m.process.State.Header.Dropped, dropped)
	}
	if table.Len() != known {
		m.process.NoteObjects() // a new call site may lie in a library that is gone by the end
	}
}

func (m *Module) newTable(slot uint32) *hashtable.Table {
	table := hashtable.New(func() *hashtable.Chunk {
		return statefile.As[hashtable.Chunk](m.process.State.Add(event.SectionTable, int(slot), statefile.SizeOf[hashtable.Chunk]()))
	})
	m.tables[slot%event.MaxThreads] = table
	return table
}

func undoEntry(t *event.Thread) *hashtable.Entry { return statefile.Cast[hashtable.Entry](&t.Undo) }

// apply adds events[from:] to the table, and returns how many found no room.
// At every instant t.Progress and t.Undo say how far it has come.
func apply(table *hashtable.Table, t *event.Thread, events []event.Event, from int) (dropped uint64) {
	previous, undo := t.Previous, undoEntry(t)
	number := -1
	for i := from; i < len(events); {
		first := &events[i]
		if first.Role == event.Completes {
			i++
			continue
		}
		key := hashtable.Key{
			Context:  hashtable.Context(first.Site, first.Call, first.Flow, first.Role),
			Resource: hashtable.Resource(first.Region, first.Peer, first.Op, first.Datatype, first.Bytes),
		}
		// A loop meets its signatures in the order in which they were made, so the next entry is a good guess.
		if number++; number >= table.Len() || table.At(number).Key != key {
			if number = table.Find(key); number < 0 {
				dropped++
				i++
				continue
			}
		}
		entry := table.At(number)
		*undo = *entry
		t.Progress = uint64(i)<<32 | uint64(number+1)

		if first.Role != event.Call {
			entry.Count++
			entry.Bytes += first.Bytes
			i++
		} else {
			start := i
			var total, before uint64
			var squares float64
			shortest, longest := uint64(math.MaxInt64), uint64(0)
			nearest, furthest := shortest, longest
			for e := first; ; {
				took, gap := elapsed(e.Start, e.End), elapsed(previous, e.Start)
				previous = e.End
				total += took
				before += gap
				squares += float64(int64(gap)) * float64(int64(gap))
				shortest, longest = min(shortest, took), max(longest, took)
				nearest, furthest = min(nearest, gap), max(furthest, gap)
				if i++; i == len(events) {
					break
				}
				if e = &events[i]; !alike(e, first) {
					break
				}
			}
			count := uint64(i - start)
			entry.Merge(&hashtable.Entry{
				Count: count, Total: total, Bytes: count * first.Bytes, Before: before, BeforeSquares: squares,
				Min: float32(int64(shortest)), Max: float32(int64(longest)),
				BeforeMin: float32(int64(nearest)), BeforeMax: float32(int64(furthest)),
			})
			t.Previous = previous
		}
		t.Progress = uint64(i) << 32
	}
	t.Progress = uint64(len(events)) << 32
	return dropped
}

func alike(a, b *event.Event) bool {
	return a.Site == b.Site && a.Bytes == b.Bytes && a.Peer == b.Peer && a.Call == b.Call && a.Region == b.Region &&
		a.Role == b.Role && a.Flow == b.Flow && a.Op == b.Op && a.Datatype == b.Datatype
}

// elapsed is never negative: a thread may move to a core whose counter is a little behind.
func elapsed(from, to uint64) uint64 { return uint64(max(int64(to-from), 0)) }
