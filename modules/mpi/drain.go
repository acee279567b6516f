// Package mpi turns the shim's events into table entries, and those into a
// rank's calls. It never calls MPI.
package mpi

import (
	"math"
	"sync/atomic"

	"goipm/hashtable"
	"goipm/internal/record/batch"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
)

// Module is the MPI module.
type Module struct {
	process *modules.Process
	tables  [event.MaxThreads]*hashtable.Table // by slot
	opened  bool                               // by MPI_Init

	tallies   [event.MaxThreads]*tally  // by slot
	directory atomic.Pointer[directory] // nil until MPI has started
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start implements modules.Starter.
func (m *Module) Start(p *modules.Process) { m.process = p }

// Open implements modules.Opener.
func (m *Module) Open(t *event.Thread) {
	header := m.process.State.Header
	t.Previous = header.Opened
	if header.Flags&event.FlagMPI != 0 && !m.opened {
		m.opened = true
		m.startPaths()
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
	m.tallyBatch(t, events)
	known := table.Len()
	if dropped := apply(table, t, events, 0); dropped != 0 {
		atomic.AddUint64(&m.process.State.Header.Dropped, dropped)
	}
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
	m.tables[slot%event.MaxThreads] = table
	return table
}

// undo holds the totals of the entry that is being changed, as they were. Adding
// the same call again leaves its extremes alone, and hardly moves the computing before it.
type undo struct{ Count, Total, Bytes uint64 }

func undoOf(t *event.Thread) *undo { return statefile.Cast[undo](&t.Undo) }

func (u *undo) save(e *hashtable.Entry) { u.Count, u.Total, u.Bytes = e.Count, e.Total, e.Bytes }

func (u *undo) restore(e *hashtable.Entry) { e.Count, e.Total, e.Bytes = u.Count, u.Total, u.Bytes }

// guess is an event's key, and the entry that is most likely its.
type guess struct {
	key    hashtable.Key
	number int
}

// apply adds events[from:] to the table, and returns how many found no room.
// At every instant t.Progress and t.Undo say how far it has come.
//
// This is most of the cost of a call. Events go through in groups, a short loop
// at a time, so that the processor has many of their cache misses under way at once.
func apply(table *hashtable.Table, t *event.Thread, events []event.Event, from int) (dropped uint64) {
	var room [64]guess
	t.Progress = uint64(from) << 32
	for from < len(events) {
		if run := runAt(events[from:]); run >= longRun {
			dropped += addAlike(table, t, events[from:from+run])
			from += run
			continue
		}
		group := events[from:min(from+len(room), len(events))]
		guesses := room[:len(group)]
		makeGuesses(table, group, guesses)
		from += len(group)
		for {
			done := addOrdinary(table, t, group, guesses)
			if done == len(group) {
				break
			}
			dropped += addAlike(table, t, group[done:done+1])
			group, guesses = group[done+1:], guesses[done+1:]
		}
	}
	return dropped
}

// longRun is the number of like events from which it pays to add them up first.
const longRun = 8

func runAt(events []event.Event) int {
	n := 1
	for n < len(events) && alike(&events[n], &events[0]) {
		n++
	}
	return n
}

func makeGuesses(table *hashtable.Table, events []event.Event, guesses []guess) {
	hints := table.Hints()
	guesses = guesses[:len(events)]
	for i := range events {
		e := &events[i]
		key := hashtable.Key{
			Context:  hashtable.Context(e.Site, e.Call, e.Flow, e.Role),
			Resource: hashtable.Resource(e.Region, e.Peer, e.Op, e.Datatype, e.Bytes),
		}
		guesses[i] = guess{key, hints.Guess(key)}
	}
	if table.Len() > hashtable.FitsInCache {
		var sum hashtable.Rough
		for i := range guesses {
			entry := table.At(guesses[i].number)
			sum += hashtable.Rough(entry.Key.Context) + entry.BeforeMax
		}
		table.Touched = sum
	}
}

// addOrdinary adds events for as long as they were guessed right and lie within
// their entries' extremes, and returns how many it added.
func addOrdinary(table *hashtable.Table, t *event.Thread, events []event.Event, guesses []guess) int {
	progress := t.Progress
	guesses = guesses[:len(events)]
	for i := range events {
		e, g := &events[i], &guesses[i]
		entry := table.At(g.number)
		took, gap := e.End-e.Start, e.Start-t.Previous
		if e.Role != event.Call {
			if e.Role >= event.Completes {
				return i
			}
			took, gap = 0, 0
		}
		if entry.Key != g.key || !entry.Spans(took, gap) {
			return i
		}
		undoOf(t).save(entry)
		t.Progress = progress + uint64(g.number) + 1
		entry.Add(took, gap, e.Bytes)
		progress += 1 << 32
		t.Progress, t.Previous = progress, e.End
	}
	return len(events)
}

// addAlike adds any events that are alike, and returns how many found no room.
func addAlike(table *hashtable.Table, t *event.Thread, run []event.Event) (dropped uint64) {
	progress := t.Progress
	if e := &run[0]; e.Role < event.Completes { // only the trace wants the others
		number := table.Find(hashtable.Signature{
			Site: e.Site, Call: e.Call, Flow: e.Flow, Role: e.Role, Region: e.Region, Peer: e.Peer, Op: e.Op, Datatype: e.Datatype, Size: e.Bytes,
		}.Key())
		if number < 0 {
			dropped = uint64(len(run))
		} else {
			undoOf(t).save(table.At(number))
			t.Progress = progress + uint64(number) + 1
			addRun(table.At(number), t, run)
		}
	}
	t.Progress = progress + uint64(len(run))<<32
	return dropped
}

func alike(a, b *event.Event) bool {
	return a.Bytes == b.Bytes && a.Site == b.Site && a.Peer == b.Peer && batch.Kind(a) == batch.Kind(b)
}

func addRun(entry *hashtable.Entry, t *event.Thread, run []event.Event) {
	sum := hashtable.Entry{Count: uint64(len(run)), Bytes: uint64(len(run)) * run[0].Bytes}
	if run[0].Role == event.Call {
		var total, before uint64
		var squares float64
		shortest, longest := uint64(math.MaxInt64), uint64(0)
		nearest, furthest, previous := shortest, longest, t.Previous
		for i := range run {
			took, gap := batch.Elapsed(run[i].Start, run[i].End), batch.Elapsed(previous, run[i].Start)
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
