package waits

import (
	"math"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// division is the time of one site's calls. It is found in three layers: what
// the fastest such call takes is transfer; what no network takes is waiting;
// and what lies between is waiting as far as computing can have made a rank late.
type division struct {
	time    profile.Seconds
	waiting States
	open    States          // the layer between, while it is not yet decided
	doubt   profile.Seconds // what was halved between waiting and transfer for want of evidence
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
	pooled := max(j.mostUnshared*profile.Seconds(ranks)-j.unshared(sites), 0)
	var open profile.Seconds
	for i := range sites {
		site, d := &sites[i], &divisions[i]
		call := mpicall.Lookup(site.Key.Call)
		lateness := j.lateness(call, site, ranks)
		if Communicates(call.Name) {
			*d = j.layers(call, site)
		}
		lateness = d.decide(lateness - d.waiting.Sum())
		if lateness < 0 || !synchronises(call) {
			pooled += lateness
		}
		open += d.open.Sum()
	}
	for i := range divisions {
		switch d := &divisions[i]; {
		case j.summary.Job.ByIPM():
			d.doubt = d.open.Sum()
			d.decide(d.doubt / 2)
		case open > 0:
			d.decide(pooled * d.open.Sum() / open)
		}
	}
	return divisions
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

// lateness is the most that ranks can have waited because of the computing before a site.
func (j *job) lateness(call mpicall.Info, site *profile.KeyedTiming, ranks int) profile.Seconds {
	whole := j.summary.Timing.Sites[site.Key]
	if whole == nil || j.ranks == 1 {
		return 0
	}
	// A collective waits for the worst of many ranks, a message for one.
	partners := 1.0
	if call.Kind.Collective() {
		partners = float64(min(j.ranks-1, 16))
	}
	behind := 0.0
	if j.shared(whole) {
		behind = max(whole.Before.Max*float64(ranks)-site.Before.Sum, 0)
	}
	spread := min(math.Sqrt(partners)*float64(whole.Spread), partners*float64(whole.AboveLeast))
	if j.inStep(whole) {
		const usualJitter = 0.02
		spread = usualJitter * whole.Before.Sum
	}
	spread *= float64(site.Ranks) / float64(whole.Ranks)
	// Scarf's bound on the mean of the positive part of a difference. It is
	// reached when the ranks take turns at being slow.
	return profile.Seconds(behind+math.Hypot(behind, 2*spread)) / 2
}

// inStep reports whether the computing before a site varies on all ranks alike,
// as in a loop that computes before its first call only. Had they taken turns
// at so large a spread, the calls would have lasted longer than they did.
func (j *job) inStep(whole *profile.SiteTiming) bool {
	spread := min(whole.Spread, whole.AboveLeast)
	return float64(spread) > whole.Before.Sum/2 && j.excess < 0.8*spread
}

// layers finds the time of a site that is surely waiting, and that which may be.
func (j *job) layers(call mpicall.Info, site *profile.KeyedTiming) division {
	d := division{time: site.Time()}
	done, _ := Polls(&site.SiteTiming)
	var polling profile.Seconds
	for _, c := range site.Classes {
		if c.Flow == profile.FindsNothing {
			polling += c.Time
		}
	}
	if done == 0 {
		d.open.LateSender = polling
	}
	for _, c := range site.Classes {
		role := roleOf(call, c.Flow)
		if role == local || c.Flow == profile.FindsNothing || j.ranks == 1 {
			continue
		}
		// A polling loop is one long call, which ends with the poll that succeeds.
		c.Time += polling * profile.Seconds(c.Count) / profile.Seconds(done)
		floor, ceiling := j.limits(call, site, &c)
		excess := max(c.Time-floor*profile.Seconds(c.Count), 0)
		sure := min(max(j.beyond(role, &c, ceiling)-j.queue.delay(&c), j.turnsAwaited(role, &c)), excess)
		d.waiting, d.open = d.waiting.plus(role.states(sure)), d.open.plus(role.states(excess-sure))
	}
	return d
}

// limits returns the least and the most that one call of the class is taken to spend on transfer.
func (j *job) limits(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming) (floor, ceiling profile.Seconds) {
	const (
		modelError = 2 // caches and protocols bend the line
		contention = 4
	)
	ceiling = j.slowestCall(call, site, c)
	floor = j.fastest[callClass{call.Name, c.Flow, c.Limit}]
	if own, ok := j.lastToEnter(call, site.Key, c); ok {
		floor = own // the function may be faster elsewhere, on a smaller communicator
	} else if model, ok := j.models[modelOf(call, c.Flow)]; ok && floor > modelError*model.at(meanSize(c)) || floor > ceiling {
		floor = model.at(meanSize(c))
	}
	return floor, max(ceiling, contention*floor)
}

// lastToEnter returns the time of a synchronising call in which a rank did not wait.
func (j *job) lastToEnter(call mpicall.Info, key profile.SiteCall, c *profile.ClassTiming) (profile.Seconds, bool) {
	if whole := j.summary.Timing.Sites[key]; whole != nil {
		for i := range whole.Classes {
			if all := &whole.Classes[i]; all.Flow == c.Flow && all.Limit == c.Limit {
				return all.Fastest, j.sawLastToEnter(call, &profile.KeyedTiming{Key: key, SiteTiming: *whole}, all)
			}
		}
	}
	return 0, false
}

// beyond returns the time of the calls that took too long for any network.
func (j *job) beyond(role role, c *profile.ClassTiming, ceiling profile.Seconds) profile.Seconds {
	// The further a call is past the ceiling, the less likely that it met a slow network too.
	over := func(time, calls profile.Seconds) profile.Seconds {
		if limit := calls * ceiling; time > limit {
			return time - limit*limit/time
		}
		return 0
	}
	ranks, longest := profile.Seconds(c.Longest.N), profile.Seconds(c.Longest.Sum)
	calls, rest := profile.Seconds(c.Count)-ranks, max(c.Time-longest, 0)
	if calls > 0 && !j.summary.Job.ByIPM() {
		// One call that stands out by more than any rank ever computed was
		// connecting, or off its CPU. A message may be late by a chain of ranks.
		reach := j.longestBefore
		if role != forGroup {
			reach *= profile.Seconds(j.ranks - 1)
		}
		longest = min(longest, ranks*(rest/calls+reach))
	}
	return over(longest, ranks) + over(rest, calls)
}

// turnsAwaited finds the pipeline, in which every receive waits while other
// ranks take their turns. It shows as receives that outlast the sends of their
// size by the computing of between one and all of the other ranks.
func (j *job) turnsAwaited(role role, c *profile.ClassTiming) profile.Seconds {
	const slack = 1.25
	send, ok := j.sends[c.Limit]
	if role != forSender || !ok {
		return 0
	}
	extra, delay := meanTime(c)-send, j.queue.delay(c)/profile.Seconds(c.Count)
	for _, turn := range j.turns {
		// A turn as short as a latency is believed only if no receive was spared it.
		distinct := turn > j.slowest.s/4 || c.Fastest-send > turn/2
		if most := profile.Seconds(j.ranks-1) * (turn + send); distinct && extra*slack >= turn && extra-delay <= most*slack {
			return min(extra, most) * profile.Seconds(c.Count)
		}
	}
	return 0
}
