package mpi

import (
	"cmp"
	"iter"
	"slices"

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
		rows = slices.Grow(rows, len(chunks[int(t.Slot)])*len(hashtable.Chunk{}))
		before := len(rows)
		for entry := range threadEntries(t, chunks[int(t.Slot)]) {
			if entry.Count != 0 {
				rows = append(rows, row{entry.Key.Signature(), entry, state.ThreadNumber(t.Slot)})
			}
		}
		grain = max(grain, hashtable.GrainAt(len(rows)-before-1))
	}
	return rows, grain
}

func threadEntries(t *event.Thread, chunks []*hashtable.Chunk) iter.Seq[hashtable.Entry] {
	return func(yield func(hashtable.Entry) bool) {
		applied, halfChanged := int(t.Progress>>32), int(uint32(t.Progress))-1
		for c, chunk := range chunks {
			for i := range chunk {
				entry := chunk[i]
				if c*len(chunk)+i == halfChanged {
					undoOf(t).restore(&entry)
				}
				if !yield(entry) {
					return
				}
			}
		}
		if events := t.Buffered(); applied < len(events) {
			rest := hashtable.New(func() *hashtable.Chunk { return new(hashtable.Chunk) })
			copied := &event.Thread{Previous: t.Previous}
			if applied > 0 {
				copied.Previous = events[applied-1].End
			}
			apply(rest, copied, events, applied)
			for number := range rest.Len() {
				if !yield(*rest.At(number)) {
					return
				}
			}
		}
	}
}

// coarsen sorts the rows, and merges those that are equal at the given grain.
// From FoldPeers on, all threads but the main one count as one.
func coarsen(rows []row, grain hashtable.Grain) []row {
	for i := range rows {
		r := &rows[i]
		if grain >= hashtable.FoldPeers {
			r.thread = min(r.thread, 1)
		}
		r.Entry.Key = r.Signature.Key().Coarsen(grain)
		r.Signature = r.Entry.Key.Signature()
	}
	slices.SortFunc(rows, func(a, b row) int {
		switch {
		case a.Region != b.Region:
			return cmp.Compare(a.Region, b.Region)
		case a.Call != b.Call:
			return cmp.Compare(a.Call, b.Call)
		case a.Site != b.Site:
			return cmp.Compare(a.Site, b.Site)
		case a.Peer != b.Peer:
			return cmp.Compare(a.Peer, b.Peer)
		case a.Size != b.Size:
			return cmp.Compare(a.Size, b.Size)
		}
		return cmp.Or(cmp.Compare(a.Entry.Key.Context, b.Entry.Key.Context), cmp.Compare(a.Entry.Key.Resource, b.Entry.Key.Resource), cmp.Compare(a.thread, b.thread))
	})
	merged := rows[:0]
	for i := range rows {
		if last := len(merged) - 1; last >= 0 && merged[last].Entry.Key == rows[i].Entry.Key && merged[last].thread == rows[i].thread {
			merged[last].Merge(&rows[i].Entry)
		} else {
			merged = append(merged, rows[i])
		}
	}
	return merged
}
