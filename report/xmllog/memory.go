package xmllog

import (
	"math"
	"reflect"

	"goipm/report/profile"
)

// MaxMemory is the limit on what a Reader holds: the rank that it is reading, and
// the log's places and warnings. Text compresses so well that a file's size says nothing of this.
const MaxMemory = 96 << 20

// Memory returns the bytes that the reader holds, with those of the rank that it is reading or has just returned.
func (d *Reader) Memory() int { return d.memory }

// take counts memory. All that a log can make grow is counted here.
func (d *Reader) take(bytes int) {
	if d.memory += bytes; d.memory > MaxMemory {
		d.refuse("reading a rank takes more than the limit of %d MB of memory", MaxMemory>>20)
	}
}

// outgrows refuses the log if a full list of so many bytes has no room to grow, which spares the
// largest copy of all. A short list always grows, so that the caller finds its item there.
func (d *Reader) outgrows(bytes int) bool {
	if bytes < MaxMemory/4 || d.memory+bytes/4 <= MaxMemory {
		return false
	}
	d.take(bytes / 4)
	return true
}

// push appends to a list, and counts the room that this takes.
func push[T any](d *Reader, list *[]T, item T) {
	before := cap(*list)
	if len(*list) == before && d.outgrows(before*sizeOf[T]()) {
		return
	}
	if *list = append(*list, item); cap(*list) > before {
		d.take((cap(*list) - before) * sizeOf[T]())
	}
}

// extend is push for a list of any type. It returns the new item.
func (d *Reader) extend(list reflect.Value) reflect.Value {
	before, size := list.Cap(), int(list.Type().Elem().Size())
	if list.Len() < before || !d.outgrows(before*size) {
		list.Grow(1)
		list.SetLen(list.Len() + 1)
		d.take((list.Cap() - before) * size)
	}
	return list.Index(list.Len() - 1)
}

// expecting returns an empty list with room for as many items as the previous rank had.
func expecting[T any](d *Reader, previous int) []T {
	const most = 1 << 14
	list := make([]T, 0, min(previous+previous/8, most))
	d.take(cap(list) * sizeOf[T]())
	return list
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

// foldFrom is twice what a thread's table keeps exact.
const foldFrom = 1 << 18

// makeRoom keeps the table of a rank with many full threads within MaxMemory. It sums the entries that no
// report tells apart: those of one class of size, and those of threads other than the main one.
func (d *Reader) makeRoom(r *profile.Rank) {
	if len(r.Entries) < d.task.foldAt {
		return
	}
	type signature struct {
		call                     string
		region, site, path, peer int
		limit                    int64
		flow                     profile.Flow
		part, onMain, knowsBytes bool
	}
	index, kept := map[signature]int{}, r.Entries[:0]
	for _, e := range r.Entries {
		key := signature{e.Call, e.Region, e.Site, e.Path, e.Peer, profile.SizeLimit(e.Size), e.Flow, e.Part, e.Thread == 0, e.Bytes >= 0}
		if i, ok := index[key]; ok && summable(r, &e) && addEntry(&kept[i], &e) {
			continue
		}
		if summable(r, &e) {
			index[key] = len(kept)
		}
		kept = append(kept, e)
	}
	if len(kept) < len(r.Entries) {
		r.Warn("the log has too many table entries to keep apart; those of like size were summed, which leaves totals exact")
	}
	r.Entries, d.task.foldAt = kept, max(foldFrom, 2*len(kept))
}

// summable is false for an entry that Repair has to see alone.
func summable(r *profile.Rank, e *profile.Entry) bool {
	sum := float64(e.Min+e.Max+e.Before+e.BeforeMin+e.BeforeMax) + e.BeforeSquares
	return e.Count > 0 && e.Size >= 0 && min(e.Min, e.Max, e.Before, e.BeforeMin, e.BeforeMax) >= 0 && sum < math.MaxFloat32 &&
		r.Possible(profile.Call{Name: e.Call, Count: e.Count, Time: e.Time})
}

// addEntry reports whether the sum is still a possible entry. If not, it changes nothing.
func addEntry(into, e *profile.Entry) bool {
	const mostCalls = 1 << 45
	if into.Count+e.Count > mostCalls {
		return false
	}
	into.Count += e.Count
	into.Untimed += e.Untimed
	into.Bytes = profile.AddBytes(into.Bytes, e.Bytes)
	// The mean size, unless rounding or a total of other messages' bytes would move it to another class.
	if mean := into.Bytes / into.Count; mean > 0 && profile.SizeLimit(mean) == profile.SizeLimit(into.Size) {
		into.Size = mean
	}
	into.Time, into.Min, into.Max = into.Time+e.Time, min(into.Min, e.Min), max(into.Max, e.Max)
	into.Before, into.BeforeSquares = into.Before+e.Before, into.BeforeSquares+e.BeforeSquares
	into.BeforeMin, into.BeforeMax = min(into.BeforeMin, e.BeforeMin), max(into.BeforeMax, e.BeforeMax)
	return true
}
