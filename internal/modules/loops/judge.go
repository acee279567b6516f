package loops

import (
	"cmp"
	"math"
	"slices"

	"goipm/internal/record/batch"
	"goipm/record/event"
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
// If the frame was nothing but one loop of steps, it returns their number and time. If it cannot tell, it returns the visits and no time:
// they are too few, or follow a pause, as those of one exchange do, but also the first steps after a set-up.
func (t *tracker) judge(f *frame, next uint64) (iterations, time uint64) {
	var room [maxSites]*site
	sites, most := room[:0], uint64(0)
	for l := f.Head; l != 0; l = t.site(l).Next {
		if s := t.site(l); s.Visits > 0 {
			sites, most = append(sites, s), max(most, s.Visits)
		}
	}
	if len(sites) == 1 && most == 1 && sites[0].Node != f.Path {
		return sites[0].InnerIterations, sites[0].InnerTime
	}
	if most < fewestIterations {
		return most, 0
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
			if steps := found.Iterations; to-from == len(sites) && steps != 0 && found.Doubt <= uneven && found.Other == 0 {
				switch lead, gap := computing(sites); {
				case found.Typical == 0, gap >= max(leastComputing, lead/burstRatio):
					iterations, time = steps, found.To-found.From
				case gap >= leastComputing:
					iterations = steps
				}
			}
		}
		from = to
	}
	return iterations, time
}

// computing returns the most computing that came before a first visit, and before a last one.
func computing(sites []*site) (lead, gap float32) {
	for _, s := range sites {
		lead, gap = max(lead, s.Lead), max(gap, s.Gap)
	}
	return lead, gap
}

// level is the sites of a loop that are visited about equally often.
type level struct {
	lead, opener *site // the most visited, and the first
	last, time   uint64
	burster      *site   // the one with the most bursts
	gap          float32 // the most computing before a last visit
	divisor      uint64  // the greatest that all their visits have
}

// levelsOf returns the levels that may be a loop's iterations, the most frequent first.
func levelsOf(sites []*site, levels []level) []level {
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(b.Visits, a.Visits) })
	for _, s := range sites {
		if s.Visits < fewestIterations {
			break
		}
		if len(levels) == 0 || 3*s.Visits <= 2*levels[len(levels)-1].lead.Visits {
			levels = append(levels, level{lead: s, opener: s, burster: s})
		}
		l := &levels[len(levels)-1]
		if s.First < l.opener.First {
			l.opener = s
		}
		l.gap = max(l.gap, s.Gap)
		l.last, l.time = max(l.last, s.Last), l.time+s.Time
		for n := s.Visits; n != 0; {
			l.divisor, n = n, l.divisor%n
		}
		if s.Bursts > l.burster.Bursts {
			l.burster = s
		}
	}
	return levels
}

// burst returns k if the level's visits come k in a row and then after computing, as those to a rank's neighbours do; otherwise 1.
func (l *level) burst() uint64 {
	visits, k, rows := l.lead.Visits, uint64(l.burster.Burst), uint64(l.burster.Bursts)+2 // the first two only set the distance
	if l.lead.holdsSteps() || l.divisor != visits || k < 2 || visits%k != 0 || rows < fewestIterations || 3*rows*k < 2*visits || rows*k > visits {
		return 1
	}
	return k
}

