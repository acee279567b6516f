package banner

import (
	"fmt"
	"slices"
	"strings"

	"goipm/report/derived"
	"goipm/report/hotspots"
	"goipm/report/profile"
)

func (p *page) gflops() string { return p.s.Counters.GFlops(p.s.Wall()).Text("%.2f") }

func (p *page) countersSection() {
	if len(p.s.Counters.Events()) > 0 {
		reasons := p.counts(profile.WholeRun)
		if joules, watts := derived.Energy(p.s); joules.Known {
			p.line("  %-24s %16s", "energy [J]", joules.Text("%.1f"))
			p.line("  %-24s %16s", "mean power [W]", watts.Text("%.1f"))
		}
		for _, reason := range reasons {
			p.paragraph("  not measured: ", reason)
		}
		for _, note := range derived.Notes(p.s) {
			p.paragraph("  note: ", note)
		}
		p.ranking()
	}
	p.hotFunctions()
}

func (p *page) regionCounters(path string) {
	if len(p.s.Counters.Events()) > 0 {
		p.counts(path)
	}
}

// marked writes a value, with a tilde if it is an estimate.
func marked(v profile.Value, verb string) string {
	if v.Estimate {
		return "~" + v.Text(verb)
	}
	return v.Text(verb)
}

func markedPercent(v profile.Value) string {
	v.Number *= 100
	return marked(v, "%.1f%%")
}

// counts writes the events and what derives from them, and returns why some are not measured.
func (p *page) counts(path string) (reasons []string) {
	p.heading("%-26s %16s %16s", "Counters (~ is estimated)", "[total]", "[useful]")
	for _, event := range p.s.Counters.Events() {
		total, useful := p.s.Counters.Count(path, event)
		if !total.Known {
			p.line("  %-24s %16s", event, notMeasured)
			if !slices.Contains(reasons, total.Reason) {
				reasons = append(reasons, total.Reason)
			}
			continue
		}
		p.line("%s", strings.TrimRight(fmt.Sprintf("  %-24s %16s %16s  %s",
			event, marked(total, "%.0f"), marked(useful, "%.0f"), strings.Join(derived.Marks(p.s, event), ", ")), " "))
	}
	for _, figure := range derived.Wanted(p.s, path) {
		text := marked(figure.Value, "%.2f")
		if figure.Fraction {
			text = markedPercent(figure.Value)
		}
		p.line("  %-24s %33s", figure.Title, text)
	}
	return reasons
}

func (p *page) ranking() {
	gains := derived.Ranking(p.s)
	if len(gains) == 0 || len(gains) == 1 && !gains[0].Margin.Known {
		return
	}
	p.heading("Regions by what tuning their computation could gain")
	p.line("%14s %14s", "<%computation>", "<%margin>")
	for _, gain := range gains[:min(len(gains), fullSites)] {
		p.line("%14s %14s  %s", markedPercent(gain.Share), markedPercent(gain.Margin), profile.RegionName(gain.Path))
	}
}

func (p *page) hotFunctions() {
	if p.s.Samples.Ranks == 0 {
		return
	}
	p.heading("Hot functions")
	if reason := hotspots.Absent(p.s); reason != "" {
		p.paragraph("  not measured: ", reason)
		return
	}
	functions, sum := hotspots.New(p.s).Functions(profile.WholeRun)
	p.line("%10s %9s %10s", "[CPU time]", "[in MPI]", "<%CPU>")
	for _, f := range functions[:min(len(functions), fullSites)] {
		if f.Self.Count > 0 {
			p.line("%10.2f %9.2f %10.2f  %.200s", f.Self.Time, f.InMPI, 100*profile.Share(f.Self.Time, sum.Time), f.Name)
		}
	}
	for _, note := range hotspots.Notes(p.s) {
		p.paragraph("  note: ", note)
	}
}
