package counters

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
	"goipm/internal/rapl"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/readings"
	"goipm/record/statefile"
)

const (
	// probePeriod is the seconds in which the probe earns a reading.
	probePeriod = 0.003
	// Reading another thread interrupts it. A thread may spend a hundredth of
	// its time on that, and save up for sweepSavings seconds.
	sweepPrice   = 100
	sweepSavings = 2
)

// recorder is the module in a job. Locks are taken in the order mu, a thread's, ledgerLock.
type recorder struct {
	process *modules.Process
	source  source
	meter   meter
	named   []string // events that IPM_HPM asked for by name

	planned func() *layout // waits for it; nil if the module is off
	warm    []group        // keeps the kernel ready from the planning until the first thread has its groups
	layout  *layout
	period  uint64

	mu       sync.Mutex
	counting bool
	waiting  []*event.Thread // attached before counting began
	slots    [event.MaxThreads]atomic.Pointer[thread]
	threads  []*thread
	spent    uint64 // the tick up to which sweeps have been paid for

	ledgerLock sync.Mutex
	ledger     *ledger
}

// Start implements modules.Starter.
func (r *recorder) Start(p *modules.Process) {
	r.start(p, &kernel{}, perfevent.ThisCPU(), rapl.Folder)
}

func (r *recorder) start(p *modules.Process, src source, cpu perfevent.CPU, raplFolder string) {
	r.process, r.source, r.meter.folder = p, src, raplFolder
	choice := perfevent.Choose(p.Getenv("IPM_HPM"), perfevent.Catalogue(cpu), r.encode)
	for _, complaint := range choice.Complaints {
		p.Say("IPM_HPM: %s", complaint)
	}
	if len(choice.Events) == 0 {
		return
	}
	perfevent.Deadly()
	r.named = choice.Named
	r.planned = sync.OnceValue(func() *layout {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		faults := perfevent.Code{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_PAGE_FAULTS, UserOnly: true}
		if g, err := src.open([]perfevent.Code{faults}, 0); err == nil {
			r.warm = []group{g}
		}
		l := makeLayout(src, choice.Events)
		l.Width = cpu.Width()
		return l
	})
	// The first event on an idle system waits for every CPU, which takes many
	// milliseconds. They pass during MPI_Init, or else before the window opens.
	if !p.MPIFollows {
		r.planned()
		return
	}
	go func() {
		defer func() { _ = recover() }() // Open meets the same panic, where the runtime handles it
		r.planned()
	}()
}

func (r *recorder) encode(name string) (perfevent.Code, error) {
	if r.process.EncodeEvent == nil {
		return perfevent.Code{}, perfevent.ErrUnknown
	}
	attr := perfevent.Code{}.Attr()
	if err := r.process.EncodeEvent(name, statefile.Cast[[unsafe.Sizeof(attr)]byte](&attr)[:]); err != nil {
		return perfevent.Code{}, err
	}
	return perfevent.CodeOf(&attr)
}

// Attach implements modules.ThreadWatcher.
func (r *recorder) Attach(slot *event.Thread) {
	if r.planned == nil {
		return
	}
	r.mu.Lock()
	if !r.counting {
		if !slices.Contains(r.waiting, slot) {
			r.waiting = append(r.waiting, slot)
		}
		r.mu.Unlock()
		return
	}
	t := r.thread(slot)
	r.mu.Unlock()
	if t != nil && t.lock() {
		if t.isCounted() {
			t.settle(readings.Foreign) // an ended thread's counters keep their values
			t.stop()
		}
		t.start()
		t.unlock()
	}
}

// thread needs mu. It returns nil without memory.
func (r *recorder) thread(slot *event.Thread) *thread {
	place := &r.slots[slot.Slot%event.MaxThreads]
	if place.Load() == nil {
		data := r.process.State.Add(threadSection, int(slot.Slot), statefile.SizeOf[readings.Counters]())
		if data == nil {
			r.process.Warn("some threads have no counters, for want of memory")
			return nil
		}
		place.Store(&thread{recorder: r, slot: slot, shared: statefile.As[readings.Counters](data)})
		r.threads = append(r.threads, place.Load())
	}
	return place.Load()
}

