package mpi

import (
	"goipm/hashtable"
	"goipm/internal/record/batch"
	"goipm/record/event"
)

// drain adds a batch to a table and to its sums. This is most of what a call costs beyond its two ticks.
type drain struct {
	loops   batch.Loops
	table   *hashtable.Table
	thread  *event.Thread // whose Progress and Undo say at every instant how far it has come
	events  []event.Event
	sums    *batch.Sums
	dropped uint64 // events that found no room
}

const (
	// Events that are in no cycle go through in groups, a short loop at a time,
	// so that the processor has many of their cache misses under way at once.
	groupLen = 64
	// fewestRounds of a cycle are worth adding up before their entries are looked for.
	fewestRounds  = 16
	longestPeriod = 64
)

// apply adds the events from an index on.
func (d *drain) apply(from int) {
	d.thread.Progress = uint64(from) << appliedAt
	d.sums.Begin(d.thread, d.events)
	var guesses [groupLen]guess
	// A search for a long period is made less often after each that fails, and a cycle may soon be followed by another.
	group, searchFrom, pause := 1, 0, 2*groupLen
	for from < len(d.events) {
		if from > 0 && d.events[from-1].End == d.thread.Previous {
			longest := 1
			if from >= searchFrom {
				longest = longestPeriod
			}
			if c := d.cycleAt(from, longest); c.Rounds > 0 {
				d.addCycle(c, 0)
				from, group = c.To(), 1
				continue
			}
			if longest > 1 {
				searchFrom, pause = from+pause, 2*pause
			}
		}
		events := d.events[from:min(from+group, len(d.events))]
		if d.loops == batch.Vector {
			d.addGroupByVectors(events, &guesses)
		} else {
			d.addGroup(events, guesses[:len(events)])
		}
		from, group = from+len(events), min(4*group, groupLen)
	}
	d.sums.End(d.events)
}

// cycleAt returns the cycle that begins at an index, or one of no rounds.
func (d *drain) cycleAt(from, longest int) batch.Cycle {
	events := d.events[from:]
	for period := 1; period <= min(longest, len(events)/fewestRounds) && events[period-1].Role < event.Completes; period++ {
		if !batch.Alike(&events[0], &events[period]) || !batch.Alike(&events[0], &events[period*(fewestRounds-1)]) {
			continue
		}
		if rounds := 1 + d.loops.CountAlike(events, events[period:])/period; rounds >= fewestRounds {
			return batch.Cycle{From: from, Period: period, Rounds: rounds}
		}
	}
	return batch.Cycle{}
}

// addCycle adds the events of each place in the period at once, from the given place on.
func (d *drain) addCycle(c batch.Cycle, place int) {
	for ; place < c.Period; place++ {
		d.thread.Progress = within(c, place)
		d.addPlace(c, place)
	}
	d.thread.Progress, d.thread.Previous = uint64(c.To())<<appliedAt, d.events[c.To()-1].End
	d.sums.NoteCycle(c)
}

func (d *drain) addPlace(c batch.Cycle, place int) {
	e := &d.events[c.From+place]
	all := hashtable.Entry{Count: uint64(c.Rounds), Bytes: uint64(c.Rounds) * e.Bytes}
	if e.Role == event.Call {
		times := d.loops.Times(d.events[c.From+place-1:c.To()], c.Period)
		all.Total, all.Before, all.BeforeSquares = times.Took.Total, times.Before.Total, times.BeforeSquares
		all.Min, all.Max = hashtable.Roughly(times.Took.Least), hashtable.Roughly(times.Took.Greatest)
		all.BeforeMin, all.BeforeMax = hashtable.Roughly(times.Before.Least), hashtable.Roughly(times.Before.Greatest)
	}
	d.sumFor(e).Add(all.Count, all.Total, all.Bytes)
	if entry := d.beginChange(e); entry != nil {
		entry.Merge(&all)
	} else {
		d.dropped += all.Count
	}
}

// addAny adds any one event to the table, but not to the sums.
func (d *drain) addAny(e *event.Event) {
	progress := d.thread.Progress
	if e.Role < event.Completes { // only the trace wants the others
		var took, before uint64
		if e.Role == event.Call {
			took, before = batch.Elapsed(e.Start, e.End), batch.Elapsed(d.thread.Previous, e.Start)
		}
		if entry := d.beginChange(e); entry != nil {
			entry.Widen(hashtable.Roughly(took), hashtable.Roughly(before))
			entry.Add(took, before, e.Bytes)
		} else {
			d.dropped++
		}
		d.thread.Previous = e.End
	}
	d.thread.Progress = progress + 1<<appliedAt
}

// beginChange returns the entry that takes e, or nil without room, and tells a reader how to put it back.
func (d *drain) beginChange(e *event.Event) *hashtable.Entry {
	number := d.table.Find(hashtable.Signature{
		Site: e.Site, Call: e.Call, Flow: e.Flow, Role: e.Role, Region: e.Region, Peer: e.Peer, Op: e.Op, Datatype: e.Datatype, Size: e.Bytes,
	}.Key())
	if number < 0 {
		return nil
	}
	undoOf(d.thread).save(d.table.At(number))
	d.thread.Progress += uint64(number) + 1
	return d.table.At(number)
}

func (d *drain) addToSums(events []event.Event) {
	var sum *batch.Sum
	for i := range events {
		e := &events[i]
		if e.Role >= event.Completes {
			continue
		}
		if sum == nil || !sum.Takes(e) {
			sum = d.sumFor(e)
		}
		if e.Role == event.Call {
			sum.Add(1, batch.Elapsed(e.Start, e.End), e.Bytes)
		} else {
			sum.Add(1, 0, e.Bytes)
		}
	}
}

func (d *drain) sumFor(e *event.Event) *batch.Sum {
	sum, made := d.sums.Find(e)
	if made {
		sum.Context = hashtable.Context(0, e.Call, e.Flow, e.Role)
		sum.Resource = hashtable.Resource(e.Region, event.OutsidePeer, e.Op, e.Datatype, 0) // the peer that is packed as 0
	}
	return sum
}
