package profile

import (
	"math"

	"goipm/record/mpicall"
)

const (
	// spinGap is the longest pause between two empty polls in which a program
	// is taken to have done nothing but loop.
	spinGap Seconds = 100e-9
	// fewestForSpread is how many calls an entry needs for a spread of its own.
	fewestForSpread = 4
)

// stretches describes the computing before some calls.
type stretches struct {
	count, sum, squares, least, longest float64
}

func (s *stretches) merge(other stretches) {
	if s.count == 0 || other.least < s.least {
		s.least = other.least
	}
	s.count += other.count
	s.sum += other.sum
	s.squares += other.squares
	s.longest = max(s.longest, other.longest)
}

// trimmed leaves out the longest stretch and the shortest.
func (s stretches) trimmed() stretches {
	if s.longest > 0 {
		s.count, s.sum, s.squares = max(s.count-2, 0), max(s.sum-s.longest-s.least, 0), s.squares-s.longest*s.longest-s.least*s.least
	}
	return s
}

func (s stretches) addTo(site *SiteTiming) {
	site.Spread += Seconds(math.Sqrt(max(s.count*s.squares-s.sum*s.sum, 0)))
	site.AboveLeast += Seconds(max(s.sum-s.count*s.least, 0))
}

// siteDigest gathers one rank's entries of a site. Spread is taken within each
// entry: a loop over neighbours computes before its first call only, and does
// so on every rank alike, which makes no rank late.
type siteDigest struct {
	KeyedTiming
	before Seconds
	// withLongest holds the longest stretch so far, and rare the entries of few calls.
	withLongest, rare stretches
}

func (d *siteDigest) add(e *Entry) {
	if e.Part {
		d.PartBytes += float64(max(e.Bytes, 0))
		return
	}
	size := max(e.Size, 0)
	class := d.class(e.Flow, SizeLimit(size))
	class.addCalls(&ClassTiming{Count: e.Count, Bytes: float64(size) * float64(e.Count), Time: e.Time, Fastest: e.Min, FastestSize: size})
	class.Longest.Max = max(class.Longest.Max, float64(e.Max))

	spin := spinTime(e)
	d.Spin, d.before = d.Spin+spin, d.before+e.Before-spin
	d.LongestBefore = max(d.LongestBefore, e.BeforeMax)
	if spin > 0 {
		return // a few long stretches among many pauses would look like a huge spread
	}
	s := stretches{float64(e.Count), float64(e.Before), e.BeforeSquares, float64(e.BeforeMin), float64(e.BeforeMax)}
	if e.Count < fewestForSpread {
		d.rare.merge(s)
		return
	}
	if s.longest > d.withLongest.longest {
		s, d.withLongest = d.withLongest, s
	}
	s.addTo(&d.SiteTiming)
}

// spinTime is the part of the time before a loop's polls that lies between two
// of them. The rest is real work, before the first poll of each wait.
func spinTime(e *Entry) Seconds {
	if e.Flow != FindsNothing || e.BeforeMin > spinGap || e.Before > 10*spinGap*Seconds(e.Count) {
		return 0
	}
	return max(min(e.Before-e.BeforeMax, spinGap*Seconds(e.Count)), 0)
}

func (d *siteDigest) finish(rank int) KeyedTiming {
	if d.rare.longest > d.withLongest.longest {
		d.rare, d.withLongest = d.withLongest, d.rare
	}
	d.rare.addTo(&d.SiteTiming)
	d.withLongest.trimmed().addTo(&d.SiteTiming)
	for i := range d.Classes {
		d.Classes[i].Longest.Add(rank, d.Classes[i].Longest.Max)
	}
	d.Ranks = 1
	d.Before.Add(rank, float64(d.before))
	d.Quickest = []RankSeconds{{rank, d.Time()}}
	return d.KeyedTiming
}

// timed reports whether an entry's figures can be believed. Logs of IPM hold negative times.
func timed(e *Entry) bool {
	return e.Count > 0 && e.Time >= 0 && e.Min >= 0 && e.Max >= 0 && e.Before >= 0 && e.BeforeSquares >= 0 &&
		!math.IsInf(float64(e.Time+e.Min+e.Max+e.Before)+e.BeforeSquares, 0)
}

// digestSites sums the chosen entries by site, in order of first mention.
func digestSites(r *Rank, chosen func(*Entry) bool) []KeyedTiming {
	type localSite struct {
		site int
		call string
	}
	var digests []*siteDigest
	local := map[localSite]*siteDigest{}
	byKey := map[SiteCall]*siteDigest{} // several of a rank's sites may have one key
	entries := r.timedBySite()
	for i := range entries {
		e := &entries[i]
		if !chosen(e) || !timed(e) {
			continue
		}
		digest := local[localSite{e.Site, e.Call}]
		if digest == nil {
			key := SiteCall{r.Key(e.Site), e.Call}
			if digest = byKey[key]; digest == nil {
				digest = &siteDigest{KeyedTiming: KeyedTiming{Key: key}}
				byKey[key], digests = digest, append(digests, digest)
			}
			local[localSite{e.Site, e.Call}] = digest
		}
		digest.add(e)
	}
	sites := make([]KeyedTiming, len(digests))
	for i, digest := range digests {
		sites[i] = digest.finish(r.Rank)
	}
	return sites
}

// digestPeers finds the peers that the rank spent the most time on.
func digestPeers(r *Rank) RankTiming {
	senders, receivers := map[int]Seconds{}, map[int]Seconds{}
	// MPI_Sendrecv's time is in the entry of its send, but it waits for the sources of its receives.
	exchangeTime, exchangeCount := map[int]Seconds{}, map[int]int64{}
	var sources []*Entry
	for i := range r.Entries {
		switch e := &r.Entries[i]; {
		case !timed(e):
		case e.Part:
			if e.Flow == Receives {
				sources = append(sources, e)
				exchangeCount[e.Site] += e.Count
			}
		case e.Flow == Receives || e.Flow == AwaitsReceive:
			senders[e.Peer] += e.Time
		case e.Flow == Sends && mpicall.Lookup(e.Call).Kind == mpicall.Exchange:
			exchangeTime[e.Site] += e.Time
		case e.Flow == Sends || e.Flow == AwaitsSend:
			receivers[e.Peer] += e.Time
		}
	}
	for _, e := range sources {
		senders[e.Peer] += exchangeTime[e.Site] * Seconds(e.Count) / Seconds(exchangeCount[e.Site])
	}
	longest := func(peers map[int]Seconds) (most RankSeconds) {
		for peer, time := range peers {
			if peer >= 0 && peer < r.Job.Size && peer != r.Rank && (time > most.Seconds || time == most.Seconds && peer < most.Rank) {
				most = RankSeconds{peer, time}
			}
		}
		return most
	}
	return RankTiming{Rank: r.Rank, Sender: longest(senders), Receiver: longest(receivers)}
}
