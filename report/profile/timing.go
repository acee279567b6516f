package profile

import (
	"cmp"
	"maps"
	"slices"
)

// Timing is what package waits needs of the table entries to tell waiting from
// transfer. Beside a few numbers for each rank, it is bounded.
type Timing struct {
	Sites map[SiteCall]*SiteTiming // of all ranks and threads
	Ranks []RankTiming             // those that have entries, in rank order
	// Details are the busiest ranks, which set the job's pace, and a sample of
	// the others, the busiest first. A small job has all of its ranks here.
	Details []RankDetail
	// Alone is the computing of a program without MPI, which has no Details.
	Alone Computing
}

const (
	busiestDetails = 8
	sampledDetails = 8
	quickestRanks  = 8
)

// SiteTiming is the calls of one function from one site.
type SiteTiming struct {
	Ranks   int
	Classes []ClassTiming // by flow, then by size
	// PartBytes are those of the messages beside the calls' own.
	PartBytes float64
	// Before is each rank's computing before these calls. It leaves out Spin,
	// the time between the polls of a loop that does nothing else.
	Before Stat
	Spin   Seconds
	// Spread is the standard deviation of that computing, and AboveLeast its
	// excess over the shortest stretch, each summed over the calls. Both leave
	// out each rank's two extremes, since the first stretch is seldom like the rest.
	Spread, AboveLeast Seconds
	LongestBefore      Seconds
	Quickest           []RankSeconds // the few ranks that spent the least time here, least first
}

// ClassTiming is a site's calls with one flow, and messages of more than Limit/2 and at most Limit bytes.
type ClassTiming struct {
	Flow        Flow
	Limit       int64
	Count       int64
	Bytes       float64
	Time        Seconds
	Fastest     Seconds
	FastestSize int64
	Longest     Stat // each rank's longest call
}

// RankSeconds is a time that belongs to a rank.
type RankSeconds struct {
	Rank    int
	Seconds Seconds
}

// RankTiming is whom a rank waited for, and how evenly it computed.
type RankTiming struct {
	Rank   int
	Spread Seconds // summed over its sites
	// Sender is the peer on whose messages it spent the most time, and Receiver
	// the peer that took longest to accept its own. Seconds is 0 if there is none.
	Sender, Receiver RankSeconds
}

// RankDetail is the sites of one rank's main thread.
type RankDetail struct {
	Rank      int
	Wall, MPI Seconds
	Sites     []KeyedTiming
	Computing Computing
}

// KeyedTiming is a SiteTiming with its key.
type KeyedTiming struct {
	Key SiteCall
	SiteTiming
}

// Sorted returns the sites in a fixed order.
func (t *Timing) Sorted() []KeyedTiming {
	sites := make([]KeyedTiming, 0, len(t.Sites))
	for _, key := range slices.SortedFunc(maps.Keys(t.Sites), SiteCall.Compare) {
		sites = append(sites, KeyedTiming{key, *t.Sites[key]})
	}
	return sites
}

// Time is that of all the site's calls.
func (s *SiteTiming) Time() Seconds {
	var sum Seconds
	for i := range s.Classes {
		sum += s.Classes[i].Time
	}
	return sum
}

func (t *Timing) add(r *Rank) {
	if len(r.Entries) == 0 {
		if r.Job.NoMPI && r.Samples != nil {
			t.Alone = digestComputing(r)
		}
		return
	}
	sites := digestSites(r, func(*Entry) bool { return true })
	row := digestPeers(r)
	for i := range sites {
		t.site(sites[i].Key).merge(&sites[i].SiteTiming)
		row.Spread += min(sites[i].Spread, sites[i].AboveLeast)
	}
	t.Ranks = insertByRank(t.Ranks, row, timingRank)

	onMain := func(e *Entry) bool { return e.Thread == 0 }
	if slices.ContainsFunc(r.Entries, func(e Entry) bool { return !onMain(&e) }) {
		sites = digestSites(r, onMain)
	}
	t.keepDetails(RankDetail{Rank: r.Rank, Wall: r.Wall, MPI: r.MPI, Sites: sites})
	if i := slices.IndexFunc(t.Details, func(d RankDetail) bool { return d.Rank == r.Rank }); i >= 0 {
		t.Details[i].Computing = digestComputing(r)
	}
}

