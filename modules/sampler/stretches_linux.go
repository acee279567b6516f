package sampler

import (
	"sync/atomic"

	"goipm/record/event"
)

// followMain starts the main thread's stretches, or starts them anew.
func (r *recorder) followMain() {
	s := r.slots[r.main.Slot]
	if s == nil {
		return
	}
	if s.stretches == nil {
		s.stretches = newStretches(r.table)
	}
	s.born = r.now()
	s.stretches.restart(s.born.Ticks)
}

// unseen returns the thread's buffer, unless that has had its batch and is about to be emptied.
func (s *stream) unseen() []event.Event {
	if s.drain != 0 && atomic.LoadUint64(&s.slot.Drains) == s.drain {
		return nil
	}
	return s.slot.Events[:min(atomic.LoadUint32(&s.slot.Used), event.Batch)]
}

func (r *recorder) advance(s *stream, events []event.Event) {
	if len(events) <= s.stretches.next && len(s.stretches.fresh) == 0 {
		return
	}
	now := r.now()
	s.stretches.advance(events, float64(max(now.Ticks-s.born.Ticks, 1))/float64(max(now.Nanos-s.born.Nanos, 1)))
}
