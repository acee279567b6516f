package intervals

import (
	"math"
	"sort"
	"sync"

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

// addEvents adds a thread's events, and counts them in Applied as it goes.
func addEvents(w grid.Writer, events []event.Event) {
	for len(events) > 0 {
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
		sum(&sums, events[:n])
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
	for {
		events = events[sumUsual(row, events, table):]
		if len(events) == 0 {
			return
		}
		sumUnusual(row, &events[0], table)
		events = events[1:]
	}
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
			row.Column[otherMPI] += atLeastZero(e.End - e.Start)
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

func sumUnusual(row *grid.Row, e *event.Event, table *columns) {
	switch {
	case e.Role == event.Call:
		row.Column[table.of(e)] += atLeastZero(e.End - e.Start)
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
