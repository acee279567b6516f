// Package loops finds the main loops of a rank from the call paths of its main thread. A loop lies in one
// stay in one function, whose call sites recur; whatever happens below a site is one visit to it, so a
// solver within a step does not show. It keeps no sequence of calls, and its state has a fixed size.
package loops

import (
	"cmp"
	"slices"
	"sync/atomic"

	"goipm/internal/record/batch"
	"goipm/internal/record/comms"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// A loop of note has 1/noteShare of the run.
const noteShare = 20

// Module is the module.
type Module struct {
	process *modules.Process
	tracker atomic.Pointer[tracker] // nil until MPI has started
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start implements modules.Starter.
func (m *Module) Start(p *modules.Process) { m.process = p }

// Open implements modules.Opener.
func (m *Module) Open(*event.Thread) {
	file := m.process.State
	if file.Header.Flags&event.FlagMPI == 0 || file.Header.Modules&event.ModuleMPI == 0 || m.tracker.Load() != nil {
		return
	}
	if kept := statefile.As[state](file.Add(event.SectionLoops, 0, statefile.SizeOf[state]())); kept != nil {
		kept.reset(file.Header.Opened)
		m.tracker.Store(newTracker(file, kept))
	}
}

func newTracker(file *statefile.State, kept *state) *tracker {
	t := &tracker{state: kept, paths: file.Frames(), comms: comms.Of(file), opened: file.Header.Opened, loops: batch.Fastest()}
	for _, section := range file.Find(event.SectionPaths) {
		t.longest = section.Index
	}
	t.forget()
	return t
}

// Batch implements modules.BatchWatcher.
func (m *Module) Batch(thread *event.Thread, events []event.Event) {
	if t := m.tracker.Load(); t != nil && thread.Slot == m.process.State.Header.Main {
		atomic.StoreUint32(&t.Busy, 1)
		t.take(events, m.process.Summed.Of(thread, events))
		t.Drained = thread.Drains
		atomic.StoreUint32(&t.Busy, 0)
	}
}

// Collect implements modules.Module.
func (m *Module) Collect(c *modules.Collection) {
	t, unseen := resume(c)
	c.Rank.Loops = &profile.Loops{Unseen: unseen}
	if t == nil {
		return
	}
	for t.Depth > 0 {
		t.leave(c.End)
	}
	t.leave(c.End)
	c.Rank.Loops.List = t.ofNote(c)
	if len(c.Rank.Loops.List) == 0 && t.blind() {
		c.Rank.Loops.Unseen = "most calls lacked their outer callers; raise IPM_PATHS"
	}
}

// blind reports whether most calls had no place in the tree, beyond the few that start and end MPI, which never have.
func (t *tracker) blind() bool { return t.Hidden > t.Seen+8 }

// resume returns a copy of the rank's tracker that has seen the calls still in the buffer, or else says why there is none.
func resume(c *modules.Collection) (t *tracker, unseen string) {
	switch {
	case c.Rank.Job.NoMPI:
		return nil, "loops are found from calls of MPI, which the program does not use"
	case c.Rank.MPIOff:
		return nil, "loops are found from calls of MPI, and the mpi module is off"
	case c.State.Main() != c.State.Header.Main:
		return nil, "loops are found on the thread that started MPI, and another one made the calls"
	}
	sections := c.State.Find(event.SectionLoops)
	if len(sections) == 0 || sections[0].Index != 0 || statefile.As[state](sections[0].Data) == nil {
		return nil, "the state file has no record of loops"
	}
	kept := *statefile.As[state](sections[0].Data)
	if !kept.valid() {
		return nil, "the record of loops was being changed, or is damaged"
	}
	t = newTracker(c.State, &kept)
	for _, thread := range c.State.Threads() {
		counted := thread.Drains%2 == 1 && thread.Drains == kept.Drained
		if thread.Slot == c.State.Header.Main && kept.Busy == 0 && !counted {
			t.take(thread.Buffered(), nil)
		}
	}
	return t, ""
}

// ofNote returns the loops that take some of the run and are no part of its set-up.
func (t *tracker) ofNote(c *modules.Collection) []profile.MainLoop {
	found := slices.DeleteFunc(t.Found[:t.Loops], func(l loop) bool {
		return l.length() < batch.Elapsed(t.opened, c.End)/noteShare || l.Hands != 0 && l.Doubt == uneven
	})
	slices.SortFunc(found, func(a, b loop) int { return cmp.Compare(a.From, b.From) })
	var list []profile.MainLoop
	at := t.opened
	for i, l := range found {
		from, to := max(l.From, at), min(l.To, c.End)
		if to <= from || l.Hands != 0 && slices.ContainsFunc(found[i:], func(later loop) bool { return later.Hands == 0 }) {
			continue
		}
		if t.blind() {
			l.Doubt = pathless
		} else if t.Busy != 0 && l.Doubt == certain {
			l.Doubt = killed
		}
		seconds := func(ticks float32) profile.Seconds { return profile.Seconds(c.State.Seconds(float64(ticks))) }
		list = append(list, profile.MainLoop{
			From: c.Seconds(from - t.opened), To: c.Seconds(to - t.opened), Iterations: int64(l.Iterations), Other: int64(l.Other),
			Least: seconds(l.Least), Typical: seconds(l.Typical), Greatest: seconds(l.Greatest), Spread: seconds(l.Spread), Doubt: l.Doubt.logged(),
		})
		at = to
	}
	return list
}

func (d doubt) logged() profile.Doubt {
	names := [...]profile.Doubt{
		nested: profile.DoubtNested, uneven: profile.DoubtUneven, pathless: profile.DoubtPaths, crowded: profile.DoubtRoom,
		interpreted: profile.DoubtInterpreted, killed: profile.DoubtKilled,
	}
	return names[min(d, killed)]
}
