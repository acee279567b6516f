package findings

import (
	"fmt"
	"slices"

	"goipm/report/profile"
)

// driftParts is the number of parts in which a loop is judged for a trend.
const driftParts = 8

// A drift is an imbalance that grew during a loop, and stayed.
type drift struct {
	claim
	when        profile.Span
	waiting     float64 // of the average rank, beyond what it would have at the imbalance of the start
	first, last tally   // of the loop's parts
	deep        bool    // it grew by more than a slower core can cause
}

func (s tally) imbalance() float64 {
	_, top := most(s.ranks)
	return (top - s.work) / s.length
}

func (s tally) balance() float64 {
	_, top := most(s.ranks)
	return profile.Share(s.work, top)
}

// factor is how many times as long as the others a rank worked; at least 1.
func (t *timeline) factor(s tally, rank int) float64 {
	others := (s.work*float64(t.Ranks) - s.ranks[rank]) / float64(t.Ranks-1)
	return max(s.ranks[rank]/max(others, 1e-9), 1)
}

// startingImbalance is that of a loop's first steps. first is the intervals of its first part, and level each part's imbalance.
func (t *timeline) startingImbalance(l loop, first []int, level []float64) float64 {
	start := level[0] - max(level[1]-level[0], 0)/2 // the first part has half a part's growth in it
	// It may hold a hiccup too, so its best piece of a few steps counts.
	pieces := min(int(l.steps/driftParts/4), 4, len(first))
	for k := range pieces {
		start = min(start, t.tally(first[k*len(first)/pieces:(k+1)*len(first)/pieces]).imbalance())
	}
	if start < mean(level)/5 {
		return 0 // that is within the doubt of carrying the trend back
	}
	return start
}

func (t *timeline) driftOf(l loop) (d drift) {
	var parts [driftParts]tally
	var level [driftParts]float64
	part := func(k int) []int {
		return l.intervals[k*len(l.intervals)/driftParts : (k+1)*len(l.intervals)/driftParts]
	}
	for k := range parts {
		parts[k] = t.tally(part(k))
		level[k] = parts[k].imbalance()
	}
	d.first, d.last = parts[0], parts[driftParts-1]
	rise := slices.Max(level[:]) - level[0]
	// It has stayed if the last three parts all have much of it.
	if rise < 2*Threshold || level[driftParts-1] < level[0]+0.75*rise || slices.Min(level[driftParts-3:]) < level[0]+rise/3 {
		return drift{}
	}
	// A core changes its speed at a stroke, and by a bounded factor. So a drift must be beyond that factor, or come little by little.
	rank, _ := most(d.last.ranks)
	d.deep = t.factor(d.last, rank) > slowestCore*t.factor(d.first, rank)
	for k := 1; k < driftParts && !d.deep; k++ {
		if step := level[k] - level[k-1]; step < rise/40 || step > rise/3 {
			return drift{}
		}
	}
	atStart := profile.Share(t.startingImbalance(l, part(0), level[:]), level[0])
	d.extra = map[int]float64{}
	for _, p := range parts {
		steps := atStart * profile.Share(p.work, d.first.work) // as many as in the first part, times this
		d.waiting += p.imbalance()*p.length - steps*level[0]*d.first.length
		for rank, lead := range p.lead() {
			d.extra[rank] += lead - steps*(d.first.ranks[rank]-d.first.work)
		}
	}
	begins := slices.IndexFunc(level[:], func(at float64) bool { return at > level[0]+rise/10 })
	d.intervals = l.intervals
	d.when = profile.Span{From: t.span(part(max(begins-1, 0))).From, To: t.span(l.intervals).To}
	return d
}

// growingImbalance is charged the imbalance that a main loop has beyond that of its first steps.
func growingImbalance(r *run) (Finding, losses) {
	var worst drift
	for _, l := range r.time.loops() {
		if l.steps >= 4*driftParts && r.time.Ranks > 1 {
			if d := r.time.driftOf(l); d.waiting > worst.waiting {
				worst = d
			}
		}
	}
	if worst.waiting == 0 {
		return Finding{}, losses{}
	}
	at := r.imbalanceSite()
	f, charge := r.timed(worst.when, worst.claim, worst.waiting)
	if r.withoutCPU(f.Ranks, float64(f.Extra)) {
		return Finding{}, losses{}
	}
	f.Site, f.Call, f.AtCall, f.Region = at.Site, at.Call, at.AtCall, at.Region
	rank, _ := most(worst.last.ranks)
	f.Evidence = fmt.Sprintf("The main loop's load balance fell %s: it was %.2f in the loop's first eighth and %.2f in its last, where rank %d computed for %s of the time and the average rank for %s.",
		during(worst.when), worst.first.balance(), worst.last.balance(), rank, percent(worst.last.ranks[rank]/worst.last.length), percent(worst.last.work/worst.last.length))
	f.Advice = "Balance the load again as the run goes on: switch on the program's dynamic load balancing, or have it run more often. " +
		"A better division at the start will not last, and a longer run may lose more."
	if !worst.deep {
		f.Advice += " A core that grows slower could cause a drift of this size too, so check first that a second run names the same ranks."
	}
	return f, charge
}
