package findings

import (
	"fmt"

	"goipm/report/profile"
)

func serialRegion(r *run) (Finding, losses) {
	serial := r.Stat(func(row *profile.Row) float64 { return float64(r.times(row).Serial) })
	threads := r.Stat(func(row *profile.Row) float64 { return float64(r.times(row).Threads) })
	f := Finding{
		Ranks: r.heavy(func(row *profile.Row) float64 {
			t := r.times(row)
			return float64(t.Serial) * float64(t.Threads-1)
		}),
		Evidence: fmt.Sprintf("The average rank computed for %s of %s outside parallel regions, on one of its %s threads.",
			seconds(serial.Mean()), seconds(r.runtime), count(threads.Max)),
		Advice: "Put the loops between the parallel regions into them; IPM_SAMPLE=1000 shows which functions they are. Until then, run fewer threads",
	}
	if r.Job.NoMPI {
		f.Advice += "."
	} else {
		f.Advice += " and more ranks."
	}
	// Serial code has no site of its own. The longest parallel region shows where the threads' work is.
	if key, region := r.parallelRegion(func(p *profile.ParallelTotal) float64 { return p.Wall.Sum }); region != nil {
		f.Site = key
		f.Evidence += " The site is that of the longest parallel region."
	}
	return f, losses{serialCode: r.left[serialCode]}
}
