package findings

import (
	"cmp"
	"math"
	"slices"

	"goipm/report/profile"
)

// A dip is neighbouring intervals of a loop in which the ranks got on more slowly than usual.
type dip struct {
	intervals []int
	delay     float64 // the seconds by which it held the loop up
	middle    float64 // the time of half that delay
}

// dips is some dips of one loop, in order of time, with the loop's other intervals.
type dips struct {
	list     []dip
	ordinary []int
}

// computing returns, for each of a loop's intervals, the share of it in which the ranks got on with their steps.
// A rank that holds the others up does not count, nor does file I/O.
func (t *timeline) computing(l loop) []float64 {
	shares, sent, written := make([]float64, len(l.intervals)), make([]float64, len(l.intervals)), make([]float64, len(l.intervals))
	for n, i := range l.intervals {
		total := &t.totals[i]
		shares[n] = max(min(t.others(i), float64(total.Work-total.Sum.FileIO)/float64(t.Ranks)), 0) / t.length(i)
		sent[n], written[n] = float64(total.Sum.Sent)/t.length(i), float64(total.Sum.Written)/t.length(i)
	}
	// Formatting and compressing look like computing. They show in that the loop's messages pause while it writes.
	if usual, log := quantile(sent, 0.5), quantile(written, 0.5); usual > 0 && l.step < float64(t.Width) {
		for n, i := range l.intervals {
			if written[n] > 10*log && t.totals[i].Sum.Written > 0 && sent[n] < usual/2 {
				shares[n] *= sent[n] / usual
			}
		}
	}
	return shares
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

func mean(values []float64) (mean float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	return mean
}

func around(values []float64, n, reach int) []float64 {
	return values[max(n-reach, 0):min(n+reach+1, len(values))]
}

// dipsOf returns a loop's largest dips: those with at least a third of the delay of the one that holds the median second.
// What is usual at an interval is taken from so many on either side of it.
func (t *timeline) dipsOf(l loop, reach int) dips {
	shares := t.computing(l)
	smooth, usual := make([]float64, len(shares)), make([]float64, len(shares))
	for n := range shares {
		smooth[n] = mean(around(shares, n, int(min(l.step/float64(t.Width), profile.MaxIntervals))))
	}
	for n := range shares {
		if usual[n] = usual[0]; n == 0 || reach < len(shares) {
			usual[n] = quantile(around(smooth, n, reach), 0.75)
		}
	}
	// That is too high by the noise, so it is only for finding the ordinary intervals, whose mean is not.
	found := t.dipsBelow(l, shares, usual)
	for n := range shares {
		var near []float64
		for m := max(n-reach, 0); m < min(n+reach+1, len(shares)); m++ {
			if _, ordinary := slices.BinarySearch(found.ordinary, l.intervals[m]); ordinary {
				near = append(near, shares[m])
			}
		}
		if len(near) > 0 {
			usual[n] = mean(near)
		}
	}
	return t.dipsBelow(l, shares, usual)
}

func (t *timeline) dipsBelow(l loop, shares, usual []float64) (found dips) {
	const margin = 0.1 // by which an interval must be slower to add to a dip
	slower := func(n int) float64 {
		if usual[n] < Threshold {
			return 0 // next to nothing is computed at any time
		}
		return 1 - shares[n]/usual[n]
	}
	// A dip ends where its sum was highest, once half of that is gone or as long again has passed.
	for first := 0; first < len(shares); first++ {
		last, sum, highest, deepest := first-1, 0.0, 0.0, 0.0
		for n := first; n < len(shares) && sum >= highest/2 && n-last <= last-first+2; n++ {
			// Mildly slow intervals after a deep dip and its edge are no part of it, or they would join it to the next.
			deepest = max(deepest, slower(n))
			mild := n > first && max(slower(n-1), slower(n)) < deepest/2
			if sum += slower(n) - margin; mild {
				sum -= max(slower(n), 0)
			} else if sum > highest {
				last, highest = n, sum
			}
			if n > last && t.length(l.intervals[n])*float64(n-last) > 2*l.step && n-last > (last-first)/4 {
				break
			}
		}
		d := dip{intervals: l.intervals[first : last+1]}
		for n := first; n <= last; n++ {
			i := l.intervals[n]
			delay := slower(n) * t.length(i)
			d.delay, d.middle = d.delay+delay, d.middle+delay*float64(t.totals[i].From+t.totals[i].To)/2
		}
		// Where a step spans intervals, its own waiting is a dip too.
		if d.delay > max(2*(1-usual[first])*l.step, 0) {
			d.middle /= d.delay
			found.list = append(found.list, d)
		}
		first = max(first, last)
	}
	typical := found.typicalDelay()
	found.list = slices.DeleteFunc(found.list, func(d dip) bool { return d.delay < typical/3 })
	inside := found.intervals()
	found.ordinary = slices.DeleteFunc(slices.Clone(l.intervals), func(i int) bool { _, in := slices.BinarySearch(inside, i); return in })
	return found
}

// typicalDelay is that of the dip which holds the median second of all the delay.
func (ds dips) typicalDelay() float64 {
	left := ds.delay() / 2
	for _, d := range slices.SortedFunc(slices.Values(ds.list), byDelay) {
		if left -= d.delay; left <= 0 {
			return d.delay
		}
	}
	return 0
}

func byDelay(a, b dip) int { return cmp.Compare(a.delay, b.delay) }

func (ds dips) delay() (sum float64) {
	for _, d := range ds.list {
		sum += d.delay
	}
	return sum
}

func (ds dips) intervals() (all []int) {
	for _, d := range ds.list {
		all = append(all, d.intervals...)
	}
	return all
}

// lengthen reports whether dips are steps that took longer. Steps of equal length beat with the intervals, and make dips too.
func (t *timeline) lengthen(ds dips, l loop) bool {
	length, delay := t.tally(l.intervals).length, ds.delay()
	return l.steps >= fewestSteps && delay > 2*float64(len(ds.list))*length/l.steps && delay < 1.5*(length-l.steps*l.least)
}

// gaps returns the times from each dip to the next, and those of them that are near their median.
func (ds dips) gaps() (all, near []float64) {
	for n := 1; n < len(ds.list); n++ {
		all = append(all, ds.list[n].middle-ds.list[n-1].middle)
	}
	median := quantile(all, 0.5)
	return all, slices.DeleteFunc(slices.Clone(all), func(gap float64) bool { return math.Abs(gap-median) > median/5 })
}

// period returns the usual time from one dip to the next, and whether two thirds of those times are near it.
func (ds dips) period() (period float64, regular bool) {
	all, near := ds.gaps()
	if len(all) < 2 || 3*len(near) < 2*len(all) {
		return mean(all), false
	}
	return mean(near), true
}

// inRhythm leaves out a few dips that fall between the beats of the others, as a hiccup of the machine does.
func (ds dips) inRhythm() dips {
	const mostLeftOut, fewestKept = 3, 4
	for range min(mostLeftOut, len(ds.list)-fewestKept, len(ds.list)/3) {
		best := ds
		_, beats := ds.gaps()
		for n := range ds.list {
			without := dips{slices.Delete(slices.Clone(ds.list), n, n+1), ds.ordinary}
			if _, near := without.gaps(); len(near) > len(beats) {
				best, beats = without, near
			}
		}
		ds = best
	}
	return ds
}

// A holdup is what happened in some dips, beyond the ordinary steps that were done in them.
type holdup struct {
	tally
	intervals []int
	delay     float64
	waiting   float64 // of the average rank
	deep      bool    // the loop was slowed more than a slower core can
}

func (t *timeline) holdup(ds dips) holdup {
	h := holdup{tally: t.tally(ds.intervals()), intervals: ds.intervals(), delay: ds.delay()}
	inner := h.length
	for _, d := range ds.list {
		if len(d.intervals) > 2 {
			inner -= float64(t.Width) // its first and last interval are half ordinary
		}
	}
	h.deep = inner > slowestCore*(inner-h.delay)
	usual := t.tally(ds.ordinary)
	part := profile.Share(max(h.length-h.delay, 0), usual.length)
	h.work, h.files, h.busiest = h.work-part*usual.work, h.files-part*usual.files, h.busiest-part*usual.busiest
	h.read, h.written = max(h.read-part*usual.read, 0), max(h.written-part*usual.written, 0)
	for rank := range h.ranks {
		h.ranks[rank] -= part * usual.ranks[rank]
	}
	h.waiting = h.delay - h.work
	return h
}

// The ways in which a loop is held up.
type holder int

const (
	fewRanks  holder = iota // the same few work, and the others wait
	someRanks               // as before, but they differ from one time to the next
	allRanks                // all work, at something other than the steps
	inMPI                   // all wait
)

func (h *holdup) holder() holder {
	switch _, top := most(h.ranks); {
	case h.busiest < h.delay/2:
		return inMPI
	case h.work > 0.75*h.busiest:
		return allRanks
	case top < h.busiest*2/3:
		return someRanks
	}
	return fewRanks
}

// leastWritten is more bytes than a few lines of a log.
const leastWritten = 64 << 10

// wrote reports whether the writing of files in some intervals is worth a word, for its size or its time.
func (t *timeline) wrote(s tally) bool {
	return s.written >= leastWritten || s.written >= 1 && s.files*float64(t.Ranks) > s.length/4
}

// heldUp starts the finding of a holdup.
func (r *run) heldUp(h *holdup) (Finding, losses) {
	when, c := r.time.span(h.intervals), claim{intervals: h.intervals, files: h.files}
	f, charge := Finding{When: &when, Ranks: r.everyRank(), Gain: profile.Estimated(h.delay)}, losses{}
	switch r.claim = c; h.holder() {
	case inMPI:
		charge = r.draw(charge, h.waiting/r.runtime, transfer, undivided, serialisation)
		f.Gain.Number = max(h.waiting, 0)
	case allRanks:
		charge = r.draw(charge, h.waiting/r.runtime, serialisation, undivided, imbalance, transfer)
		charge[useful], f.Extra = r.share(h.work*float64(len(r.Rows))), profile.Seconds(h.work)
	case someRanks, fewRanks:
		c.extra = h.lead()
		f, charge = r.timed(when, c, h.waiting)
	}
	if r.time.wrote(h.tally) {
		f.Written = int64(h.written)
	}
	return f, charge
}

// who says in a clause what the ranks did in a holdup.
func (h *holdup) who(f *Finding) string {
	switch h.holder() {
	case inMPI:
		return "all ranks were in MPI"
	case allRanks:
		return "all ranks were busy"
	case someRanks:
		return "some ranks worked while the others waited"
	case fewRanks:
	}
	return f.Who().Phrase() + " worked while the others waited"
}
