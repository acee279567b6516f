package mpi

import (
	"goipm/hashtable"
	"goipm/record/event"
)

// guess is an event's key, and the entry that is most likely its.
type guess struct {
	key    hashtable.Key
	number uint32
	// Only the vector loops have these.
	sum   uint32  // in bytes from the first place of the sums
	entry uintptr // which the table keeps alive
}

func (d *drain) addGroup(events []event.Event, guesses []guess) {
	if len(events) < groupLen {
		d.addToSums(events)
	} else {
		d.sums.Forget() // in Go they would cost more than the passes that they save
	}
	makeGuesses(d.table, events, guesses)
	for i := 0; i < len(events); i++ {
		if i += addOrdinary(d.table, d.thread, events[i:], guesses[i:]); i < len(events) {
			d.addAny(&events[i])
		}
	}
}

// addGroupByVectors is addGroup for batch.Vector.
func (d *drain) addGroupByVectors(events []event.Event, guesses *[groupLen]guess) {
	for i := 0; ; d.sumFor(&events[i]) {
		if i += guessByVectors(events[i:], &guesses[i], &d.sums.Places, d.table.Hints(), d.table.Chunks()); i == len(events) {
			break
		}
	}
	for i := 0; i < len(events); i++ {
		if i += addByVectors(events[i:], &guesses[i], &d.sums.Places, d.thread); i < len(events) {
			d.addToSums(events[i : i+1])
			d.addAny(&events[i])
		}
	}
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
		guesses[i] = guess{key: key, number: uint32(hints.Guess(key))}
	}
	if table.Len() > hashtable.FitsInCache {
		var sum hashtable.Rough
		for i := range guesses {
			entry := table.At(int(guesses[i].number))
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
		entry := table.At(int(g.number))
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
		progress += 1 << appliedAt
		t.Progress, t.Previous = progress, e.End
	}
	return len(events)
}
