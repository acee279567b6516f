package intervals

import (
	"goipm/internal/record/grid"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
)

// grids are private copies that have all that the state knows, and rows of one width.
type grids struct {
	process grid.Writer
	calls   [2]grid.Writer
}

// settled returns nil if the window never opened. It panics if a grid is damaged.
func settled(c *modules.Collection) *grids {
	process := copyOf(c.State, grid.SectionProcess, 0)
	if process == nil {
		return nil
	}
	all := &grids{process: grid.Writer{Grid: process, Kind: grid.OfProcess}}
	for index := range all.calls {
		calls := copyOf(c.State, grid.SectionCalls, index)
		if calls == nil {
			calls = &grid.Grid{Origin: process.Origin, Unit: process.Unit}
		}
		if calls.Origin != process.Origin || calls.Unit != process.Unit {
			panic(damaged)
		}
		all.calls[index] = grid.Writer{Grid: calls}
	}
	if c.End >= 1<<62 {
		panic(damaged)
	}
	all.addBuffers(c)
	all.addLanes(c)

	// A thread may have gone on for a moment after the window.
	writers := []grid.Writer{all.process, all.calls[ofStarter], all.calls[ofOthers]}
	level := 0
	for _, w := range writers {
		w.Reach(max(c.End, 1) - 1)
		level = max(level, w.Level())
	}
	for _, w := range writers {
		for w.Level() < level {
			w.Step()
		}
	}
	return all
}

const damaged = "its part of the state file is damaged"

func copyOf(state *statefile.State, kind uint32, index int) *grid.Grid {
	for _, section := range state.Find(kind) {
		if found := statefile.As[grid.Grid](section.Data); found != nil && section.Index == index && found.Unit != 0 {
			own := *found
			if !own.Sound() {
				panic(damaged)
			}
			return &own
		}
	}
	return nil
}

// addBuffers adds the events that no drain has, and the calls in progress.
func (g *grids) addBuffers(c *modules.Collection) {
	before := [...]grid.Grid{*g.calls[ofStarter].Grid, *g.calls[ofOthers].Grid}
	for _, t := range c.State.Threads() {
		index, buffered := indexOf(c.State, t), t.Buffered()
		if was := &before[index]; was.Slot == t.Slot && was.Drain == t.Drains && t.Drains%2 == 1 {
			buffered = buffered[min(int(was.Applied), len(buffered)):]
		}
		add := func(e event.Event) {
			if e.End = min(e.End, c.End); e.Start <= e.End {
				addEvents(g.calls[index], []event.Event{e}, nil)
			}
		}
		for _, e := range buffered {
			add(e)
		}
		if call := t.InProgress(); call != nil && t.Live != 0 {
			add(event.Event{Start: call.Start, End: c.End, Call: call.Call})
		}
	}
}

// addLanes adds what threads have counted since their last edge, and what they are in the middle of.
func (g *grids) addLanes(c *modules.Collection) {
	threads := map[uint32]*event.Thread{}
	for _, t := range c.State.Threads() {
		threads[t.Slot] = t
	}
	last := max(c.End, g.process.Origin+1) - 1
	for _, section := range c.State.Find(grid.SectionLanes) {
		for _, lane := range statefile.Slice[grid.Lane](section.Data) {
			from, to := min(max(lane.From, g.process.Origin), last), min(lane.To, c.End)
			lane.Sums[grid.Read] += lane.Undated[0]
			lane.Sums[grid.Written] += lane.Undated[1]
			for column, amount := range &lane.Sums {
				g.process.Spread(column, from, to, amount)
			}
			if t := threads[lane.Slot]; t != nil && lane.Doing != 0 && t.Live != 0 {
				g.addDoing(&lane, t, c.End)
			}
		}
	}
}

func (g *grids) addDoing(lane *grid.Lane, t *event.Thread, end uint64) {
	if call := t.InProgress(); call != nil {
		end = min(end, call.Start)
	}
	from := lane.Since + (t.Mpi - min(lane.Mark, t.Mpi))
	if from >= end {
		return
	}
	if lane.Doing&grid.DoingParallel != 0 {
		g.process.Spread(grid.Parallel, from, end, end-from)
	}
	if lane.Doing&grid.DoingUseful != 0 {
		g.process.Spread(grid.Useful, from, end, end-from)
	}
}
