package findings

import (
	"fmt"

	"goipm/report/profile"
)

func loadImbalance(r *run) (Finding, losses) {
	f := r.imbalanceSite()
	r.blameHeavy(&f, r.workOf)
	f.Evidence = fmt.Sprintf("Rank %d computed for %s, the average rank for %s and the least loaded (rank %d) for %s.",
		r.work.MaxRank, seconds(r.work.Max), seconds(r.work.Mean()), r.work.MinRank, seconds(r.work.Min))
	if reason := r.GPUUnseen(); reason != "" {
		f.Evidence += " That may be the time of its kernels, since waiting for the GPU is not measured: " + reason + "."
	} else if waited := gpuTime(r.Row(r.work.MaxRank)); waited > Threshold*r.runtime {
		f.Evidence += fmt.Sprintf(" Those times include that in the GPU's runtime, %s on rank %d, which does not explain the difference.", seconds(waited), r.work.MaxRank)
	}
	excess := func(region *profile.RegionTotal) float64 {
		return region.Useful.Max - region.Useful.Over(len(r.Rows)).Mean()
	}
	ofCall := f.Region
	f.Region = r.innermost(func(region *profile.RegionTotal) bool {
		return f.Ranks.Has(region.Useful.MaxRank) && excess(region) > (r.work.Max-r.work.Mean())/2
	})
	if f.Region != "" {
		f.RegionOfWork = f.Call != "" && f.Region != ofCall
		f.Evidence += fmt.Sprintf(" In region %s the difference from the average is %s.", profile.RegionName(f.Region), seconds(excess(r.Regions[f.Region])))
	}
	if f.Call != "" {
		f.Evidence += fmt.Sprintf(" The others waited mostly in %s.", f.Call)
	}
	f.Advice = fmt.Sprintf("Move work from %s to the others: divide the domain by cost and not by size, or switch on the program's load balancing. "+
		"A faster network will not help.", f.Who().Phrase())
	if n, long := r.lumps(); n > 0 {
		f.Evidence += fmt.Sprintf(" Most of rank %d's lead lies in only %s of its stretches between calls, of %s on average.", r.work.MaxRank, count(n), seconds(long/float64(n)))
		f.Advice = fmt.Sprintf("See what rank %d does at those points, such as output, diagnostics or rebuilding a list. Share that work among the ranks, or do it less often. "+
			"Giving it less of the domain will not help: it would slow the steps in between.", r.work.MaxRank)
	} else if r.pace.possible && !r.pace.judged {
		f.Advice += " A slower core could cause a difference of this size too, so check first that a second run names the same ranks."
	}
	return f, losses{imbalance: r.left[imbalance]}
}

// imbalanceSite starts a finding at the call in which the ranks with less work waited.
func (r *run) imbalanceSite() Finding {
	ranks := float64(len(r.Rows))
	top, sum := r.heaviest(func(s *site) float64 { return max(float64(s.Wait)/ranks/r.runtime-float64(s.serialised.Sum()), 0) })
	f := Finding{Call: "MPI_Finalize"} // they ended their window early
	switch {
	case r.PartLacksCalls() != "":
		return Finding{}
	case top != nil && sum > r.lost[imbalance]/4:
		f = r.at(top.SiteCall)
	case r.Stat(func(row *profile.Row) float64 { return float64(row.MPI) }).Mean() > r.lost[imbalance]*r.runtime/2:
		f = r.at(r.longestCall())
	}
	f.AtCall = OthersWait
	return f
}

// imbalanceFrom returns the imbalance that would be gone without some part of each rank's work.
func (r *run) imbalanceFrom(part func(*profile.Row) float64) float64 {
	without := r.Stat(func(row *profile.Row) float64 { return r.workOf(row) - part(row) })
	return r.lost[imbalance] - (without.Max-without.Mean())/r.runtime
}
