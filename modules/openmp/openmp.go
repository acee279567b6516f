// Package openmp turns the totals that cshim/openmp keeps for each thread into
// a rank's parallel regions, and judges whether threads ran that it could not
// see. No Go code runs while a region does.
package openmp

import (
	"slices"
	"strings"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/ompstate"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// Module is the openmp module.
type Module struct{ process *modules.Process }

// New returns the module.
func New() modules.Module { return &Module{} }

// Start implements modules.Starter.
func (m *Module) Start(p *modules.Process) { m.process = p }

// Signal is told that a region has run in an object that may be new.
func (m *Module) Signal(*event.Thread, int64) int64 {
	m.process.NoteObjects()
	return 0
}

// Open keeps the totals so far, to be taken off later. They cannot be reset:
// MPI_Init may be called in a region, whose threads go on writing.
func (m *Module) Open(*event.Thread) {
	state := m.process.State
	for index, cells := range settled(state, m.process.Ticks()) {
		if len(cells) == 0 {
			continue
		}
		data := state.Add(ompstate.SectionEarly, index, len(cells)*statefile.SizeOf[ompstate.Cell]())
		if copy(statefile.Slice[ompstate.Cell](data), cells) == 0 {
			threadCounts(state).Facts |= ompstate.FactNoRoom
		}
	}
}

// Collect implements modules.Module.
func (m *Module) Collect(c *modules.Collection) {
	early, window := split(c.State, c.End)
	before, within := teamsOf(c, early), teamsOf(c, window)
	if len(before)+len(within) == 0 {
		return
	}
	record := &profile.OpenMP{
		Runtime: runtimes(threadCounts(c.State).Facts), Threads: mostThreads(within),
		Regions: append(regionsOf(c, within, false), regionsOf(c, before, true)...),
		Named:   namedOf(c, within),
	}
	c.Rank.OpenMP = record

	if slices.ContainsFunc(within, func(t *team) bool { return t.Site == 0 }) {
		c.Warn("some parallel regions could not be named, or there were too many; they are summed as one")
	}
	const noticeable = 0.01 // of the rank's core time
	total, threads := record.Team(), profile.Seconds(record.Threads)
	if total.Useful-total.Parallel*threads > noticeable*c.Rank.Wall*threads {
		c.Warn("threads computed while the main thread was in MPI; POP's efficiencies count that time as communication, and so read low")
	}
}

func threadCounts(state *statefile.State) *ompstate.Census {
	for _, section := range state.Find(ompstate.SectionCensus) {
		if found := statefile.As[ompstate.Census](section.Data); found != nil {
			return found
		}
	}
	return &ompstate.Census{}
}

func runtimes(facts uint32) string {
	var names []string
	if facts&ompstate.FactGCC != 0 {
		names = append(names, "GCC")
	}
	if facts&ompstate.FactLLVM != 0 {
		names = append(names, "LLVM")
	}
	return strings.Join(names, ", ")
}
