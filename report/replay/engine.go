package replay

import (
	"container/heap"
	"errors"

	"goipm/record/mpicall"
	"goipm/report/replay/trace"
)

// moment is the start of a call, which other calls may depend on. The zero value has not come yet.
type moment struct {
	cursor    *cursor
	real, sim float64
	path      *step // the critical path up to it
}

func (m *moment) came() bool { return m.cursor != nil }

// cursor is how far the sweep has come on one thread.
type cursor struct {
	Thread
	rank *trace.Rank
	main *cursor
	feed feed

	*process

	now    moment
	call   *trace.Call
	inside bool    // of call
	gap    float64 // the computing before call
	empty  bool    // call is a poll that brings nothing new
	calls  int64   // so far
	polls  polls

	awaits []await // what call completes
	reason string  // why call is not modelled, or ""
	rough  string  // why it is modelled only roughly, or ""

	due   float64 // when the sweep comes to it
	place int     // in the heap
}

// cursors is a heap. At one instant, calls start before any ends.
type cursors []*cursor

func (h cursors) Len() int { return len(h) }

func (h cursors) Less(i, j int) bool {
	if h[i].due != h[j].due {
		return h[i].due < h[j].due
	}
	return !h[i].inside && h[j].inside
}

func (h cursors) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *cursors) Push(x any) {
	l := x.(*cursor)
	l.place, *h = len(*h), append(*h, l)
}

func (h *cursors) Pop() any {
	l := (*h)[len(*h)-1]
	l.place, *h = -1, (*h)[:len(*h)-1]
	return l
}

// engine is one sweep.
type engine struct {
	code    *changedCode // nil for the program as it ran
	trace   *trace.Trace
	machine machine
	totals  *totals // nil if only the simulated runtime is wanted
	treats  []treatment

	processes []*process // by rank
	back      comeback   // of any rank

	all      []*cursor
	ahead    cursors
	channels map[channel]*queue
	blocked  map[channel]*cursor
	comms    map[uint32]*communicator

	lacking    int64 // receives and probes whose send was not found
	unfinished int64 // collectives that some member never entered
}

func newEngine(t *trace.Trace, m machine) *engine {
	return &engine{
		trace: t, machine: m, treats: treatments(), processes: make([]*process, len(t.Ranks)),
		channels: map[channel]*queue{}, blocked: map[channel]*cursor{}, comms: map[uint32]*communicator{},
	}
}

func (e *engine) run() error {
	for _, r := range e.trace.Present() {
		shared, main := &process{requests: map[uint32]request{}, windows: map[uint32]*window{}}, len(e.all)
		e.processes[r.Rank] = shared
		for index, slot := range r.Threads {
			l := &cursor{Thread: Thread{r.Rank, index}, rank: r, feed: feed{stream: e.trace.EveryCall(r, slot)}, process: shared}
			e.all = append(e.all, l)
			l.main, l.now = e.all[main], moment{cursor: l, real: r.Start, sim: r.Start}
			l.fetch()
			heap.Push(&e.ahead, l)
		}
	}
	for len(e.ahead) > 0 {
		l := e.ahead[0]
		switch {
		case l.call == nil || l.call.End > e.trace.End && l.inside || l.call.Start > e.trace.End:
			heap.Pop(&e.ahead)
			e.finish(l)
			continue
		case !l.inside:
			e.enter(l)
		case !e.postpone(l):
			e.leave(l)
			l.fetch()
		}
		heap.Fix(&e.ahead, l.place)
	}
	var failures []error
	for _, l := range e.all {
		failures = append(failures, l.feed.stream.Err())
	}
	return errors.Join(failures...)
}

func (l *cursor) fetch() {
	l.inside, l.due = false, l.rank.End
	if l.call = l.feed.next(); l.call != nil {
		l.due = l.call.Start
	}
}

// finish takes a main thread to the end of its window.
func (e *engine) finish(l *cursor) {
	if l.polls.open() {
		if !l.polls.givenUp {
			e.giveUp(l)
		}
		e.totals.givenUp(l, nil)
	}
	if l.Index == 0 && !l.inside {
		e.compute(l, min(l.rank.End, e.trace.End), e.lastSite(l))
		e.comeBack(l)
	}
}

// lastSite returns the site that the computing at the end of a trace leads to.
func (e *engine) lastSite(l *cursor) int {
	switch {
	case l.call != nil:
		return l.call.Site
	case l.now.path != nil && mpicall.Lookup(e.trace.Sites[l.now.path.site].Call).Kind == mpicall.Lifecycle:
		return int(l.now.path.site)
	}
	finalize, _ := mpicall.Find("MPI_Finalize")
	return e.trace.Site(l.rank, 0, finalize)
}

