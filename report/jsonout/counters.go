package jsonout

import "goipm/report/profile"

func (d *document) counters() {
	d.set("counters", d.regionCounters(profile.WholeRun))
	d.set("gflops", number(d.s.Counters.GFlops(d.s.Wall())))
}

func (d *document) regionCounters(path string) map[string]*float64 {
	totals := map[string]*float64{}
	for _, event := range d.s.Counters.Events() {
		total, _ := d.s.Counters.Count(path, event)
		totals[event] = number(total)
	}
	return totals
}
