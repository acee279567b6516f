package sampler

import (
	"math/rand/v2"
	"time"
)

const (
	// Unasked, the rate is halved at firstHalving, and again each time the run has become three times as long.
	firstHalving = 1500 * time.Millisecond
	mostHalvings = 5
	// stint is the samples after which a thread gets a new period. One that stayed would beat with a time step.
	stint = 64

	// Unasked, the rings of a rank take 704 KB at most.
	otherRing   = 64 << 10
	mostStreams = 8
	// Asked for a rate, a ring grows past largestRing only for the sake of whole stacks.
	grownRing = 4 << 20

	leastCopy = 2 << 10
	mostCopy  = 62 << 10 // a record has 64 KB at most
)

// pace says how often threads are sampled, and how much of their stacks.
type pace struct {
	rate     int  // 0 if the module is off; unasked, the rate at the start
	unasked  bool // IPM_SAMPLE is not set, so sampling must go unnoticed
	halvings int
	random   rand.PCG
}

// plan is what an event is opened with. It holds for the event's life, since no descriptor is kept to change it.
type plan struct {
	period     time.Duration
	copy, size int  // bytes of the stack in a sample, and of the ring
	wakes      bool // the watcher, at each sample; only the watcher may open such a ring, since it keeps the descriptor
}

func (p *pace) period() time.Duration { return time.Second / time.Duration(p.rate) << p.halvings }

// age tells how long the run has been.
func (p *pace) age(run time.Duration) {
	p.halvings = 0
	for next := firstHalving; p.unasked && run >= next && p.halvings < mostHalvings; next *= 3 {
		p.halvings++
	}
}

func (p *pace) firstPlan(main bool) plan {
	switch {
	case main && p.unasked:
		return p.plan(main, 16<<10)
	case main:
		return p.plan(main, 32<<10)
	case !p.unasked:
		return p.plan(main, leastCopy)
	}
	return p.plan(main, 4<<10)
}

// plan returns a thread's next plan. Its copy may be more than the ring can afford.
func (p *pace) plan(main bool, stackCopy int) plan {
	next := plan{period: p.period(), copy: min(max((stackCopy+1023)&^1023, leastCopy), mostCopy), size: otherRing}
	if !p.unasked {
		most := grownRing
		if next.copy == leastCopy {
			most = largestRing
		}
		for next.size = smallestRing; next.size < p.rate*(next.copy+usualRest)/2 && next.size < most; {
			next.size *= 2
		}
		return next
	}
	next.period += time.Duration(p.random.Uint64()%uint64(next.period*2/5)) - next.period/5
	if main {
		next.size = largestRing
	}
	return next
}

// affordable returns the largest copy that leaves a ring room for the samples of a nap.
func (p *pace) affordable(size int) int {
	samples := 4
	if !p.unasked {
		samples = max(samples, p.rate/10)
	}
	return min(max((size/samples-largestRest)&^1023, leastCopy), mostCopy)
}

// nap returns how long a ring may be left alone. Waking costs as much as several samples do.
func (p *pace) nap(of plan) time.Duration {
	samples := time.Duration(of.size / (of.copy + usualRest))
	if !p.unasked {
		return of.period * samples / 4
	}
	return of.period * (samples*3 - 2) / 4
}

// longestNap is also the time between two looks for new threads.
func (p *pace) longestNap() time.Duration {
	if !p.unasked {
		return 100 * time.Millisecond
	}
	return min(15*p.period(), 3*time.Second)
}

// reach is how far up their copies of the stack a thread's samples have been followed, under one plan.
type reach struct {
	samples  int
	short    int // samples that were cut at the copy's end
	farthest int
}

func (r *reach) add(wanted, copied int) {
	r.samples++
	if wanted > copied {
		r.short++
	}
	r.farthest = max(r.farthest, wanted)
}

// lacks reports whether more than a stray stack was cut.
func (r *reach) lacks() bool { return r.short >= 2 && r.short*32 >= r.samples }

// next returns the copy to ask for after one of so many bytes. A smaller one lets the watcher sleep longer.
func (r *reach) next(now int) int {
	switch {
	case r.lacks():
		return max(2*now, r.farthest+leastCopy)
	case r.short > 0 || r.samples < stint/2:
		return now
	}
	return min(now, max(r.farthest*5/4+1024, now*3/4))
}