// compute takes the thread through the application's own work.
func (e *engine) compute(l *cursor, until float64, site int) {
	// What a thread waits for in its rank is not recorded. Take it to keep pace with the main thread.
	from := l.now
	if l.main.now.real > l.now.real && l.main.now.real <= until {
		from = l.main.now
	}
	l.gap = max(until-from.real, 0)
	l.now.sim = max(l.now.sim, from.sim+e.machine.compute(l.Rank, e.code.of(l, l.gap)))
	l.now.real, l.now.path = from.real+l.gap, from.path
	e.extend(l, step{site: int32(site), length: l.gap, computes: true})
}

// extend adds a step that ends now to the thread's critical path.
func (e *engine) extend(l *cursor, s step) {
	if e.totals != nil && s.length > 0 && e.trace.Covers(l.now.real-s.length, l.now.real) {
		s.rank, s.end = int32(l.Rank), l.now.real
		l.now.path = l.now.path.then(s, e.totals.overview.slice)
	}
}

func (e *engine) enter(l *cursor) {
	l.empty = l.isEmptyPoll()
	e.reach(l)
	e.comeBack(l)
	l.inside, l.due, l.awaits = true, l.call.End, l.awaits[:0]
	l.reason, l.rough = "", ""
	l.calls++
	if !l.empty {
		e.post(l)
	}
}

func (e *engine) comeBack(l *cursor) {
	l.back.note(l)
	e.back.note(l)
}

// postpone lets a call wait for a partner that the clocks' error has put after its end.
func (e *engine) postpone(l *cursor) bool {
	// A receive has a sender for certain, so it can be patient. Some collectives do end before all have entered.
	const patience = 0.05
	deadline := l.call.End
	for i := range l.awaits {
		switch a := &l.awaits[i]; {
		case a.lacksPartner(e):
			deadline = l.call.End + e.trace.Skew + patience
			e.blocked[a.channel] = l
		case a.role == joins && a.lacksMembers():
			deadline = max(deadline, l.call.End+e.trace.Skew)
			a.round.blocked = append(a.round.blocked, l)
		}
	}
	if l.due >= deadline {
		return false
	}
	l.due = deadline
	return true
}

// wake makes the sweep look at a postponed call again.
func (e *engine) wake(l *cursor) {
	if l.place >= 0 && l.inside && l.due > l.call.End {
		l.due = l.call.End
		heap.Fix(&e.ahead, l.place)
	}
}

func (e *engine) leave(l *cursor) {
	c := l.call
	if l.empty {
		l.polls.add(c, l.underWay > 0)
		l.now.real = c.End
		e.totals.count(l, nil)
		return
	}
	h := e.holdOf(l)
	length := h.end - h.from
	onPath := step{site: int32(c.Site), length: length}
	switch {
	case c.Info().Kind == mpicall.File:
		l.now.sim = max(l.now.sim, h.ready) + e.machine.compute(l.Rank, h.end-h.waited())
	case l.reason == fileRequest:
		l.now.sim = max(l.now.sim, h.ready) + h.end - h.waited()
	case l.reason != "":
		l.now.sim = max(l.now.sim+length, h.ready)
	case !h.moves:
		l.now.sim += e.machine.local(length)
	default:
		l.now.sim = e.machine.transfer(l.now.sim, &h)
	}
	if last := h.last(); last != nil && l.knowsWaits() {
		l.now.path, onPath.length = last.path, max(c.End-last.real, 0)
	}
	l.now.real = c.End
	e.extend(l, onPath)
	e.totals.call(l, &h)
	l.polls.reset()
	clear(l.awaits)
}

// knowsWaits reports whether the replay knows all whom the thread's call waited for.
func (l *cursor) knowsWaits() bool { return l.reason == "" || l.reason == fileRequest }

// unmatched counts, after the sweep, the messages and collectives of which it saw only a part.
func (e *engine) unmatched() (messages, collectives int64) {
	for _, q := range e.channels {
		for m := q.first; m != nil && m.send.posted.came(); m = m.next {
			messages++
		}
	}
	// A message whose two sides name different communicators is missed on both.
	return max(messages, e.lacking), e.unfinished
}

// latest returns the moment at which the last main thread ended.
func (e *engine) latest() *moment {
	last := &e.all[0].now
	for _, l := range e.all {
		if l.Index == 0 && l.now.real > last.real {
			last = &l.now
		}
	}
	return last
}

// runtime is the longest simulated window, as the job's runtime is the longest real one.
func (e *engine) runtime() (longest float64) {
	for _, l := range e.all {
		if l.Index == 0 {
			longest = max(longest, l.now.sim-l.rank.Start)
		}
	}
	return longest
}
