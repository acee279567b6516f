package intervals

import (
	"math"
	"sort"
	"sync"

	"goipm/internal/record/batch"
	"goipm/internal/record/grid"
	"goipm/record/event"
	"goipm/record/mpicall"
)

// The columns of a grid of calls: ticks, then bytes.
const (
	pointToPoint = iota
	collective
	otherMPI
	fileTime
	sent
	read
	written
)

// columns has the column for the time of each function. Any that a later release adds is otherMPI.
type columns [1 << 10]uint8

var timeColumns = sync.OnceValue(func() *columns {
	var table columns
	for id := range table {
		switch kind := mpicall.ID(id).Info().Kind; {
		case kind >= mpicall.Send && kind <= mpicall.Complete:
			table[id] = pointToPoint
		case kind.Collective():
			table[id] = collective
		case kind == mpicall.File:
			table[id] = fileTime
		default:
			table[id] = otherMPI
		}
	}
	return &table
})

func (c *columns) of(e *event.Event) int { return int(c[e.Call%uint16(len(c))]) }

// addEvents adds a thread's events, and counts them in Applied as it goes. whole is their sums, or nil.
func addEvents(w grid.Writer, events []event.Event, whole *batch.Sums) {
	for ; len(events) > 0; whole = nil {
		first := &events[0]
		from, to := w.Edges(first.End)
		var sums grid.Row
		if first.Start < from || first.End < from {
			sum(&sums, events[:1])
			w.Applied++
			for column, amount := range &sums.Column {
				w.Spread(column, min(first.Start, first.End), first.End, amount)
			}
			events = events[1:]
			continue
		}
		n := len(events)
		if events[n-1].End >= to {
			n = 1 + sort.Search(n-1, func(i int) bool { return events[i+1].End >= to })
		}
		if whole != nil && n == len(events) {
			for each := range whole.All {
				all := each.Event()
				sumAny(&sums, &all, timeColumns())
			}
		} else {
			sum(&sums, events[:n])
		}
		w.Reach(first.End) // a merge takes long enough for a kill to fall into it
		w.Applied += uint32(n)
		w.Add(first.End, &sums)
		events = events[n:]
	}
}

// sentMasks is all ones for a flow whose bytes are sent.
var sentMasks = [256]uint64{event.Sends: math.MaxUint64, event.Puts: math.MaxUint64, event.Contributes: math.MaxUint64}

// sum is the module's cost for each call, so the usual ones take a short loop that keeps its sums in registers.
func sum(row *grid.Row, events []event.Event) {
	table := timeColumns()
	if first := &events[0]; first.Role == event.Call && table.of(first) != fileTime {
		done, ticks, bytes := sumAlike(events)
		row.Column[table.of(first)] += atLeastZero(ticks)
		row.Column[sent] += bytes & sentMasks[first.Flow]
		events = events[done:]
	}
	for {
		events = events[sumUsual(row, events, table):]
		if len(events) == 0 {
			return
		}
		sumAny(row, &events[0], table)
		events = events[1:]
	}
}

// sumAlike sums the first events, four at a time, for as long as they are one call.
// A batch of the cheapest calls is often nothing else.
func sumAlike(events []event.Event) (done int, ticks, bytes uint64) {
	for first := batch.Kind(&events[0]); done+4 <= len(events); done += 4 {
		e := (*[4]event.Event)(events[done : done+4])
		if (batch.Kind(&e[0])^first)|(batch.Kind(&e[1])^first)|(batch.Kind(&e[2])^first)|(batch.Kind(&e[3])^first) != 0 {
			break
		}
		ticks += e[0].End - e[0].Start + e[1].End - e[1].Start + e[2].End - e[2].Start + e[3].End - e[3].Start
		bytes += e[0].Bytes + e[1].Bytes + e[2].Bytes + e[3].Bytes
	}
	return done, ticks, bytes
}

// sumUsual adds events up to the first of MPI-IO, or further send of a call, and returns its place.
func sumUsual(row *grid.Row, events []event.Event, table *columns) (done int) {
	var ticks, inCollectives, bytes uint64
	for ; done < len(events); done++ {
		e := &events[done]
		column := uint64(table.of(e))
		if column|uint64(e.Role)<<1 <= collective {
			took := e.End - e.Start
			ticks += took
			inCollectives += took * column
			bytes += e.Bytes & sentMasks[e.Flow]
		} else if e.Role == event.Call && column == otherMPI {
			row.Column[otherMPI] += batch.Elapsed(e.Start, e.End)
			bytes += e.Bytes & sentMasks[e.Flow]
		} else if e.Role == event.Call || e.Flow != event.Receives {
			break
		}
	}
	// A thread may move to a core whose counter is a little behind.
	row.Column[pointToPoint] += atLeastZero(ticks - inCollectives)
	row.Column[collective] += atLeastZero(inCollectives)
	row.Column[sent] += bytes
	return done
}

func atLeastZero(ticks uint64) uint64 { return uint64(max(int64(ticks), 0)) }

func sumAny(row *grid.Row, e *event.Event, table *columns) {
	switch {
	case e.Role == event.Call:
		row.Column[table.of(e)] += batch.Elapsed(e.Start, e.End)
	case e.Role > event.Settles:
		return
	}
	switch e.Flow {
	case event.ReadsFile:
		row.Column[read] += e.Bytes
	case event.WritesFile:
		row.Column[written] += e.Bytes
	default:
		row.Column[sent] += e.Bytes & sentMasks[e.Flow]
	}
}
