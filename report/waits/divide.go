package waits

import (
	"math"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// division is the time of one site's calls.
type division struct {
	time        profile.Seconds
	least, most profile.Seconds // the bounds of its waiting
	polled      profile.Seconds // the decided waiting in empty polls, between which the program may have worked
	waiting     States          // the likely waiting, as far as it is decided
	open        States          // what is likely to be waiting too, if computing can have made a rank late
}

// decide takes as much of the open time for waiting as lateness explains, and returns what is left of that.
func (d *division) decide(lateness profile.Seconds) profile.Seconds {
	open := d.open.Sum()
	taken := min(max(lateness, 0), open)
	if taken > 0 {
		d.waiting, d.open = d.waiting.plus(d.open.Times(float64(taken/open))), d.open.Times(1-float64(taken/open))
	}
	return lateness - taken
}

// divide divides the sites of one rank, or their sums over some number of ranks.
func (j *job) divide(sites []profile.KeyedTiming, ranks int) []division {
	divisions := make([]division, len(sites))
	// Ranks that begin an MPI_Irecv at different times show it only in a later
	// call. The order of the sites is not known, so such lateness is pooled.
	pooled := max(j.mostUnshared*profile.Seconds(ranks)-j.unshared(sites), 0) + j.chain.skew*profile.Seconds(ranks)
	var open profile.Seconds
	for i := range sites {
		site, d := &sites[i], &divisions[i]
		call := mpicall.Lookup(site.Key.Call)
		if Communicates(call.Name) {
			*d = j.bound(call, site)
		}
		lateness := d.decide(j.lateness(call, site, ranks) - d.waiting.Sum())
		if lateness < 0 || !synchronises(call) {
			pooled += lateness
		}
		open += d.open.Sum()
	}
	if j.summary.Job.ByIPM() { // it does not record the computing before a call
		pooled = open
	}
	for i := 0; i < len(divisions) && open > 0; i++ {
		divisions[i].decide(pooled * divisions[i].open.Sum() / open)
	}
	return divisions
}

// bound divides a site by the times of its calls alone.
func (j *job) bound(call mpicall.Info, site *profile.KeyedTiming) division {
	d := division{time: site.Time()}
	if j.ranks == 1 {
		return d
	}
	done, _ := Polls(&site.SiteTiming)
	var polling profile.Seconds
	for _, c := range site.Classes {
		if c.Flow == profile.FindsNothing {
			polling += c.Time
		}
	}
	if done == 0 {
		d.most, d.waiting.LateSender = polling, polling
	}
	for _, c := range site.Classes {
		role := roleOf(call, c.Flow)
		if role == local || c.Flow == profile.FindsNothing {
			continue
		}
		// A polling loop is one long call, which ends with the poll that succeeds.
		c.Time += polling * profile.Seconds(c.Count) / profile.Seconds(done)
		each, pipeline := j.costOf(call, site, &c)
		w := j.waitingOf(role, &c, each)
		decided := w.least
		// Even computing makes a pipeline wait, and a program that polls between pieces of work.
		if pipeline || polling > 0 && c.Limit < largeMessage {
			decided = w.likely
		}
		d.least, d.most = d.least+w.least, d.most+w.most
		d.waiting, d.open = d.waiting.plus(role.states(decided)), d.open.plus(role.states(w.likely-decided))
	}
	d.polled = min(polling, d.waiting.Sum())
	return d
}

func (j *job) shared(whole *profile.SiteTiming) bool {
	return whole != nil && whole.Ranks >= len(j.summary.Timing.Ranks)
}

// unshared sums the computing before the sites that only some ranks use. Only
// such sums can be compared: a rank at the domain's edge does the same work as
// the others, but ends it with another call.
func (j *job) unshared(sites []profile.KeyedTiming) profile.Seconds {
	var sum profile.Seconds
	for i := range sites {
		if !j.shared(j.summary.Timing.Sites[sites[i].Key]) {
			sum += profile.Seconds(sites[i].Before.Sum)
		}
	}
	return sum
}

// lateness is the most that ranks can have waited because the computing before a site was uneven.
func (j *job) lateness(call mpicall.Info, site *profile.KeyedTiming, ranks int) profile.Seconds {
	whole := j.summary.Timing.Sites[site.Key]
	if whole == nil || j.ranks == 1 {
		return 0
	}
	// A collective waits for the worst of many ranks, a message for one.
	partners := 1.0
	if call.Kind.Collective() {
		partners = float64(j.ranks - 1)
	}
	behind := 0.0
	if j.shared(whole) {
		behind = max(whole.Before.Max*float64(ranks)-site.Before.Sum, 0)
	}
	spread := min(math.Sqrt(partners)*float64(whole.Spread), partners*float64(whole.AboveLeast)) * float64(site.Ranks) / float64(whole.Ranks)
	// Scarf's bound on the mean of the positive part of a difference. It is
	// reached when the ranks take turns at being slow.
	return profile.Seconds(behind+math.Hypot(behind, 2*spread)) / 2
}
