package findings

import (
	"fmt"

	"goipm/report/pop"
	"goipm/report/profile"
)

func serialRegion(r *run) (Finding, losses) {
	if r.GPUUnseen() != "" { // the serial code may be nothing but waiting for the device
		return Finding{}, losses{}
	}
	serial := r.Stat(func(row *profile.Row) float64 { return float64(r.times(row).Serial) })
	threads := r.Stat(func(row *profile.Row) float64 { return float64(r.times(row).Threads) })
	f := Finding{
		AtCall: ComputingBefore,
		Evidence: fmt.Sprintf("The average rank computed for %s of %s outside parallel regions, on one of its %s threads.",
			seconds(serial.Mean()), seconds(r.runtime), count(threads.Max)),
		Advice: "Put the loops between the parallel regions into them. Until then, run fewer threads",
	}
	r.blameHeavy(&f, func(row *profile.Row) float64 {
		t := r.times(row)
		return float64(t.Serial) * float64(t.Threads-1)
	})
	if r.Job.NoMPI {
		f.Advice += "."
	} else {
		f.Advice += " and more ranks."
	}
	// Serial code has no site of its own, but the region that follows it has.
	var before profile.Seconds
	for _, region := range pop.ParallelRegions(r.Summary, r.pop) {
		if region.Serial > before {
			f.Site, before = region.Site, region.Serial
		}
	}
	if r.perRank(before) > serial.Mean()/4 {
		f.Evidence += fmt.Sprintf(" Of that, %s came just before this parallel region.", seconds(r.perRank(before)))
	} else {
		f.Site = profile.SiteKey{}
		if last := r.afterComputing(); last != nil {
			f.Site, f.Call = last.Site, last.Call
			f.Evidence += fmt.Sprintf(" Most of the computing came before this %s.", last.Call)
		}
	}
	return f, losses{serialCode: r.left[serialCode]}
}
