// Package modules says what a module is. A module keeps what it measures in
// the state file and turns that into its part of a profile.Rank; it may not
// import the runtime or another module.
package modules

import (
	"goipm/internal/record/batch"
	"goipm/internal/record/borders"
	"goipm/record/event"
	"goipm/record/journal"
	"goipm/record/ompstate"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// Module is one subject of measurement. In a job it may also implement any of
// the other interfaces of this package. Their methods run on the application's
// threads, those with a Thread on that very thread, and several threads may
// be in them at once.
type Module interface {
	// Collect adds the module's part to c.Rank. It must need nothing but
	// c.State, which it may not change and cannot trust: goipm recover and
	// goipm top call it on a new Module, with the copy of a file.
	Collect(c *Collection)
}

// Starter is told once that the profiler starts, before MPI_Init and before any other method.
type Starter interface{ Start(p *Process) }

// Opener is told that the window opens: after Start, and anew at the end of
// MPI_Init. What was measured before is no part of the window.
type Opener interface{ Open(t *event.Thread) }

// Closer is told that the window has closed, before Collect.
type Closer interface{ Close(t *event.Thread) }

// Publisher is told the log's final path after the log has been written, or ""
// if there is none. Every rank is told.
type Publisher interface{ Publish(logPath string) }

// ThreadWatcher is told that a new thread has taken a slot. The slot's earlier thread, if any, has ended.
type ThreadWatcher interface{ Attach(t *event.Thread) }

// RegionWatcher is told that a thread has moved from one region to another,
// after its buffer was drained. Threads in no region of their own follow the
// main thread: their Region field has changed too, and they are not told.
//
// Of frequent borders it hears only about one in 5 ms; a MoveWatcher
// is told the others first. from and to may then be the same.
type RegionWatcher interface {
	Region(t *event.Thread, from, to int)
}

// MoveWatcher is told of the borders that a thread has passed without the core, some time
// later and on any thread, but before the Batch with the calls that came after them.
// It is also told, with or without such borders, just before Process.RegionAt forgets a
// thread's past. It must not keep the passage's slices.
type MoveWatcher interface {
	Moved(t *event.Thread, p Passage)
}

// Passage is a thread's way through regions, which has led it to the one in its Region field.
type Passage struct {
	// Moves is empty for a thread that has only followed the main one. Their times count from Began.
	Moves []borders.Move
	Began uint64
	// Visits divides the ticks between From and To, which is the last move.
	Visits   []Visit
	From, To uint64
	// Hidden says that no report tells these regions apart: all are within one, and nested ones are not shown.
	Hidden bool
}

// Visit is the time in a region, without those inside it.
type Visit struct {
	Region int
	Ticks  uint64
}

// BatchWatcher sees each batch of MPI events before it is dropped. It must not
// fault or keep the slice, and should not allocate. When the window closes,
// the last batch of every thread is shown on the closing thread.
type BatchWatcher interface {
	Batch(t *event.Thread, events []event.Event)
}

// GPUWatcher sees each batch of calls of a GPU's runtime and of the devices' work, which may come long after it ran.
// The first batch precedes the first call, and may be empty. It must not keep the slice.
type GPUWatcher interface {
	GPUBatch(events []journal.GPUEvent)
}

// Signaller receives what its C side sends with GOIPM_OP_MODULE.
type Signaller interface {
	Signal(t *event.Thread, value int64) int64
}

// Ticker is told now and then, on a thread of the profiler's own, that time has passed. That is so only while
// a module has such a thread, as the sampler has. It has its own table of descriptors, so it may open files.
type Ticker interface{ Tick() }

// Stopper is told that it has panicked, and that nothing else will be asked of it. It ends
// what would run on by itself, and takes no lock that the panic may have left held.
type Stopper interface{ Stop() }

// Follower knows which thread does the rank's communication. It is asked before any Collect, and needs nothing but the state.
type Follower interface {
	Communicator(c *Collection) (slot uint32)
}

// Observer is a module whose C side leaves evidence in the state even when the module is
// off. Like Collect, its methods need nothing but the state.
type Observer interface {
	// LastTick returns the newest sign of life, or 0.
	LastTick(state *statefile.State) uint64
	// Observe runs after every module's Collect.
	Observe(c *Collection)
}

// Process is what a module may use in a running job. Go has a private, nearly
// empty environment there.
type Process struct {
	State  *statefile.State
	Getenv func(name string) string
	Ticks  func() uint64
	// Say writes one line on stderr, once for the job however many ranks say it.
	Say func(format string, args ...any)
	// Warn adds a warning to the rank's profile.
	Warn func(format string, args ...any)
	// Fail switches the module off, for a panic on a goroutine of its own.
	Fail func(failure any)
	// Tick tells every Ticker, for a module whose own thread has woken and shares no descriptors. It may be nil.
	Tick func()
	// GPUBatch tells every GPUWatcher. It may be nil.
	GPUBatch func(events []journal.GPUEvent)
	// NoteObjects records objects that were loaded since it was last called,
	// so that their addresses can be named later.
	NoteObjects func()
	// NameSite returns the site that stands for a place without an address, or 0 if there are too many. It may be nil.
	NameSite func(source profile.Source) uint64
	// SiteKeys returns a function that names addresses as Collection.Site would now. It is slow, and may be nil.
	SiteKeys func() func(address uint64) profile.SiteKey
	// RegionAt returns the region that a thread, or nil for one without a slot, was in at a tick. That must be later
	// than the last Moved of the thread, and of the main one. It may be nil.
	RegionAt func(t *event.Thread, tick uint64) int
	// LogFolder is the absolute path of the folder that this rank would write a log to.
	LogFolder string
	// LogLimit returns the bytes that this rank's setting gives it in a log. It is right once MPI has started.
	LogLimit func() int
	// Summed is where the mpi module leaves the sums of a batch for the modules after it. It may be nil.
	Summed *batch.Summed
	Start
}

// Start is what only the process's C side knows or can do.
type Start struct {
	// MPIFollows says that the profiler is being started by MPI_Init.
	MPIFollows bool
	// EncodeEvent fills in a perf_event_attr for one of libpfm4's names. It may be nil.
	EncodeEvent func(name string, attr []byte) error
}

// Collection is the making of one profile.Rank. The runtime has filled in the
// rank's window, host and regions, and the modules run in the order of internal/moduletable.
type Collection struct {
	State *statefile.State
	Rank  *profile.Rank
	// End is the tick at which the window closed or, if it has not, up to which it is known to have lasted.
	End uint64
	// Site returns the index in Rank.Sites of the instruction at a run-time
	// address, or of a named site. For an event's site use CallSite or CallPath.
	Site func(address uint64) int

	callers *callers
}

// Seconds converts a number of ticks.
func (c *Collection) Seconds(ticks uint64) profile.Seconds {
	return profile.Seconds(c.State.Seconds(float64(ticks)))
}

// Warn adds a warning to the rank's profile.
func (c *Collection) Warn(text string) { c.Rank.Warnings = append(c.Rank.Warnings, text) }

// HasTeams reports whether the thread that started MPI has run OpenMP's parallel regions.
func (c *Collection) HasTeams() bool {
	for _, section := range c.State.Find(ompstate.SectionCells) {
		if cell := statefile.As[ompstate.Cell](section.Data); cell != nil && cell.Size != 0 && cell.Slot == c.State.Header.Main {
			return true
		}
	}
	return false
}
