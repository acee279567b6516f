package jsonout

import (
	"goipm/report/pop"
	"goipm/report/profile"
)

func (d *document) waits() {
	d.waitStates()
	d.estimate()
	d.deficiency()
	d.clusters()
}

func (d *document) waitStates() {
	split := d.r.Waits.ByLine(d.s)
	if len(split.Sites) == 0 && !split.Ideal.Known {
		d.set("waits", nil)
		return
	}
	var list []map[string]any
	for _, key := range split.ByTime() {
		site := split.Sites[key]
		list = append(list, map[string]any{
			"site": d.site(key.Site), "call": key.Call, "wait": site.Wait, "transfer": site.Transfer, "estimated": !split.Replayed,
			"late_sender": site.LateSender, "late_receiver": site.LateReceiver, "at_collective": site.AtCollective,
			"waited_for": rankRanges(site.Cause),
		})
	}
	d.set("waits", list)
}

// estimate is there with or without a trace, so that the two can be compared.
func (d *document) estimate() {
	e := d.r.EstimatedPOP()
	split := func(scheme pop.Scheme) map[pop.Key]*float64 {
		return map[pop.Key]*float64{pop.Serialisation: number(scheme[pop.Serialisation]), pop.Transfer: number(scheme[pop.Transfer])}
	}
	d.set("estimate", map[string]any{"ideal_seconds": number(d.r.Split.Ideal), "additive": split(e.Additive), "multiplicative": split(e.Multiplicative)})
}

func (d *document) deficiency() {
	deficiency := d.r.Split.ByLine(d.s).Deficiency
	if len(deficiency.Models) == 0 {
		d.set("deficiency", nil)
		return
	}
	models, sizes, sites := []map[string]any{}, []map[string]any{}, []map[string]any{}
	for _, m := range deficiency.Models {
		models = append(models, map[string]any{"name": m.Name, "latency": number(m.Latency), "seconds_per_byte": number(m.PerByte), "sizes": m.Sizes})
	}
	for _, s := range deficiency.Sizes {
		sizes = append(sizes, map[string]any{
			"call": s.Call, "up_to": s.Limit, "model": s.Model, "count": s.Count, "fastest": s.Fastest, "achieved": s.Achieved, "modelled": s.Modelled,
		})
	}
	for _, s := range deficiency.Shortfalls {
		sites = append(sites, map[string]any{"call": s.Call, "site": d.site(s.Site), "count": s.Count, "achieved": s.Achieved, "modelled": s.Modelled})
	}
	d.set("deficiency", map[string]any{"models": models, "sizes": sizes, "sites": sites})
}

func (d *document) clusters() {
	var list []map[string]any
	for _, c := range d.r.Clusters {
		list = append(list, map[string]any{
			"ranks": rankRanges(c.Ranks), "size": c.Ranks.Len(), "compute": spreadOf(c.Compute), "mpi": spreadOf(c.MPI),
			"file_io": number(c.FileIO), "idle": number(c.Idle),
		})
	}
	d.set("clusters", list)
}

// rankRanges writes a set as pairs of first and last rank.
func rankRanges(set profile.RankSet) [][2]int {
	ranges := [][2]int{}
	for _, r := range set {
		ranges = append(ranges, [2]int{r.First, r.Last})
	}
	return ranges
}
