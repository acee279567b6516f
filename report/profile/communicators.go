package profile

import (
	"cmp"
	"maps"
	"slices"
)

// Communicators is one rank's calls by communicator. A call that completes requests counts for
// that of the request which it is said to have waited for; see Flow.
type Communicators struct {
	Partial bool           `log:"partial"` // the calls on some are missing
	List    []Communicator `log:"communicator"`
}

// Communicator is the calls on all communicators of one name and size.
type Communicator struct {
	Name   string  `log:"name"`   // "" if the program gave none
	Size   int     `log:"size"`   // 0 for the sum of those that there was no room for
	Remote int     `log:"remote"` // the size of an intercommunicator's other group, or 0
	Count  int64   `log:"count"`
	Time   Seconds `log:"time"`
	Bytes  int64   `log:"bytes"`
}

// MaxCommunicators bounds a CommunicatorsSummary. The rest are summed under the zero CommunicatorKey.
const MaxCommunicators = 1024

// CommunicatorKey is a Communicator as the whole job knows it.
type CommunicatorKey struct {
	Name         string
	Size, Remote int
}

// CommunicatorsSummary is the calls of many ranks by communicator.
type CommunicatorsSummary struct {
	Ranks   int // that have the record
	Partial bool
	Totals  map[CommunicatorKey]*CallTotal
}

// ByTime returns the keys, the one that took longest first.
func (s *CommunicatorsSummary) ByTime() []CommunicatorKey {
	return slices.SortedFunc(maps.Keys(s.Totals), func(a, b CommunicatorKey) int {
		return cmp.Or(cmp.Compare(s.Totals[b].Time.Sum, s.Totals[a].Time.Sum), cmp.Compare(a.Name, b.Name), a.Size-b.Size, a.Remote-b.Remote)
	})
}

func (s *CommunicatorsSummary) at(key CommunicatorKey) *CallTotal {
	if key.Size <= 0 || len(s.Totals) >= MaxCommunicators && s.Totals[key] == nil {
		key = CommunicatorKey{}
	}
	return At(&s.Totals, key)
}

func (s *CommunicatorsSummary) add(r *Rank) {
	if r.Communicators == nil {
		return
	}
	s.Ranks, s.Partial = s.Ranks+1, s.Partial || r.Communicators.Partial
	for _, c := range r.Communicators.List {
		call := Call{Count: c.Count, Time: c.Time, Bytes: max(c.Bytes, Unknown)}
		if r.Possible(call) {
			s.at(CommunicatorKey{c.Name, c.Size, max(c.Remote, 0)}).Add(r.Rank, call)
		} else {
			s.Partial = true
		}
	}
}

func (s *CommunicatorsSummary) merge(other *CommunicatorsSummary) {
	s.Ranks, s.Partial = s.Ranks+other.Ranks, s.Partial || other.Partial
	for _, key := range other.ByTime() {
		s.at(key).Merge(other.Totals[key])
	}
}
