package mpi

import (
	"goipm/hashtable"
	"goipm/internal/record/batch"
	"goipm/record/event"
	"goipm/record/statefile"
)

// A thread's Progress says at every instant how far its drain has come. Its lowest bits are the number
// of the entry that is being changed, plus one. These are the places of its other fields.
const (
	roundsAt  = 20 // of the cycle that is being added, if any
	appliedAt = 32 // the events that are in the table, up to that cycle
	periodAt  = 44
	placesAt  = 52 // the places in its period whose events are in the table
)

// A count of events must fit its fields.
const _ uint = 1<<(periodAt-appliedAt) - 1 - event.Batch

// progress is a thread's Progress, unpacked.
type progress struct {
	batch.Cycle     // from the first event that is not in the table
	places      int // of the cycle that are, all the same
	changing    int // an entry's number, or -1
}

func progressOf(t *event.Thread) progress {
	field := func(from, to int) int { return int(t.Progress >> from & (1<<(to-from) - 1)) }
	return progress{
		Cycle:  batch.Cycle{From: field(appliedAt, periodAt), Period: field(periodAt, placesAt), Rounds: field(roundsAt, appliedAt)},
		places: field(placesAt, 64), changing: field(0, roundsAt) - 1,
	}
}

// within returns the Progress at which so many places of a cycle are in the table.
func within(c batch.Cycle, places int) uint64 {
	return uint64(c.Rounds)<<roundsAt | uint64(c.From)<<appliedAt | uint64(c.Period)<<periodAt | uint64(places)<<placesAt
}

// undo holds the totals of the entry that is being changed, as they were. Adding
// the same call again leaves its extremes alone, and hardly moves the computing before it.
type undo struct{ Count, Total, Bytes uint64 }

func undoOf(t *event.Thread) *undo { return statefile.Cast[undo](&t.Undo) }

func (u *undo) save(e *hashtable.Entry) { u.Count, u.Total, u.Bytes = e.Count, e.Total, e.Bytes }

func (u *undo) restore(e *hashtable.Entry) { e.Count, e.Total, e.Bytes = u.Count, u.Total, u.Bytes }

// unapplied returns a table of the thread's events that no drain has added. The thread may be damaged.
func unapplied(t *event.Thread) *hashtable.Table {
	rest := hashtable.New(func() *hashtable.Chunk { return new(hashtable.Chunk) })
	events, at := t.Buffered(), progressOf(t)
	if at.From >= len(events) {
		return rest
	}
	d := drain{table: rest, thread: &event.Thread{Previous: t.Previous}, events: events, sums: batch.NewSums()}
	if at.From > 0 {
		d.thread.Previous = events[at.From-1].End
		if at.To() > at.From && at.To() <= len(events) {
			d.addCycle(at.Cycle, at.places)
			at.From = at.To()
		}
	}
	d.apply(at.From)
	return rest
}
