package mpi

import (
	"bytes"
	"sync/atomic"

	"goipm/internal/record/batch"
	"goipm/internal/record/comms"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// use is the calls on the communicators of one label. A cancelled send is taken from Bytes, maybe by another thread.
type use struct{ Count, Ticks, Bytes int64 }

type uses [event.MaxLabels]use

// tally is a thread's uses, in its section of the state. A drain writes the copy that is not
// current and then changes Current, so a kill finds its events either all counted or not at all.
type tally struct {
	Current uint64 // stamp << 1 | which copy
	Copies  [2]uses
}

func stamp(t *event.Thread) uint64 { return t.Drains + 1 }

func (m *Module) openDirectory() {
	if d := comms.Of(m.process.State); d.Labels != nil {
		m.directory.Store(&d)
	}
}

// tallyBatch counts the events by communicator.
func (m *Module) tallyBatch(t *event.Thread, events []event.Event) {
	d := m.directory.Load()
	if d == nil {
		return
	}
	own := &m.tallies[t.Slot%event.MaxThreads]
	if *own == nil {
		if *own = statefile.As[tally](m.process.State.Add(event.SectionTally, int(t.Slot), statefile.SizeOf[tally]())); *own == nil {
			d.Labels.Lost = 1
			return
		}
	}
	current := (*own).Current & 1
	next := &(*own).Copies[current^1]
	*next = (*own).Copies[current]
	if sums := m.summed.Of(t, events); sums != nil {
		next.addSums(*d, sums)
	} else {
		next.add(*d, events)
	}
	atomic.StoreUint64(&(*own).Current, stamp(t)<<1|(current^1))
}

func (u *uses) addSums(d comms.Directory, sums *batch.Sums) {
	for sum := range sums.All {
		all := [...]event.Event{sum.Event()}
		if u.add(d, all[:]); all[0].Role == event.Call {
			u[d.Place(all[0].Comm)].Count += int64(sum.Count) - 1
		}
	}
}

// add follows profile.Entry.Total in what it counts as a call's bytes.
func (u *uses) add(d comms.Directory, events []event.Event) {
	for len(events) > 0 {
		e := &events[0]
		sum, done := &u[d.Place(e.Comm)], 1
		switch {
		case e.Role == event.Call:
			done = sum.addCalls(events)
		case e.Role == event.Cancels && e.Flow == event.Sends:
			sum.Bytes -= int64(e.Bytes)
		case e.Role > event.Settles || !profile.Flow(e.Flow).Moves():
		case e.Flow != event.Receives || mpicall.ID(e.Call).Info().Kind != mpicall.Exchange:
			sum.Bytes += int64(e.Bytes)
		}
		events = events[done:]
	}
}

// addCalls adds the first event and the calls on its communicator that follow it, and returns
// their number. It runs for every call, so it sums in registers.
func (u *use) addCalls(events []event.Event) (n int) {
	var ticks, moved, untimed uint64
	for number := events[0].Comm; n < len(events); n++ {
		e := &events[n]
		if e.Comm != number || e.Role != event.Call {
			break
		}
		if ticks += batch.Elapsed(e.Start, e.End); profile.Flow(e.Flow).Moves() {
			moved += e.Bytes
		} else if e.Flow == event.FindsNothing {
			untimed += e.Bytes // the further polls that it stands for
		}
	}
	*u = use{u.Count + int64(n) + int64(untimed), u.Ticks + int64(ticks), u.Bytes + int64(moved)}
	return n
}

func addCommunicators(c *modules.Collection) {
	d := comms.Of(c.State)
	if d.Labels == nil {
		return
	}
	var all uses
	counted := map[int]uint64{}
	for _, section := range c.State.Find(event.SectionTally) {
		if own := statefile.As[tally](section.Data); own != nil {
			counted[section.Index] = own.Current >> 1
			for place, u := range &own.Copies[own.Current&1] {
				all[place] = use{all[place].Count + u.Count, all[place].Ticks + u.Ticks, all[place].Bytes + u.Bytes}
			}
		}
	}
	for _, t := range c.State.Threads() {
		if counted[int(t.Slot)] != stamp(t) {
			all.add(d, t.Buffered())
		}
	}
	record := &profile.Communicators{Partial: d.Labels.Lost != 0}
	for place := event.OtherLabels; place < event.MaxLabels; place++ {
		if u, label := all[place], &d.Labels.List[place]; u.Count > 0 {
			name, _, _ := bytes.Cut(label.Name[:], []byte{0})
			record.List = append(record.List, profile.Communicator{
				Name: string(name), Size: int(label.Size), Remote: int(label.Remote), Count: u.Count, Time: c.Seconds(uint64(u.Ticks)), Bytes: max(u.Bytes, 0),
			})
		}
	}
	c.Rank.Communicators = record
}
