package xmllog

import (
	"goipm/report/profile"
)

// This file has IPM's own spelling of counters. goipm's record needs no code.

// gigaflop returns the operations that counters holds; 0, as IPM has it, if they were not counted.
func gigaflop(r *profile.Rank, counters *profile.Counters) float64 {
	if counters == nil || len(counters.Counts) == 0 {
		return 0
	}
	var s profile.Summary
	s.Add(&profile.Rank{Wall: r.Wall, Regions: []profile.Region{{Name: profile.NoRegion}}, Counters: counters})
	return s.Counters.GFlops(1).Number
}

// countsByRegion sums each event into the region that is shown for it.
func countsByRegion(r *profile.Rank, shown shownRegions) [][]profile.Count {
	counts := make([][]profile.Count, len(r.Regions))
	if r.Counters == nil {
		return counts
	}
	at := map[profile.Count]int{}
	for _, count := range r.Counters.Counts {
		if count.Region < 0 || count.Region >= len(counts) {
			continue
		}
		key := profile.Count{Event: count.Event, Region: shown.owner[count.Region]}
		if _, ok := at[key]; !ok {
			at[key] = len(counts[key.Region])
			counts[key.Region] = append(counts[key.Region], profile.Count{Event: count.Event})
		}
		counts[key.Region][at[key]].Total += count.Total
	}
	return counts
}

func (w *writer) hpm(r *profile.Rank, counts []profile.Count) {
	if len(counts) == 0 {
		return
	}
	w.open("hpm").text("api", "perf").int("ncounter", int64(len(counts))).int("eventset", 0).
		float("gflop", gigaflop(r, &profile.Counters{Counts: counts})).children()
	for _, count := range counts {
		w.open("counter").text("name", count.Event).raw(" > ").integer(count.Total).raw(" ").close("counter")
	}
	w.close("hpm")
}

// ipmCounters reads an <hpm>.
func (d *Reader) ipmCounters(region int) {
	for depth := d.depth(); d.child(depth); {
		if event := d.textOf("name"); string(d.name) == "counter" && event != "" && event != "(null)" {
			unreadable := d.unreadable
			if total := d.int(d.content()); d.unreadable == unreadable {
				push(d, &d.task.ipm.counts, profile.Count{Event: event, Region: region, Total: total})
			}
		}
	}
}

// counters makes the rank's record from the counters in a log of IPM. IPM 2
// counts a region in the one around it, and 2.0.6 all of them in NoRegion.
func (t *ipmTask) counters(r *profile.Rank) {
	inner := map[profile.Count]int64{}
	for _, count := range t.counts {
		if count.Region > 0 && (r.Regions[count.Region].Parent > 0 || r.Job.Version == IPMVersion) {
			inner[profile.Count{Event: count.Event, Region: r.Regions[count.Region].Parent}] += max(count.Total, 0)
		}
	}
	for _, count := range t.counts {
		if count.Total < 0 || count.Region < 0 {
			r.Warn("the log has impossible counts of events; they were left out")
			continue
		}
		if within := inner[profile.Count{Event: count.Event, Region: count.Region}]; within >= 0 && within <= count.Total {
			count.Total -= within
		}
		if r.Counters == nil {
			r.Counters = &profile.Counters{}
		}
		r.Counters.Counts = append(r.Counters.Counts, count)
	}
}
