package mpi

import (
	"goipm/hashtable"
	"goipm/record/event"
	"goipm/record/statefile"
)

// row is a table entry with its thread.
type row struct {
	hashtable.Signature
	hashtable.Entry
	thread int
}

// readRows returns copies of the entries of all threads, with the events that
// were never drained added, and the coarsest grain that a table reached.
func readRows(state *statefile.State) (rows []row, grain hashtable.Grain) {
	chunks := map[int][]*hashtable.Chunk{}
	for _, section := range state.Find(event.SectionTable) {
		if chunk := statefile.As[hashtable.Chunk](section.Data); chunk != nil {
			chunks[section.Index] = append(chunks[section.Index], chunk)
		}
	}
	for _, t := range state.Threads() {
		entries := threadEntries(t, chunks[int(t.Slot)])
		grain = max(grain, hashtable.GrainAt(len(entries)-1))
		for _, entry := range entries {
			rows = append(rows, row{entry.Key.Signature(), entry, state.ThreadNumber(t.Slot)})
		}
	}
	return rows, grain
}

func threadEntries(t *event.Thread, chunks []*hashtable.Chunk) []hashtable.Entry {
	var entries []hashtable.Entry
	applied, halfChanged := int(t.Progress>>32), int(uint32(t.Progress))-1
	for c, chunk := range chunks {
		for i := range chunk {
			entry := &chunk[i]
			if c*len(chunk)+i == halfChanged {
				entry = undoEntry(t)
			}
			if entry.Count != 0 {
				entries = append(entries, *entry)
			}
		}
	}
	if events := t.Buffered(); applied < len(events) {
		rest := hashtable.New(func() *hashtable.Chunk { return new(hashtable.Chunk) })
		apply(rest, &event.Thread{Previous: t.Previous}, events, applied)
		for number := range rest.Len() {
			entries = append(entries, *rest.At(number))
		}
	}
	return entries
}

// coarsen merges the rows that are equal at the given grain. From FoldPeers
// on, all threads but the main one count as one.
func coarsen(rows []row, grain hashtable.Grain) []row {
	type identity struct {
		key    hashtable.Key
		thread int
	}
	places := make(map[identity]int, len(rows))
	merged := rows[:0]
	for _, r := range rows {
		if grain >= hashtable.FoldPeers {
			r.thread = min(r.thread, 1)
		}
		id := identity{r.Signature.Key().Coarsen(grain), r.thread}
		if place, ok := places[id]; ok {
			merged[place].Merge(&r.Entry)
			continue
		}
		places[id] = len(merged)
		r.Signature = id.key.Signature()
		merged = append(merged, r)
	}
	return merged
}
