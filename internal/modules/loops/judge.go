package loops

import (
	"cmp"
	"math"
	"slices"

	"goipm/record/statefile"
)

const (
	// fewestIterations make a loop. Fewer are the stages of a step, or runs one after another.
	fewestIterations = 5
	// longestBurst is the most exchanges in a row that are taken for those with a rank's neighbours.
	longestBurst = 8
	// A typical iteration takes at least 1/evenness of the mean.
	evenness = 5
)

// judge notes the loops of a frame that ends. Sites whose visits overlap in time are one loop.
// If the frame was nothing but one loop of steps, it returns their number and time.
func (t *tracker) judge(f *frame, next uint64) (iterations, time uint64) {
	var room [maxSites]*site
	sites, most := room[:0], uint64(0)
	for l := f.Head; l != 0; l = t.site(l).Next {
		if s := t.site(l); s.Visits > 0 {
			sites, most = append(sites, s), max(most, s.Visits)
		}
	}
	if len(sites) == 1 && most == 1 {
		return sites[0].InnerIterations, sites[0].InnerTime
	}
	if most < fewestIterations {
		return 0, 0
	}
	slices.SortFunc(sites, func(a, b *site) int { return cmp.Compare(a.First, b.First) })
	for from := 0; from < len(sites); {
		to, last := from+1, sites[from].Last
		for ; to < len(sites) && sites[to].First < last; to++ {
			last = max(last, sites[to].Last)
		}
		following := next
		if to < len(sites) {
			following = sites[to].First
		}
		if found, ok := t.loopOf(f, sites[from:to], following); ok {
			t.note(found)
			if steps := found.Iterations; to-from == len(sites) && steps != 0 && found.Doubt <= uneven && found.Other == 0 && working(sites) {
				iterations, time = steps, found.To-found.From
			}
		}
		from = to
	}
	return iterations, time
}

// working reports whether the last iteration had any computing.
func working(sites []*site) bool {
	return slices.ContainsFunc(sites, func(s *site) bool { return s.Gap >= leastComputing })
}

// level is the sites of a loop that are visited about equally often.
type level struct {
	lead              *site // the most visited
	first, last, time uint64
	bursts            uint64
	divisor           uint64 // the greatest that all their visits have
}

// levelsOf returns the levels that may be a loop's iterations, the most frequent first.
func levelsOf(sites []*site, levels []level) []level {
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(b.Visits, a.Visits) })
	for _, s := range sites {
		if s.Visits < fewestIterations {
			break
		}
		if len(levels) == 0 || 3*s.Visits <= 2*levels[len(levels)-1].lead.Visits {
			levels = append(levels, level{lead: s, first: s.First})
		}
		l := &levels[len(levels)-1]
		l.first, l.last, l.time = min(l.first, s.First), max(l.last, s.Last), l.time+s.Time
		for n := s.Visits; n != 0; {
			l.divisor, n = n, l.divisor%n
		}
		if s.Visits == l.lead.Visits {
			l.bursts = max(l.bursts, uint64(s.Bursts))
		}
	}
	return levels
}

// burst returns k if the level's visits come k in a row and then after computing, as those to a rank's neighbours do; otherwise 1.
func (l *level) burst() uint64 {
	visits := l.lead.Visits
	k := (visits + l.bursts/2) / max(l.bursts, 1)
	if k < 2 || k > longestBurst || visits%k != 0 || math.Abs(float64(visits/k)-float64(l.bursts)) > float64(visits/k/8) {
		return 1
	}
	return k
}

// steps returns the level that marks the iterations, and the count of another that might.
//
// A rarer level is either done in some steps, as output is, or is the step around an inner loop. It can be
// the second only if it begins before or ends after the frequent one. It is that if it opens stretches of varying
// length, as before a solver, or if the frequent one is no loop of its own: a few stages, a burst, or little of the time.
func steps(levels []level, span uint64) (chosen *level, other uint64) {
	chosen = &levels[0]
	for i := 1; i < len(levels); i++ {
		rare, next := &levels[i], chosen == &levels[i-1]
		opens, closes, varies := rare.first < chosen.first, rare.last > chosen.last, rare.lead.Changes > steadyChanges
		within := chosen.lead.Visits / rare.lead.Visits
		switch {
		case opens && varies, (opens || closes) && chosen.burst() == within && within > 1:
			chosen, other = rare, 0
		case !next || !opens && !closes || !varies && chosen.divisor%rare.lead.Visits != 0:
		case within < fewestIterations && !varies || 4*chosen.time < span:
			chosen, other = rare, chosen.lead.Visits
		default:
			other = rare.lead.Visits
		}
	}
	return chosen, other
}

