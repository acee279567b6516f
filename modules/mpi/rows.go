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

// tables is the entries of all threads, with the events that were never drained added. Nothing is copied.
type tables struct {
	entries   []iter.Seq[hashtable.Entry]
	threads   []int
	length    int
	grain     hashtable.Grain // the coarsest that a table reached
	frames    statefile.Frames
	shortened bool // a table had no room for some paths
}

func readTables(state *statefile.State) *tables {
	chunks := map[int][]*hashtable.Chunk{}
	for _, section := range state.Find(event.SectionTable) {
		if chunk := statefile.As[hashtable.Chunk](section.Data); chunk != nil {
			chunks[section.Index] = append(chunks[section.Index], chunk)
		}
	}
	all := &tables{frames: state.Frames()}
	for _, t := range state.Threads() {
		entries, length := threadEntries(t, chunks[int(t.Slot)]), 0
		for entry := range entries {
			if entry.Count != 0 {
				length++
			}
		}
		all.entries, all.threads = append(all.entries, entries), append(all.threads, state.ThreadNumber(t.Slot))
		grain, shortened := hashtable.GrainAt(length-1), false
		if all.frames != nil {
			grain, shortened = hashtable.GrainWithPathsAt(length - 1)
		}
		all.length, all.grain, all.shortened = all.length+length, max(all.grain, grain), all.shortened || shortened
	}
	return all
}

// all yields the entries that are in use, each with the number of its thread.
func (t *tables) all(yield func(int, hashtable.Entry) bool) {
	for i, entries := range t.entries {
		for entry := range entries {
			if entry.Count != 0 && !yield(t.threads[i], countPolls(entry)) {
				return
			}
		}
	}
}

func threadEntries(t *event.Thread, chunks []*hashtable.Chunk) iter.Seq[hashtable.Entry] {
	return func(yield func(hashtable.Entry) bool) {
		halfChanged := progressOf(t).changing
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
		rest := unapplied(t)
		for number := range rest.Len() {
			if !yield(*rest.At(number)) {
				return
			}
		}
	}
}

// sorted sorts the rows, and merges those that are equal.
func sorted(rows []row) []row {
	for i := range rows {
		rows[i].Entry.Key = rows[i].Signature.Key()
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
