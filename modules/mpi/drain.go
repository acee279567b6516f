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

// undo holds the totals of the entry that is being changed, as they were. Adding
// the same call again leaves its extremes alone, and hardly moves the computing before it.
type undo struct{ Count, Total, Bytes uint64 }

func undoOf(t *event.Thread) *undo { return statefile.Cast[undo](&t.Undo) }

func (u *undo) save(e *hashtable.Entry) { u.Count, u.Total, u.Bytes = e.Count, e.Total, e.Bytes }

func (u *undo) restore(e *hashtable.Entry) { e.Count, e.Total, e.Bytes = u.Count, u.Total, u.Bytes }

// apply adds events[from:] to the table, and returns how many found no room.
// At every instant t.Progress and t.Undo say how far it has come.
func apply(table *hashtable.Table, t *event.Thread, events []event.Event, from int) (dropped uint64) {
	for from = applyKnown(table, t, events, from); from < len(events); from = applyKnown(table, t, events, from) {
		e := &events[from]
		end := from + 1
		for end < len(events) && alike(&events[end], e) {
			end++
		}
		if e.Role != event.Completes { // which only the trace wants
			if number := table.Find(keyOf(e)); number < 0 {
				dropped += uint64(end - from)
			} else {
				undoOf(t).save(table.At(number))
				t.Progress = uint64(from)<<32 | uint64(number+1)
				addRun(table.At(number), t, events[from:end])
			}
		}
		from = end
	}
	return dropped
}

// applyKnown is apply for as long as events are ordinary: found at a guess,
// within their entry's extremes, and not the start of a run. This loop is most
// of the cost of a call; it calls nothing, so that its variables stay in registers.
func applyKnown(table *hashtable.Table, t *event.Thread, events []event.Event, from int) int {
	const longRun = 4
	progress, previous := uint64(from)<<32, t.Previous
	last, repeats := -1, 0
	t.Progress = progress
	rest := events[from:]
	for i := range rest {
		e := &rest[i]
		key := hashtable.Key{
			Context:  hashtable.Context(e.Site, e.Call, e.Flow, e.Role),
			Resource: hashtable.Resource(e.Region, e.Peer, e.Op, e.Datatype, e.Bytes),
		}
		number := table.Guess(key)
		entry := table.At(number)
		if entry.Key != key {
			break
		}
		took, gap := e.End-e.Start, e.Start-previous
		if e.Role != event.Call {
			if e.Role == event.Completes {
				break
			}
			took, gap = 0, 0
		}
		if !entry.Spans(took, gap) {
			break
		}
		if number == last {
			if repeats++; repeats > longRun {
				break
			}
		}
		undoOf(t).save(entry)
		t.Progress = progress + uint64(number) + 1
		entry.Add(took, gap, e.Bytes)
		progress += 1 << 32
		t.Progress = progress
		last, previous = number, e.End
	}
	t.Previous = previous
	return int(progress >> 32)
}

func keyOf(e *event.Event) hashtable.Key {
	return hashtable.Signature{
		Site: e.Site, Call: e.Call, Flow: e.Flow, Role: e.Role, Region: e.Region, Peer: e.Peer, Op: e.Op, Datatype: e.Datatype, Size: e.Bytes,
	}.Key()
}

func alike(a, b *event.Event) bool {
	return a.Bytes == b.Bytes && a.Site == b.Site && a.Peer == b.Peer && *kindOf(a) == *kindOf(b)
}

// kindOf is the call, region, role, flow, op and datatype, which lie side by side.
func kindOf(e *event.Event) *uint64 { return statefile.Cast[uint64](&e.Call) }

// addRun adds events that are alike.
func addRun(entry *hashtable.Entry, t *event.Thread, run []event.Event) {
	sum := hashtable.Entry{Count: uint64(len(run)), Bytes: uint64(len(run)) * run[0].Bytes}
	if run[0].Role == event.Call {
		var total, before uint64
		var squares float64
		shortest, longest := uint64(math.MaxInt64), uint64(0)
		nearest, furthest, previous := shortest, longest, t.Previous
		for i := range run {
			took, gap := elapsed(run[i].Start, run[i].End), elapsed(previous, run[i].Start)
			previous = run[i].End
			total += took
			before += gap
			squares += float64(int64(gap)) * float64(int64(gap))
			shortest, longest = min(shortest, took), max(longest, took)
			nearest, furthest = min(nearest, gap), max(furthest, gap)
		}
		t.Previous = previous
		sum.Total, sum.Before, sum.BeforeSquares = total, before, squares
		sum.Min, sum.Max = hashtable.Roughly(shortest), hashtable.Roughly(longest)
		sum.BeforeMin, sum.BeforeMax = hashtable.Roughly(nearest), hashtable.Roughly(furthest)
	}
	entry.Merge(&sum)
}

// elapsed is never negative: a thread may move to a core whose counter is a little behind.
func elapsed(from, to uint64) uint64 { return uint64(max(int64(to-from), 0)) }
