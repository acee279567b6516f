package loops

import (
	"goipm/record/event"
	"goipm/record/mpicall"
)

// lineCall is a call at a line of Python: its function, above these bits. Such a line is one site for all that
// mpi4py does there, and its methods for objects make several calls. The site keeps its last in InnerPeriod,
// and that call's tag and peer in InnerIterations.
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

// noteCall makes e the last call of the line s.
func (s *site) noteCall(e *event.Event) {
	s.InnerPeriod, s.InnerIterations = uint16(lineCallOf(e)), uint64(uint32(e.Tag))<<32|uint64(uint32(e.Peer))
}

// nextRound reports whether e is the size that opens a further round of a reduction or a scan. All rounds have
// a tag that mpi4py takes anew for each method, and each has another peer or direction than the one before.
func (s *site) nextRound(e *event.Event) bool {
	last, c := lineCall(s.InnerPeriod), lineCallOf(e)
	tag, peer := int32(s.InnerIterations>>32), int32(s.InnerIterations)
	return last&ofBytes != 0 && c&ofBytes == 0 && last.transfers() && c.transfers() &&
		e.Tag == tag && (e.Peer != peer || c.info().Kind != last.info().Kind)
}

// goesOn reports whether e belongs to the visit that the line s is having, and if so notes it.
func (s *site) goesOn(e *event.Event) bool {
	switch last, c := lineCall(s.InnerPeriod), lineCallOf(e); {
	case s.nextRound(e): // whether it changes direction depends on the rank, and all must agree on Hands
	case !c.continues(last):
		return false
	case c.info().Kind != last.info().Kind:
		s.Hands = 0
	}
	s.noteCall(e)
	return true
}
