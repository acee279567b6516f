package loops

import (
	"goipm/record/event"
	"goipm/record/mpicall"
)

// lineCall is a call at a line of Python: its function, above these bits. Such a line is one site for all that
// mpi4py does there, and its methods for objects make several calls. The site keeps its last in InnerPeriod.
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
		return last&ofBytes != 0 && c&ofBytes == 0 && (before.Kind == mpicall.Send || before.Kind == mpicall.Receive)
	case mpicall.Probe: // sendrecv is these three steps after its send, and recv is the second
		return before.Kind == mpicall.Send && before.Mode == mpicall.Nonblocking
	case mpicall.Receive:
		return before.Kind == mpicall.Probe
	}
	return now.Kind == mpicall.Complete && before.Kind == mpicall.Receive
}

// goesOn reports whether e belongs to the visit that the line s is having, and if so notes it.
func (s *site) goesOn(e *event.Event) bool {
	last, c := lineCall(s.InnerPeriod), lineCallOf(e)
	if !c.continues(last) {
		return false
	}
	if s.InnerPeriod = uint16(c); c.info().Kind != last.info().Kind {
		s.Hands = 0
	}
	return true
}
