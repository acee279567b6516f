package sampler

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"goipm/record/event"
)

// A thread that has never called the profiler is sampled once it has been on a CPU for
// one part in so many of the time between two looks. MPI's and Go's helpers seldom are.
const busyPart = 20

// watch is the sampler's own thread. A thread fills its ring no faster than
// the rate, so a timed sleep serves as well as poll, and needs no descriptors. Only Python needs a follower.
func (r *recorder) watch() {
	runtime.LockOSThread()
	apart := leaveDescriptors()
	r.follower.able = apart
	r.keepWatch()
	r.follower.follow(nil)
	if apart {
		select {} // no other goroutine may run on a thread that lacks the process's descriptors
	}
	runtime.UnlockOSThread()
}

func (r *recorder) keepWatch() {
	defer func() {
		if failure := recover(); failure != nil {
			r.process.Fail(failure)
		}
	}()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0, 0, 0)
	for looked := time.Now(); ; {
		nap := r.round(&looked)
		if nap == 0 {
			return
		}
		if r.follower.able && r.process.Tick != nil {
			r.process.Tick()
		}
		r.follower.sleep(nap)
	}
}

// round empties the rings, and returns how long they may be left alone; 0 after the end.
func (r *recorder) round(looked *time.Time) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.table == nil {
		return 0
	}
	now := time.Now()
	run := now.Sub(r.opened) / 4 // the rate falls also for a process that sleeps, since the watcher does not
	for _, s := range r.streams {
		r.follower.awake = s.ring == r.follower.ring
		r.pull(s)
		r.follower.awake = false
		run = max(run, s.sampled)
	}
	r.age(run)
	if since := now.Sub(*looked); since >= r.longestNap() {
		r.look(since)
		*looked = now
	}
	nap := r.longestNap()
	for _, s := range slices.Backward(r.streams) {
		r.renew(s)
		nap = min(nap, r.nap(s.plan))
	}
	if f := &r.follower; f.ring != nil && !slices.ContainsFunc(r.streams, func(s *stream) bool { return s.ring == f.ring }) {
		f.follow(nil)
	}
	return max(nap, time.Millisecond)
}

// look ends the streams of threads that have ended, and starts some for busy threads that have none.
func (r *recorder) look(since time.Duration) {
	for _, s := range slices.Backward(r.streams) {
		if _, alive := cpuTime(s.tid); !alive {
			r.end(s)
		}
	}
	r.others.list(false)
	self := unix.Gettid()
	for i := range r.others.threads {
		t := &r.others.threads[i]
		now, alive := cpuTime(t.tid)
		r.others.stale = r.others.stale || !alive
		if used := now - t.used; alive && t.tid != self && r.streamOf(t.tid) == nil {
			busy := used >= since/busyPart
			if busy || r.slotOf(t.tid) != nil {
				r.lose(used)
			}
			if busy {
				r.adopt(t.tid)
			}
		}
		t.used = now
	}
	for _, s := range r.streams {
		s.active = false
	}
}

// countUnsampled adds what the program's threads without a stream have used since the last look.
func (r *recorder) countUnsampled() {
	r.others.list(false)
	for _, t := range r.others.threads {
		if now, alive := cpuTime(t.tid); alive && r.streamOf(t.tid) == nil && r.slotOf(t.tid) != nil {
			r.lose(now - t.used)
		}
	}
}

// lose counts the samples that some CPU time would have had.
func (r *recorder) lose(used time.Duration) {
	r.others.unsampled += max(used, 0)
	r.table.totals.Lost += uint64(r.others.unsampled / r.period())
	r.others.unsampled %= r.period()
}

func (r *recorder) slotOf(tid int) *event.Thread {
	for _, slot := range r.known {
		if atomic.LoadUint32(&slot.Live) != 0 && int(atomic.LoadInt32(&slot.Tid)) == tid {
			return slot
		}
	}
	return nil
}

// adopt samples a busy thread, if need be in the place of an idle one.
func (r *recorder) adopt(tid int) {
	if idle := slices.IndexFunc(r.streams, func(s *stream) bool { return !s.active && !r.isMain(s.tid) }); r.isFull() && idle >= 0 {
		r.end(r.streams[idle])
	}
	s := r.newStream(tid)
	if s == nil {
		return
	}
	s.active = true
	if slot := r.slotOf(tid); slot != nil {
		r.link(s, slot)
		return
	}
	s.label = label{Thread: r.others.adopted % 4096, Region: uint16(atomic.LoadUint32(&r.main.Region)), Flags: hasNoSlot}
	r.others.adopted++
}

// threadList is the threads of the process, among which are those of pools that know nothing of MPI or OpenMP.
type threadList struct {
	threads []listedThread
	links   uint64 // of the folder of threads, which has one for each
	stale   bool
	adopted uint16

	unsampled time.Duration // less than a period, and not yet counted as lost
}

type listedThread struct {
	tid  int
	used time.Duration
}

// list brings the threads up to date. With fromNow, the time that they have used so far is forgotten.
func (s *threadList) list(fromNow bool) {
	const folder = "/proc/self/task"
	var status unix.Stat_t
	if unix.Stat(folder, &status) != nil || uint64(status.Nlink) == s.links && !s.stale && !fromNow { //nolint:unconvert // 32 bits on aarch64
		return
	}
	known := s.threads
	s.threads, s.links, s.stale = nil, uint64(status.Nlink), false //nolint:unconvert // likewise
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		var t listedThread
		t.tid, _ = strconv.Atoi(entry.Name())
		if fromNow {
			t.used, _ = cpuTime(t.tid)
		} else if i := slices.IndexFunc(known, func(k listedThread) bool { return k.tid == t.tid }); i >= 0 {
			t = known[i]
		}
		s.threads = append(s.threads, t)
	}
}

// cpuTime reads the clock that pthread_getcpuclockid would give for a thread.
func cpuTime(tid int) (used time.Duration, alive bool) {
	const perThread, scheduled = 4, 2
	var now unix.Timespec
	err := unix.ClockGettime(int32(^tid<<3|perThread|scheduled), &now)
	return time.Duration(now.Nano()), err == nil
}
