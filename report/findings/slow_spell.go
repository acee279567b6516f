package findings

import (
	"fmt"
	"slices"
)

// slowSpell is charged the few dips in which a main loop was slow for a while.
func slowSpell(r *run) (Finding, losses) {
	const mostSpells = 3
	t := &r.time
	var worst dips
	for _, l := range t.loops() {
		ds := t.dipsOf(l, len(l.intervals))
		passing := 2*t.tally(ds.ordinary).length > t.tally(l.intervals).length-ds.delay() // most steps lie outside
		if len(ds.list) <= mostSpells && t.lengthen(ds, l) && passing && ds.delay() > worst.delay() {
			worst = ds
		}
	}
	if len(worst.list) == 0 {
		return Finding{}, losses{}
	}
	h := t.holdup(worst)
	f, charge := r.heldUp(&h)
	by, files := h.holder(), h.files*float64(len(r.Rows))/float64(max(f.Ranks.Len(), 1)) > h.delay/4 || f.Written > 0 && h.deep
	if !files && by == allRanks {
		return Finding{}, losses{}
	}
	crowded := !files && (r.named["shared_cpus"] || r.named["oversubscribed"] || r.named["bad_binding"] || r.withoutCPU(f.Ranks, h.delay))
	if crowded {
		charge = r.onlyImbalance(charge)
	}
	rank, _ := most(h.ranks)
	if (crowded || len(worst.list) > 1) && by == fewRanks && rank == r.work.MaxRank && h.waiting < (r.work.Max-r.work.Mean())/2 {
		return Finding{}, losses{} // these are only the worst steps of a rank that is late throughout
	}
	// Within a loop the parts of the code keep their mix, so the comparison of those parts holds for the spell.
	moreWork := !crowded && by == fewRanks && (h.deep || r.pace.judged && r.pace.share < 1.0/3 && rank == r.work.MaxRank)
	if f.Pervasive = !files && !moreWork; f.Pervasive && max(r.left[imbalance], r.left[serialisation], r.left[transfer], r.left[undivided]) < Threshold {
		return Finding{}, losses{} // the machine's moods are a finding only where they would be taken for another
	}
	longest := slices.MaxFunc(worst.list, byDelay)
	*f.When, f.Times = t.span(longest.intervals), len(worst.list)
	also := [mostSpells]string{"", ", and in one other spell", ", and in two other spells"}[f.Times-1]
	f.Evidence = fmt.Sprintf("The main loop was slow %s%s. It lost %s, in which %s.", during(*f.When), also, seconds(h.delay), h.who(&f))
	const again = "Run again before changing the program. "
	switch {
	case files:
		f.Evidence += fmt.Sprintf(" In that time %s was read from files and %s written.", size(h.read), size(h.written))
		f.Advice = "If the program reads or writes more at that point, let every rank do its own part, in binary, or do it in a thread while the ranks go on. " +
			"If not, the file system was slow for a while."
	case crowded:
		f.Evidence += " Ranks were short of CPUs in this run, which can do that."
		f.Advice = "Run again on cores that are free, before changing the program."
	case by == inMPI:
		f.Advice = again + "If the spell moves or is gone, other jobs had the network. If it comes at the same step, see what the program exchanges there."
	case moreWork:
		f.Advice = again + "If the spell comes at the same step on the same ranks, share the work that they do there among all. Another division of the domain for the whole run would slow the other steps."
	default:
		f.Evidence += " A core that was slower for a while would do that."
		f.Advice = again + "If the spell moves or is gone, the cause is the machine: clock speeds, shared hardware threads or a virtual machine's neighbours."
	}
	return f, charge
}
