package mpi

import (
	"goipm/hashtable"
	"goipm/record/event"
)

// countPolls makes an entry of empty polls count calls, where it counted events that each stand for several.
// Its Bytes remain the number of those that were not timed.
func countPolls(e hashtable.Entry) hashtable.Entry {
	if e.Bytes == 0 {
		return e
	}
	s := e.Key.Signature()
	if s.Flow != event.FindsNothing {
		return e
	}
	polls := s.Size + 1 // of each event, unless the table was too full to keep sizes apart
	for _, extreme := range []*hashtable.Rough{&e.Min, &e.Max, &e.BeforeMin, &e.BeforeMax} {
		*extreme = hashtable.Roughly(extreme.Ticks() / polls)
	}
	s.Size = 0
	e.Key, e.Count, e.BeforeSquares = s.Key(), max(e.Count+e.Bytes, e.Count), e.BeforeSquares/float64(polls)
	return e
}
