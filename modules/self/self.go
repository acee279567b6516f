// Package self reports what the profiler itself cost: time, memory, table fill
// and dropped calls. It measures nothing on the hot path, so the cost of the
// wrappers is an estimate.
package self

import (
	"cmp"
	"runtime"
	"time"

	"goipm/hashtable"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

const noteKind = "self"

// note is what only the running process can know.
type note struct {
	ClockSeconds float64 // of one reading
	RuntimeBytes int64
	// Opening and Closing are the ticks in the core up to the ends of the window; Closing is 0 while that is open.
	Opening, Closing uint64
}

// Module is the self module.
type Module struct {
	state *statefile.State
	note  note
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start times the clock.
func (m *Module) Start(p *modules.Process) {
	m.state, m.note.ClockSeconds = p.State, clockCost().Seconds()/clockReadings
}

// Open leaves out the time so far.
func (m *Module) Open(*event.Thread) {
	m.note.Opening = coreTicks(m.state)
	m.state.Note(noteKind, m.note)
}

// Close leaves out the time from here on, and records the memory that Go holds.
func (m *Module) Close(*event.Thread) {
	m.note.Closing = coreTicks(m.state)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	m.note.RuntimeBytes = int64(memory.Sys - memory.HeapReleased)
	m.state.Note(noteKind, m.note)
}

func coreTicks(state *statefile.State) (ticks uint64) {
	for _, thread := range state.Threads() {
		ticks += thread.Self
	}
	return ticks
}

const clockReadings = 100

// clockCost takes the best of a few rounds, since any one may be interrupted.
func clockCost() time.Duration {
	best := time.Second
	for range 5 {
		start := time.Now()
		var took time.Duration
		for range clockReadings {
			took = time.Since(start)
		}
		best = min(best, took)
	}
	return best
}

// Collect adds the module's part to the rank. It counts the calls that the modules before it have added.
func (m *Module) Collect(c *modules.Collection) {
	noted, _ := statefile.Latest[note](c.State, noteKind)
	self := &profile.Self{
		Setup:    c.Seconds(c.State.Header.Setup),
		Wrappers: wrapperCost(c.Rank, profile.Seconds(noted.ClockSeconds)),
		Runtime:  noted.RuntimeBytes,
		Capacity: int64(hashtable.Capacity),
		Dropped:  max(int64(c.State.Header.Dropped), 0),
	}
	self.Core = c.Seconds(max(cmp.Or(noted.Closing, coreTicks(c.State)), noted.Opening) - noted.Opening)
	for _, thread := range c.State.Threads() {
		if thread.Slot != c.State.Main() {
			self.Beside = min(self.Beside+c.Seconds(thread.Self), self.Core)
		}
	}
	tables := map[int]int64{}
	for _, section := range c.State.Sections() {
		self.State += int64(len(section.Data))
		if section.Kind == event.SectionTable {
			used := entriesInUse(section)
			self.Entries += used
			tables[section.Index] += used
			self.Fullest = max(self.Fullest, tables[section.Index])
		}
	}
	c.Rank.Self = self
}

// wrapperCost charges each timed call two readings of the clock, and an untimed poll one.
func wrapperCost(r *profile.Rank, reading profile.Seconds) profile.Seconds {
	var half profile.Seconds
	for _, call := range r.Calls() {
		half += reading * profile.Seconds(2*call.Count-call.Untimed) / 2
	}
	if r.IO != nil {
		for _, call := range r.IO.Calls {
			// Not all file calls are timed, and the time of one that is holds a reading.
			half += min(reading*profile.Seconds(call.Count), call.Time)
		}
	}
	return 2 * half
}

func entriesInUse(table statefile.Section) (used int64) {
	entries := statefile.Slice[hashtable.Entry](table.Data)
	for i := range entries {
		if entries[i].Key != (hashtable.Key{}) {
			used++
		}
	}
	return used
}
