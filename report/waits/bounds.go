package waits

import (
	"math"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// cost is what one call of a class takes when it waits for no one: between floor and ceiling, and on average between low and high.
type cost struct {
	floor, ceiling profile.Seconds
	low, high      profile.Seconds
}

// waiting is how much of some calls' time was waiting.
type waiting struct{ least, likely, most profile.Seconds }

func (w waiting) plus(other waiting) waiting {
	return waiting{w.least + other.least, w.likely + other.likely, w.most + other.most}
}

// of divides the time of some calls. Nothing says on what scale their transfer
// lies between its bounds, so the likely figure is the geometric mean.
func (c cost) of(time, calls profile.Seconds) waiting {
	transfer := func(each profile.Seconds) profile.Seconds { return min(min(max(each, c.floor), c.ceiling)*calls, time) }
	high := transfer(c.high)
	likely := profile.Seconds(math.Sqrt(float64(min(transfer(c.low), high) * high)))
	return waiting{time - transfer(c.ceiling), time - likely, time - transfer(c.floor)}
}

// contention is how many times as long as the fastest call an average one may take to move the same data.
const contention = 4

// costOf bounds the transfer of one call of a class. It also reports whether the calls are those of a pipeline.
func (j *job) costOf(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming) (each cost, pipeline bool) {
	each.high = profile.Seconds(math.Inf(1))
	if own, ok := j.lastToEnter(call, site.Key, c); ok {
		// The run itself shows what the network does with these messages, and every rank moves the same.
		each.floor, each.ceiling = own, contention*own+j.slowest.s*profile.Seconds(rounds(j.ranks))
		if mean, ok := j.leastMean[siteClass{site.Key, c.Flow, c.Limit}]; ok {
			each.high = mean
		}
	} else {
		slowest := j.slowestCall(call, site, c)
		each.floor = j.floor(call, c, slowest)
		each.ceiling = max(slowest, contention*each.floor)
	}
	// The fastest call found its partner's message there. One that begins with its partner waits for it to arrive.
	each.low = each.floor + j.latency

	if pipeline = oneWay(call) && c.Fastest >= j.turn && c.Fastest > each.low; pipeline { // no call was spared another rank's turn
		each.high = meanTime(c) - min(j.turn, c.Fastest-each.floor)
	}
	// A rank that loses its CPU is spared some turns, but its usual call is still too slow for any network.
	return each, pipeline || oneWay(call) && meanTime(c) > max(j.turn, each.ceiling)
}

// floor is the least transfer of a call of which even the fastest may have waited.
func (j *job) floor(call mpicall.Info, c *profile.ClassTiming, slowest profile.Seconds) profile.Seconds {
	floor := j.fastest[callClass{call.Name, c.Flow, c.Limit}]
	if floor > slowest {
		floor = j.models[modelOf(call, c.Flow)].at(meanSize(c))
	}
	if other, ok := j.otherEnd[end{roleOf(call, c.Flow), c.Limit}]; ok && call.Kind != mpicall.Exchange {
		floor = min(floor, other)
	}
	return floor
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

// waitingOf divides a class. Each rank's longest call is judged apart, since it is seldom like the rest.
func (j *job) waitingOf(role role, c *profile.ClassTiming, each cost) waiting {
	ranks, longest := profile.Seconds(c.Longest.N), min(profile.Seconds(c.Longest.Sum), c.Time)
	calls, rest := profile.Seconds(c.Count)-ranks, c.Time-longest
	w := each.of(longest, ranks)
	if calls > 0 && !j.summary.Job.ByIPM() {
		// One call that stands out by more than any rank ever computed was
		// connecting, or off its CPU. A message may be late by a chain of ranks.
		reach := j.longestBefore
		if role != forGroup {
			reach *= profile.Seconds(j.ranks - 1)
		}
		explained := each.of(min(longest, ranks*(rest/calls+reach)), ranks)
		w.least, w.likely = explained.least, explained.likely
	}
	w = w.plus(each.of(rest, calls))
	// A call also lasts while its rank is off its CPU, or the partner is.
	w.least = max(w.least-c.Time*profile.Seconds(2*j.queued), 0)
	return w
}

// sawLastToEnter reports whether the fastest call of a class over the whole job cannot have waited.
func (j *job) sawLastToEnter(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming) bool {
	return (synchronises(call) || call.Kind == mpicall.Create) && site.Ranks >= j.ranks && c.Longest.N >= j.ranks
}

// slowestCall is the time that a call of the class would take on the slowest network.
func (j *job) slowestCall(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming) profile.Seconds {
	done, _ := Polls(&site.SiteTiming)
	bytes := meanSize(c) + site.PartBytes/float64(max(done, 1))
	if j.summary.Job.ByIPM() {
		bytes *= 2 // it rounds sizes down
	}
	posted := j.posted[call.Kind]
	if call.Kind == mpicall.WindowSync || call.Kind == mpicall.Complete && (c.Flow == profile.NoFlow || j.summary.Job.ByIPM()) {
		bytes = max(bytes, posted.bytes)
	} else if call.Kind == mpicall.Complete {
		bytes += min(bytes, posted.bytes) // the sends that it completed beside the receives
	}
	// Each message that it completes may cost a latency.
	latencies := profile.Seconds(max(posted.messages, posted.messages*bytes/max(posted.bytes, 1), 1))
	if roleOf(call, c.Flow) != forGroup {
		return line{j.slowest.s * latencies, j.slowest.r}.at(bytes)
	}
	// A rank that contributes little to a collective still waits for the largest contribution.
	if whole := j.summary.Timing.Sites[site.Key]; whole != nil && (c.Limit == 0 || call.Name[len(call.Name)-1] == 'v') {
		for i := range whole.Classes {
			bytes = max(bytes, meanSize(&whole.Classes[i]))
		}
	}
	return line{j.slowest.s * max(latencies, profile.Seconds(rounds(j.ranks))), j.slowest.r}.at(bytes * fan(call, j.ranks))
}
