package profile

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// The bounds of a Summary. What passes one is folded, with a warning: counts
// and times are never lost.
const (
	MaxCalls    = 2048  // names of functions
	MaxRegions  = 16400 // paths; a little over what one rank keeps
	MaxSites    = 16384 // pairs of site and function
	MaxPlaces   = 32768
	MaxWarnings = 100
)

// OtherCalls is the name of the functions that a Summary had no room for.
const OtherCalls = "(other calls)"

const (
	foldedCalls    = "there are too many different functions; the rest are summed as " + OtherCalls
	foldedRegions  = "there are too many different regions; the rest are summed as " + OtherRegions
	foldedSites    = "there are too many different call sites; the rest are summed as the unknown site"
	foldedWarnings = "there are more warnings than can be shown"
)

// Add takes one rank into the summary. It keeps no reference to r.
func (s *Summary) Add(r *Rank) {
	if len(r.Failed) > 0 {
		sound := *r
		sound.DropFailed()
		r = &sound
	}
	calls := r.Calls()
	s.mergeJob(r.Job, r.Rank)
	for _, module := range r.Failed {
		s.addFailed(module, RanksOf(r.Rank))
	}
	s.Job.widen(r.Start, r.End)
	s.addRow(r, calls)
	if r.Job.Command != "" {
		s.Commands.add(r.Job.Command, RanksOf(r.Rank))
	}
	for _, call := range calls {
		s.call(&s.Calls, call.Name).Add(r.Rank, call)
	}
	s.addRegions(r)
	// Every site is registered, so that a module needs only Rank.Key.
	sites := make([]SiteKey, max(len(r.Sites), 1))
	for site := range r.Sites {
		sites[site] = s.Register(r, site)
	}
	s.addEntries(r, sites)
	s.addPaths(r)
	for _, text := range r.Warnings {
		s.Warn(text, r.Rank)
	}
	for _, p := range r.Pending {
		s.Pending = insertByRank(s.Pending, RankPending{
			Rank: r.Rank, Thread: p.Thread, Call: p.Call, Site: s.Register(r, p.Site), Peers: slices.Clone(p.Peers), For: p.For,
		}, pendingRank)
	}
	s.Timing.add(r)
	s.Loops.add(r)
	s.OpenMP.add(r)
	s.IO.add(r)
	s.Counters.add(r)
	s.Samples.add(r)
	s.Self.add(r)
	s.Communicators.add(r)
	s.Intervals.add(r)
	s.GPUs.add(r)
	s.Allocations.add(r)
}

// Merge takes other's ranks into the summary. other must not be used afterwards.
func (s *Summary) Merge(other *Summary) {
	if len(other.Rows) > 0 {
		s.mergeJob(other.Job, other.Rows[0].Rank)
	}
	s.Rows = mergeByRank(s.Rows, other.Rows, rowRank)
	s.Pending = mergeByRank(s.Pending, other.Pending, pendingRank)
	s.Commands.merge(&other.Commands)
	s.Truncated = s.Truncated || other.Truncated
	for _, module := range slices.Sorted(maps.Keys(other.Failed)) {
		s.addFailed(module, other.Failed[module])
	}
	for _, warning := range other.Warnings {
		known := s.warning(warning.Text)
		known.Ranks = known.Ranks.Union(warning.Ranks)
	}
	s.mergeCalls(&s.Calls, other.Calls)
	for _, path := range slices.Sorted(maps.Keys(other.Regions)) {
		if total := s.mergeRegion(path, other.Regions[path]); total != nil {
			s.mergeCalls(&total.Calls, other.Regions[path].Calls)
		}
	}
	for key, place := range other.Places {
		s.addPlace(key, *place)
	}
	for key, total := range other.Sites {
		s.site(key).Merge(total)
	}
	MergeTotals(&s.Sizes, other.Sizes)
	s.Paths.merge(&other.Paths)
	s.Timing.merge(&other.Timing)
	s.Loops.merge(&other.Loops)
	s.OpenMP.merge(&other.OpenMP)
	s.IO.merge(&other.IO)
	s.Counters.merge(&other.Counters)
	s.Samples.merge(&other.Samples)
	s.Self.merge(&other.Self)
	s.Communicators.merge(&other.Communicators)
	s.Intervals.merge(&other.Intervals)
	s.GPUs.merge(&other.GPUs)
	s.Allocations.merge(other.Allocations)
}

// mergeJob keeps the lowest rank's account of the job, since the ranks of one
// job may run different commands. It must be called before the rows are added.
func (s *Summary) mergeJob(other Job, lowest int) {
	if len(s.Rows) == 0 || lowest < s.Rows[0].Rank {
		s.Job, other = other, s.Job
	}
	s.Job.Size = max(s.Job.Size, other.Size)
	s.Job.Hosts = max(s.Job.Hosts, other.Hosts)
	s.Job.Nested = s.Job.Nested || other.Nested
	s.Job.widen(other.Start, other.End)
}

// share is one rank's part of a CallTotal.
type share struct {
	call Call
	span CallTotal
}

func (p *share) add(e *Entry, call Call) {
	p.call.Add(call)
	if !e.Part {
		p.span.Span(e.Min, e.Max)
	}
}

func (p *share) addTo(total *CallTotal, rank int) {
	total.Add(rank, p.call)
	total.Span(p.span.Min, p.span.Max)
}

