package findings

import (
	"fmt"
	"slices"

	"goipm/internal/analysis/phases"
	"goipm/report/profile"
)

// longStretches returns, for each rank in detail, its stretches of computing that took several usual steps: the seconds beyond one step, and their number.
func (r *run) longStretches(step profile.Seconds) (long map[int]float64, times map[int]int64) {
	const leastSteps = 3
	long, times = map[int]float64{}, map[int]int64{}
	for _, detail := range r.Timing.Details {
		long[detail.Rank] = 0
		for _, s := range detail.Computing.Stretches {
			if usual := step * profile.Seconds(s.Count); s.Count > 0 && s.Computing > leastSteps*usual {
				long[detail.Rank], times[detail.Rank] = long[detail.Rank]+float64(s.Computing-usual), times[detail.Rank]+s.Count
			}
		}
	}
	return long, times
}

// throughout reports whether each quarter of some intervals has at least an eighth of a sum.
func (t *timeline) throughout(intervals []int, sum float64, of func(tally) float64) bool {
	for k := range 4 {
		if of(t.tally(intervals[k*len(intervals)/4:(k+1)*len(intervals)/4])) < sum/8 {
			return false
		}
	}
	return true
}

// blurredStalls returns the stalls that the long stretches show, and their number; 0 if they show none.
func (r *run) blurredStalls(main *phases.Phase) (h holdup, n int64) {
	const fewest = 16 // below which the intervals would show them
	long, times := r.longStretches(main.Typical)
	rank, top := most(long)
	// Stretches have no time, so as much as lies outside the loop may be no stall.
	delay := top - r.runtime + float64(main.Length())
	if n = times[rank]; n < fewest || n > main.Iterations/3 || delay < 0.75*top || r.Row(rank) == nil {
		return h, 0
	}
	h = holdup{tally: tally{ranks: long, busiest: delay, length: delay}, intervals: r.time.in(main.Span), delay: delay}
	var others []float64
	for other := range long {
		if long[other] *= delay / top; other != rank {
			others = append(others, long[other])
		}
	}
	h.work = (delay + mean(others)*float64(len(r.Rows)-1)) / float64(len(r.Rows))
	h.waiting = delay - h.work
	loop := r.time.tally(h.intervals)
	if fileTime(r.Row(rank)) > delay/20 {
		h.written, h.files = loop.written, min(loop.files, h.work)
	}
	if h.written < leastWritten*float64(n) {
		h.written = 0
	}
	if h.holder() == allRanks {
		if h.written == 0 || h.files < delay/4 || !r.time.throughout(h.intervals, h.files, func(s tally) float64 { return s.files }) {
			return h, 0
		}
	} else if len(others) == 0 || len(others) < len(r.Rows)-1 && slices.Max(others) > delay/2 || // then the ranks in detail do not tell how many stall
		!r.time.throughout(h.intervals, h.waiting, func(s tally) float64 { return s.busiest - s.work }) {
		return h, 0
	}
	return h, n
}

// frequentStall is recurringStall for a run so long that its intervals blur the stalls. It has only their number and
// length to go by: they are a rank's stretches of computing that took as long as several whole steps.
func frequentStall(r *run) (Finding, losses) {
	main := phases.Main(r.time.phases)
	if main == nil || main.Typical == 0 || r.Part != nil {
		return Finding{}, losses{}
	}
	h, n := r.blurredStalls(main)
	if n == 0 {
		return Finding{}, losses{}
	}
	f, charge := r.heldUp(&h)
	if f.Written == 0 && r.withoutCPU(f.Ranks, h.delay) {
		return Finding{}, losses{}
	}
	r.claim.intervals = nil // they hold the ordinary steps too
	f.Times, f.Period = int(n), main.Length()/profile.Seconds(n)
	f.Evidence = fmt.Sprintf("The main loop stalled about %s times %s, %s apart on average and for %s each, in which %s.",
		count(n), during(*f.When), seconds(f.Period), seconds(h.delay/float64(n)), h.who(&f))
	if f.Written > 0 {
		f.Evidence += fmt.Sprintf(" The loop wrote %s to files for each stall.", size(h.written/float64(n)))
	} else {
		f.Evidence += " The loop wrote too little to files to explain them."
	}
	f.Advice = adviceOnStalls(&f, h.holder())
	return f, charge
}
