package waits

import (
	"goipm/record/mpicall"
	"goipm/report/profile"
)

// PointToPoint names the model that sends, receives and their completions share.
const PointToPoint = "point-to-point"

// job is what all ranks together tell about the cost of a call.
type job struct {
	summary *profile.Summary
	sites   []profile.KeyedTiming
	ranks   int
	slowest line
	queued  float64 // the mean QueuedShare

	fastest map[callClass]profile.Seconds // of each function, at this size or a larger one
	points  map[string][]point            // by model
	models  map[string]line               // PointToPoint, and each collective
	// otherEnd is the fastest blocking call at the other end of a message, of this size or a larger one.
	otherEnd map[end]profile.Seconds

	// leastMean is the mean time of a class on the rank that spent least in it.
	leastMean map[siteClass]profile.Seconds
	latency   profile.Seconds // of one step of the fastest small collective; 0 if there is none

	chain chain
	// turn is the shortest stretch of the main computing before a point-to-point call.
	turn          profile.Seconds
	longestBefore profile.Seconds
	mostUnshared  profile.Seconds // the most that a rank computed before sites that only some ranks use
	// posted is what a completion or a window's synchronisation may have had to move, on average.
	posted map[mpicall.Kind]load
}

// load is some messages.
type load struct{ messages, bytes float64 }

type callClass struct {
	call  string
	flow  profile.Flow
	limit int64
}

type siteClass struct {
	site  profile.SiteCall
	flow  profile.Flow
	limit int64
}

// end is one end of the messages of a size class.
type end struct {
	role  role
	limit int64
}

func newJob(s *profile.Summary) *job {
	j := &job{summary: s, sites: s.Timing.Sorted(), ranks: max(s.Size(), 1), slowest: slowestNetwork(s.Hosts()), queued: s.Stat(QueuedShare).Mean()}
	j.findFastest()
	j.findPosted()
	j.findTurn()
	j.findLatency()
	j.findLeastMeans()
	j.fitModels()
	j.chain = j.findChain()
	for _, rank := range s.Timing.Details {
		j.mostUnshared = max(j.mostUnshared, j.unshared(rank.Sites))
	}
	return j
}

// each visits every class of every site that Communicates.
func (j *job) each(visit func(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming)) {
	for i := range j.sites {
		site := &j.sites[i]
		if call := mpicall.Lookup(site.Key.Call); Communicates(call.Name) {
			for k := range site.Classes {
				visit(call, site, &site.Classes[k])
			}
		}
	}
}

func (j *job) findFastest() {
	j.fastest, j.otherEnd = map[callClass]profile.Seconds{}, map[end]profile.Seconds{}
	j.each(func(call mpicall.Info, _ *profile.KeyedTiming, c *profile.ClassTiming) {
		lowerUpTo(j.fastest, c, func(limit int64) callClass { return callClass{call.Name, c.Flow, limit} })
		switch role := roleOf(call, c.Flow); {
		case role == forReceiver && call.Kind == mpicall.Send:
			lowerUpTo(j.otherEnd, c, func(limit int64) end { return end{forSender, limit} })
		case role == forSender && call.Kind == mpicall.Receive && c.Limit >= largeMessage: // a smaller send needs no receiver
			lowerUpTo(j.otherEnd, c, func(limit int64) end { return end{forReceiver, max(limit, largeMessage)} })
		}
	})
}

// lowerUpTo enters a class's fastest call for its size and all below, since a smaller message needs no more time.
func lowerUpTo[K comparable](fastest map[K]profile.Seconds, c *profile.ClassTiming, key func(limit int64) K) {
	for limit := c.Limit; ; limit /= 2 {
		if known, ok := fastest[key(limit)]; ok && known <= c.Fastest {
			return
		}
		fastest[key(limit)] = c.Fastest
	}
}

func (j *job) findPosted() {
	j.posted = map[mpicall.Kind]load{}
	calls := map[mpicall.Kind]float64{}
	post := func(by mpicall.Kind, c *profile.ClassTiming) {
		j.posted[by] = load{j.posted[by].messages + float64(c.Count), j.posted[by].bytes + c.Bytes}
	}
	j.each(func(call mpicall.Info, _ *profile.KeyedTiming, c *profile.ClassTiming) {
		switch {
		case call.Kind == mpicall.OneSided:
			post(mpicall.WindowSync, c)
		case call.Mode == mpicall.Nonblocking || call.Kind == mpicall.Start:
			post(mpicall.Complete, c)
		case c.Flow != profile.FindsNothing:
			calls[call.Kind] += float64(c.Count)
		}
	})
	for kind, sum := range j.posted {
		j.posted[kind] = load{sum.messages / max(calls[kind], 1), sum.bytes / max(calls[kind], 1)}
	}
}

func (j *job) findTurn() {
	var most float64
	for i := range j.sites {
		site := &j.sites[i]
		j.longestBefore = max(j.longestBefore, site.LongestBefore)
		call := mpicall.Lookup(site.Key.Call)
		if done, _ := Polls(&site.SiteTiming); !call.Kind.Collective() && Communicates(call.Name) && done > 0 && site.Before.Sum > most {
			most, j.turn = site.Before.Sum, (profile.Seconds(site.Before.Sum)-site.AboveLeast)/profile.Seconds(done)
		}
	}
}

func (j *job) findLatency() {
	j.each(func(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming) {
		step := c.Fastest / profile.Seconds(rounds(j.ranks)/2)
		if c.Limit <= SmallMessage && j.sawLastToEnter(call, site, c) && step < j.slowest.s && (j.latency == 0 || step < j.latency) {
			j.latency = step
		}
	})
}

func (j *job) findLeastMeans() {
	j.leastMean = map[siteClass]profile.Seconds{}
	for _, rank := range j.summary.Timing.Details {
		for _, site := range rank.Sites {
			for i := range site.Classes {
				c := &site.Classes[i]
				key := siteClass{site.Key, c.Flow, c.Limit}
				if known, ok := j.leastMean[key]; !ok || meanTime(c) < known {
					j.leastMean[key] = meanTime(c)
				}
			}
		}
	}
}

// Polls counts a site's calls that did something, and its polls that found nothing.
func Polls(site *profile.SiteTiming) (done, empty int64) {
	for _, c := range site.Classes {
		if c.Flow == profile.FindsNothing {
			empty += c.Count
		} else {
			done += c.Count
		}
	}
	return done, empty
}