// shares sums a rank's entries by key, and keeps the keys in order of first
// mention so that the same ones are folded each time.
type shares struct {
	index map[shareKey]int
	keys  []shareKey
	sums  []share
}

// A shareKey is a function, by its place in the rank's list, with a site or a size limit.
type shareKey struct{ call, detail int64 }

func (p *shares) at(key shareKey) *share {
	i, ok := p.index[key]
	if !ok {
		i = len(p.keys)
		p.index[key], p.keys, p.sums = i, append(p.keys, key), append(p.sums, share{})
	}
	return &p.sums[i]
}

// scratch is what addEntries needs for each rank. Reusing it spares a large job most of its garbage.
type scratch struct {
	names        []string
	numbers      map[string]int64
	sites, sizes shares
}

var scratches = sync.Pool{New: func() any {
	return &scratch{numbers: map[string]int64{}, sites: shares{index: map[shareKey]int{}}, sizes: shares{index: map[shareKey]int{}}}
}}

func (c *scratch) release() {
	c.names = c.names[:0]
	clear(c.numbers)
	for _, p := range []*shares{&c.sites, &c.sizes} {
		clear(p.index)
		p.keys, p.sums = p.keys[:0], p.sums[:0]
	}
	scratches.Put(c)
}

func (s *Summary) addEntries(r *Rank, sites []SiteKey) {
	c, _ := scratches.Get().(*scratch)
	defer c.release()
	for i := range r.Entries {
		e := &r.Entries[i]
		number, ok := c.numbers[e.Call]
		if !ok {
			number = int64(len(c.names))
			c.numbers[e.Call], c.names = number, append(c.names, s.callName(e.Call))
		}
		site := e.Site
		if site < 0 || site >= len(sites) || sites[site] == (SiteKey{}) {
			site = 0
		}
		call := e.Total()
		c.sites.at(shareKey{number, int64(site)}).add(e, call)
		if e.movesOwnBytes() && e.Bytes >= 0 {
			call.Count = e.Count
			c.sizes.at(shareKey{number, SizeLimit(e.Size)}).add(e, call)
		}
	}
	for i, key := range c.sites.keys {
		name, part := c.names[key.call], &c.sites.sums[i]
		part.addTo(s.site(SiteCall{sites[key.detail], name}), r.Rank)
		if total := s.Calls[name]; total != nil {
			total.Span(part.span.Min, part.span.Max)
		}
	}
	for i, key := range c.sizes.keys {
		c.sizes.sums[i].addTo(At(&s.Sizes, SizeClass{c.names[key.call], key.detail}), r.Rank)
	}
}

func (s *Summary) callName(name string) string {
	if len(s.Calls) >= MaxCalls && s.Calls[name] == nil {
		s.Warn(foldedCalls)
		return OtherCalls
	}
	return name
}

func (s *Summary) call(calls *map[string]*CallTotal, name string) *CallTotal {
	return At(calls, s.callName(name))
}

func (s *Summary) mergeCalls(into *map[string]*CallTotal, from map[string]*CallTotal) {
	for name, total := range from {
		s.call(into, name).Merge(total)
	}
}

func (s *Summary) site(key SiteCall) *CallTotal {
	if len(s.Sites) >= MaxSites && s.Sites[key] == nil {
		s.Warn(foldedSites)
		key.Site = SiteKey{}
	}
	return At(&s.Sites, key)
}

// Warn records a warning about the given ranks, or about the whole log if there are none.
func (s *Summary) Warn(text string, ranks ...int) {
	w := s.warning(text)
	for _, rank := range ranks {
		if n := len(w.Ranks); n == 0 || rank >= w.Ranks[n-1].First {
			w.Ranks = w.Ranks.extend(RankRange{rank, rank}) // the usual order, and no copy
		} else {
			w.Ranks = w.Ranks.With(rank)
		}
	}
}

// warning finds or makes a warning. They are kept sorted, so that the order of merging does not show.
func (s *Summary) warning(text string) *Warning {
	i, found := slices.BinarySearchFunc(s.Warnings, text, func(w Warning, text string) int { return cmp.Compare(w.Text, text) })
	if !found {
		if len(s.Warnings) >= MaxWarnings && text != foldedWarnings {
			return s.warning(foldedWarnings)
		}
		s.Warnings = slices.Insert(s.Warnings, i, Warning{Text: text})
	}
	return &s.Warnings[i]
}

func rowRank(row *Row) int           { return row.Rank }
func pendingRank(p *RankPending) int { return p.Rank }

func insertByRank[T any](list []T, item T, rank func(*T) int) []T {
	list = append(list, item)
	last := len(list) - 1
	i := last
	for i > 0 && rank(&list[i-1]) > rank(&list[last]) {
		i--
	}
	copy(list[i+1:], list[i:last])
	list[i] = item
	return list
}

func mergeByRank[T any](a, b []T, rank func(*T) int) []T {
	inOrder := len(a) == 0 || len(b) == 0 || rank(&a[len(a)-1]) <= rank(&b[0])
	all := append(a, b...)
	if !inOrder {
		slices.SortStableFunc(all, func(x, y T) int { return cmp.Compare(rank(&x), rank(&y)) })
	}
	return all
}
