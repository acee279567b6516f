// Package runtime is the life of the profiler in one process: it starts the
// modules, hands them events and regions, and reports at the end. It has no
// cgo, so a recovery or a simulation runs the very code that a job runs.
package runtime

import (
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"

	"goipm/internal/fold"
	"goipm/internal/moduletable"
	"goipm/internal/record/batch"
	"goipm/internal/scheduler"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/journal"
	"goipm/record/statefile"
	"goipm/runtime/config"
)

// Host is the process that the runtime lives in. Its Store must already hold
// the header, and its owner keeps the header's clocks and window up to date.
type Host interface {
	statefile.Store
	Getenv(name string) string
	Hostname() string
	Ticks() uint64
	// Objects returns the loaded objects, or nil if they are as at the last call.
	Objects() []Object
	// Print writes to stdout (1) or stderr (2).
	Print(fd int, text string)
}

// Runtime is the profiler of one process. A method that takes a thread must be
// called on that thread; otherwise any method may be called from any thread.
type Runtime struct {
	host    Host
	cgroup  scheduler.Cgroup
	state   *statefile.State
	config  config.Config
	modules []running
	regions *regions
	objects objectNotes
	cramped bool // the state leaves Finish little memory

	slots  [event.MaxThreads]sync.Mutex // held while a slot's buffer is drained
	closed atomic.Bool

	mu       sync.Mutex
	threads  int
	root     bool
	messages []string // for stderr
	said     int      // how many of them have been printed here
	warned   map[string]bool
	opening  usage
	sites    uint64
}

// Start starts the profiler, with the window open.
func Start(host Host, start modules.Start) (*Runtime, error) {
	return startWith(moduletable.Rows(), host, start)
}

func startWith(rows []moduletable.Row, host Host, start modules.Start) (*Runtime, error) {
	state, err := statefile.New(host)
	if err != nil {
		return nil, err
	}
	r := &Runtime{host: host, state: state, root: true, warned: map[string]bool{}}
	r.config, r.messages = config.Read(host.Getenv)
	// The application may change its folder, and the log belongs where the job was started.
	if folder, err := filepath.Abs(r.config.LogDir); err == nil {
		r.config.LogDir = folder
	}
	state.Header.Modules = r.config.Modules
	state.Note(factsNote, readFacts(host, r.config, start.MPIFollows))
	rank, _ := LauncherPlace(host.Getenv)
	r.noteAllocation(rank == 0)
	r.objects.files.wanted = rank == 0
	r.NoteObjects()
	r.regions = newRegions(state, r.config.Nested, r.Warn)

	r.modules = makeModules(rows, r.config.Modules)
	summed := new(batch.Summed)
	for i := range r.modules {
		m := &r.modules[i]
		tell(r, m, func(starter modules.Starter) {
			starter.Start(&modules.Process{
				State: state, Getenv: host.Getenv, Ticks: host.Ticks, NoteObjects: r.NoteObjects, SiteKeys: r.siteKeys, LogFolder: r.config.LogDir,
				Start: start, Say: r.say, Tick: r.tick, NameSite: r.NameSite, Summed: summed, RegionAt: r.regions.at,
				Warn:     func(format string, args ...any) { r.Warn(fmt.Sprintf(format, args...)) },
				GPUBatch: r.gpuBatch,
				Fail:     func(failure any) { r.switchOff(m, failure) },
				LogLimit: func() int { return fold.RankLimit(r.config.LogLimit, int(state.Header.Size)) },
			})
		})
	}
	return r, nil
}

// Attach says that the calling thread has taken the slot t.
func (r *Runtime) Attach(t *event.Thread) {
	r.withSlot(t, func() { // for what the slot's last thread left
		r.catchUp(t, true)
		r.drain(t)
		r.regions.attach(t, r.host.Ticks())
	})

	// A thread keeps its processor for a while after it has left Go.
	r.mu.Lock()
	r.threads = max(r.threads, int(t.Slot)+1)
	if need := r.threads + 2; goruntime.GOMAXPROCS(0) < need {
		goruntime.GOMAXPROCS(2 * need)
	}
	r.mu.Unlock()
	each(r, func(m modules.ThreadWatcher) { m.Attach(t) })
}

