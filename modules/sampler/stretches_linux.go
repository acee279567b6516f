package sampler

import (
	"sync/atomic"

	"goipm/internal/record/batch"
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
	s.rated = s.born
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
	// The clocks cost more than the rest of a drain's sampling, so they are read only when the stream's age has doubled.
	if len(events) == 0 || batch.Elapsed(s.rated.Ticks, events[len(events)-1].End) >= s.rated.Ticks-s.born.Ticks {
		s.rated = r.now()
	}
	s.stretches.advance(events, float64(max(s.rated.Ticks-s.born.Ticks, 1))/float64(max(s.rated.Nanos-s.born.Nanos, 1)))
}
