package flow

import (
	"math/bits"
	"sync/atomic"

	"goipm/internal/callseq"
	"goipm/internal/record/batch"
	"goipm/record/event"
	"goipm/record/statefile"
)

// A recorder follows the threads of one slot.
type recorder struct {
	*workspace
	module  *Module
	slot    int
	mapping []byte
	head    *head
	now     mark

	chunks       [mostSteps / stepsPerChunk]*chunk
	steps, nodes int
	room         []byte // what is left of the latest section of code
}

// workspace is what no reader of the state needs.
type workspace struct {
	encoder callseq.Encoder
	symbols [callseq.Group]callseq.Symbol
	code    [callseq.LongestCode]byte
	// Hash tables of a step's number plus one, at most half full: by both ends, and by where it leads.
	byEnds, byNode [2 * mostSteps]uint16
}

func slotOf(from, to place) uint16 {
	const golden = 0x9e3779b97f4a7c15
	return uint16((bits.RotateLeft64(from.origin, 23) + to.origin + uint64(regions(from, to))<<32) * golden >> 48)
}

func regions(from, to place) uint32 {
	return uint32(from.region)<<16 | uint32(to.region)
}

func (s *step) joins(from, to place) bool {
	return s.To == to.origin && s.From == from.origin && s.Regions == regions(from, to)
}

func (r *recorder) step(entry uint16) *step {
	number := uint(entry - 1)
	return &r.chunks[number/stepsPerChunk%uint(len(r.chunks))][number%stepsPerChunk]
}

func (r *recorder) add(t *event.Thread, events []event.Event) {
	if r.now.Calls+r.now.Missed == 0 {
		r.now.Origin, r.now.End = outside.origin, r.module.process.State.Header.Opened
	}
	for len(events) > 0 {
		group := events[:min(len(events), callseq.Group)]
		events = events[len(group):]
		symbols := r.symbols[:0]
		for len(group) > 0 {
			var done int
			if done, symbols = r.follow(group, symbols); done < len(group) && !r.makeStep(&group[done]) {
				done++
			}
			group = group[done:]
		}
		if r.now.Refused == kept {
			r.write(r.encoder.Append(r.code[:0], symbols))
		}
	}
	r.now.Drains, r.now.Tail = t.Drains, r.encoder.Tail
	r.head.Marks[(r.head.Latest+1)%2] = r.now
	atomic.AddUint64(&r.head.Latest, 1)
}

// follow adds events for as long as their steps exist, and returns how many it added.
func (r *recorder) follow(events []event.Event, symbols []callseq.Symbol) (done int, _ []callseq.Symbol) {
	now, w, n := &r.now, r.workspace, len(symbols) // what is kept in now spares the loop its registers
events:
	for ; done < len(events); done++ {
		e := &events[done]
		subject := e.Call
		if e.Role == event.Call {
			from, to := place{now.Origin, now.Region}, placeOf(e)
			var s *step
			for slot := slotOf(from, to); ; slot++ {
				entry := w.byEnds[slot]
				if entry == 0 {
					break events
				}
				if s = r.step(entry); s.joins(from, to) {
					break
				}
			}
			s.Count++
			s.Before += batch.Elapsed(now.End, e.Start)
			s.Inside += batch.Elapsed(e.Start, e.End)
			s.Bytes += moved(e)
			now.Origin, now.Region, now.End, subject = to.origin, to.region, e.End, s.Node
			now.Calls++
		} else if !callseq.Wanted(e) {
			continue
		}
		w.symbols[uint(n)%callseq.Group] = callseq.Of(e, subject)
		n++
	}
	return done, w.symbols[:n]
}

// makeStep makes the step that leads to a call. It reports false if the call is to be passed over.
func (r *recorder) makeStep(e *event.Event) bool {
	state := r.module.process.State
	if beyondWindow(state.Header, e) {
		return false
	}
	from, to := place{r.now.Origin, r.now.Region}, placeOf(e)
	if why := r.roomForStep(state); why != kept {
		r.refuse(why)
		r.now.Origin, r.now.Region, r.now.End = to.origin, to.region, e.End
		r.now.Missed++
		return false
	}
	r.steps++
	entry := uint16(r.steps)
	*r.step(entry) = step{From: from.origin, To: to.origin, Regions: regions(from, to), Node: r.node(to, entry)}
	slot := slotOf(from, to)
	for r.byEnds[slot] != 0 {
		slot++
	}
	r.byEnds[slot] = entry
	return true
}

func (r *recorder) roomForStep(state *statefile.State) refusal {
	if r.steps == mostSteps {
		return graphFull
	}
	if last := &r.chunks[r.steps/stepsPerChunk]; *last == nil {
		if r.now.Missed == 0 { // once it has been refused, asking at every call would slow the job
			*last = statefile.As[chunk](state.Add(sectionSteps, r.slot, statefile.SizeOf[chunk]()))
		}
		if *last == nil {
			return noMemory
		}
	}
	return kept
}

// node returns the number of a place. A new one is found by the given step from then on.
func (r *recorder) node(to place, entry uint16) uint16 {
	slot := slotOf(outside, to)
	for ; r.byNode[slot] != 0; slot++ {
		if s := r.step(r.byNode[slot]); s.to() == to {
			return s.Node
		}
	}
	r.byNode[slot] = entry
	r.nodes++
	return uint16(r.nodes - 1)
}

func (r *recorder) write(code []byte) {
	for len(code) > 0 {
		if len(r.room) == 0 {
			var why refusal
			if r.room, why = r.module.moreCode(r.slot); why != kept {
				r.refuse(why)
				return
			}
		}
		n := copy(r.room, code)
		r.room, code, r.now.Code = r.room[n:], code[n:], r.now.Code+uint32(n)
	}
}

func (r *recorder) refuse(why refusal) {
	if r.now.Refused == kept {
		r.now.Refused = why
	}
}
