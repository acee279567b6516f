package replay

import (
	"math"

	"goipm/record/event"
)

// windowCall is a function's part in one-sided communication.
type windowCall uint8

const (
	notOnWindow windowCall = iota
	operates               // MPI_Put, MPI_Get and the accumulates
	fences
	exposes      // MPI_Win_post
	startsAccess // MPI_Win_start
	endsAccess   // MPI_Win_complete
	endsExposure // MPI_Win_wait and MPI_Win_test
	locks
	flushes
	unlocks
	freesWindow
)

// MPI_Win_post and MPI_Win_complete are matched as messages, with tags that no program can use.
const (
	exposedTag = math.MinInt32 + iota
	completedTag
)

// everyTarget is the peer of MPI_Win_lock_all and its like.
const everyTarget = event.NoPeer

// window is what a rank has open on one.
type window struct {
	pending map[int32]load     // by target
	posts   map[int32]*message // of the targets of MPI_Win_start
	origins []int32            // of MPI_Win_post
	locks   map[int32]*lock    // by target
}

// load is operations that no call has completed yet.
type load struct {
	first   moment
	in, out float64 // bytes
}

func (d *load) add(more load) {
	if !d.first.came() || more.first.came() && more.first.real < d.first.real {
		d.first = more.first
	}
	d.in, d.out = d.in+more.in, d.out+more.out
}

// lock is one that a rank has asked for. An MPI may take it in any call of the epoch.
type lock struct {
	target           int32
	asked            float64
	shared, acquired bool
}

// release is the start of an unlock.
type release struct {
	moment
	lock
}

// releases are a target's latest. Those of everyTarget are the latest exclusive one on any, and the latest MPI_Win_unlock_all.
type releases struct{ exclusive, any release }

// access is what a call on a window completes, and whom it may have to wait for.
type access struct {
	load
	call    windowCall
	window  uint32
	target  int32
	reaches []int32 // if target is everyTarget, those that are known to take part
	posts   []*message
	lock    *lock
}

// onWindow follows the thread's call through its window's epochs.
func (e *engine) onWindow(l *cursor, call windowCall) {
	own := &l.call.Events[0]
	if call == freesWindow {
		delete(l.windows, own.Comm)
		return
	}
	w := l.window(own.Comm)
	a := &access{call: call, window: own.Comm, target: own.Peer}
	if l.reason = ""; own.Peer != everyTarget && !e.hasJournal(own.Peer) {
		l.reason = foreignPeer
	}
	switch call {
	case operates:
		e.operate(l, w, a)
		return
	case exposes, endsExposure:
		e.expose(l, w, call)
		return
	case startsAccess:
		for _, target := range e.named(l) {
			w.posts[target] = e.receive(channel{own.Comm, target, int32(l.Rank), exposedTag}, l.now).message
			a.posts = append(a.posts, w.posts[target])
		}
	case endsAccess:
		for target, post := range w.posts {
			a.posts = append(a.posts, post)
			e.signal(l, channel{own.Comm, int32(l.Rank), target, completedTag}, w.pending[target].out)
		}
		clear(w.posts)
	case locks:
		// The journals of release 0.1.0 lack the kind of lock.
		w.locks[a.target] = &lock{target: a.target, asked: l.now.real, shared: own.Tag == event.SharedLock || a.target == everyTarget}
	}
	if call != startsAccess && call != locks {
		w.complete(a)
	}
	if a.lock = w.lockOn(a.target); call == unlocks && w.locks[a.target] != nil {
		e.release(l, a)
		delete(w.locks, a.target)
	}
	l.awaits = append(l.awaits, await{role: accesses, access: a})
}

func (p *process) window(number uint32) *window {
	if p.windows[number] == nil {
		p.windows[number] = &window{pending: map[int32]load{}, posts: map[int32]*message{}, locks: map[int32]*lock{}}
	}
	return p.windows[number]
}

func (w *window) lockOn(target int32) *lock {
	if own := w.locks[target]; own != nil {
		return own
	}
	return w.locks[everyTarget]
}

// complete moves the pending operations on a's targets to a.
func (w *window) complete(a *access) {
	if a.target != everyTarget {
		a.load = w.pending[a.target]
		delete(w.pending, a.target)
		return
	}
	for target, pending := range w.pending {
		a.add(pending)
		a.reaches = append(a.reaches, target)
	}
	clear(w.pending)
}

// operate leaves an operation's bytes to the call that completes it.
func (e *engine) operate(l *cursor, w *window, a *access) {
	if a.target == event.NoPeer {
		return
	}
	var moved load
	for i := range l.call.Events {
		switch ev := &l.call.Events[i]; {
		case int(a.target) == l.Rank:
		case ev.Flow == event.Puts:
			moved.add(load{first: l.now, out: float64(ev.Bytes)})
		case ev.Flow == event.Gets:
			moved.add(load{first: l.now, in: float64(ev.Bytes)})
		}
	}
	if a.lock = w.lockOn(a.target); w.posts[a.target] != nil {
		a.posts = []*message{w.posts[a.target]}
	}
	l.awaits = append(l.awaits, await{role: accesses, access: a})
	if number := l.call.Events[0].Request; number != 0 {
		later := *a
		later.load = moved
		l.open(number, request{parts: [2]await{{role: accesses, access: &later}}, reason: l.reason})
		moved = load{}
	}
	moved.add(w.pending[a.target])
	w.pending[a.target] = moved
}

