// Package waits splits the time of MPI calls into waiting and transfer, and
// says which calls fall short of what the network can do. From the profile
// alone all that it returns is an estimate; Replayed puts a trace's exact
// figures in the same form.
package waits

import (
	"cmp"
	"maps"
	"slices"

	"goipm/report/pop"
	"goipm/report/profile"
)

// Split is a job's MPI time, divided by cause.
type Split struct {
	Ideal profile.Value // Ti: seconds that the job would take on an ideal network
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
	// Stalled is the part of Transfer in which the partner was outside MPI. Only a replay knows it.
	Stalled profile.Seconds
	Cause   profile.RankSet // the ranks that were waited for; empty where little was
	// Blame says how much each of Cause was waited for. It serves only to order them, and may be shared between sites.
	Blame map[int]profile.Seconds
}

// Culprits returns Cause, the worst first.
func (s SiteSplit) Culprits() profile.RankOrder {
	return s.Cause.WorstFirst(func(rank int) float64 { return float64(s.Blame[rank]) })
}

func (s SiteSplit) plus(other SiteSplit) SiteSplit {
	return SiteSplit{Wait: s.Wait + other.Wait, Transfer: s.Transfer + other.Transfer, Stalled: s.Stalled + other.Stalled, States: s.States.plus(other.States)}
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

// Without the computing time before each call, some time may be either waiting
// or transfer. Half of it goes to each, if it is at most these shares.
const (
	doubtOfSite    = 0.25
	doubtOfRuntime = 0.1
)

// Estimate splits the job's MPI time.
func Estimate(s *profile.Summary) Split {
	if reason := s.MPIAbsent(); reason != "" {
		return Split{Ideal: profile.NotMeasured(reason), Sites: map[profile.SiteCall]SiteSplit{}}
	}
	if SizesMixed(s) {
		return Split{Ideal: profile.NotMeasured(cmp.Or(obstacle(s), "message sizes were merged to fit a limit")), Sites: map[profile.SiteCall]SiteSplit{}}
	}
	j := newJob(s)
	split := Split{Sites: map[profile.SiteCall]SiteSplit{}}
	causes := newCauses(s)
	details := j.divideDetails()
	for i, d := range j.divideAll(details) {
		site := &j.sites[i]
		if !Communicates(site.Key.Call) || d.doubt > doubtOfSite*d.time {
			continue
		}
		wait := d.waiting.Sum()
		cause := causes.of(site, d.waiting)
		split.Sites[site.Key] = SiteSplit{Wait: wait, Transfer: max(d.time-wait, 0), States: d.waiting, Cause: cause.ranks, Blame: cause.blame}
	}
	split.Deficiency = j.deficiency()
	if reason := obstacle(s); reason != "" {
		split.Ideal = profile.NotMeasured(reason)
	} else {
		split.Ideal, split.Critical = j.ideal(details)
	}
	return split
}

// divideDetails divides the sites of each rank that has details. A rank can
// have waited for no longer than the others were computing or transferring.
func (j *job) divideDetails() [][]division {
	ranks := j.summary.Timing.Details
	details, waited := make([][]division, len(ranks)), make([]profile.Seconds, len(ranks))
	active := profile.Seconds(j.summary.Stat(func(row *profile.Row) float64 { return float64(row.Wall) }).Sum)
	for k, rank := range ranks {
		details[k] = j.divide(rank.Sites, 1)
		for _, d := range details[k] {
			waited[k] += d.waiting.Sum()
		}
		active -= waited[k]
	}
	for k, rank := range ranks {
		if others := max(active-(rank.Wall-waited[k]), 0); waited[k] > others && len(j.summary.Rows) == j.ranks {
			for i := range details[k] {
				details[k][i].waiting = details[k][i].waiting.Times(float64(others / waited[k]))
			}
		}
	}
	return details
}

// divideAll divides the sites of the whole job. Where the ranks with details
// made all of a site's calls, the sum of their own divisions is the sharper figure.
func (j *job) divideAll(details [][]division) []division {
	var sums map[profile.SiteCall]*division
	for k, rank := range j.summary.Timing.Details {
		for i, d := range details[k] {
			sum := profile.At(&sums, rank.Sites[i].Key)
			sum.time, sum.waiting, sum.doubt = sum.time+d.time, sum.waiting.plus(d.waiting), sum.doubt+d.doubt
		}
	}
	all := j.divide(j.sites, len(j.summary.Timing.Ranks))
	for i := range all {
		if sum := sums[j.sites[i].Key]; sum != nil && sum.time > 0.999*all[i].time {
			all[i].waiting, all[i].doubt = sum.waiting, sum.doubt
		}
	}
	return all
}

// obstacle says why the runtime on an ideal network cannot be estimated; "" if it can.
func obstacle(s *profile.Summary) string {
	bare := s.Ranks(func(row *profile.Row) bool { return !row.HasEntries && row.MPI > 0 }).Len()
	switch {
	case s.Job.NoMPI:
		return "the program does not use MPI"
	case len(s.Rows) == 0 || len(s.Rows) < s.Job.Size:
		return "the profiles of some ranks are missing"
	case bare > 0 && len(s.Timing.Ranks) == 0:
		return "the log has no table entries; IPM_LOG=full keeps them"
	case bare > 0:
		return "the log has table entries for only some of the ranks"
	case Stuck(s):
		return "the job ended while ranks were waiting in MPI"
	}
	return ""
}

// SizesMixed reports whether calls that are known only by their mean size took long enough on some
// rank to make a finding. The estimate judges a call by its size, and would take a large message for a late one.
func SizesMixed(s *profile.Summary) bool {
	limit := s.Wall() / 20
	return slices.ContainsFunc(s.Rows, func(row profile.Row) bool { return row.MixedSizes > limit })
}

// Stuck reports whether a job spent a tenth of its time or more in a call that never returned.
func Stuck(s *profile.Summary) bool {
	limit := s.Wall() / 10
	return slices.ContainsFunc(s.Pending, func(p profile.RankPending) bool { return p.Thread == 0 && p.For > limit })
}

// ideal returns Ti and the waiting behind it. The busiest rank computes for as
// long on any network. To that comes the waiting that every rank suffers: what
// some rank is spared is imbalance, or the transfer of others.
func (j *job) ideal(details [][]division) (profile.Value, map[profile.SiteCall]States) {
	runtime := j.summary.Wall()
	work := j.summary.Stat(func(row *profile.Row) float64 { return float64(pop.RankTimes(row, true).Work()) })
	least, doubt := runtime, profile.Seconds(0)
	var critical map[profile.SiteCall]States
	for k, rank := range j.summary.Timing.Details {
		wait, unsure := runtime-rank.Wall, profile.Seconds(0)
		sites := map[profile.SiteCall]States{}
		for i, d := range details[k] {
			wait, unsure = wait+d.waiting.Sum(), unsure+d.doubt
			sites[rank.Sites[i].Key] = d.waiting
		}
		if wait < least {
			least, doubt, critical = wait, unsure, sites
		}
	}
	if min(doubt, runtime-profile.Seconds(work.Max)) > doubtOfRuntime*runtime {
		return profile.NotMeasured("IPM's logs lack the computing time before each call, which here is needed to tell waiting from transfer"), nil
	}
	// On an ideal network some rank is always computing, so the sum of all work is a limit too.
	return profile.Estimated(min(work.Max+float64(least), work.Sum, float64(runtime))), critical
}
