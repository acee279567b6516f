package intervals

import (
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

// sends has a bit for each flow whose bytes are sent.
const sends = 1<<event.Sends | 1<<event.Puts | 1<<event.Contributes

// sum is the module's cost for each call, so it keeps the usual sums in registers.
func sum(row *grid.Row, events []event.Event) {
	table := timeColumns()
	var ticks, inCollectives, bytes uint64
	for i := range events {
		e := &events[i]
		column, took := table.of(e), uint64(max(int64(e.End-e.Start), 0))
		if e.Role != event.Call || column > collective {
			sumUnusual(row, e, column, took)
			continue
		}
		ticks += took
		inCollectives += took & -uint64(column)
		bytes += e.Bytes & -(uint64(sends) >> (e.Flow & 63) & 1)
	}
	row.Column[pointToPoint] += ticks - inCollectives
	row.Column[collective] += inCollectives
	row.Column[sent] += bytes
}

func sumUnusual(row *grid.Row, e *event.Event, column int, took uint64) {
	switch {
	case e.Role == event.Call:
		row.Column[column&fileTime] += took
	case e.Role > event.Settles:
		return
	}
	switch e.Flow {
	case event.Sends, event.Puts, event.Contributes:
		row.Column[sent] += e.Bytes
	case event.ReadsFile:
		row.Column[read] += e.Bytes
	case event.WritesFile:
		row.Column[written] += e.Bytes
	}
}
