package loops

import (
	"math/bits"

	"goipm/record/event"
	"goipm/record/mpicall"
)

// lineCall is a call at a line of Python: its function, above these bits. Such a line is one site for all that
// mpi4py does there, and its methods for objects make several calls. The site keeps its last in InnerPeriod,
// and its last round in InnerIterations.
type lineCall uint16

const (
	ofBytes lineCall = 1 << iota
	atLine
	functionShift = iota
)

func lineCallOf(e *event.Event) lineCall {
	c := lineCall(e.Call)<<functionShift | atLine
	if mpicall.Datatype(e.Datatype) == "MPI_BYTE" {
		c |= ofBytes
	}
	return c
}

func (c lineCall) info() mpicall.Info { return mpicall.ID(c >> functionShift).Info() }

// transfers reports whether c is of a kind that the tree of a reduction is made of.
func (c lineCall) transfers() bool {
	info := c.info()
	return info.Mode == mpicall.Blocking && (info.Kind == mpicall.Send || info.Kind == mpicall.Receive || info.Kind == mpicall.Exchange)
}

// opensRound reports whether c may be the size of an object in such a tree.
func (c lineCall) opensRound() bool { return c&ofBytes == 0 && c.transfers() }

// continues reports whether one method makes c right after last.
func (c lineCall) continues(last lineCall) bool {
	before, now := last.info(), c.info()
	switch before.Name {
	case "MPI_Comm_create_keyval": // at its first use, a method makes a lock or a communicator of its own
		return true
	case "MPI_Comm_dup":
		return now.Name != before.Name
	}
	switch now.Kind {
	case before.Kind: // the size, and then the bytes
		return last&ofBytes == 0 && c&ofBytes != 0
	case mpicall.OneToAll: // allreduce, after its tree
		return last&ofBytes != 0 && c&ofBytes == 0 && last.transfers()
	case mpicall.Probe: // sendrecv is these three steps after its send, and recv is the second
		return before.Kind == mpicall.Send && before.Mode == mpicall.Nonblocking
	case mpicall.Receive:
		return before.Kind == mpicall.Probe
	}
	return now.Kind == mpicall.Complete && before.Kind == mpicall.Receive
}

// round is a round of a reduction or a scan. All of one method have the same tag, since mpi4py takes the communicator's
// next for each. That of another communicator may be equal, so the size bounds them too.
type round struct {
	tag, left uint16 // left is how many more there can be
	peer      int32
}

func (s *site) lastRound() round {
	return round{uint16(s.InnerIterations >> 48), uint16(s.InnerIterations >> 32), int32(s.InnerIterations)}
}

func (s *site) noteRound(e *event.Event, left uint16) {
	s.InnerIterations = uint64(uint16(e.Tag))<<48 | uint64(left)<<32 | uint64(uint32(e.Peer))
}

// noteCall makes e, which is c, the last call of the line s.
func (t *tracker) noteCall(s *site, e *event.Event, c lineCall) {
	if s.InnerPeriod = uint16(c); c.opensRound() {
		s.noteRound(e, uint16(bits.Len32(uint32(t.comms.Size(e.Comm)-1)))) // 32 for an unknown size
	}
}

// goesOn reports whether e, which is c, belongs to the visit that the line s is having, and if so notes it.
func (t *tracker) goesOn(s *site, e *event.Event, c lineCall) bool {
	last := lineCall(s.InnerPeriod)
	if r := s.lastRound(); r.left > 0 && r.tag == uint16(e.Tag) && c.opensRound() && last.transfers() {
		// Each round of the tree has another peer. One more may take the result back to a root other than 0.
		if tree := r.peer != e.Peer; tree && r.left > 1 || !tree && c.info().Kind != last.info().Kind {
			s.InnerPeriod = uint16(c) // Hands stays, since all ranks must agree on it, and only some change direction
			s.noteRound(e, r.left-1)
			return true
		}
	}
	if !c.continues(last) {
		return false
	}
	if t.noteCall(s, e, c); c.info().Kind != last.info().Kind {
		s.Hands = 0
	}
	return true
}
