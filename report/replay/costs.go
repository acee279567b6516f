package replay

import (
	"maps"
	"slices"

	"goipm/report/profile"
	"goipm/report/replay/trace"
)

const (
	costSteps     = 1000
	mostCostSites = 1024 // those that come later are summed as otherSites
	otherSites    = -1
)

// costs sums each site's time by steps of the run.
type costs struct {
	step  float64
	sites map[int]*[costSteps]struct{ time, waiting float64 }
}

func (c *costs) add(activity profile.Activity, site int, start, end, share float64) {
	steps := c.sites[site]
	if steps == nil {
		if len(c.sites) >= mostCostSites {
			site = otherSites
		}
		steps = profile.At(&c.sites, site)
	}
	for i := int(min(max(start/c.step, 0), costSteps)); i < costSteps && float64(i)*c.step < end; i++ {
		time := share * max(min(end, float64(i+1)*c.step)-max(start, float64(i)*c.step), 0)
		if steps[i].time += time; activity == profile.Waiting {
			steps[i].waiting += time
		}
	}
}

func (c *costs) result(t *trace.Trace) (list []profile.SiteCosts) {
	for _, site := range slices.Sorted(maps.Keys(c.sites)) {
		one := profile.SiteCosts{Time: make([]float32, costSteps), Waiting: make([]float32, costSteps)}
		if site != otherSites {
			one.Site = t.Sites[site]
		}
		for i, step := range c.sites[site] {
			one.Time[i], one.Waiting[i] = float32(step.time), float32(step.waiting)
		}
		list = append(list, one)
	}
	return list
}
