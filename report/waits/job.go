package waits

import (
	"cmp"
	"maps"
	"slices"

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
	queue   queue

	fastest map[callClass]profile.Seconds // of each function, at this size or a larger one
	points  map[string][]point            // by model
	models  map[string]line               // PointToPoint, and each collective
	sends   map[int64]profile.Seconds     // the mean time to send, by size class

	// turns are the main stretches of computing before a point-to-point call.
	turns         []profile.Seconds
	longestBefore profile.Seconds
	mostUnshared  profile.Seconds // the most that a rank computed before sites that only some ranks use
	excess        profile.Seconds // all time in MPI that may be waiting
	// posted is the bytes that a completion or a window's synchronisation
	// may have had to move, on average, where its entry does not say.
	posted map[mpicall.Kind]float64
}

type callClass struct {
	call  string
	flow  profile.Flow
	limit int64
}

func newJob(s *profile.Summary) *job {
	j := &job{summary: s, sites: s.Timing.Sorted(), ranks: max(s.Size(), 1), slowest: slowestNetwork(s.Hosts()), queue: queueOf(s)}
	j.findFastest()
	j.findPosted()
	j.findTurns()
	j.fitModels()
	for i := range j.sites {
		if call := mpicall.Lookup(j.sites[i].Key.Call); Communicates(call.Name) {
			d := j.layers(call, &j.sites[i])
			j.excess += d.waiting.Sum() + d.open.Sum()
		}
	}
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
	j.fastest = map[callClass]profile.Seconds{}
	j.each(func(call mpicall.Info, _ *profile.KeyedTiming, c *profile.ClassTiming) {
		// A smaller message needs no more time than a larger one did.
		for limit := c.Limit; ; limit /= 2 {
			key := callClass{call.Name, c.Flow, limit}
			if known, ok := j.fastest[key]; ok && known <= c.Fastest {
				break
			}
			j.fastest[key] = c.Fastest
		}
	})
}

func (j *job) findPosted() {
	bytes, calls := map[mpicall.Kind]float64{}, map[mpicall.Kind]float64{}
	j.each(func(call mpicall.Info, _ *profile.KeyedTiming, c *profile.ClassTiming) {
		switch {
		case call.Kind == mpicall.OneSided:
			bytes[mpicall.WindowSync] += c.Bytes
		case call.Mode == mpicall.Nonblocking || call.Kind == mpicall.Start:
			bytes[mpicall.Complete] += c.Bytes
		case c.Flow != profile.FindsNothing:
			calls[call.Kind] += float64(c.Count)
		}
	})
	j.posted = map[mpicall.Kind]float64{}
	for kind, sum := range bytes {
		j.posted[kind] = sum / max(calls[kind], 1)
	}
}

func (j *job) findTurns() {
	const most = 8
	var candidates []*profile.KeyedTiming
	for i := range j.sites {
		site := &j.sites[i]
		j.longestBefore = max(j.longestBefore, site.LongestBefore)
		if call := mpicall.Lookup(site.Key.Call); !call.Kind.Collective() && Communicates(call.Name) && site.Before.Sum > 0 {
			candidates = append(candidates, site)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *profile.KeyedTiming) int { return cmp.Compare(b.Before.Sum, a.Before.Sum) })
	for _, site := range candidates[:min(len(candidates), most)] {
		// The few instructions between two calls are no rank's turn.
		if done, _ := Polls(&site.SiteTiming); done > 0 && site.Before.Sum > candidates[0].Before.Sum/20 {
			j.turns = append(j.turns, profile.Seconds(site.Before.Sum/float64(done)))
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

// modelOf names the model that holds for a call; "" if none does.
func modelOf(call mpicall.Info, flow profile.Flow) string {
	switch role := roleOf(call, flow); {
	case call.Mode != mpicall.Blocking:
	case role == forSender && call.Kind != mpicall.Probe, role == forReceiver:
		return PointToPoint
	case call.Kind.Collective():
		return call.Name
	}
	return ""
}

func (j *job) fitModels() {
	type best struct {
		point
		completion bool
	}
	classes := map[string]map[int64]best{}
	sendTime, sendCount := map[int64]profile.Seconds{}, map[int64]int64{}
	j.each(func(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming) {
		model := modelOf(call, c.Flow)
		if model == PointToPoint && roleOf(call, c.Flow) == forReceiver {
			sendTime[c.Limit] += c.Time
			sendCount[c.Limit] += c.Count
		}
		next := best{point{float64(c.FastestSize), c.Fastest}, call.Kind == mpicall.Complete}
		noMessage := model == PointToPoint && c.Flow == profile.NoFlow
		if model == "" || noMessage || float64(next.time)*fastestCopy <= next.bytes ||
			next.time > j.slowestCall(call, site, c) && !j.sawLastToEnter(call, site, c) {
			return
		}
		// A completion may have found its message half moved, so a call that did it all is the better witness.
		known, ok := classes[model][c.Limit]
		if !ok || known.completion && !next.completion || known.completion == next.completion && next.time < known.time {
			if classes[model] == nil {
				classes[model] = map[int64]best{}
			}
			classes[model][c.Limit] = next
		}
	})
	j.points, j.models, j.sends = map[string][]point{}, map[string]line{}, map[int64]profile.Seconds{}
	for model, sizes := range classes {
		for _, limit := range slices.Sorted(maps.Keys(sizes)) {
			j.points[model] = append(j.points[model], sizes[limit].point)
		}
		j.models[model] = fit(j.points[model])
	}
	for limit, time := range sendTime {
		j.sends[limit] = time / profile.Seconds(sendCount[limit])
	}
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
	if call.Kind == mpicall.WindowSync || call.Kind == mpicall.Complete && (c.Flow == profile.NoFlow || j.summary.Job.ByIPM()) {
		bytes = max(bytes, j.posted[call.Kind])
	} else if call.Kind == mpicall.Complete {
		bytes += min(bytes, j.posted[call.Kind]) // the sends that it completed beside the receives
	}
	if roleOf(call, c.Flow) != forGroup {
		return j.slowest.at(bytes)
	}
	// A rank that contributes little to a collective still waits for the largest contribution.
	if whole := j.summary.Timing.Sites[site.Key]; whole != nil && (c.Limit == 0 || call.Name[len(call.Name)-1] == 'v') {
		for i := range whole.Classes {
			bytes = max(bytes, meanSize(&whole.Classes[i]))
		}
	}
	return line{j.slowest.s * profile.Seconds(rounds(j.ranks)), j.slowest.r}.at(bytes * fan(call, j.ranks))
}
