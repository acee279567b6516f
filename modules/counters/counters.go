// Package counters counts events through perf_event_open, for each thread and
// region, and keeps what happens inside MPI apart. It reads the counters at
// the borders of regions that the core handles; at MPI calls cshim/counters reads them, every few milliseconds.
// It also measures the host's energy.
package counters

import (
	"maps"
	"slices"

	"goipm/modules"
	"goipm/record/readings"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// Module is the counters module.
type Module struct {
	recorder // all that is needed only in a job
}

// New returns the module.
func New() modules.Module { return &Module{} }

// The notes, besides the plan.
const (
	beganNote  = "counters.began" // the tick from which the program was counted
	energyNote = "counters.energy"
)

type energy struct {
	Joules float64
	Absent string
}

// Collect adds the counts to the rank.
func (m *Module) Collect(c *modules.Collection) {
	p, ok := statefile.Latest[plan](c.State, planNote)
	if !ok || !p.valid() {
		return
	}
	record := &profile.Counters{Absent: p.Absent, Width: p.Width}
	c.Rank.Counters = record
	if began, ok := statefile.Latest[uint64](c.State, beganNote); ok {
		record.Late = c.Seconds(uint64(since(c.State.Header.Opened, began)))
	}
	used, ok := statefile.Latest[energy](c.State, energyNote)
	if record.Joules, record.NoEnergy = used.Joules, used.Absent; !ok {
		record.NoEnergy = "the job did not run to its end"
	}

	book := copyLedger(c.State, p.Words)
	unread := enterWaiting(c, book)
	rows, whole := rowsOf(book, len(c.Rank.Regions))
	record.Counted, record.Missed = c.Seconds(uint64(whole.ticks())), c.Seconds(uint64(whole[missedTicks]+unread))
	for _, e := range p.Events {
		if e.neverRan(whole) {
			record.Absent = append(record.Absent, profile.AbsentEvent{Event: e.Name, Reason: "it never got a counter; something else holds them all"})
			continue
		}
		for region, r := range rows {
			if region == 0 || r.ticks() > 0 {
				count := p.count(e, r, whole)
				count.Region = region
				record.Counts = append(record.Counts, count)
			}
		}
	}
}

// enterWaiting accounts for the readings that a job which has not ended still
// holds, and returns the ticks for which its threads have not been read.
func enterWaiting(c *modules.Collection, book *ledger) (unread float64) {
	computesOnly := map[int]bool{}
	for _, t := range c.State.Threads() {
		computesOnly[int(t.Slot)] = t.Mpi == 0 && t.Slot != c.State.Header.Main
	}
	for _, section := range c.State.Find(threadSection) {
		if counters := statefile.As[readings.Counters](section.Data); counters != nil {
			c.Rank.Counters.Threads++
			if last := book.enter(counters, nil, computesOnly[section.Index]); last != nil {
				unread += since(last[readings.End], c.End)
			}
		}
	}
	return unread
}

// rowsOf returns a row for each of the rank's regions, and their sum.
func rowsOf(book *ledger, regions int) (rows []row, whole row) {
	whole = make(row, rowSize(book.words))
	for range max(regions, 1) {
		rows = append(rows, slices.Clone(whole))
	}
	for _, index := range slices.Sorted(maps.Keys(book.chunks)) {
		for region := index * rowsInChunk; region < (index+1)*rowsInChunk; region++ {
			r := book.row(region)
			whole.add(r)
			if region < len(rows) {
				rows[region].add(r)
			} else {
				rows[0].add(r)
			}
		}
	}
	return rows, whole
}