// Open says that the window has opened at Header.Opened. library is the MPI's
// version, or "" before MPI; root says whether this rank speaks for the job.
func (r *Runtime) Open(t *event.Thread, root bool, library string) {
	if library != "" {
		r.state.Note(libraryNote, firstLine(library))
		r.noteObjects(false) // MPI's components
	}
	r.withSlot(t, func() {
		r.catchUp(t, false)
		r.regions.restart(r.state.Header.Opened)
	})
	each(r, func(m modules.Opener) { m.Open(t) })
	if r.state.Header.Flags&event.FlagMPI == 0 {
		return // this window began with the process
	}
	r.mu.Lock()
	r.root, r.opening = root, readWindowUsage(r.state)
	r.mu.Unlock()
	if root {
		r.flushMessages() // now, and not after a run of hours
	}
}

// Drain hands the thread's buffer to the modules and empties it.
func (r *Runtime) Drain(t *event.Thread) {
	r.withSlot(t, func() {
		r.catchUp(t, false)
		r.drain(t)
	})
}

// withSlot calls do with the slot's lock, unless the window has closed.
func (r *Runtime) withSlot(t *event.Thread, do func()) {
	lock := &r.slots[t.Slot%event.MaxThreads]
	lock.Lock()
	defer lock.Unlock()
	if !r.closed.Load() {
		do()
	}
}

func (r *Runtime) drain(t *event.Thread) {
	events := t.Buffered()
	if len(events) == 0 {
		return
	}
	atomic.AddUint64(&t.Drains, 1)
	for i := range r.modules {
		if m := &r.modules[i]; m.batches != nil {
			r.guard(m, func() { m.batches.Batch(t, events) })
		}
	}
	// In this order, a reader never finds events that seem not to have been applied.
	atomic.StoreUint32(&t.Used, 0)
	atomic.StoreUint64(&t.Progress, 0)
	atomic.AddUint64(&t.Drains, 1)
}

// Region enters or leaves the region with the given name, which is not kept.
func (r *Runtime) Region(t *event.Thread, enter bool, name string) {
	r.changeRegion(t, func(s *stack) {
		if enter {
			r.regions.enterNamed(s, name)
		} else {
			r.regions.leaveNamed(s, name)
		}
	})
}

func (r *Runtime) changeRegion(t *event.Thread, change func(*stack)) {
	from, changed := 0, false
	r.withSlot(t, func() {
		r.catchUp(t, true)
		if from, changed = r.regions.move(t, r.host.Ticks, change); changed {
			r.drain(t)
		}
	})
	if !changed {
		return
	}
	r.catchUpWithQuiet(t)
	each(r, func(m modules.RegionWatcher) { m.Region(t, from, int(t.Region)) })
}

// Signal passes a value to the module with the given name, and returns its answer or -1.
func (r *Runtime) Signal(t *event.Thread, module string, value int64) int64 {
	if t != nil && r.regions.anyQuick.Load() {
		r.withSlot(t, func() { r.catchUp(t, false) })
		r.catchUpWithQuiet(t)
	}
	answer := int64(-1)
	if i := slices.IndexFunc(r.modules, func(m running) bool { return m.name == module }); i >= 0 {
		tell(r, &r.modules[i], func(m modules.Signaller) { answer = m.Signal(t, value) })
	}
	return answer
}

func (r *Runtime) gpuBatch(events []journal.GPUEvent) {
	each(r, func(m modules.GPUWatcher) { m.GPUBatch(events) })
}

func (r *Runtime) tick() {
	if !r.closed.Load() {
		each(r, modules.Ticker.Tick)
	}
}

// Warn adds a warning to the rank's profile, once.
func (r *Runtime) Warn(text string) {
	const most = 50
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.warned[text] && len(r.warned) < most {
		r.warned[text] = true
		r.state.Note(warningNote, text)
	}
}

func (r *Runtime) say(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.messages, line) {
		r.messages = append(r.messages, line)
	}
}

func (r *Runtime) flushMessages() {
	r.mu.Lock()
	lines := r.messages[r.said:]
	r.said = len(r.messages)
	r.mu.Unlock()
	for _, line := range lines {
		r.printMessage(line)
	}
}