// steps returns the level that marks the iterations, and the count of another that might.
//
// A rarer level is either done in some steps, as output is, or is the step around an inner loop. It can be
// the second only if it begins before or ends after the frequent one. It is that if it opens stretches of varying
// length, as before a solver, or closes such stretches that begin with the computing,
// or if the frequent one is no loop of its own: a few stages, a burst, or little of the time.
func steps(levels []level, span uint64) (chosen *level, other uint64) {
	chosen = &levels[0]
	for i := 1; i < len(levels); i++ {
		rare, next := &levels[i], chosen == &levels[i-1]
		opens, closes := rare.opener.First < chosen.opener.First, rare.last > chosen.last
		varies, within := rare.opener.Changes > steadyChanges, chosen.lead.Visits/rare.lead.Visits
		switch {
		case opens && varies, (opens || closes) && chosen.burst() == within && within > 1:
			chosen, other = rare, 0
		case !next || !opens && !closes || !varies && chosen.divisor%rare.lead.Visits != 0:
		case opens && closes && within < fewestIterations:
			chosen, other = rare, 0
		case opens && closes, varies && chosen.opener.Lead > burstRatio*chosen.gap, within < fewestIterations && !varies, 4*chosen.time < span:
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
	mean := float64(batch.Elapsed(lead.First, lead.Last)) / float64(lead.Visits-1)
	found.time(lead, mean)
	// If all but a few iterations take no time, it is those few that are the structure.
	few := mean*mean*float64(lead.Visits-1)*float64(lead.Visits-1) < (fewestIterations-2)*lead.Squares
	even := float64(found.Typical)*evenness >= mean

	// The calls span the iterations but for one stretch of computing, which lies before the first call or after the last.
	missing := min(max(mean*float64(lead.Visits)-float64(span), 0), mean)
	if k := chosen.burst(); k > 1 {
		found.recount(lead.Visits / k)
		missing = float64(span) / float64(found.Iterations-1)
		even = !few
	} else if inner := folded(sites, span); inner != nil {
		if steps, other := unfold(sites, inner, lead); steps != lead.Visits {
			found.recount(steps)
			found.Other = other
			missing = float64(span) / float64(max(steps, lead.Visits))
		}
	}
	switch {
	case few && !even, (few || !even) && 2*t.covered(found.From, found.To) >= span:
		return found, false
	case t.interpreted(sites):
		found.recount(0)
		found.Doubt = interpreted
	case found.Iterations == 0, !even && !slices.ContainsFunc(sites, func(s *site) bool { return s.Gap >= leastComputing }):
		found.recount(0)
		found.Doubt = uneven
	case !even:
		found.Doubt = uneven
	case !statefile.IsPath(lead.Node):
		found.Doubt = pathless
	case f.Forgotten != 0 && float64(f.Forgotten) > float64(found.From)-mean:
		found.Doubt = crowded
	case found.Other != 0:
		found.Doubt = nested
	}
	before := min(missing, float64(opening.Lead))
	found.From -= uint64(before)
	found.To += uint64(min(missing-before, float64(batch.Elapsed(found.To, following))))
	t.join(&found, lead, opening)
	return found, true
}

// join adds to a loop the one that it goes on from, with no call between them, if its paths end in code that cannot be walked.
// The outer frames of such a loop change when a compiler takes over from an interpreter.
func (t *tracker) join(found *loop, lead, opening *site) {
	if t.Depth == 0 || found.Typical == 0 || found.Other != 0 {
		return
	}
	found.Site = t.paths.Innermost(lead.Node)
	if _, above := t.paths.Split(t.Frames[1].Path); above != event.Cut {
		return
	}
	for i := range t.Found[:t.Loops] {
		if l := &t.Found[i]; l.Site == found.Site && l.To <= opening.First && float32(opening.First-l.To) <= opening.Lead {
			found.resume(l)
		}
	}
}

// holdsSteps reports whether the visits that were looked into were mostly loops with computing in them.
func (s *site) holdsSteps() bool { return 2*float32(s.InnerTime) > s.Looked }

// folded returns the site whose visits are each many steps and hold most of the time, or nil.
// Steps that make all their calls below one site show as one visit, until something else is done.
func folded(sites []*site, span uint64) *site {
	for _, s := range sites {
		if s.Visits >= fewestIterations && 2*s.Time >= span && s.holdsSteps() {
			return s
		}
	}
	return nil
}

// unfold returns the number of steps if the visits of inner may each be many: 0 if that is not known. A solver has one
// visit in each step, which other sites open or close. If those are few, and every visit has the same number
// of iterations, they are more likely something that is done every so many steps.
func unfold(sites []*site, inner, lead *site) (steps, other uint64) {
	apace := func(a, b *site) bool { return a.Visits <= b.Visits+1 && b.Visits <= a.Visits+1 }
	companions, around := 0, false
	for _, s := range sites {
		if s != inner && apace(s, inner) {
			companions, around = companions+1, around || s.First < inner.First || s.Last > inner.Last
		}
	}
	switch {
	case !apace(inner, lead):
		return lead.Visits, 0
	case !around && (companions == 0 || inner.ShortFirst == 0): // what lies between the visits may be steps too
		return 0, 0
	case companions <= 2 && inner.InnerChanges <= steadyChanges:
		return inner.InnerIterations, lead.Visits
	}
	return lead.Visits, 0
}

// interpreted reports whether a site is also among its own callers, as those of an interpreter are, whichever line it runs.
func (t *tracker) interpreted(sites []*site) bool {
	return slices.ContainsFunc(t.Frames[1:t.Depth+1], func(f frame) bool {
		return slices.ContainsFunc(sites, func(s *site) bool { return s.Node != f.Path && t.paths.Innermost(s.Node) == t.paths.Innermost(f.Path) })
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

// recount gives the loop iterations that were not timed.
func (l *loop) recount(iterations uint64) {
	*l = loop{From: l.From, To: l.To, Iterations: iterations, Hands: l.Hands}
}

// resume takes in the loop's earlier part. Of the two medians the longer part's stands.
func (l *loop) resume(earlier *loop) {
	if earlier.Iterations > l.Iterations {
		l.Typical, l.Spread = earlier.Typical, earlier.Spread
	}
	l.From, l.Iterations, l.Doubt = earlier.From, l.Iterations+earlier.Iterations, max(l.Doubt, earlier.Doubt)
	l.Least, l.Greatest = min(l.Least, earlier.Least), max(l.Greatest, earlier.Greatest)
}

func (l *loop) length() uint64 { return batch.Elapsed(l.From, l.To) }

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
