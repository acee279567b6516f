package sampler

import (
	"slices"
	"sort"
	"sync/atomic"

	"goipm/record/event"
	"goipm/record/statefile"
)

// eventAt returns the thread's first event that had not ended by a tick, or nil. The one after the last is the call
// in progress. The thread may be adding to its buffer, but cannot empty it without the lock.
func (s *stream) eventAt(tick uint64) *event.Event {
	t := s.slot
	if t == nil || s.drain != 0 && atomic.LoadUint64(&t.Drains) == s.drain {
		return nil
	}
	used := int(min(atomic.LoadUint32(&t.Used), event.Batch))
	if i := sort.Search(used, func(i int) bool { return t.Events[i].End >= tick }); i < event.Batch {
		return &t.Events[i]
	}
	return nil
}

// callAt returns the MPI call that the thread was in at a tick, or nil.
func (s *stream) callAt(tick uint64) *event.Event {
	e := s.eventAt(tick)
	if e == nil {
		return nil
	}
	if start, end := atomic.LoadUint64(&e.Start), atomic.LoadUint64(&e.End); start == 0 || start > tick || end != 0 && end < tick {
		return nil
	}
	return e
}

func hasUntimedPolls(e *event.Event) bool { return e.Flow == event.FindsNothing && e.Bytes != 0 }

// pollOnStack returns polls if a sample was in one of them, and otherwise nil. Their event has their time but not their
// moments, so only the stack can tell. If that cannot either, it returns byTime.
func pollOnStack(polls *event.Event, frames statefile.Frames, stack []uint64, cut bool, byTime *event.Event) *event.Event {
	site := frames.Innermost(polls.Site)
	switch {
	case len(stack) > 0 && slices.Contains(stack[1:], site-1): // a caller is the last byte of its call
		return polls
	case cut || site < event.NamedSites:
		return byTime
	}
	return nil
}
