package findings

import (
	"fmt"
	"slices"

	"goipm/report/profile"
)

// recurringStall is charged the dips that come back in a main loop, in the loop where they cost the most.
func recurringStall(r *run) (Finding, losses) {
	t := &r.time
	var worst dips
	for _, l := range t.loops() {
		// What is usual is judged nearby, so that a drift makes no dips.
		if ds := t.ofOneKind(t.dipsOf(l, len(l.intervals)/5)); ds.delay() > worst.delay() && t.recur(ds, l) {
			worst = ds
		}
	}
	// Stalls that are closer than the intervals beat with those, and only a few of them show as dips.
	if f, charge := frequentStall(r); len(worst.list) == 0 || float64(f.Extra) > 1.5*worst.delay() {
		return f, charge
	}
	h := t.holdup(worst)
	f, charge := r.heldUp(&h)
	if f.Written == 0 && h.holder() == someRanks {
		return Finding{}, losses{}
	}
	period, regular := worst.period()
	f.Times, f.Period = len(worst.list), profile.Seconds(period)
	every := "every " + seconds(period)
	if !regular {
		every = seconds(period) + " apart on average"
	}
	f.Evidence = fmt.Sprintf("The main loop stalled %s times %s, %s and for %s each, in which %s.",
		count(f.Times), during(*f.When), every, seconds(h.delay/float64(f.Times)), h.who(&f))
	if f.Written > 0 {
		f.Evidence += fmt.Sprintf(" Each time %s was written to files.", size(h.written/float64(f.Times)))
	} else {
		f.Evidence += " No output to files was seen in the stalls."
	}
	f.Advice = adviceOnStalls(&f, h.holder())
	return f, r.unlessStarved(&f, h.delay, charge)
}

// ofOneKind keeps only the dips that write files, if they have most of the delay, or else those in rhythm.
// The others would spoil their count and period.
func (t *timeline) ofOneKind(ds dips) dips {
	writing := dips{slices.DeleteFunc(slices.Clone(ds.list), func(d dip) bool { return !t.wrote(t.tally(d.intervals)) }), ds.ordinary}
	if len(writing.list) >= 2 && writing.delay() > ds.delay()/2 {
		return writing
	}
	return ds.inRhythm()
}

// recur reports whether dips are a habit of the program. Files tell that, or else a rhythm, which takes the more dips to show the shallower they are.
func (t *timeline) recur(ds dips, l loop) bool {
	n := len(ds.list)
	if n < 2 || l.steps > 0 && 3*float64(n) > l.steps {
		return false // what happens in most steps is no stall
	}
	h := t.holdup(ds)
	writing := !slices.ContainsFunc(ds.list, func(d dip) bool { return !t.wrote(t.tally(d.intervals)) })
	if usual := t.tally(ds.ordinary); l.steps > 0 && t.wrote(h.tally) && writing && h.written/h.length > 4*usual.written/usual.length {
		return true
	}
	_, regular := ds.period()
	return regular && t.lengthen(ds, l) && (h.deep && n >= 3 || n >= 8)
}

func adviceOnStalls(f *Finding, by holder) (advice string) {
	switch {
	case f.Written > 0 && by == allRanks:
		advice = "Write less often or less, in binary, or from a thread while the ranks go on. Or write to faster storage, such as a node's own disk."
	case f.Written > 0:
		advice = "Let every rank write its own part, in binary, with collective MPI-IO, parallel HDF5 or PnetCDF. Or write less often, or from a thread while the ranks go on."
	case by == inMPI:
		advice = "See what the program exchanges at that period, such as gathered output or a new division of the domain, and do it less often or with less data."
	default:
		advice = "See what the program does at that period, such as output, diagnostics or rebuilding a list. Share that work among the ranks, or do it less often."
	}
	if by == fewRanks {
		advice += fmt.Sprintf(" Giving %s less of the domain will not help: it would slow the steps between the stalls.", f.Who().Phrase())
	}
	return advice
}
