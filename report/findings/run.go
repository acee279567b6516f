package findings

import (
	"goipm/internal/number"
	"goipm/record/mpicall"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/waits"
)

// run is what every kind of finding looks at.
type run struct {
	*profile.Summary
	pop       pop.Efficiencies
	runtime   float64
	work      profile.Stat // W of each rank
	sites     []site       // the one that took longest first
	cpuGroups []cpuGroup
	pace      pace
	siteRanks int             // how many ranks the sites' times are summed over
	modelled  profile.Seconds // what the calls would take at the job's own best, summed over ranks
	// lost are POP's losses, and left what no finding has yet been charged.
	lost, left losses
	named      map[string]bool // the kinds found so far
	doubted    bool            // a likely cause was not named, since the estimate's range does not support it

	devices devices
	idle    idleness
	request request

	whole *profile.Summary // of the run that this may be a part of
	time  timeline
	claim claim // of the kind that is being looked for
	// What findings with a time have taken: from each rank's work, and all but this share of the time in file calls.
	aside     map[int]float64
	filesLeft float64
}

// site is one call site with its parts of the job's losses.
type site struct {
	profile.SiteCall
	waits.SiteSplit
	info        mpicall.Info
	timing      profile.SiteTiming
	done, empty int64 // calls, and polls that found nothing
	untimed     int64 // of those
	size        float64
	serialised  waits.States    // its shares of the serialisation loss
	transferred float64         // its share of the transfer loss
	own         profile.Seconds // the profiler's part of its time
	ownShares   losses          // what that part would have added to serialised and transferred
}

func newRun(s *profile.Summary, e pop.Efficiencies, split waits.Split) *run {
	r := &run{named: map[string]bool{}, Summary: s, pop: e, runtime: float64(e.Runtime), lost: lossesOf(s, e)}
	r.left, r.aside, r.filesLeft = r.lost, map[int]float64{}, 1
	r.siteRanks = max(s.Ranks(func(row *profile.Row) bool { return split.Replayed || !row.LacksEntries() }).Len(), 1)
	r.work, r.cpuGroups = s.Stat(r.workOf), r.shortOfCPUs()
	r.pace = r.paceOfRanks()
	for _, size := range split.Sizes {
		r.modelled += size.Modelled
	}

	posted, reading := r.postedSize(), clockReading(s)
	for _, key := range split.ByTime() {
		at := site{SiteCall: key, SiteSplit: split.Sites[key], info: mpicall.Lookup(key.Call), untimed: s.UntimedAt(key)}
		if timing := s.Timing.Sites[key]; timing != nil {
			at.timing = *timing
		}
		at.done, at.empty = waits.Polls(&at.timing)
		at.size = messageSize(&at.timing, at.done)
		if at.info.Kind == mpicall.Complete && posted > 0 {
			at.size = min(at.size, posted) // its own is the sum of all that it completed
		}
		at.setOwnCostApart(reading)
		r.sites = append(r.sites, at)
	}
	r.apportion(split.Critical)
	return r
}

// apportion gives each site its shares of the serialisation and the transfer. critical is as in waits.Split.
func (r *run) apportion(critical map[profile.SiteCall]waits.States) {
	var onCritical, waited, transferred profile.Seconds
	for _, at := range r.sites {
		onCritical, waited, transferred = onCritical+critical[at.SiteCall].Sum(), waited+at.Wait, transferred+at.Transfer
	}
	for i := range r.sites {
		at := &r.sites[i]
		at.serialised, at.transferred = waits.States{}, 0
		if onCritical > 0 {
			at.serialised = critical[at.SiteCall].Times(r.lost[serialisation] / float64(onCritical))
		} else if waited > 0 {
			at.serialised = at.Times(r.lost[serialisation] / float64(waited))
		}
		if transferred > 0 {
			at.transferred = r.lost[transfer] * float64(at.Transfer/transferred)
		}
		at.apportionOwnCost()
	}
}

func messageSize(timing *profile.SiteTiming, calls int64) float64 {
	var bytes float64
	for _, class := range timing.Classes {
		bytes += class.Bytes
	}
	return max(bytes, timing.PartBytes) / float64(max(calls, 1))
}

