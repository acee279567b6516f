package banner

import (
	"fmt"

	"goipm/internal/view"
)

func (p *page) clusters() {
	t := p.v.Clusters()
	if t.Len < 2 {
		return
	}
	p.heading("Ranks that behave alike (seconds of the average rank)")
	gpu, onGPU := "", t.Where(func(row int) bool { return t.At(row, "gpu").Value().Number > 0 }).Len > 0
	if onGPU {
		gpu = fmt.Sprintf(" %10s", "[GPU]")
	}
	p.line("%10s%s %10s  %s", "[compute]", gpu, "[MPI]", "[ranks]")
	for row := range t.Len {
		ranks := t.At(row, "ranks")
		if !ranks.Ranks().Cut() {
			ranks.Shown = "" // in rising order
		}
		if onGPU {
			gpu = fmt.Sprintf(" %10.2f", t.At(row, "gpu").Value().Number)
		}
		p.line("%10.2f%s %10.2f  %s", t.At(row, "compute").Stat().Mean(), gpu, t.At(row, "mpi").Stat().Mean(), figure{ranks})
	}
}

func (p *page) waits() {
	t, method := p.v.Waits(), "replayed"
	if t.Len == 0 {
		return
	}
	if t.At(0, "estimated").IsSet() {
		method = "estimated"
	}
	p.heading("Waiting and transfer by call site (%s)", method)
	p.line("%10s %10s", "[waiting]", "[transfer]")
	p.table(t, fullRows, "%10.2f %10.2f  %s", "wait", "transfer", "")
	p.warnings(t)
}

func (p *page) deficiency() {
	sites, models := p.v.Shortfalls(), p.v.Models()
	if sites.Len == 0 {
		return
	}
	p.heading("Calls that fall furthest short of the model s + r n")
	p.line("%10s %10s", "[achieved]", "[modelled]")
	p.table(sites, fewRows, "%10.2f %10.2f  %s", "achieved", "modelled", "")
	p.line("%14s %14s", "[s]", "[1/r]")
	p.table(models, models.Len, "%14s %14s  %s", "latency", "bandwidth", "")
}

func (p *page) replay() {
	if p.missing("Replay of the trace", p.v.Replay()) || !p.r.Waits.Replayed {
		return
	}
	p.heading("%-33s %12s %15s", "Replay of the trace (additive)", "replayed", "estimated")
	estimate, replayed := p.v.Estimate(), p.v.Efficiencies()
	for row := range estimate.Len {
		if metric := estimate.At(row, "metric"); metric.String() != view.IdealRuntime {
			p.line("  %-31s %12s %15s", metric.Shown,
				replayed.At(replayed.Find("metric", metric.String()), "additive").Value().Text("%.2f"), estimate.At(row, "additive").Value().Text("%.2f"))
		}
	}
	p.criticalPath()
	calls := p.v.Unmodelled()
	if calls.Len > 0 {
		p.heading("Calls that the replay could not fully model")
	}
	for row := range calls.Len {
		p.paragraph("  ", fmt.Sprintf("%s, %s calls, %.2f s: %s", calls.RowName(row), calls.At(row, "count"), figure{calls.At(row, "seconds")}, calls.At(row, "reason")))
	}
}

func (p *page) criticalPath() {
	path, sites := p.v.CriticalPath(), p.v.PathSites()
	p.heading("Critical path: %.2f s of computing and %.2f s in MPI", figure{path.At(0, "compute")}, figure{path.At(0, "mpi")})
	p.table(p.v.PathRanks(), fewRows, "  %5.1f%%  on rank %d", "share%", "rank")
	for row := range min(sites.Len, fewRows) {
		where, share := "in ", sites.At(row, "mpi_share")
		if before := sites.At(row, "compute_share"); before.Value().Number > share.Value().Number {
			where, share = "before ", before
		}
		p.paragraph(fmt.Sprintf("  %5.1f%%  ", scale(share, 100)), where+sites.RowName(row))
	}
}