func (e *engine) expose(l *cursor, w *window, call windowCall) {
	number := l.call.Events[0].Comm
	if call == exposes {
		for _, origin := range e.named(l) {
			w.origins = append(w.origins, origin)
			e.signal(l, channel{number, int32(l.Rank), origin, exposedTag}, 0)
		}
		return
	}
	for _, origin := range w.origins {
		l.awaits = append(l.awaits, e.receive(channel{number, origin, int32(l.Rank), completedTag}, l.now))
	}
	w.origins = w.origins[:0]
}

// named returns those members of the call's group that have a journal.
func (e *engine) named(l *cursor) (ranks []int32) {
	for i := range l.call.Events {
		switch ev := &l.call.Events[i]; {
		case ev.Role != event.Names:
		case e.hasJournal(ev.Peer):
			ranks = append(ranks, ev.Peer)
		default:
			l.reason = foreignPeer
		}
	}
	return ranks
}

func (e *engine) signal(l *cursor, c channel, bytes float64) {
	m := e.match(c, true)
	m.send, m.bytes, m.signal = side{posted: l.now, done: true}, uint64(bytes), true
}

func (e *engine) release(l *cursor, a *access) {
	c, now := e.communicator(a.window), release{l.now, *a.lock}
	if c.releases == nil {
		c.releases = map[int32]releases{}
	}
	own := c.releases[a.target]
	if own.any = now; !a.lock.shared {
		own.exclusive = now
		c.releases[everyTarget] = releases{now, c.releases[everyTarget].any}
	}
	c.releases[a.target] = own
}

// accessed adds to h what a call on a window waited for.
func (e *engine) accessed(l *cursor, h *hold, a *access) {
	h.oneSided = true
	for _, post := range a.posts {
		// An MPI may wait for the target in any call of the epoch, and must have done so by the last.
		if m := &post.send.posted; m.came() && m.real <= h.end && (m.real > h.from || a.call == endsAccess) {
			h.need(LateReceiver, m, 1)
		}
	}
	e.contend(h, a)
	if a.first.came() {
		steps := 1.0
		if a.lock != nil {
			steps = 2 // the origin learns that the target has it
		}
		h.moves, h.steps, h.in, h.out = true, max(h.steps, steps), h.in+a.in, h.out+a.out
		h.large = h.large || max(a.in, a.out) > eagerLimit
		h.notBefore(&a.first)
	}
	if a.call != fences && a.call != startsAccess {
		e.awaitTargets(l, h, a)
	}
}

// contend finds the unlock that a call waited for. A lock that was free at once depends on no other
// rank: on another machine the ranks would take it in whatever order they came.
func (e *engine) contend(h *hold, a *access) {
	c := e.comms[a.window]
	if a.lock == nil || a.lock.acquired {
		return
	}
	var rivals [2]release
	switch {
	case c == nil:
	case a.lock.shared:
		rivals[0] = c.releases[a.target].exclusive
	default:
		rivals = [2]release{c.releases[a.target].any, c.releases[everyTarget].any}
	}
	acquired := a.call == flushes
	for i := range rivals {
		r := &rivals[i]
		first := r.acquired || a.call == locks && r.asked < a.lock.asked
		if r.came() && r.real > h.from && r.real <= h.end && (first || h.heldUntil(&r.moment, h.from)) {
			h.need(LateReceiver, new(r.moment), 1)
			acquired = true
		}
	}
	a.lock.acquired = acquired && a.lock.target == a.target
}

// awaitTargets finds the target that held a call up by staying outside MPI, as it can where the network does not do the work.
func (e *engine) awaitTargets(l *cursor, h *hold, a *access) {
	since := h.waited()
	check := func(back *comeback) {
		if back.came() && back.cursor.process != l.process && h.stalledUntil(&back.moment, back.away, since) {
			h.moves = true
		}
	}
	for _, target := range append(a.reaches, a.target) {
		if e.hasJournal(target) {
			check(&e.processes[target].back)
		}
	}
	if a.target == everyTarget && a.lock != nil && a.call != flushes && e.trace.Comms[a.window].Members == len(e.trace.Ranks) {
		check(&e.back)
	}
}

// comeback is a return into MPI, after so long outside.
type comeback struct {
	moment
	away float64
}

// note keeps the return that is likeliest to have freed a call: a long absence outweighs later ones for as long as it lasted.
func (b *comeback) note(l *cursor) {
	if l.gap > b.away-(l.now.real-b.real) {
		*b = comeback{l.now, l.gap}
	}
}
