package trace

import (
	"errors"
	"fmt"
	"io"

	"goipm/record/event"
	"goipm/record/journal"
	"goipm/record/mpicall"
)

// Call is one MPI call.
type Call struct {
	Start, End float64
	Site       int // index into Trace.Sites
	// Events are the call's own, and then those of its further messages and of the requests that it completed.
	Events []event.Event
}

// Info describes the function.
func (c *Call) Info() mpicall.Info { return mpicall.ID(c.Events[0].Call).Info() }

// FoundNothing reports whether the call is a test or a probe that came back empty.
func (c *Call) FoundNothing() bool { return c.Events[0].Flow == event.FindsNothing }

// Stream reads the calls that one thread made within its rank's window.
type Stream struct {
	// OnRegion, if set, is told of each move to another region that the reading passes.
	OnRegion func(at float64, region int)

	trace  *Trace
	rank   *Rank
	reader *journal.Reader
	next   event.Event
	ahead  bool // next holds an event
	every  bool // also the calls outside the part
	now    float64
	err    error
}

// Stream returns the calls of one of r.Threads.
func (t *Trace) Stream(r *Rank, slot int) *Stream {
	return &Stream{trace: t, rank: r, now: r.Start, reader: r.index.Thread(pooled{&t.files, r.path}, slot)}
}

// EveryCall is Stream with the calls outside the part of the run too, which take next to no time. Trace.Covers tells them apart.
func (t *Trace) EveryCall(r *Rank, slot int) *Stream {
	s := t.Stream(r, slot)
	s.every = true
	return s
}

// Next fills in the next call, and reports whether there was one. It reuses c.Events.
// Calls never overlap, even where the tick counter stepped back.
func (s *Stream) Next(c *Call) bool {
	for s.peek() {
		first := s.next
		s.ahead = false
		if first.Role == journal.EntersRegion && s.OnRegion != nil {
			s.OnRegion(s.trace.within(min(max(s.rank.time(first.Start), s.rank.Start), s.rank.End)), int(first.Region))
		}
		start, end := s.rank.time(first.Start), s.rank.time(first.End)
		lifecycle := mpicall.ID(first.Call).Info().Kind == mpicall.Lifecycle
		if first.Role != event.Call || lifecycle && (start < s.rank.Start || end > s.rank.End) {
			continue
		}
		c.Start = min(max(start, s.now), s.rank.End)
		c.End = min(max(end, c.Start), s.rank.End)
		s.now, c.Site = c.End, s.trace.Site(s.rank, first.Site, mpicall.ID(first.Call))
		c.Events = append(c.Events[:0], first)
		for s.peek() && s.next.Role != event.Call && s.next.Role != journal.EntersRegion {
			c.Events, s.ahead = append(c.Events, s.next), false
		}
		if s.every || s.trace.Covers(c.Start, c.End) {
			return true
		}
	}
	return false
}

func (s *Stream) peek() bool {
	if !s.ahead && s.err == nil {
		s.err = s.reader.Next(&s.next)
		s.ahead = s.err == nil
	}
	return s.ahead
}

// Err says why the calls ended early, or is nil.
func (s *Stream) Err() error {
	if s.err == nil || errors.Is(s.err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%s: %w", s.rank.path, s.err)
}
