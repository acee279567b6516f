package replay

import (
	"math/bits"

	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/replay/trace"
)

// communicator matches collectives by their order, which is the same on all members.
type communicator struct {
	trace.Comm
	entered map[int]int64 // by rank
	full    int64         // rounds that all members have entered
	rounds  []*round      // the later ones

	releases map[int32]releases // of a window's locks, by target
}

func (e *engine) communicator(number uint32) *communicator {
	if e.comms[number] == nil {
		e.comms[number] = &communicator{Comm: e.trace.Comms[number], entered: map[int]int64{}}
	}
	return e.comms[number]
}

// round is one collective.
type round struct {
	members, entered int
	latest, root     moment
	sim              float64 // the latest start on the simulated machine
	largest, sum     uint64  // of the members' bytes
	blocked          []*cursor
	loose            bool // a member was done before all had entered
}

// share is one rank's part in a round.
type share struct {
	round  *round
	kind   mpicall.Kind
	isRoot bool
	summed bool // the bytes of all members pass through one of them
	whole  bool // its bytes are all that the rank sends, as in MPI_Alltoall
	alone  bool // it needs no member, unless the trace shows that it was held up
	idle   bool // it is in the root's group of an intercommunicator, and takes no part
}

func (e *engine) join(l *cursor, ev *event.Event, kind mpicall.Kind, treat *treatment) share {
	c := e.communicator(ev.Comm)
	place := int(max(c.entered[l.Rank]-c.full, 0))
	c.entered[l.Rank]++
	if place == len(c.rounds) {
		c.rounds = append(c.rounds, &round{members: c.Members})
	}
	r := c.rounds[place]
	s := share{round: r, kind: kind, isRoot: int(ev.Peer) == l.Rank, summed: treat.summed, whole: treat.whole, alone: treat.alone}
	s.idle = (kind == mpicall.OneToAll || kind == mpicall.AllToOne) && ev.Peer == event.NoPeer
	r.entered++
	if kind != mpicall.File { // whose bytes go to the disk
		r.largest, r.sum = max(r.largest, ev.Bytes), r.sum+ev.Bytes
	}
	if !s.idle {
		if r.sim = max(r.sim, l.now.sim); !r.latest.came() || l.now.real > r.latest.real {
			r.latest = l.now
		}
	}
	if s.isRoot {
		r.root = l.now
	}
	if r.entered >= r.members {
		c.rounds[0] = nil
		c.rounds, c.full = c.rounds[1:], c.full+1
		e.totals.collective(l)
	}
	if c.Entries--; c.Entries <= 0 {
		delete(e.comms, ev.Comm)
		e.unfinished += int64(len(c.rounds))
	}
	if s.isRoot || r.entered >= r.members {
		for _, blocked := range r.blocked {
			e.wake(blocked)
		}
		r.blocked = nil
	}
	return s
}

// needsAll reports whether the rank's result depends on every member.
func (s *share) needsAll() bool {
	switch s.kind {
	case mpicall.OneToAll:
		return false
	case mpicall.AllToOne:
		return s.isRoot
	}
	return !s.alone
}

func (s *share) needsRoot() bool { return s.kind == mpicall.OneToAll && !s.isRoot && !s.idle }

func (s *share) lacksMembers() bool {
	r := s.round
	partial := s.kind == mpicall.Prefix || s.kind == mpicall.Neighbour
	return s.needsAll() && !partial && r.entered < r.members || s.needsRoot() && !r.root.came()
}

// messageSize is that of the messages that the collective is made of.
func (s *share) messageSize() float64 {
	r := s.round
	switch {
	case s.summed:
		return float64(r.sum) / float64(r.entered)
	case s.whole:
		return float64(r.largest) / float64(r.members)
	}
	return float64(r.largest)
}

// volume returns the messages that follow one another in the collective, as in a binary tree, and their bytes.
func (s *share) volume() (steps, bytes float64) {
	r := s.round
	steps = float64(bits.Len(uint(r.members - 1)))
	switch {
	case s.kind == mpicall.Neighbour:
		return 1, float64(r.largest)
	case s.summed:
		return steps, float64(r.sum) / float64(r.entered) * float64(r.members-1)
	case s.whole:
		return steps, float64(r.largest)
	}
	return steps, steps * float64(r.largest)
}