// Open implements modules.Opener.
func (r *recorder) Open(main *event.Thread) {
	state := r.process.State
	if r.planned == nil || r.process.MPIFollows && state.Header.Flags&event.FlagMPI == 0 {
		return
	}
	began := state.Header.Latest.Ticks // the program has not run since, however long the counters take to open
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.layout == nil {
		r.layout = r.planned()
		r.ledger = liveLedger(state, r.layout.Words)
		r.period = uint64(probePeriod * ticksInSecond(state))
		state.Note(planNote, &r.layout.plan)
		r.sayAbsent()
	}
	r.meter.open()
	for _, slot := range append(r.waiting, main) {
		r.thread(slot)
	}
	r.waiting, r.counting = nil, true
	r.each(func(t *thread) {
		if atomic.LoadUint32(&t.slot.Live) != 0 {
			t.start()
		} else {
			t.stop()
		}
	})
	closeAll(r.source, r.warm)
	r.warm = nil
	r.ledgerLock.Lock()
	r.ledger.clear()
	r.ledger.row(0) // made now, so that its making is not counted
	r.ledgerLock.Unlock()
	state.Note(beganNote, began)
	r.with(main, (*thread).restart)
}

func ticksInSecond(state *statefile.State) float64 {
	if tick := state.Seconds(1); tick > 0 {
		return 1 / tick
	}
	return 1e9
}

// sayAbsent has a line for each reason why events that were named are not
// counted. It keeps quiet about the default set, or every job on a virtual machine would hear of it.
func (r *recorder) sayAbsent() {
	var reasons []string
	events := map[string][]string{}
	for _, absent := range r.layout.Absent {
		if slices.Contains(r.named, absent.Event) {
			if events[absent.Reason] == nil {
				reasons = append(reasons, absent.Reason)
			}
			events[absent.Reason] = append(events[absent.Reason], absent.Event)
		}
	}
	for _, reason := range reasons {
		r.process.Say("%s cannot be counted: %s", strings.Join(events[reason], ", "), reason)
	}
}

func (r *recorder) openFailed(err error) {
	if !errors.Is(err, unix.ESRCH) { // the thread has ended
		r.process.Warn("some threads have no counters: %v", perfevent.Explain(err))
	}
}

// each needs mu.
func (r *recorder) each(do func(*thread)) {
	for _, t := range r.threads {
		if t.lock() {
			do(t)
			t.unlock()
		}
	}
}

func (r *recorder) with(slot *event.Thread, do func(*thread)) {
	if t := r.slots[slot.Slot%event.MaxThreads].Load(); t != nil && t.lock() {
		if t.isCounted() {
			do(t)
		}
		t.unlock()
	}
}

// Moved implements modules.MoveWatcher.
func (r *recorder) Moved(slot *event.Thread, p modules.Passage) {
	if len(p.Visits) > 0 {
		r.with(slot, func(t *thread) { t.pass(p) })
	}
}

// Region implements modules.RegionWatcher.
func (r *recorder) Region(slot *event.Thread, _, _ int) {
	r.with(slot, func(t *thread) { t.settle(readings.Own) })
	r.sweep(slot, false)
}

// Signal implements modules.Signaller. The probe has no room left, or its reading failed.
func (r *recorder) Signal(slot *event.Thread, _ int64) int64 {
	r.with(slot, func(t *thread) { t.settle(readings.Own) })
	r.sweep(slot, true)
	return 0
}

// sweep lets the main thread read the threads that have followed it into
// another region, or else all, so that little is lost if the job is killed.
func (r *recorder) sweep(caller *event.Thread, all bool) {
	state := r.process.State
	if caller.Slot != state.Header.Main {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.threads) < 2 {
		return
	}
	start := r.process.Ticks()
	r.spent = max(r.spent, start-min(start, uint64(sweepSavings*ticksInSecond(state))))
	affordable, read := r.spent <= start, false
	r.each(func(t *thread) {
		moved := t.shared.Region != atomic.LoadUint32(&t.slot.Region)
		switch {
		case t.slot == caller || !t.isCounted():
		case atomic.LoadUint32(&t.slot.Live) == 0:
			t.settle(readings.Foreign)
			t.stop()
		case affordable && (moved || all):
			t.settle(readings.Foreign)
			read = true
		case moved:
			t.follow(start)
		}
	})
	if !read {
		return
	}
	took := uint64(since(start, r.process.Ticks()))
	r.spent += sweepPrice * took
	r.with(caller, func(t *thread) {
		t.restart()
		t.shared.Words[readings.Other] += took // the gate will add it to the thread's time in the core
	})
}

// Close implements modules.Closer.
func (r *recorder) Close(caller *event.Thread) {
	r.with(caller, func(t *thread) {
		t.settle(readings.Own)
		t.stop()
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.counting {
		return
	}
	r.counting = false
	r.process.State.Note(energyNote, r.meter.close())
	r.each(func(t *thread) {
		if t.isCounted() {
			t.settle(readings.Foreign)
			t.stop()
		}
	})
}
