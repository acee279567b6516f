package banner

import "goipm/report/pop"

func (p *page) replaySection() {
	if !p.r.Waits.Replayed {
		return
	}
	estimate := p.r.EstimatedPOP()
	p.heading("%-33s %12s %15s", "Replay of the trace (additive)", "replayed", "estimated")
	for _, metric := range pop.Tree() {
		if metric.Parent == pop.Communication {
			p.line("  %-31s %12s %15s", metric.Title, p.r.POP.Additive[metric.Key].Text("%.2f"), estimate.Additive[metric.Key].Text("%.2f"))
		}
	}
}
