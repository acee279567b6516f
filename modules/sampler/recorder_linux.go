package sampler

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
	"goipm/internal/record/gpustate"
	"goipm/internal/seccomp"
	"goipm/modules"
	"goipm/modules/sampler/unwind"
	"goipm/record/event"
	"goipm/record/journal"
	"goipm/record/statefile"
	"goipm/report/profile"
)

const (
	defaultRate = 100
	highestRate = 10_000
)

// recorder is the module in a job.
type recorder struct {
	process *modules.Process
	pace
	filtered bool // a seccomp filter would kill the process for what sampling takes
	// cannotFollow says the same of what a follower takes.
	cannotFollow bool
	unnoted      atomic.Bool // a sample has met code that is new

	mu       sync.Mutex
	code     perfevent.Code
	table    *table // nil except while sampling
	streams  []*stream
	slots    map[uint32]*stream
	known    []*event.Thread // every slot that a thread has taken
	main     *event.Thread
	others   threadList
	memory   unwind.Memory
	rules    *unwind.Code
	locked   lockedMemory
	opened   time.Time
	attaches int
	exact    map[uint64]struct{} // the instructions that stand for themselves
	buffer   []uint64
	scrap    [1]byte
	stack    [deepest]uint64
	sample   sample
	python   *pythonThread // nil without Python
	follower follower
	gpu      gpuWatch
}

// Start implements modules.Starter.
func (r *recorder) Start(p *modules.Process) {
	r.process, r.slots = p, map[uint32]*stream{}
	text := p.Getenv("IPM_SAMPLE")
	rate, complaint := readRate(text)
	if r.rate = rate; complaint != "" {
		p.Say("%s", complaint)
	}
	r.unasked = text == "" && !namesSampler(p.Getenv("IPM_MODULES"))
	r.locked = newLockedMemory(p.Getenv)
	r.random.Seed(p.Ticks(), uint64(unix.Getpid()))
	needed := []uintptr{unix.SYS_PROCESS_VM_READV, unix.SYS_CLOSE_RANGE, unix.SYS_UNSHARE}
	r.cannotFollow = r.rate != 0 && seccomp.Kills(append(needed, unix.SYS_PPOLL, unix.SYS_SCHED_GETATTR, unix.SYS_SCHED_SETATTR, unix.SYS_SCHED_SETAFFINITY)...)
	r.filtered = r.rate != 0 && (perfevent.Deadly() || r.cannotFollow && seccomp.Kills(needed...))
}

func namesSampler(list string) bool {
	return slices.Contains(strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }), profile.ModuleSampler)
}

// warn tells only a user who asked for samples.
func (r *recorder) warn(format string, args ...any) {
	if !r.unasked {
		r.process.Warn(format, args...)
	}
}

func readRate(text string) (rate int, complaint string) {
	word := strings.ToLower(strings.TrimSpace(text))
	rate, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(word, "hz")))
	switch {
	case slices.Contains([]string{"", "on", "yes", "true"}, word):
		return defaultRate, ""
	case slices.Contains([]string{"off", "no", "false", "none"}, word):
		return 0, ""
	case err != nil || rate < 0:
		return 0, "IPM_SAMPLE=" + strconv.Quote(text) + " is not valid; give samples per second, such as 100. Going on without sampling"
	case rate > highestRate:
		return highestRate, "IPM_SAMPLE=" + strconv.Itoa(rate) + " is too high. Going on with " + strconv.Itoa(highestRate)
	}
	return rate, ""
}

// Open implements modules.Opener.
func (r *recorder) Open(main *event.Thread) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rate == 0 || r.process.MPIFollows && r.process.State.Header.Flags&event.FlagMPI == 0 {
		return
	}
	r.main, r.opened = main, time.Now()
	if r.table == nil && !r.begin() {
		r.rate = 0
		return
	}
	for _, slot := range append([]*event.Thread{main}, r.known...) {
		if atomic.LoadUint32(&slot.Live) != 0 {
			r.attach(slot)
		}
	}
	r.others.list(true)
	for _, s := range r.streams {
		s.skipTo(s.head())
		s.sampled = 0
	}
	r.table.clear()
	r.gpu.held = r.gpu.held[:0]
	r.followMain()
}

func (r *recorder) begin() bool {
	s := settings{Rate: r.rate, Unasked: r.unasked}
	err := r.chooseEvent(&s)
	if err == nil {
		if r.table = newTable(r.process.State, r.unasked); r.table == nil {
			err = errors.New("there is no memory for the samples")
		}
	}
	if err == nil {
		r.memory = ownMemory()
		r.rules = unwind.NewCodeOfLines(r.memory, ownMappings)
		go r.watch()
	} else if s.Absent = err.Error(); !r.unasked {
		r.process.Say("sampling is off: %v", err)
	}
	r.process.State.Note(settingsNote, s)
	return err == nil
}

