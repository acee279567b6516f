package banner

import (
	"goipm/report/findings"
	"goipm/report/table"
)

func (p *page) waitsSection() {
	p.clusters()
	p.waitStates()
	p.deficiency()
}

func (p *page) clusters() {
	if len(p.r.Clusters) < 2 {
		return
	}
	p.heading("Ranks that behave alike (seconds of the average rank)")
	p.line("%10s %10s  %s", "[compute]", "[MPI]", "[ranks]")
	for _, c := range p.r.Clusters {
		p.line("%10.2f %10.2f  %s", c.Compute.Mean(), c.MPI.Mean(), c.Ranks)
	}
}

func (p *page) waitStates() {
	split := p.r.Waits.ByLine(p.s)
	keys := split.ByTime()
	if len(keys) == 0 {
		return
	}
	method := "estimated"
	if split.Replayed {
		method = "replayed"
	}
	p.heading("Waiting and transfer by call site (%s)", method)
	p.line("%10s %10s", "[waiting]", "[transfer]")
	for _, key := range keys[:min(len(keys), fullSites)] {
		p.line("%10.2f %10.2f  %s", split.Sites[key].Wait, split.Sites[key].Transfer, findings.Place(p.s, key))
	}
}

func (p *page) deficiency() {
	const shown = fullSites / 2
	d := p.r.Split.ByLine(p.s).Deficiency
	if len(d.Shortfalls) == 0 {
		return
	}
	p.heading("Calls that fall furthest short of the model s + r n")
	p.line("%10s %10s", "[achieved]", "[modelled]")
	for _, short := range d.Shortfalls[:min(len(d.Shortfalls), shown)] {
		p.line("%10.2f %10.2f  %s", short.Achieved, short.Modelled, findings.Place(p.s, short.SiteCall))
	}
	p.line("%14s %14s", "[s]", "[1/r]")
	for _, model := range d.Models {
		p.line("%14s %14s  %s", table.Value(model.Latency, table.Seconds).Text, table.Value(model.Bandwidth(), table.Bandwidth).Text, model.Name)
	}
}
