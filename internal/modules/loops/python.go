package loops

import (
	"goipm/record/event"
	"goipm/record/mpicall"
)

// A line of Python is one site for all that mpi4py does there. A method for objects sends a size and then the bytes,
// and at its first use it makes a communicator. So only calls like the line's first transfer are visits to it.
// The site's InnerPeriod is noTransfer until then, and afterwards that call's function and these bits.
const (
	noTransfer = 1
	ofBytes    = 1
	isTransfer = 2
	callShift  = 2
)

// opens reports whether a call at a line of Python begins a visit to it.
func (s *site) opens(e *event.Event) bool {
	call, info := e.Call<<callShift|isTransfer, mpicall.ID(e.Call).Info()
	if mpicall.Datatype(e.Datatype) == "MPI_BYTE" {
		call |= ofBytes
	}
	switch {
	case info.Kind == mpicall.Other, info.Kind == mpicall.Create, info.Kind == mpicall.Lifecycle:
	case s.InnerPeriod == noTransfer:
		if s.InnerPeriod, s.Hands = call, 0; handsOut(info, true) {
			s.Hands = 1
		}
	case info.Kind != mpicall.ID(s.InnerPeriod>>callShift).Info().Kind: // as in allreduce, which receives and then broadcasts
		s.Hands = 0
	}
	return call == s.InnerPeriod
}