func (r *recorder) chooseEvent(s *settings) (err error) {
	if r.filtered {
		return perfevent.ErrFiltered
	}
	choices := []struct {
		name string
		code perfevent.Code
	}{
		{"cycles", perfevent.Code{Type: unix.PERF_TYPE_HARDWARE, Config: unix.PERF_COUNT_HW_CPU_CYCLES}},
		{"cpu-clock", perfevent.Code{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK}},
	}
	if r.unasked {
		choices = choices[1:] // the application's own perf or PAPI may need every hardware counter
	}
	for _, choice := range choices {
		if r.code, err = perfevent.Permitted(choice.code, r.try); err == nil {
			s.Event, s.UserOnly = choice.name, r.code.UserOnly
			break
		}
	}
	return err
}

func (r *recorder) try(code perfevent.Code) error {
	trial, err := r.openRing(code, plan{period: r.period(), copy: leastCopy, size: smallestRing}, 0)
	if err == nil {
		trial.close()
	}
	return err
}

// ownMappings yields the lines of /proc/self/maps, each valid until the next. The job collects no garbage.
func ownMappings(yield func([]byte) bool) {
	file, err := os.Open("/proc/self/maps")
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	for lines := bufio.NewScanner(file); lines.Scan() && yield(lines.Bytes()); {
	}
}

// ownMemory reads through the kernel, since a library may be unloaded at any time.
func ownMemory() unwind.Memory {
	pid, local, remote := unix.Getpid(), make([]unix.Iovec, 1), make([]unix.RemoteIovec, 1)
	return func(address uint64, into []byte) bool {
		local[0], remote[0] = unix.Iovec{Base: &into[0]}, unix.RemoteIovec{Base: uintptr(address), Len: len(into)}
		local[0].SetLen(len(into))
		n, err := unix.ProcessVMReadv(pid, local, remote, 0)
		return err == nil && n == len(into)
	}
}

// Attach implements modules.ThreadWatcher.
func (r *recorder) Attach(slot *event.Thread) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rate != 0 && !slices.Contains(r.known, slot) {
		r.known = append(r.known, slot)
	}
	if r.table != nil {
		r.attach(slot)
	}
}

// Batch implements modules.BatchWatcher. It is the last chance to tell which samples fell inside these calls.
func (r *recorder) Batch(slot *event.Thread, events []event.Event) {
	defer r.noteObjects()
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.slots[slot.Slot]; s != nil {
		if s.stretches != nil {
			s.stretches.sums = r.process.Summed.Of(slot, events)
		}
		r.pull(s)
		s.drain = atomic.LoadUint64(&slot.Drains)
		if s.stretches != nil {
			s.stretches.next, s.stretches.sums = 0, nil
		}
	}
}

// noteObjects is for the application's threads, and outside the lock. It takes the dynamic linker's, which a
// thread that waits for ours may hold, and which the watcher would leave locked in the child of a fork.
func (r *recorder) noteObjects() {
	if r.unnoted.Swap(false) {
		r.process.NoteObjects()
	}
}

// GPUBatch implements modules.GPUWatcher. It is the last chance to tell which samples fell inside these calls.
func (r *recorder) GPUBatch(events []journal.GPUEvent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.gpu.queue == nil {
		r.gpu.queue = gpustate.First[gpustate.Queue](r.process.State, gpustate.SectionQueue)
	}
	for _, s := range r.streams {
		if s.slot != nil && s.waiting(s.head()) != 0 {
			r.pull(s)
		}
	}
	r.gpu.cover(events)
}

// Moved implements modules.MoveWatcher. It is the last chance to tell in which regions the waiting samples fell.
func (r *recorder) Moved(slot *event.Thread, p modules.Passage) {
	if len(p.Moves) == 0 && len(p.Visits) > 0 {
		return // it has followed the main thread, and been pulled with that
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		if (s.slot == slot || slot == r.main) && s.waiting(s.head()) != 0 {
			r.pull(s)
		}
	}
}

// Region implements modules.RegionWatcher.
func (r *recorder) Region(*event.Thread, int, int) {
	defer r.noteObjects()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		leader := s.slot
		if leader == nil {
			leader = r.main
		}
		if region := uint16(atomic.LoadUint32(&leader.Region)); region != s.label.Region {
			r.pull(s)
			s.label.Region = region
		}
	}
}

// Close implements modules.Closer.
func (r *recorder) Close(*event.Thread) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.table != nil {
		r.countUnsampled()
	}
	for len(r.streams) > 0 {
		r.end(r.streams[0])
	}
	r.table, r.rate = nil, 0
}

// now reads both clocks, again if the thread was interrupted in between.
func (r *recorder) now() (best event.Instant) {
	shortest := ^uint64(0)
	for range 3 {
		var now unix.Timespec
		before := r.process.Ticks()
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
		if took := r.process.Ticks() - before; took < shortest {
			shortest, best = took, event.Instant{Ticks: before + took/2, Nanos: now.Nano()}
		}
	}
	return best
}

