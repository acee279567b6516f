package sampler

import (
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
	"goipm/record/event"
)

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

	reach   reach
	owed    time.Duration // what earlier events had begun of a period, for the next sample
	sampled time.Duration
	cramped bool // a larger ring was not to be had
	active  bool // it has had a sample since the last look

	stretches   *stretches    // of the main thread only
	born, rated event.Instant // between which the rate of the ticks was measured
}

// eagerAttaches is how many new threads open their own ring unasked. A program that starts threads without end would pay for each.
const eagerAttaches = 32

func (r *recorder) attach(slot *event.Thread) {
	if earlier := r.slots[slot.Slot]; earlier != nil && earlier.tid != int(slot.Tid) {
		r.end(earlier)
	}
	s := r.streamOf(int(slot.Tid))
	if r.attaches++; s != nil {
		r.pull(s)
	} else if r.unasked && r.attaches > eagerAttaches && slot != r.main {
		return
	} else if s = r.newStream(int(slot.Tid)); s == nil {
		return
	}
	r.link(s, slot)
}

func (r *recorder) link(s *stream, slot *event.Thread) {
	s.slot, s.label = slot, label{Thread: uint16(slot.Slot), Region: uint16(atomic.LoadUint32(&slot.Region))}
	r.slots[slot.Slot] = s
}

func (r *recorder) streamOf(tid int) *stream {
	if i := slices.IndexFunc(r.streams, func(s *stream) bool { return s.tid == tid }); i >= 0 {
		return r.streams[i]
	}
	return nil
}

func (r *recorder) isMain(tid int) bool { return r.main != nil && int(r.main.Tid) == tid }

func (r *recorder) isFull() bool { return r.unasked && len(r.streams) >= mostStreams }

func (r *recorder) newStream(tid int) *stream {
	main := r.isMain(tid)
	if r.isFull() && !main {
		return nil
	}
	s := &stream{tid: tid, clock: r.now()}
	var err error
	if s.ring, err = r.openRing(r.code, r.firstPlan(main), tid); err != nil {
		if !errors.Is(err, unix.ESRCH) {
			r.warn("some threads were not sampled: %v", perfevent.Explain(err))
		}
		return nil
	}
	r.locked.taken += len(s.mapping)
	r.streams = append(r.streams, s)
	return s
}

// openRing takes the ring that is planned, or as much of it as it may.
func (r *recorder) openRing(code perfevent.Code, p plan, tid int) (opened *ring, err error) {
	page := os.Getpagesize()
	open := func() (*ring, error) { return openRing(code, p, tid) }
	for p.size = max(p.size, page); ; p.size /= 2 {
		if p.copy = min(p.copy, r.affordable(p.size)); r.unasked || p.size > largestRing {
			opened, err = r.locked.spare(page+p.size, open)
		} else {
			opened, err = open()
		}
		if !errors.Is(err, perfevent.ErrLockedMemory) || p.size <= max(page, smallestRing) {
			return opened, err
		}
	}
}

// renew replaces a thread's event if its stint is over, the rate has fallen, its stacks need a larger copy, or it runs Python.
func (r *recorder) renew(s *stream) {
	next := r.plan(r.isMain(s.tid), s.reach.next(s.copy))
	grows := s.reach.lacks() && !s.cramped && s.copy < r.affordable(next.size)
	due := r.unasked && (s.reach.samples >= stint || s.period < r.period()*3/4)
	if next.wakes = r.followsPython(s); s.overran || !grows && !due && next.wakes == s.wakes {
		return
	}
	was := s.plan
	r.release(s)
	fresh, err := r.openRing(r.code, next, s.tid)
	if err != nil {
		r.forget(s)
		return
	}
	if fresh.wakes {
		r.follower.follow(fresh)
	}
	s.ring, s.reach, s.enabled, s.owed = fresh, reach{}, 0, was.period/2
	s.cramped = s.cramped || grows && fresh.copy <= was.copy
	r.locked.taken += len(s.mapping)
}

func (r *recorder) end(s *stream) {
	if r.pull(s); s.overran {
		r.warn("the last samples of a thread were lost, and are not in the count of lost samples")
	}
	r.release(s)
	r.forget(s)
}

func (r *recorder) release(s *stream) {
	r.locked.taken -= len(s.mapping)
	s.close()
}

func (r *recorder) forget(s *stream) {
	r.streams = slices.DeleteFunc(r.streams, func(other *stream) bool { return other == s })
	if s.slot != nil && r.slots[s.slot.Slot] == s {
		delete(r.slots, s.slot.Slot)
	}
}