func (t *Timing) merge(other *Timing) {
	for _, site := range other.Sorted() {
		t.site(site.Key).merge(&site.SiteTiming)
	}
	t.Ranks = mergeByRank(t.Ranks, other.Ranks, timingRank)
	t.keepDetails(other.Details...)
	if len(t.Alone.Stacks) == 0 {
		t.Alone = other.Alone
	}
}

func timingRank(r *RankTiming) int { return r.Rank }

// site folds as Summary.Sites does, which gives the warning.
func (t *Timing) site(key SiteCall) *SiteTiming {
	if len(t.Sites) >= MaxSites && t.Sites[key] == nil {
		key.Site = SiteKey{}
		if len(t.Sites) >= MaxSites+MaxCalls && t.Sites[key] == nil {
			key.Call = OtherCalls
		}
	}
	return At(&t.Sites, key)
}

// keepDetails chooses by two orders that depend on nothing but the rank, so
// that any order of merging keeps the same ones.
func (t *Timing) keepDetails(more ...RankDetail) {
	all := slices.Concat(t.Details, more)
	slices.SortFunc(all, func(a, b RankDetail) int {
		return cmp.Or(cmp.Compare(b.Wall-b.MPI, a.Wall-a.MPI), cmp.Compare(a.Rank, b.Rank))
	})
	t.Details = all
	if len(all) <= busiestDetails+sampledDetails {
		return
	}
	lots := make([]uint32, 0, len(all))
	for _, detail := range all[busiestDetails:] {
		lots = append(lots, lot(detail.Rank))
	}
	slices.Sort(lots)
	sample := slices.DeleteFunc(all[busiestDetails:], func(d RankDetail) bool { return lot(d.Rank) > lots[sampledDetails-1] })
	t.Details = all[:busiestDetails+min(len(sample), sampledDetails)]
}

// lot scatters ranks by the golden ratio, so that a sample follows no stride of a process grid.
func lot(rank int) uint32 { return uint32(rank) * 2654435769 }

// merge keeps no reference to other.
func (s *SiteTiming) merge(other *SiteTiming) {
	s.Ranks += other.Ranks
	for i := range other.Classes {
		from := &other.Classes[i]
		into := s.class(from.Flow, from.Limit)
		into.addCalls(from)
		into.Longest.Merge(from.Longest)
	}
	s.PartBytes += other.PartBytes
	s.Before.Merge(other.Before)
	s.Spin += other.Spin
	s.Spread += other.Spread
	s.AboveLeast += other.AboveLeast
	s.LongestBefore = max(s.LongestBefore, other.LongestBefore)
	for _, quick := range other.Quickest {
		i, _ := slices.BinarySearchFunc(s.Quickest, quick, func(a, b RankSeconds) int {
			return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), cmp.Compare(a.Rank, b.Rank))
		})
		if i < quickestRanks {
			s.Quickest = slices.Insert(s.Quickest[:min(len(s.Quickest), quickestRanks-1)], i, quick)
		}
	}
}

func (s *SiteTiming) class(flow Flow, limit int64) *ClassTiming {
	i := 0
	for i < len(s.Classes) && (s.Classes[i].Flow < flow || s.Classes[i].Flow == flow && s.Classes[i].Limit < limit) {
		i++
	}
	if i == len(s.Classes) || s.Classes[i].Flow != flow || s.Classes[i].Limit != limit {
		s.Classes = slices.Insert(s.Classes, i, ClassTiming{Flow: flow, Limit: limit})
	}
	return &s.Classes[i]
}

func (c *ClassTiming) addCalls(other *ClassTiming) {
	if c.Count == 0 || other.Fastest < c.Fastest || other.Fastest == c.Fastest && other.FastestSize > c.FastestSize {
		c.Fastest, c.FastestSize = other.Fastest, other.FastestSize
	}
	c.Count += other.Count
	c.Bytes += other.Bytes
	c.Time += other.Time
}