// pull empties a stream's ring into the table.
func (r *recorder) pull(s *stream) {
	if s.stretches != nil {
		defer r.advance(s, s.unseen()) // the events are taken first, so that none is ahead of its samples
	}
	head := s.head()
	if s.waiting(head) == 0 {
		return
	}
	full := s.waiting(head) > len(s.data)-s.copy-largestRest
	if words := (s.copy+largestRest)/8 + 1; len(r.buffer) < words {
		r.buffer = make([]uint64, words)
	}
	buffer := unsafe.Slice((*byte)(unsafe.Pointer(&r.buffer[0])), 8*len(r.buffer))
	from, to := s.clock, r.now()
	ticksInNano := float64(to.Ticks-from.Ticks) / float64(max(to.Nanos-from.Nanos, 1))
	for {
		switch kind, body := s.next(head, buffer); kind {
		case 0:
			s.clock, s.overran = to, full
			return
		case unix.PERF_RECORD_SAMPLE:
			r.sample.parse(body)
			r.add(s, to.Ticks-uint64(float64(to.Nanos-r.sample.nanos)*ticksInNano))
		case unix.PERF_RECORD_LOST:
			if words := statefile.Slice[uint64](body); len(words) >= 2 {
				r.table.totals.Lost += words[1]
			}
		case unix.PERF_RECORD_THROTTLE:
			r.warn("the kernel throttled the sampling, so CPU times from samples are too low; lower IPM_SAMPLE")
		}
	}
}

func (r *recorder) add(s *stream, tick uint64) {
	sample, l, call := &r.sample, s.label, s.callAt(tick)
	if r.process.RegionAt != nil {
		l.Region = uint16(r.process.RegionAt(s.slot, tick))
	}
	// The kernel only aims at a rate of cycles, and starts far too fast.
	nanos := uint64(s.period + s.owed)
	if !r.code.IsSoftware() {
		nanos = min(sample.enabled-s.enabled, 2*nanos)
	}
	s.enabled, s.owed, s.active = sample.enabled, 0, true
	s.sampled += time.Duration(nanos)
	stack, cut := r.stack[:0], true
	if sample.PC != 0 {
		if r.rules.Meet(sample.PC) {
			r.unnoted.Store(true)
		}
		stack, cut = unwind.Walk(&sample.Sample, r.rules.Rule, stack)
		if r.rules.MeetCaller(sample.Stranger) {
			r.unnoted.Store(true)
			stack, cut = unwind.Walk(&sample.Sample, r.rules.Rule, stack[:0])
		}
		s.reach.add(sample.Reach, s.copy)
		if len(sample.Stack) < s.copy {
			r.fillGap(&sample.Sample)
		}
		if !r.isExact(sample.PC) {
			stack[0] = cmp.Or(r.rules.Rule(sample.PC).Function, sample.PC)
		}
		if polls := s.untimedPollsAt(tick, call); polls != nil {
			call = pollOnStack(polls, r.process.State.Frames(), stack, cut, call)
		}
		if r.follower.awake {
			stack, cut = r.withPython(s, stack, cut, call, tick)
		}
	}
	if call != nil {
		l.Call, l.Flags = call.Call, l.Flags|isInMPI
	}
	if cut {
		l.Flags |= isCut
	}
	if call == nil && r.gpu.queue != nil && s.slot != nil {
		if name, found := r.gpu.queue.CallAt(s.slot.Slot, tick); found {
			l.Call, l.Flags = name, l.Flags|isInGPUCall
		} else if s.slot == r.main {
			r.gpu.hold(r.table, l, stack, tick)
		}
	}
	if s.stretches != nil && l.Flags&(isInMPI|isInGPUCall) == 0 {
		s.stretches.hold(l, stack, tick, nanos)
		return
	}
	r.table.add(l, stack, nanos)
}

// fillGap reads the pages of a frame that the program has never touched. The kernel's copy ends at the first such page,
// and passes it once it has been read. That takes no memory.
func (r *recorder) fillGap(s *unwind.Sample) {
	const page = 4096
	for at := len(s.Stack); at < s.Reach && r.memory != nil && r.memory(s.SP+uint64(at), r.scrap[:]); {
		at += page - int((s.SP+uint64(at))%page)
	}
}

// isExact reports whether an instruction is among the first that were sampled. A table and a log have room for only
// so many, so the later ones stand for their functions.
func (r *recorder) isExact(pc uint64) bool {
	most := 8192
	if r.unasked {
		most = 256
	}
	if r.exact == nil {
		r.exact = map[uint64]struct{}{}
	}
	if len(r.exact) < most {
		r.exact[pc] = struct{}{}
	}
	_, exact := r.exact[pc]
	return exact
}
