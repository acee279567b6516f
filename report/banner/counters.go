package banner

import "goipm/report/profile"

func (p *page) gflops() string { return p.s.Counters.GFlops(p.s.Wall()).Text("%.2f") }

func (p *page) countersSection() { p.regionCounters(profile.WholeRun) }

func (p *page) regionCounters(path string) {
	events := p.s.Counters.Events()
	if len(events) == 0 {
		return
	}
	p.heading("%-34s %19s", "Counters", "[total]")
	for _, event := range events {
		total, _ := p.s.Counters.Count(path, event)
		remark := ""
		if total.Estimate {
			remark = "  (estimated)"
		}
		p.line("  %-32s %19s%s", event, total.Text("%.0f"), remark)
	}
}