// postedSize is the mean size of the messages that were sent or received without blocking.
func (r *run) postedSize() float64 {
	var bytes, count int64
	for class, total := range r.Sizes {
		if call := mpicall.Lookup(class.Call); call.Mode == mpicall.Nonblocking || call.Kind == mpicall.Start {
			bytes, count = bytes+max(total.Bytes, 0), count+total.Count
		}
	}
	return float64(bytes) / float64(max(count, 1))
}

func (r *run) times(row *profile.Row) pop.Times { return pop.RankTimes(row, r.pop.MPIOnly) }

func (r *run) workOf(row *profile.Row) float64 {
	return float64(r.times(row).Work()) - r.aside[row.Rank]
}

// share turns seconds, summed over threads, into a share of the job's core time.
func (r *run) share(seconds float64) float64 { return seconds / r.runtime / float64(r.pop.Cores) }

// perRank turns a sum over the ranks into the mean.
func (r *run) perRank(sum profile.Seconds) float64 { return float64(sum) / float64(len(r.Rows)) }

// perRankAtSite is perRank for a time of a call site, which only the ranks with table entries have.
func (r *run) perRankAtSite(sum profile.Seconds) float64 { return float64(sum) / float64(r.siteRanks) }

func (r *run) everyRank() profile.RankSet { return r.Ranks(func(*profile.Row) bool { return true }) }

// blame names a finding's ranks, of which the one with most of a quantity is the worst.
func (r *run) blame(f *Finding, ranks profile.RankSet, quantity func(*profile.Row) float64) {
	f.Ranks, f.Worst = ranks, ranks.WorstFirst(func(rank int) float64 { return quantity(r.Row(rank)) })
}

// blameHeavy blames the ranks that are nearer to the largest value than to the mean,
// or all of them if the largest hardly stands out.
func (r *run) blameHeavy(f *Finding, quantity func(*profile.Row) float64) {
	stat := r.Stat(quantity)
	even := stat.Max-stat.Mean() < stat.Max*Threshold/2
	r.blame(f, r.Ranks(func(row *profile.Row) bool { return even || quantity(row) >= (stat.Max+stat.Mean())/2 }), quantity)
}

// heaviest sums a weight over the sites, and returns the site that has the most. It is nil if none has any.
func (r *run) heaviest(weight func(*site) float64) (top *site, sum float64) {
	var most float64
	for i := range r.sites {
		w := weight(&r.sites[i])
		if sum += w; w > most {
			top, most = &r.sites[i], w
		}
	}
	return top, sum
}

// afterComputing returns the site that the most computing leads up to; nil if that is not known.
func (r *run) afterComputing() *site {
	top, _ := r.heaviest(func(s *site) float64 { return s.timing.Before.Sum })
	return top
}

// at starts a finding that lies at a call site.
func (r *run) at(key profile.SiteCall) Finding {
	return Finding{Site: key.Site, Call: key.Call, Region: r.innermost(func(region *profile.RegionTotal) bool {
		// Regions know calls and not sites, so a region must hold so much of the function that it holds most of the site.
		in, all, here := region.Calls[key.Call], r.Calls[key.Call], r.Sites[key]
		if in == nil || all == nil {
			return false
		}
		if here == nil {
			here = all
		}
		return in.Time.Sum > all.Time.Sum-here.Time.Sum/2
	})}
}

// innermost returns the deepest of the named regions that pass the test; "" if none does.
func (r *run) innermost(test func(*profile.RegionTotal) bool) string {
	found := ""
	for _, path := range r.ShownRegions() {
		if path != profile.NoRegion && (found == "" || profile.InRegion(path, found)) && test(r.Regions[path]) {
			found = path
		}
	}
	return found
}

// longestCall returns the communicating call with the most time, and its site if the log has one.
func (r *run) longestCall() profile.SiteCall {
	var top profile.SiteCall
	for _, name := range profile.ByTime(r.Calls) {
		if waits.Communicates(name) {
			top.Call = name
			break
		}
	}
	var most float64
	for key, total := range r.Sites {
		if key.Call == top.Call && (total.Time.Sum > most || total.Time.Sum == most && key.Compare(top) < 0) {
			top, most = key, total.Time.Sum
		}
	}
	return top
}

func seconds[T ~float64](x T) string { return number.Seconds(x) }
func percent(x float64) string       { return number.Percent(x) }
func size(bytes float64) string      { return number.Bytes(int64(bytes)) }
func count[T ~int | ~int64 | ~float64](n T) string {
	return number.Count(int64(n))
}
