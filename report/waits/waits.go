// Package waits splits the time of MPI calls into waiting and transfer, and
// says which calls fall short of what the network can do. From the profile
// alone all that it returns is an estimate; Replayed puts a trace's exact
// figures in the same form.
package waits

import (
	"cmp"
	"maps"
	"slices"

	"goipm/report/profile"
)

// Split is a job's MPI time, divided by cause.
type Split struct {
	Ideal profile.Value // Ti: seconds that the job would take on an ideal network; an estimate has a range
	// Sites leaves out those that the profile cannot divide, and MPI-IO.
	Sites map[profile.SiteCall]SiteSplit
	// Critical is the waiting of the rank that waited least. Imbalance does not
	// explain it, so it shows where the job was serialised.
	Critical map[profile.SiteCall]States
	Replayed bool
	Deficiency
}

// States is waiting, by what was waited for.
type States struct {
	LateSender, LateReceiver, AtCollective profile.Seconds
}

// Sum is all the waiting.
func (s States) Sum() profile.Seconds { return s.LateSender + s.LateReceiver + s.AtCollective }

// Times scales each state.
func (s States) Times(factor float64) States {
	f := profile.Seconds(factor)
	return States{s.LateSender * f, s.LateReceiver * f, s.AtCollective * f}
}

func (s States) plus(other States) States {
	return States{s.LateSender + other.LateSender, s.LateReceiver + other.LateReceiver, s.AtCollective + other.AtCollective}
}

// SiteSplit is one call site's time, summed over ranks.
type SiteSplit struct {
	Wait, Transfer profile.Seconds
	States         // the parts of Wait
	// LeastWait and MostWait are the range of Wait; a replay's has no width.
	LeastWait, MostWait profile.Seconds
	// Stalled is the part of Transfer in which the partner was outside MPI. Only a replay knows it.
	Stalled profile.Seconds
	// Polling is the part of LateSender that no sender caused: polls between pieces of work. Only a replay knows it.
	Polling profile.Seconds
	Cause   profile.RankSet // the ranks that were waited for; empty where little was
	// Blame says how much each of Cause was waited for. It serves only to order them, and may be shared between sites.
	Blame map[int]profile.Seconds
}

// Culprits returns Cause, the worst first.
func (s SiteSplit) Culprits() profile.RankOrder {
	return s.Cause.WorstFirst(func(rank int) float64 { return float64(s.Blame[rank]) })
}

func (s SiteSplit) plus(other SiteSplit) SiteSplit {
	return SiteSplit{
		Wait: s.Wait + other.Wait, Transfer: s.Transfer + other.Transfer, Stalled: s.Stalled + other.Stalled, States: s.States.plus(other.States),
		LeastWait: s.LeastWait + other.LeastWait, MostWait: s.MostWait + other.MostWait, Polling: s.Polling + other.Polling,
	}
}

// ByTime returns the sites, the one that took longest first.
func (s *Split) ByTime() []profile.SiteCall {
	return slices.SortedFunc(maps.Keys(s.Sites), func(a, b profile.SiteCall) int {
		x, y := s.Sites[a], s.Sites[b]
		return cmp.Or(cmp.Compare(y.Wait+y.Transfer, x.Wait+x.Transfer), a.Compare(b))
	})
}

// ByLine returns the split as reports list it, with the sites of one line of source as one.
func (s *Split) ByLine(summary *profile.Summary) *Split {
	same := summary.SameLine()
	merged := *s
	merged.Sites = map[profile.SiteCall]SiteSplit{}
	for _, key := range s.ByTime() {
		site := s.Sites[key]
		key.Site = same(key.Site)
		sum := merged.Sites[key].plus(site)
		sum.Cause = merged.Sites[key].Cause.Union(site.Cause)
		if sum.Blame = merged.Sites[key].Blame; sum.Blame == nil { // that of the copy that took longest
			sum.Blame = site.Blame
		}
		merged.Sites[key] = sum
	}
	var gaps map[profile.SiteCall]*Gap
	for _, short := range s.Shortfalls {
		profile.At(&gaps, profile.SiteCall{Site: same(short.Site), Call: short.Call}).merge(short.Gap)
	}
	merged.Shortfalls = shortfalls(gaps)
	return &merged
}

// Total is the sum of the sites.
func (s *Split) Total() SiteSplit {
	var total SiteSplit
	for _, key := range s.ByTime() {
		total = total.plus(s.Sites[key])
	}
	return total
}
