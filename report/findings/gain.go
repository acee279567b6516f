package findings

import "goipm/report/profile"

// gain returns how much shorter the run would be if a finding's advice worked in full.
func (r *run) gain(f *Finding, charge losses) profile.Value {
	if f.Gain != (profile.Value{}) {
		if f.When != nil && charge[useful] == 0 { // an earlier kind may have had some of it
			f.Gain.Number = min(f.Gain.Number, charge.sum()*r.runtime)
		}
		return f.Gain
	}
	var gain float64
	switch f.Kind {
	case "load_imbalance", "one_rank_io", "late_sender", "late_receiver", "wait_at_collective", "many_small_messages", "transfer_bound",
		"bad_binding", "shared_cpus", "openmp_imbalance", "fork_join", "profiler_cost", "startup":
		gain = charge.sum() * r.runtime // the lost time would be spread over all cores, or be gone from all
	case "slow_host": // its work would not move to the others
		gain = r.work.Max - r.Stat(func(row *profile.Row) float64 {
			if f.Ranks.Has(row.Rank) {
				return 0
			}
			return r.workOf(row)
		}).Max
	case "serial_region":
		gain = r.shorterWithout(func(row *profile.Row) float64 {
			t := r.times(row)
			return float64(t.Serial) * (1 - 1/float64(t.Threads))
		}) * charge[serialCode] / r.lost[serialCode]
	case "small_io":
		small := min(charge[useful]*r.runtime*float64(r.pop.Cores)/r.Stat(fileTime).Sum, 1)
		gain = r.shorterWithout(func(row *profile.Row) float64 { return small * fileTime(row) })
	case "excessive_polling":
		return profile.NotMeasured("a rank that no longer polls may wait as long")
	case "idle_cores", "unused_memory":
		return profile.NotMeasured("the run would cost less, but be no shorter")
	case "communication":
		return profile.NotMeasured("waiting was not told from transfer")
	default:
		return profile.NotMeasured("it depends on what is changed")
	}
	return profile.Estimated(max(gain, 0))
}

// shorterWithout returns what the busiest rank's work would fall by without a part of each rank's.
func (r *run) shorterWithout(part func(*profile.Row) float64) float64 {
	return r.work.Max - r.Stat(func(row *profile.Row) float64 { return r.workOf(row) - part(row) }).Max
}
