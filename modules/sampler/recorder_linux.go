package sampler

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
	"goipm/internal/procfile"
	"goipm/modules"
	"goipm/modules/sampler/unwind"
	"goipm/record/event"
	"goipm/record/statefile"
)

const (
	defaultRate = 100
	highestRate = 10_000
)

// recorder is the module in a job.
type recorder struct {
	process *modules.Process
	rate    int // 0 if the module is off

	mu      sync.Mutex
	code    perfevent.Code
	table   *table // nil except while sampling
	streams []*stream
	slots   map[uint32]*stream
	waiting []*event.Thread // attached before sampling began
	main    *event.Thread
	others  threadList
	rules   *unwind.Code
	buffer  [largestRecord/8 + 1]uint64
	stack   [deepest]uint64
	sample  sample
}

// stream is the samples of one thread.
type stream struct {
	*ring
	tid     int
	slot    *event.Thread // nil for a thread that has never called the profiler
	label   label
	clock   event.Instant // before every sample that waits
	enabled uint64        // at the last sample
	drain   uint64        // the slot's Drains at its last batch
	overran bool          // the ring was full, and the kernel has yet to say how much it lost

	stretches *stretches // of the main thread only
	born      event.Instant
}

// Start implements modules.Starter.
func (r *recorder) Start(p *modules.Process) {
	r.process, r.slots = p, map[uint32]*stream{}
	var complaint string
	if r.rate, complaint = readRate(p.Getenv("IPM_SAMPLE")); complaint != "" {
		p.Say("%s", complaint)
	}
}

func readRate(text string) (rate int, complaint string) {
	word := strings.ToLower(strings.TrimSpace(text))
	rate, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(word, "hz")))
	switch {
	case slices.Contains([]string{"", "on", "yes", "true"}, word): // empty where IPM_MODULES names the sampler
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
	r.main = main
	if r.table == nil && !r.begin() {
		r.rate = 0
		return
	}
	for _, slot := range append(r.waiting, main) {
		if atomic.LoadUint32(&slot.Live) != 0 {
			r.attach(slot)
		}
	}
	r.waiting = nil
	r.others.list(true)
	for _, s := range r.streams {
		s.skipTo(s.head())
	}
	r.table.clear()
	r.followMain()
}

func (r *recorder) begin() bool {
	s := settings{Rate: r.rate}
	var err error
	for _, choice := range []struct {
		name string
		code perfevent.Code
	}{
		{"cycles", perfevent.Code{Type: unix.PERF_TYPE_HARDWARE, Config: unix.PERF_COUNT_HW_CPU_CYCLES}},
		{"cpu-clock", perfevent.Code{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK}},
	} {
		if r.code, err = perfevent.Permitted(choice.code, r.try); err == nil {
			s.Event, s.UserOnly = choice.name, r.code.UserOnly
			break
		}
	}
	if err == nil {
		if r.table = newTable(r.process.State); r.table == nil {
			err = errors.New("there is no memory for the samples")
		}
	}
	if err != nil {
		s.Absent = err.Error()
		r.process.Say("sampling is off: %v", err)
	} else {
		r.rules = unwind.NewCode(ownMemory(), func() string {
			text, _ := procfile.Text("/proc/self/maps")
			return text
		})
		go r.watch()
	}
	r.process.State.Note(settingsNote, s)
	return err == nil
}

func (r *recorder) try(code perfevent.Code) error {
	trial, err := openRing(code, r.rate, 0)
	if err == nil {
		trial.close()
	}
	return err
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
	if r.table != nil {
		r.attach(slot)
	} else if r.rate != 0 && !slices.Contains(r.waiting, slot) {
		r.waiting = append(r.waiting, slot)
	}
}

func (r *recorder) attach(slot *event.Thread) {
	if earlier := r.slots[slot.Slot]; earlier != nil && earlier.tid != int(slot.Tid) {
		r.end(earlier)
	}
	s := r.streamOf(int(slot.Tid))
	if s != nil {
		r.pull(s)
	} else if s = r.newStream(int(slot.Tid)); s == nil {
		return
	}
	s.slot, s.label = slot, label{Thread: uint16(slot.Slot), Region: uint16(atomic.LoadUint32(&slot.Region))}
	r.slots[slot.Slot] = s
}

