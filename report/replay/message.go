package replay

import "goipm/record/event"

// channel is where MPI keeps messages in order.
type channel struct {
	comm          uint32
	from, to, tag int32
}

func incoming(l *cursor, e *event.Event) channel {
	return channel{e.Comm, e.Peer, int32(l.Rank), e.Tag}
}

// message is a send and its receive. Either may come first.
type message struct {
	send, receive side
	bytes         uint64
	synchronous   bool
	signal        bool // of a window's epoch, and no message of the program's
	next          *message
}

type side struct {
	posted  moment
	awaited moment  // the start of the call that completes it
	away    float64 // how long the thread had been outside MPI by then
	done    bool    // its rank no longer has it open
	counted bool    // in process.underWay
}

// countIfUnderWay notes on both ranks that polls may now move the message.
func (m *message) countIfUnderWay() {
	if m.bytes <= eagerLimit || !m.send.posted.came() || !m.receive.posted.came() {
		return
	}
	for _, s := range [...]*side{&m.send, &m.receive} {
		if !s.done && !s.counted {
			s.counted = true
			s.posted.cursor.underWay++
		}
	}
}

func (s *side) uncount() {
	if s.counted {
		s.counted = false
		s.posted.cursor.underWay--
	}
}

func (s *side) end() {
	s.uncount()
	s.done = true
}

// queue holds a channel's sends that have no receive yet, or its receives that have no send. It is never empty.
type queue struct{ first, last *message }

// sides returns the awaiting call's side of the message, and its partner's.
func (a *await) sides() (own, partner *side) {
	if a.role == sends {
		return &a.message.send, &a.message.receive
	}
	return &a.message.receive, &a.message.send
}

// match returns the channel's oldest message that lacks a send, or a receive. If there is none, it adds one.
func (e *engine) match(c channel, sending bool) *message {
	if l := e.blocked[c]; l != nil {
		delete(e.blocked, c)
		e.wake(l)
	}
	q := e.channels[c]
	switch {
	case q == nil:
		m := &message{}
		e.channels[c] = &queue{m, m}
		return m
	case q.first.send.posted.came() == sending:
		q.last.next = &message{}
		q.last = q.last.next
		return q.last
	}
	m := q.first
	e.dequeue(c, m)
	return m
}

func (e *engine) send(l *cursor, ev *event.Event, synchronous bool) await {
	c := channel{ev.Comm, int32(l.Rank), ev.Peer, ev.Tag}
	m := e.match(c, true)
	m.send.posted, m.bytes, m.synchronous = l.now, ev.Bytes, synchronous
	m.countIfUnderWay()
	return await{role: sends, channel: c, message: m}
}

func (e *engine) receive(c channel, posted moment) await {
	m := e.match(c, false)
	m.receive.posted = posted
	if sender := m.send.posted.cursor; sender != nil && posted.real > sender.taken.real {
		sender.taken = posted
	}
	m.countIfUnderWay()
	return await{role: receives, channel: c, message: m}
}

// probed returns the message that a probe has found, or nil.
func (e *engine) probed(c channel) *message {
	if q := e.channels[c]; q != nil && q.first.send.posted.came() {
		return q.first
	}
	return nil
}

// lacksPartner reports whether the call cannot have ended before something that the sweep has not seen.
func (a *await) lacksPartner(e *engine) bool {
	switch a.role {
	case sends:
		return a.message.synchronous && !a.message.receive.posted.came()
	case receives:
		return !a.message.send.posted.came()
	case probes:
		return e.probed(a.channel) == nil
	}
	return false
}

// cancel takes back one side of a message.
func (e *engine) cancel(a *await) {
	m := a.message
	if m == nil {
		return
	}
	own, partner := a.sides()
	own.end()
	partner.uncount()
	*own = side{}
	q := e.channels[a.channel]
	switch {
	case !partner.posted.came():
		e.dequeue(a.channel, m)
	case q == nil:
		e.channels[a.channel] = &queue{m, m}
	case q.first.send.posted.came() != (a.role == sends):
		q.first, m.next = m, q.first
	default:
		// MPI gave the partner to the next in line. Each of the two holds its own message, so both get both sides.
		next := q.first
		e.dequeue(a.channel, next)
		if a.role == sends {
			m, next = next, m
		}
		m.receive = next.receive
		*next = *m
	}
}

func (e *engine) dequeue(c channel, m *message) {
	q := e.channels[c]
	if q == nil {
		return
	}
	var before *message
	for link := &q.first; *link != nil; before, link = *link, &(*link).next {
		if *link == m {
			if *link, m.next = m.next, nil; q.last == m {
				q.last = before
			}
			break
		}
	}
	if q.first == nil {
		delete(e.channels, c)
	}
}
