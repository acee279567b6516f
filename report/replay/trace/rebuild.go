package trace

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/profile"
)

// exactEntries is the number of a rank's entries after which new ones keep only the class of their size.
const exactEntries = 1 << 16

// Rebuild fills in a rank's entries, sites, regions and time in MPI from the calls in the part of the run that the trace
// was opened for. A call that crosses an end counts, with its time inside. into.Wall must be set.
func (t *Trace) Rebuild(r *Rank, into *profile.Rank) error {
	b := &rebuilder{
		trace: t, rank: r, into: into, entries: map[profile.Entry]int{}, sites: map[profile.SiteKey]int{{}: 0}, regions: map[int]int{0: 0},
	}
	into.MPI, into.Entries, into.Objects = 0, nil, nil
	into.Sites, into.Regions = []profile.Site{{Object: -1}}, []profile.Region{{Name: profile.NoRegion, Exits: 1}}
	var failures []error
	for thread, slot := range r.Threads {
		failures = append(failures, b.thread(thread, t.EveryCall(r, slot)))
	}
	for i := range into.Entries {
		e := &into.Entries[i]
		e.Size, e.Min = e.Bytes/e.Count, min(e.Min, e.Time/profile.Seconds(e.Count))
	}
	into.MPI = min(into.MPI, into.Wall)
	into.SumEntries()
	return errors.Join(failures...)
}

type rebuilder struct {
	trace   *Trace
	rank    *Rank
	into    *profile.Rank
	entries map[profile.Entry]int // by an entry without its sums
	sites   map[profile.SiteKey]int
	regions map[int]int // from the journal's numbers to those of into
	// open has the thread's requests, since a receive's bytes and peer come with its completion. Those outside the part have no Count.
	open map[uint32]profile.Entry
}

func (b *rebuilder) thread(thread int, stream *Stream) error {
	visits := &visits{rebuilder: b, since: b.trace.within(b.rank.Start), times: map[int]*profile.Region{}}
	stream.OnRegion, b.open = visits.move, map[uint32]profile.Entry{}
	previous := visits.since
	for call := new(Call); stream.Next(call); {
		start, end := b.trace.within(call.Start), b.trace.within(call.End)
		inside, took, before := b.trace.Covers(call.Start, call.End), profile.Seconds(end-start), profile.Seconds(start-previous)
		previous = end
		for i := range call.Events {
			e, one := &call.Events[i], profile.Entry{}
			if inside && e.Role <= event.Settles {
				one = b.entryOf(e, thread)
			}
			if i == 0 {
				one.Time, one.Min, one.Max = took, took, took
				if start != call.Start || end != call.End { // a piece of a call must not pass for the fastest
					one.Min = profile.Seconds(math.Inf(1))
				}
				one.Before, one.BeforeMin, one.BeforeMax, one.BeforeSquares = before, before, before, float64(before*before)
			}
			b.event(e, one)
		}
		if kind := call.Info().Kind; inside && kind != mpicall.File && kind != mpicall.Lifecycle {
			visits.each(int(call.Events[0].Region), func(r *profile.Region) { r.MPI += took })
			if thread == 0 {
				b.into.MPI += took
			}
		}
	}
	for _, request := range slices.Sorted(maps.Keys(b.open)) {
		b.add(b.open[request])
	}
	visits.finish(thread == 0)
	return stream.Err()
}

func (b *rebuilder) entryOf(e *event.Event, thread int) profile.Entry {
	site := b.trace.Sites[b.trace.Site(b.rank, e.Site, mpicall.ID(e.Call))]
	one := profile.Entry{
		Call: site.Call, Region: b.region(int(e.Region)), Site: b.site(site.Site), Thread: thread, Part: e.Role != event.Call,
		Op: mpicall.Reduction(e.Op), Datatype: mpicall.Datatype(e.Datatype), Count: 1,
	}
	b.carry(&one, e)
	return one
}

// carry gives an entry the message of an event.
func (b *rebuilder) carry(one *profile.Entry, e *event.Event) {
	const mostBytes = 1 << 50
	one.Flow, one.Peer, one.Bytes = profile.Flow(e.Flow), int(e.Peer), int64(min(e.Bytes, mostBytes))
	if one.Peer >= len(b.trace.Ranks) || one.Peer < profile.OutsidePeer {
		one.Peer = profile.OutsidePeer
	}
	if one.Flow > profile.FindsNothing { // a receive that is only posted
		one.Flow, one.Peer, one.Bytes = profile.NoFlow, profile.NoPeer, 0
	}
}

