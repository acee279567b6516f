package sampler

import (
	"slices"
	"sort"
	"sync/atomic"

	"goipm/record/event"
	"goipm/record/statefile"
)

// eventsTo returns the thread's events up to the first that had not ended by a tick, or nil. The one after the last is
// the call in progress. The thread may be adding to its buffer, but cannot empty it without the lock.
func (s *stream) eventsTo(tick uint64) []event.Event {
	t := s.slot
	if t == nil || s.drain != 0 && atomic.LoadUint64(&t.Drains) == s.drain {
		return nil
	}
	used := int(min(atomic.LoadUint32(&t.Used), event.Batch))
	if i := sort.Search(used, func(i int) bool { return t.Events[i].End >= tick }); i < event.Batch {
		return t.Events[:i+1]
	}
	return nil
}

// callAt returns the MPI call that the thread was in at a tick, or nil.
func (s *stream) callAt(tick uint64) *event.Event {
	events := s.eventsTo(tick)
	if events == nil {
		return nil
	}
	e := &events[len(events)-1]
	if start, end := atomic.LoadUint64(&e.Start), atomic.LoadUint64(&e.End); start == 0 || start > tick || end != 0 && end < tick {
		return nil
	}
	return e
}

// untimedPollsAt returns the event whose untimed polls a sample may have been in, or nil. The sample itself makes its poll
// slow and the event's last, so it mostly lies after the event's end.
func (s *stream) untimedPollsAt(tick uint64, byTime *event.Event) *event.Event {
	events := s.eventsTo(tick)
	for i := max(len(events)-2, 0); i < len(events); i++ {
		if e := &events[i]; e.Flow == event.FindsNothing && e.Bytes != 0 && (byTime == nil || byTime == e) {
			return e
		}
	}
	return nil
}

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
