package replay

import (
	"cmp"
	"slices"

	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// totals sums the real time of the calls by site and cause. Its methods do nothing if it is nil.
type totals struct {
	trace    *trace.Trace
	observer Observer
	overview *overview
	samples  samples

	sites                        []profile.WaitStates // as trace.Sites
	unmodelled                   map[[2]string]*profile.Unmodelled
	calls, messages, collectives int64
	waits                        []Wait
	inFiles                      float64 // waiting
	inDoubt                      float64 // the part of the unmodelled calls' time whose cause is not known
}

func newTotals(t *trace.Trace, observer Observer) *totals {
	return &totals{trace: t, observer: observer, overview: newOverview(t), unmodelled: map[[2]string]*profile.Unmodelled{}}
}

func (g *totals) site(number int) *profile.WaitStates {
	for len(g.sites) <= number {
		g.sites = append(g.sites, profile.WaitStates{})
	}
	return &g.sites[number]
}

func (g *totals) collective(l *cursor) {
	if g != nil && g.covers(l) {
		g.collectives++
	}
}

// covers reports whether the thread's call lies in the part of the run that is replayed.
func (g *totals) covers(l *cursor) bool { return g.trace.Covers(l.call.Start, l.call.End) }

// count notes a call, apart from its time.
func (g *totals) count(l *cursor, waits []Wait) {
	if g == nil || !g.covers(l) {
		return
	}
	g.calls++
	if kind := l.call.Info().Kind; kind != mpicall.File && kind != mpicall.Lifecycle {
		g.site(l.call.Site).Calls++
	}
	if g.observer != nil {
		g.observer.Call(l.Thread, l.call, waits)
	}
}

// polls accounts for the empty polls that led up to the thread's call.
func (g *totals) polls(l *cursor, h *hold, waits []Wait) {
	if h.polls == nil || h.polls.length <= 0 {
		return
	}
	for _, p := range h.polls.sites {
		g.charge(l, p.site, h.from, h.start, p.time/h.polls.length, waits)
	}
}

// givenUp accounts for empty polls that no success ended. They are waiting, but for those that moved data.
// next is the hold of a call that went on to wait, or nil; it tells for whom they waited.
func (g *totals) givenUp(l *cursor, next *hold) {
	p := &l.polls
	if g == nil || p.length <= 0 || !g.trace.Covers(p.end-p.length, p.end) {
		return
	}
	h := hold{from: p.end - p.length, start: p.end, end: p.end, polls: p}
	if next != nil {
		h.by = next.by
	}
	g.waits = h.waits(g.waits[:0])
	waited := h.from
	if len(g.waits) > 0 {
		waited = g.waits[len(g.waits)-1].Until
	}
	for _, s := range p.sites {
		share := (s.time - s.copying) / p.length
		g.divide(l, s.site, h.from, waited, share, g.waits)
		g.divide(l, s.site, h.from, h.end, s.copying/p.length, nil)
		g.overview.add(l, profile.Waiting, s.site, waited, h.end, share)
		states := g.site(s.site)
		states.LateSender += profile.Seconds(share * (h.end - waited))
		states.Polling += profile.Seconds(share * (h.end - waited))
	}
}

// charge is divide, but what follows the waits of a call that is not modelled is no transfer.
func (g *totals) charge(l *cursor, site int, start, end, share float64, waits []Wait) float64 {
	if l.reason == "" {
		return g.divide(l, site, start, end, share, waits)
	}
	if len(waits) > 0 {
		start = g.divide(l, site, start, max(min(waits[len(waits)-1].Until, end), start), share, waits)
	}
	g.site(site).Unmodelled += profile.Seconds(share * (end - start))
	g.overview.add(l, profile.Communicating, site, start, end, share)
	return start
}

// divide charges a share of the time from start to end to a site, and returns when its waiting ended.
func (g *totals) divide(l *cursor, site int, start, end, share float64, waits []Wait) float64 {
	if share <= 0 {
		return start
	}
	states := g.site(site)
	byCause := [causes]*profile.Seconds{&states.LateSender, &states.AtCollective, &states.LateReceiver}
	at := start
	for _, wait := range waits {
		if until := min(wait.Until, end); until > at {
			if states.Cause == nil {
				states.Cause = map[int]profile.Seconds{}
			}
			time := profile.Seconds(share * (until - at))
			*byCause[wait.Cause] += time
			states.Cause[wait.Rank] += time
			at = until
		}
	}
	states.Transfer += profile.Seconds(share * (end - at))
	g.overview.add(l, profile.Waiting, site, start, at, share)
	g.overview.add(l, profile.Communicating, site, at, end, share)
	return at
}

func (g *totals) call(l *cursor, h *hold) {
	if g == nil {
		return
	}
	c := l.call
	if l.polls.givenUp {
		g.givenUp(l, h)
	}
	if !g.trace.Covers(min(h.from, c.Start), c.End) {
		return
	}
	g.waits = g.waits[:0]
	from := h.from // of what is not known to be waiting
	if l.knowsWaits() {
		g.waits, from = h.waits(g.waits), h.waited()
	}
	if c.Info().Kind == mpicall.File {
		g.inFiles += from - h.from
		g.overview.add(l, profile.Waiting, c.Site, c.Start, from, 1)
		g.overview.add(l, profile.InFileCall, c.Site, from, c.End, 1)
	} else {
		g.polls(l, h, g.waits)
		waited := g.charge(l, c.Site, c.Start, c.End, 1, g.waits)
		if h.stall != nil && l.reason == "" {
			g.site(c.Site).Stalled += profile.Seconds(max(h.at(h.stall.real)-waited, 0))
		}
		if h.moves && !h.oneSided && l.reason == "" && g.trace.Covers(c.Start, c.Start) && g.trace.Covers(c.End, c.End) {
			g.samples.add(h)
		}
	}
	if reason := cmp.Or(l.reason, l.rough); reason != "" {
		u := profile.At(&g.unmodelled, [2]string{c.Info().Name, reason})
		u.Count++
		u.Time += profile.Seconds(h.end - h.from)
		switch reason {
		case fileRequest:
			g.inDoubt += h.end - from
		case unknownPartners: // the rest is transfer whoever they were
			g.inDoubt += from - h.from
		default:
			g.inDoubt += h.end - h.from
		}
	}
	g.count(l, g.waits)
	for i := range l.awaits {
		g.received(l, &l.awaits[i])
	}
}

func (g *totals) received(l *cursor, a *await) {
	if a.role != receives || !a.message.send.posted.came() || a.message.signal || !g.covers(l) {
		return
	}
	g.messages++
	if sent := &a.message.send.posted; g.observer != nil {
		g.observer.Message(Message{sent.cursor.Thread, l.Thread, sent.real, l.call.End, a.message.bytes})
	}
}

func (g *totals) fill(r *profile.Replay) {
	r.Calls, r.Messages, r.Collectives = g.calls, g.messages, g.collectives
	r.WaitInFiles = profile.Seconds(g.inFiles)
	r.Sites = map[profile.SiteCall]profile.WaitStates{}
	for number, states := range g.sites {
		if states.Calls == 0 {
			continue
		}
		if all := states.Cause; len(all) > mostRanks {
			states.Cause = map[int]profile.Seconds{}
			for _, rank := range worst(all) {
				states.Cause[rank] = all[rank]
			}
		}
		r.Sites[g.trace.Sites[number]] = states
	}
	for key, u := range g.unmodelled {
		u.Call, u.Reason = key[0], key[1]
		r.Unmodelled = append(r.Unmodelled, *u)
	}
	slices.SortFunc(r.Unmodelled, func(a, b profile.Unmodelled) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Call, b.Call), cmp.Compare(a.Reason, b.Reason))
	})
}