func (r *recorder) streamOf(tid int) *stream {
	if i := slices.IndexFunc(r.streams, func(s *stream) bool { return s.tid == tid }); i >= 0 {
		return r.streams[i]
	}
	return nil
}

func (r *recorder) newStream(tid int) *stream {
	s := &stream{tid: tid, clock: r.now()}
	var err error
	if s.ring, err = openRing(r.code, r.rate, tid); err != nil {
		if !errors.Is(err, unix.ESRCH) {
			r.process.Warn("some threads were not sampled: %v", perfevent.Explain(err))
		}
		return nil
	}
	r.streams = append(r.streams, s)
	return s
}

func (r *recorder) end(s *stream) {
	if r.pull(s); s.overran {
		r.process.Warn("the last samples of a thread were lost, and are not in the count of lost samples")
	}
	s.close()
	r.streams = slices.DeleteFunc(r.streams, func(other *stream) bool { return other == s })
	if s.slot != nil && r.slots[s.slot.Slot] == s {
		delete(r.slots, s.slot.Slot)
	}
}

// Batch implements modules.BatchWatcher. It is the last chance to tell which samples fell inside these calls.
func (r *recorder) Batch(slot *event.Thread, _ []event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.slots[slot.Slot]; s != nil {
		r.pull(s)
		s.drain = atomic.LoadUint64(&slot.Drains)
		if s.stretches != nil {
			s.stretches.next = 0
		}
	}
}

// Region implements modules.RegionWatcher.
func (r *recorder) Region(*event.Thread, int, int) {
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
	full := s.waiting(head) > len(s.data)-largestRecord
	from, to := s.clock, r.now()
	ticksInNano := float64(to.Ticks-from.Ticks) / float64(max(to.Nanos-from.Nanos, 1))
	for {
		switch kind, body := s.next(head, statefile.Cast[[largestRecord]byte](&r.buffer)[:]); kind {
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
			r.process.Warn("the kernel throttled the sampling, so CPU times from samples are too low; lower IPM_SAMPLE")
		}
	}
}

func (r *recorder) add(s *stream, tick uint64) {
	sample, l, call := &r.sample, s.label, s.callAt(tick)
	if call != nil {
		l.Call, l.Flags = call.Call, l.Flags|isInMPI
	}
	// The kernel only aims at a rate of cycles, and starts far too fast.
	nanos := uint64(time.Second) / uint64(r.rate)
	if !r.code.IsSoftware() {
		nanos = min(sample.enabled-s.enabled, 2*nanos)
	}
	s.enabled = sample.enabled
	stack, cut := r.stack[:0], true
	if sample.PC != 0 {
		if r.rules.Meet(sample.PC) {
			r.process.NoteObjects()
		}
		stack, cut = unwind.Walk(&sample.Sample, r.rules.Rule, stack)
		// A log has room for only so many sites, so the rare instructions of a long run stand for their functions.
		if !r.rules.Known(sample.PC) {
			stack[0] = cmp.Or(r.rules.Rule(sample.PC).Function, sample.PC)
		}
	}
	if cut {
		l.Flags |= isCut
	}
	if s.stretches != nil && call == nil {
		s.stretches.hold(l, stack, tick, nanos)
		return
	}
	r.table.add(l, stack, nanos)
}

// callAt returns the MPI call that the thread was in at a tick, or nil. The
// thread may be adding to its buffer, but cannot empty it without the lock.
func (s *stream) callAt(tick uint64) *event.Event {
	t := s.slot
	if t == nil || s.drain != 0 && atomic.LoadUint64(&t.Drains) == s.drain {
		return nil
	}
	used := int(min(atomic.LoadUint32(&t.Used), event.Batch))
	i := sort.Search(used, func(i int) bool { return t.Events[i].End >= tick })
	if i == event.Batch {
		return nil
	}
	e := &t.Events[i] // the one after the last is the call in progress
	if start, end := atomic.LoadUint64(&e.Start), atomic.LoadUint64(&e.End); start == 0 || start > tick || end != 0 && end < tick {
		return nil
	}
	return e
}
