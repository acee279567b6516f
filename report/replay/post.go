package replay

import (
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/replay/trace"
)

// emptyWait is more than a wait for null requests takes. A longer one with no
// completion was for a request that the shim does not follow, such as a generalised one.
const emptyWait = 100e-6

// role is a call's part in what it awaits.
type role uint8

const (
	none role = iota
	sends
	receives
	probes
	joins
	accesses // a window
	drains   // the buffer of buffered sends
	glimpses // a partition of a message
)

// await is something that a call completes.
type await struct {
	role    role
	channel channel
	message *message
	access  *access
	share   // of a collective
}

// post begins the messages and collectives of the thread's call, and lists those that it completes.
func (e *engine) post(l *cursor) {
	c := l.call
	info, treat := c.Info(), &e.treats[min(int(c.Events[0].Call), len(e.treats)-1)]
	l.reason, l.rough = treat.reason, treat.rough
	if l.Index != 0 {
		l.rough = otherThread
	}
	switch {
	case info.Mode == mpicall.Persistent:
		return
	case treat.frees:
		r, _ := l.take(c.Events[0].Request)
		for i := range r.parts {
			if a := &r.parts[i]; a.message != nil {
				own, _ := a.sides()
				own.end()
			}
		}
		return
	case treat.window != notOnWindow && c.Events[0].Comm != 0:
		if e.onWindow(l, treat.window); !trace.IsCollective(&c.Events[0]) {
			l.endMessages()
			return
		}
	case treat.drains:
		l.awaits = append(l.awaits, await{role: drains})
		return
	case treat.partition:
		l.onPartition(info.Kind)
		return
	case treat.peeks:
		info.Kind = mpicall.Complete
	case info.Kind == mpicall.Complete && info.Mode == mpicall.Blocking && len(c.Events) == 1 && c.End-c.Start > emptyWait:
		l.reason = foreignRequest
	}
	for i := range c.Events {
		if ev := &c.Events[i]; ev.Role > event.Part {
			e.complete(l, ev, treat.peeks)
		} else {
			e.begin(l, ev, info.Kind, treat)
		}
	}
	if info.Kind == mpicall.File {
		l.reason = ""
	}
	l.endMessages()
}

// onPartition makes a partitioned message count as sent when its latest partition was.
func (l *cursor) onPartition(kind mpicall.Kind) {
	named := &l.call.Events[len(l.call.Events)-1]
	if named.Role != event.Names {
		return
	}
	r := l.requests[named.Request]
	l.reason = r.reason
	switch a := r.parts[0]; {
	case a.role == sends && kind == mpicall.Start:
		a.message.send.posted = l.now
	case a.role == receives && kind == mpicall.Probe:
		l.awaits = append(l.awaits, await{role: glimpses, message: a.message})
	}
}

// endMessages notes that the thread's call completes its side of the messages that it awaits.
func (l *cursor) endMessages() {
	for i := range l.awaits {
		if a := &l.awaits[i]; a.message != nil {
			own, _ := a.sides()
			own.awaited, own.away = l.now, l.gap
			own.end()
		}
	}
}

func (e *engine) begin(l *cursor, ev *event.Event, kind mpicall.Kind, treat *treatment) {
	var a await
	var reason string
	pointToPoint := kind >= mpicall.Send && kind <= mpicall.Start
	switch {
	case trace.IsCollective(ev):
		a, l.reason = await{role: joins, share: e.join(l, ev, kind, treat)}, ""
		if kind == mpicall.Start && ev.Peer >= 0 { // a persistent broadcast and reduction look alike
			l.rough = unknownPartners
		}
		if kind == mpicall.File {
			l.onFile(ev, a)
			return
		}
	case kind == mpicall.Complete:
		return
	case !pointToPoint || kind == mpicall.Start && ev.Flow == event.Contributes:
		if reason = foreignRequest; kind == mpicall.File {
			reason = fileRequest
		}
		if ev.Request == 0 || ev.Flow == event.NoFlow { // MPI_Cancel names a request that is not its own
			return
		}
	case ev.Peer == event.NoPeer || isWildcard(ev):
	case !e.hasJournal(ev.Peer):
		reason = foreignPeer
	case ev.Flow == event.Sends:
		a = e.send(l, ev, treat.synchronous)
	case kind == mpicall.Probe:
		a = await{role: probes, channel: incoming(l, ev)}
	case ev.Flow == event.Receives || ev.Flow == event.Posts:
		a = e.receive(incoming(l, ev), l.now)
	}
	if ev.Request == 0 {
		l.await(&request{parts: [2]await{a}, reason: reason})
		return
	}
	r := request{parts: [2]await{a}, wildcard: pointToPoint && isWildcard(ev), reason: reason}
	if r.large = a.role == joins && ev.Bytes > eagerLimit; r.large {
		l.underWay++
	}
	l.open(ev.Request, r)
}

// onFile takes a collective on a file. A split one does its work as it begins.
func (l *cursor) onFile(ev *event.Event, a await) {
	if l.rough == collectiveFile {
		l.rough = ""
	}
	if l.call.Info().Mode == mpicall.Blocking {
		l.awaits, a = append(l.awaits, a), await{}
	}
	if ev.Request != 0 {
		l.open(ev.Request, request{parts: [2]await{a}, reason: fileRequest})
	}
}

func (e *engine) hasJournal(peer int32) bool {
	return peer >= 0 && int(peer) < len(e.trace.Ranks) && e.trace.Ranks[peer] != nil
}

// complete ends a request. A call that only peeks leaves one other than a receive for a later call to complete again.
func (e *engine) complete(l *cursor, ev *event.Event, peeks bool) {
	r, known := l.take(ev.Request)
	if peeks && known && ev.Role == event.Completes {
		l.keep(ev.Request, request{posted: r.posted, returned: r.returned})
	}
	switch {
	case ev.Role == event.Cancels:
		for i := range r.parts {
			e.cancel(&r.parts[i])
		}
		return
	case !known:
		r.reason = foreignRequest
	case r.wildcard && e.hasJournal(ev.Peer):
		r.parts[0] = e.receive(incoming(l, ev), r.posted)
	case r.wildcard:
		r.reason = foreignPeer
	}
	l.await(&r)
}

func (l *cursor) await(r *request) {
	for i := range r.parts {
		if r.parts[i].role != none {
			l.awaits = append(l.awaits, r.parts[i])
		}
	}
	if r.reason != "" && l.knowsWaits() {
		l.reason = r.reason
	}
}
