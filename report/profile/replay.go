package profile

import (
	"cmp"
	"maps"
	"slices"
)

// Replay is what the replay of a trace learned. Its size does not depend on the
// trace's length. Its clock starts when the first window opens.
type Replay struct {
	// Ideal is Ti in seconds; not measured if the trace was cut short, or if a message or collective could not be matched.
	Ideal    Value
	Sites    map[SiteCall]WaitStates
	Warnings []string

	// Span is the time that was replayed. Unless Ideal is known, that is only a
	// part of the run, and so is everything else here.
	Span                         Seconds
	Calls, Messages, Collectives int64
	Unmodelled                   []Unmodelled // by falling time
	Path                         CriticalPath
	Network                      Network // as the calls of this run saw it
	Overview                     Overview
	// WaitInFiles is the time that ranks waited for each other in collective MPI-IO. It is in no site, since file I/O is no MPI time.
	WaitInFiles Seconds
}

// WaitStates is one call site's time, summed over ranks and divided by cause.
type WaitStates struct {
	LateSender, LateReceiver, AtCollective, Transfer Seconds
	// Cause is the waiting that each rank caused at this site; bounded to the worst ranks.
	Cause map[int]Seconds

	// Stalled is the part of Transfer in which a message could not move,
	// since the partner had posted it and then stayed outside MPI.
	Stalled Seconds
	// Unmodelled is the time that the replay could not divide.
	Unmodelled Seconds
	Calls      int64
	// Polling is the part of LateSender that no rank is known to have caused: empty polls
	// between pieces of work, which the program gave up before one succeeded.
	Polling Seconds
}

// Wait is the time spent waiting for other ranks.
func (w WaitStates) Wait() Seconds { return w.LateSender + w.LateReceiver + w.AtCollective }

func (w *WaitStates) add(other WaitStates) {
	w.LateSender += other.LateSender
	w.LateReceiver += other.LateReceiver
	w.AtCollective += other.AtCollective
	w.Transfer += other.Transfer
	w.Stalled += other.Stalled
	w.Polling += other.Polling
	w.Unmodelled += other.Unmodelled
	w.Calls += other.Calls
	if w.Cause == nil {
		w.Cause = map[int]Seconds{}
	}
	for rank, time := range other.Cause {
		w.Cause[rank] += time
	}
}

// Total returns the sum of all sites.
func (r *Replay) Total() WaitStates {
	var total WaitStates
	for _, site := range r.SitesByWait() {
		total.add(r.Sites[site])
	}
	return total
}

// ByLine returns the replay as reports list it, with the sites of one line of source as one.
func (r *Replay) ByLine(s *Summary) *Replay {
	same, merged := s.SameLine(), *r
	merged.Sites, merged.Path.Sites = map[SiteCall]WaitStates{}, nil
	for _, site := range r.SitesByWait() {
		key := SiteCall{same(site.Site), site.Call}
		states := merged.Sites[key]
		states.add(r.Sites[site])
		merged.Sites[key] = states
	}
	places := map[SiteCall]int{}
	for _, site := range r.Path.Sites {
		site.Site = same(site.Site)
		if i, known := places[site.SiteCall]; known {
			merged.Path.Sites[i].Compute += site.Compute
			merged.Path.Sites[i].MPI += site.MPI
		} else {
			places[site.SiteCall], merged.Path.Sites = len(merged.Path.Sites), append(merged.Path.Sites, site)
		}
	}
	slices.SortFunc(merged.Path.Sites, PathSite.Order)
	return &merged
}

// SitesByWait returns the keys of Sites by falling waiting time.
func (r *Replay) SitesByWait() []SiteCall {
	return slices.SortedFunc(maps.Keys(r.Sites), func(a, b SiteCall) int {
		x, y := r.Sites[a], r.Sites[b]
		return cmp.Or(cmp.Compare(y.Wait(), x.Wait()), cmp.Compare(y.Transfer, x.Transfer), a.Compare(b))
	})
}

// Culprits returns the keys of Cause, the worst first.
func (w WaitStates) Culprits() []int {
	return slices.SortedFunc(maps.Keys(w.Cause), func(a, b int) int {
		return cmp.Or(cmp.Compare(w.Cause[b], w.Cause[a]), cmp.Compare(a, b))
	})
}

// Unmodelled counts the calls of one function that the replay could not model, or only roughly.
type Unmodelled struct {
	Call, Reason string
	Count        int64
	Time         Seconds
}

// CriticalPath is the chain of computing and transfers that set the runtime:
// it leads back from the last rank to end, and changes rank wherever one waited for another.
type CriticalPath struct {
	Compute, MPI Seconds
	Ranks        []PathRank // by falling time; bounded to the worst ranks
	Sites        []PathSite // by falling time
	Course       []int      // the rank that it is on, in the middle of each slice of the Overview; -1 for none
}

// Length is the whole path's time.
func (p *CriticalPath) Length() Seconds { return p.Compute + p.MPI }

// PathRank is one rank's time on the critical path.
type PathRank struct {
	Rank int
	Time Seconds
}

// PathSite is one call site's time on the critical path.
type PathSite struct {
	SiteCall
	Compute Seconds // from the previous MPI call to this one
	MPI     Seconds
}

// Order puts the site with more time first.
func (p PathSite) Order(other PathSite) int {
	return cmp.Or(cmp.Compare(other.Compute+other.MPI, p.Compute+p.MPI), p.Compare(other.SiteCall))
}

// Network is the model in which a message of n bytes takes Latency + n PerByte seconds.
// A part that the run's messages do not reveal is not measured.
type Network struct {
	Latency, PerByte Value
}

// Bandwidth is the inverse of PerByte.
func (n Network) Bandwidth() Value {
	bandwidth := n.PerByte
	if bandwidth.Known {
		bandwidth.Number = 1 / bandwidth.Number
	}
	return bandwidth
}

// Activity is what a rank does when it does not compute.
type Activity uint8

// The activities.
const (
	Waiting Activity = iota
	Communicating
	InFileCall
	Activities // their number
)

// Overview is a coarse timeline of the ranks' main threads.
type Overview struct {
	Slice Seconds // the width of a slice
	Bands []Band
	// Stretches are the exact times; nil if they were too many, or if a band has several ranks.
	Stretches []Stretch
	// Costs has each site's time on all main threads, in steps of Step.
	Costs []SiteCosts
	Step  Seconds
}

// SiteCosts is a call site's time in each step of a run. The zero Site stands for those that there was no room for.
type SiteCosts struct {
	Site          SiteCall
	Time, Waiting []float32 // seconds
}

// Piece is a Stretch or, in a long trace, several brief ones with the computing between them.
type Piece struct {
	Start, End Seconds
	Times      [Activities]Seconds
	Site       SiteCall // of the longest stretch
	Merged     bool
}

// Band is some neighbouring ranks.
type Band struct {
	Ranks      RankRange
	Start, End Seconds               // the window of its first rank, as far as it was replayed
	Slices     [][Activities]float64 // the share of the band's time in each slice
	Pieces     []Piece               // the calls of its first rank, in order
}

// Stretch is a call, or the part of one that waited.
type Stretch struct {
	Band       int
	Activity   Activity
	Start, End Seconds
	Site       SiteCall
}