func (b *rebuilder) event(e *event.Event, one profile.Entry) {
	posted, isOpen := b.open[e.Request]
	switch {
	case e.Role <= event.Part && e.Request != 0 && (e.Flow == event.Posts || e.Flow == event.Sends):
		b.add(posted) // freed, or completed by another thread
		b.open[e.Request] = one
		return
	case e.Role <= event.Part, e.Role == event.Settles && !isOpen:
		b.add(one)
		return
	case e.Role == event.Settles:
		b.carry(&posted, e)
	case e.Role == event.Cancels:
		posted.Flow, posted.Peer, posted.Bytes = profile.NoFlow, profile.NoPeer, 0
	case e.Role != event.Completes:
		return
	}
	b.add(posted)
	delete(b.open, e.Request)
}

func (b *rebuilder) add(one profile.Entry) {
	if one.Count == 0 || one.Part && one.Flow == profile.NoFlow {
		return
	}
	key := profile.Entry{
		Call: one.Call, Region: one.Region, Site: one.Site, Thread: one.Thread, Peer: one.Peer, Size: one.Bytes,
		Flow: one.Flow, Part: one.Part, Op: one.Op, Datatype: one.Datatype,
	}
	place, known := b.entries[key]
	if !known && len(b.entries) >= exactEntries {
		key.Size = -profile.SizeLimit(key.Size)
		place, known = b.entries[key]
	}
	if known {
		b.into.Entries[place].AddCalls(&one)
		return
	}
	b.entries[key], b.into.Entries = len(b.into.Entries), append(b.into.Entries, one)
}

func (b *rebuilder) site(key profile.SiteKey) int {
	number, known := b.sites[key]
	if !known {
		site, object := profile.Site{Object: -1, Address: key.Address, Source: key.Source}, profile.Object{BuildID: key.Object}
		if key.Object != "" {
			if site.Object = slices.Index(b.into.Objects, object); site.Object < 0 {
				site.Object, b.into.Objects = len(b.into.Objects), append(b.into.Objects, object)
			}
		}
		number = len(b.into.Sites)
		b.sites[key], b.into.Sites = number, append(b.into.Sites, site)
	}
	return number
}

// region returns the place of one of the journal's regions, which it adds with those around it if it is new.
func (b *rebuilder) region(number int) int {
	if id, known := b.regions[number]; known {
		return id
	}
	parent := 0
	for _, outer := range b.rank.RegionPath(number) {
		if _, known := b.regions[outer]; !known {
			b.regions[outer] = len(b.into.Regions)
			b.into.Regions = append(b.into.Regions, profile.Region{ID: len(b.into.Regions), Parent: parent, Name: b.rank.RegionName(outer)})
		}
		parent = b.regions[outer]
	}
	return parent
}

// visits times one thread's regions.
type visits struct {
	*rebuilder
	current int // by the journal's number
	since   float64
	times   map[int]*profile.Region // by place in into.Regions
	inside  []int                   // the regions whose present visit has been counted, from the top
}

// each visits a region and those around it. The time outside all regions is one of its own.
func (v *visits) each(number int, visit func(*profile.Region)) {
	for id := v.region(number); ; {
		visit(profile.At(&v.times, id))
		if id = v.into.Regions[id].Parent; id == 0 {
			return
		}
	}
}

func (v *visits) move(at float64, to int) {
	if at > v.since {
		v.each(v.current, func(r *profile.Region) { r.Wall += profile.Seconds(at - v.since) })
		path := v.rank.RegionPath(v.current)
		for _, number := range path[len(v.inside):] {
			v.times[v.region(number)].Exits++
		}
		v.inside, v.since = path, at
	}
	next, common := v.rank.RegionPath(to), 0
	for common < min(len(next), len(v.inside)) && next[common] == v.inside[common] {
		common++
	}
	v.current, v.inside = to, v.inside[:common]
}

// finish enters the times. The main thread, which is first, speaks for a region that it was in.
func (v *visits) finish(main bool) {
	v.move(v.trace.within(v.rank.End), 0)
	for id, times := range v.times {
		if region := &v.into.Regions[id]; main || id != 0 {
			region.Exits += times.Exits
			if region.Wall == 0 {
				region.Wall = cmp.Or(times.Wall, times.MPI)
				region.MPI = min(times.MPI, region.Wall)
			}
		}
	}
}
