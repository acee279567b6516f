package replay

import "goipm/record/mpicall"

// eagerLimit is the size above which a send is taken to need its receiver, as in
// Dimemas. A smaller one needs it only if the trace shows that it was held up.
const eagerLimit = 32 << 10

// hold is what kept a call from ending. Its own times leave out the work between
// the polls that led up to the call, as though those had all come just before it.
type hold struct {
	from, end float64 // the call, with those polls
	start     float64 // of the call itself
	polls     *polls  // nil if there were none
	moves     bool    // it completed a transfer that depends on another call
	large     bool
	oneSided  bool // its time says nothing of the network, since the data may have moved in any of several calls

	by    [causes]*moment // the last partner of each kind to come
	ready float64         // when all have come on the simulated machine
	// stall is when a partner that had posted its side came back into MPI, if the transfer plainly waited for that.
	stall *moment

	begin, simBegin float64 // the earliest that the last transfer could start; begin is real
	steps           float64
	in, out         float64 // bytes
	messages, sizes float64 // their number, and the sum of their sizes
}

// at turns a real time into the hold's own.
func (h *hold) at(real float64) float64 {
	if h.polls == nil || real >= h.start {
		return real
	}
	return h.start - h.polls.since(real)
}

func (e *engine) holdOf(l *cursor) hold {
	h := hold{from: l.call.Start, start: l.call.Start, end: l.call.End}
	if p := &l.polls; p.open() && !p.givenUp {
		h.from, h.polls = h.start-p.length, p
	}
	for i := range l.awaits {
		a := &l.awaits[i]
		if a.lacksPartner(e) {
			delete(e.blocked, a.channel)
			if a.role != sends {
				l.reason = unmatched
				e.lacking++
			}
			continue
		}
		switch a.role {
		case probes:
			h.need(LateSender, &e.probed(a.channel).send.posted, 1)
		case sends, receives:
			h.message(a)
		case joins:
			h.collective(&a.share)
		case accesses:
			e.accessed(l, &h, a.access)
		case drains:
			if taken := l.taken; h.heldUntil(&taken, h.from) {
				h.need(LateReceiver, &taken, 1)
				h.oneSided = true
			}
		case glimpses:
			if sent := &a.message.send.posted; sent.came() {
				h.need(LateSender, sent, 1)
			}
		}
	}
	return h
}

func (h *hold) need(cause Cause, m *moment, steps float64) {
	h.moves, h.steps, h.ready = true, max(h.steps, steps), max(h.ready, m.sim)
	if h.by[cause] == nil || m.real > h.by[cause].real {
		h.by[cause] = m
	}
	h.notBefore(m)
}

func (h *hold) notBefore(m *moment) {
	h.begin, h.simBegin = max(h.begin, min(m.real, h.end)), max(h.simBegin, m.sim)
}

// heldUntil reports whether the call spent most of its time since an instant before m, and ended after m.
func (h *hold) heldUntil(m *moment, since float64) bool {
	if !m.came() || m.real > h.end {
		return false
	}
	at := h.at(m.real)
	return at-max(since, h.from) > 2*(h.end-at)
}

func (h *hold) message(a *await) {
	m := a.message
	own, partner := a.sides()
	large := m.bytes > eagerLimit
	if a.role == receives {
		h.need(LateSender, &partner.posted, 1)
		h.in += float64(m.bytes)
	} else {
		posted := partner.posted.came() && partner.posted.real <= h.end
		held := h.heldUntil(&partner.posted, h.from) || h.heldUntil(&partner.awaited, h.from)
		if !m.synchronous && (!posted || !large && !held) {
			return
		}
		h.need(LateReceiver, &partner.posted, 1)
		h.out += float64(m.bytes)
	}
	if large || a.role == sends {
		h.notBefore(&own.posted)
	}
	h.large, h.messages, h.sizes = h.large || large, h.messages+1, h.sizes+float64(m.bytes)
	h.oneSided = h.oneSided || m.signal
	h.stalledUntil(&partner.awaited, partner.away, max(h.from, h.at(partner.posted.real)))
}

// stalledUntil notes, and reports, that the call was held up by a partner that had been outside MPI for so long.
func (h *hold) stalledUntil(back *moment, away, since float64) bool {
	if !h.heldUntil(back, since) || 2*away <= h.at(back.real)-since {
		return false
	}
	if h.notBefore(back); h.stall == nil || back.real > h.stall.real {
		h.stall = back
	}
	return true
}

func (h *hold) collective(s *share) {
	r := s.round
	if r.members < 2 || s.idle {
		return
	}
	// MPI leaves it open whether the members of a call on a file wait for each other.
	if r.loose = r.loose || r.entered < r.members; s.kind == mpicall.File && r.loose {
		return
	}
	steps, bytes := s.volume()
	large, since := r.largest > eagerLimit, h.from
	root := s.needsRoot() && r.root.came()
	if root {
		h.need(AtCollective, &r.root, steps)
		since = h.at(r.root.real)
	}
	if s.needsAll() || large || h.heldUntil(&r.latest, since) {
		h.need(AtCollective, &r.latest, steps)
		h.ready, h.simBegin = max(h.ready, r.sim), max(h.simBegin, r.sim)
	} else if !root {
		return
	}
	h.in, h.large = h.in+bytes, h.large || large
	h.messages, h.sizes = h.messages+1, h.sizes+s.messageSize()
}

// waits divides the start of the call by cause.
func (h *hold) waits(into []Wait) []Wait {
	at := h.from
	for cause, m := range h.by {
		if m != nil && min(h.at(m.real), h.end) > at {
			at = min(h.at(m.real), h.end)
			into = append(into, Wait{Cause(cause), m.cursor.Rank, at})
		}
	}
	return into
}

// waited returns when the last partner came, or the start if none was late.
func (h *hold) waited() float64 {
	at := h.from
	for _, m := range h.by {
		if m != nil {
			at = max(at, min(h.at(m.real), h.end))
		}
	}
	return at
}

// last returns the moment on another thread that let the call go on, or nil if it waited for none.
func (h *hold) last() *moment {
	last := h.stall
	for _, m := range h.by {
		if m != nil && m.real > h.from && (last == nil || m.real > last.real) {
			last = m
		}
	}
	return last
}

// exposed is the time that the call spent on a transfer that was free to go.
func (h *hold) exposed() float64 { return h.end - max(h.from, h.at(h.begin)) }

// hidden is how long the transfer had been free to go while the thread did other things.
func (h *hold) hidden() float64 { return max(h.end-h.begin-h.exposed(), 0) }

// messageSize is their mean. Many small messages cost many latencies, however large their sum.
func (h *hold) messageSize() float64 { return h.sizes / max(h.messages, 1) }

// overlapped reports whether so much may have happened before the call that it does not show what the transfer cost.
func (h *hold) overlapped() bool { return h.hidden() > h.exposed() }

// sample takes the network to carry both directions at once.
func (h *hold) sample() sample { return sample{h.steps, max(h.in, h.out), h.exposed()} }