// loopOf describes the loop of some sites, which are in order of their first visits. The next call starts at following.
func (t *tracker) loopOf(f *frame, sites []*site, following uint64) (found loop, ok bool) {
	opening := sites[0]
	found = loop{From: opening.First, Hands: 1}
	for _, s := range sites {
		found.To, found.Hands = max(found.To, s.Left), found.Hands&s.Hands
	}
	var room [8]level
	levels := levelsOf(sites, room[:0])
	if len(levels) == 0 || found.To <= found.From {
		return found, false
	}
	span := found.To - found.From
	chosen, other := steps(levels, span)
	lead := chosen.lead
	found.Iterations, found.Other = lead.Visits, other
	mean := float64(elapsed(lead.First, lead.Last)) / float64(lead.Visits-1)
	found.time(lead, mean)
	// If all but a few iterations take no time, it is those few that are the structure.
	few := mean*mean*float64(lead.Visits-1)*float64(lead.Visits-1) < (fewestIterations-2)*lead.Squares
	even := float64(found.Typical)*evenness >= mean

	if k := chosen.burst(); k > 1 {
		found, mean = loop{From: found.From, To: found.To, Iterations: lead.Visits / k, Hands: found.Hands}, mean*float64(k)
		few = few || found.Iterations < fewestIterations
		even = !few
	} else if inner := innerSteps(sites, lead, span); inner != 0 {
		found = loop{From: found.From, To: found.To, Iterations: inner, Other: lead.Visits, Hands: found.Hands}
	}
	switch {
	case few && !even, (few || !even) && 2*t.covered(found.From, found.To) >= span:
		return found, false
	case !even && !working(sites), hidesSteps(sites, lead, span):
		found = loop{From: found.From, To: found.To, Doubt: uneven, Hands: found.Hands}
	case !even:
		found.Doubt = uneven
	case !statefile.IsPath(lead.Node):
		found.Doubt = pathless
	case float64(f.Forgotten) > float64(found.From)-mean:
		found.Doubt = crowded
	case found.Other != 0:
		found.Doubt = nested
	}
	// The calls span the iterations but for one stretch of computing, which lies before the first call or after the last.
	missing := min(max(mean*float64(max(lead.Visits/chosen.burst(), 1))-float64(span), 0), mean)
	before := min(missing, float64(opening.Lead))
	found.From -= uint64(before)
	found.To += uint64(min(missing-before, float64(elapsed(found.To, following))))
	return found, true
}

// innerSteps returns the number of steps if nearly all of the time goes in visits that are each the same number of them; otherwise 0.
// Steps that make all their calls below one site show as one visit, until something else is done every so often.
func innerSteps(sites []*site, lead *site, span uint64) uint64 {
	for _, s := range sites {
		if s.Visits+1 >= lead.Visits && s.InnerChanges <= steadyChanges && s.InnerIterations > lead.Visits && 2*s.InnerTime >= span {
			return s.InnerIterations
		}
	}
	return 0
}

// hidesSteps reports whether most of the time goes in visits that are each many steps, and that nothing else keeps pace
// with. Those are no solver's, which has one visit in each step, but the steps between things done at different periods.
func hidesSteps(sites []*site, lead *site, span uint64) bool {
	apace := func(a, b *site) bool { return a.Visits <= b.Visits+1 && b.Visits <= a.Visits+1 }
	return slices.ContainsFunc(sites, func(s *site) bool {
		return 2*s.Time >= span && 2*float32(s.InnerTime) > s.Looked &&
			!(apace(s, lead) && slices.ContainsFunc(sites, func(other *site) bool { return other != s && apace(s, other) }))
	})
}

// time fills in how long the iterations took that the visits of s mark.
func (l *loop) time(s *site, mean float64) {
	sorted := s.Samples
	kept := sorted[:min(s.Visits-1, samples)]
	slices.Sort(kept)
	l.Least, l.Greatest = s.Least, s.Greatest
	l.Typical = min(max(kept[len(kept)/2].ticks(), s.Least), s.Greatest)
	l.Spread = float32(math.Sqrt(max(s.Squares/float64(s.Visits-1)-mean*mean, 0)))
}

func (l *loop) length() uint64 { return elapsed(l.From, l.To) }

func (l *loop) within(from, to uint64) bool {
	middle := l.From + l.length()/2
	return from <= middle && middle < to
}

// covered returns the time of the loops that have been found between two ticks.
func (t *tracker) covered(from, to uint64) (ticks uint64) {
	for i := range t.Found[:t.Loops] {
		if l := &t.Found[i]; l.within(from, to) {
			ticks += l.length()
		}
	}
	return ticks
}

// note keeps a loop in place of those within it, or else of the shortest.
func (t *tracker) note(found loop) {
	kept := slices.DeleteFunc(t.Found[:t.Loops], func(l loop) bool { return l.within(found.From, found.To) })
	if len(kept) < maxFound {
		t.Loops = uint8(len(append(kept, found)))
		return
	}
	shortest := &kept[0]
	for i := range kept {
		if kept[i].length() < shortest.length() {
			shortest = &kept[i]
		}
	}
	if found.length() > shortest.length() {
		*shortest = found
	}
}
