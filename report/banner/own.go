package banner

import (
	"fmt"
	"slices"
	"strings"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/internal/view"
)

// How much of each list the banner has room for.
const (
	terseFindings = 3
	terseNotes    = 8
	tersePending  = 8
	fullPending   = 64
	fullRows      = 10
	fewRows       = 5
)

// own writes the lines that IPM does not have.
func (p *page) own(full bool) {
	p.commands(full)
	p.blank()
	if about := p.v.AboutPart(); about != "" {
		p.paragraph("", about)
		p.blank()
	}
	p.paragraph("", p.r.Verdict())
	p.efficiencies()
	p.gpuEfficiencies()
	p.phases()
	p.ownCost()
	if polls := p.s.UntimedPolls(); polls != "" {
		p.paragraph("", polls)
	}
	p.findings(full)
	p.pending(full)
	if full {
		p.details()
	}
	p.notes(full)
	if p.r.LogPath != "" {
		p.heading("log       : %s", p.r.LogPath)
	}
	p.blank()
	p.rule()
}

// commands lists those of an MPMD job, of which IPM's header has only the first.
func (p *page) commands(full bool) {
	t := p.v.Commands()
	if len(t.Titled()) == 0 {
		return
	}
	shown := t.Len
	if !full {
		shown = min(shown, fullRows)
	}
	p.heading("Commands")
	for row := range shown {
		p.line("  %-16s %s", t.At(row, "ranks").Ranks().Phrase()+":", t.At(row, "command").String())
	}
	if shown < t.Len {
		p.line("  and %d more, which IPM_REPORT=full lists", t.Len-shown)
	}
}

// otherSubjects lists the tables that have no layout here.
func (p *page) otherSubjects() {
	for _, subject := range p.v.Subjects {
		if !subject.InBanner {
			continue
		}
		for _, t := range subject.Tables(p.v) {
			p.plain(t)
		}
	}
}

// plain lists the first rows of a table that people are to see.
func (p *page) plain(t *tab.Table) {
	if text := t.Text(fullRows); text != "" && len(t.Titled()) > 0 {
		p.blank()
		for line := range strings.Lines(text) {
			p.line("%s", strings.TrimSuffix(line, "\n"))
		}
	}
}

func (p *page) efficiencies() {
	t := p.v.TellingEfficiencies()
	p.heading("%-36s %9s %15s", "POP metrics (1.00 is ideal)", "additive", "multiplicative")
	var reasons, ranges []string
	for row := range t.Len {
		metric, additive, multiplicative := t.At(row, "metric"), t.At(row, "additive").Value(), t.At(row, "multiplicative").Value()
		remark := ""
		if additive.Known && p.r.POP.Part != "" {
			remark = "  (some ranks)"
		} else if additive.Estimate {
			remark = "  (estimated)"
		}
		if between := view.RangeOf(t, row, "multiplicative", func(x float64) string { return fmt.Sprintf("%.2f", x) }); between != "" {
			ranges = append(ranges, metric.String()+" "+between)
		}
		p.line("%-33s %12s %15s%s", strings.Repeat("  ", metric.Indent)+metric.Shown, additive.Text("%.2f"), multiplicative.Text("%.2f"), remark)
		if reason := multiplicative.Reason; !multiplicative.Known && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if len(ranges) > 0 {
		p.paragraph("range (multiplicative): ", strings.Join(ranges, ", "))
	}
	for _, reason := range reasons {
		p.paragraph(number.NotMeasured+": ", reason)
	}
	time := p.v.Time()
	if share := time.At(0, "file_io_of_windows").Value().Number; share >= 0.005 {
		p.line("File I/O counts as useful; it took %s of the time.", number.WholePercent(share))
	}
	if startup := time.At(0, "startup").Value().Number; startup >= 0.005 {
		p.line("Start-up took %.2f s, which is in no figure above.", startup)
	}
}

func (p *page) phases() {
	if brief := p.v.For("Phases").PhasesInBrief(); brief != "" {
		p.heading("phases    : %s", brief)
	}
}

// ownCost warns of a cost that shows in the figures above it.
func (p *page) ownCost() {
	const share, seconds = 0.02, 1e-3
	costs := p.v.Costs()
	row := costs.Find("cost", "share")
	if row < 0 {
		return
	}
	mean, most := costs.At(row, "mean").Value(), costs.At(row, "max").Value()
	if !most.Known || most.Number <= share || most.Number*float64(p.s.Wall()) < seconds {
		return
	}
	text := "goipm's own cost was about " + number.WholePercent(min(mean.Number, 1)) + " of the run"
	if most.Number > 1.5*mean.Number {
		text += " (" + number.WholePercent(min(most.Number, 1)) + " on one rank)"
	}
	p.paragraph("", text+". It is part of the times above, and no fault of the program.")
}

func (p *page) findings(full bool) {
	t := p.v.Findings()
	for row := range t.Len {
		warns := p.r.Findings[row].Warns()
		if !full && row >= terseFindings && !warns {
			continue
		}
		text := func(key string) string { return t.At(row, key).Show().Text }
		severity, about := t.At(row, "severity").Value(), ""
		if severity.Estimate {
			about = "an estimated "
		}
		p.blank()
		title := text("title")
		if !warns {
			title += fmt.Sprintf(": %s%s of the %s", about, number.WholePercent(severity.Number), p.r.Findings[row].Resource())
		}
		p.paragraph(fmt.Sprintf("%d. ", row+1), title)
		p.paragraph("   where: ", text("where"))
		p.paragraph("   ranks: ", text("ranks"))
		if cause := p.r.Findings[row].Cause; row > 0 || !cause.Named() || !strings.Contains(p.r.Verdict(), cause.Text) {
			p.paragraph("   cause: ", text("cause_text"))
		} else {
			p.paragraph("   cause: ", cause.Chain())
		}
		if gain := t.At(row, "gain_seconds"); gain.IsNumber() {
			p.paragraph("   gain : ", "about "+number.Seconds(gain.Value().Number))
		}
		p.paragraph("   why  : ", text("evidence"))
		p.paragraph("   try  : ", text("advice"))
	}
}

func (p *page) pending(full bool) {
	t, limit := p.v.Pending(), tersePending
	if t.Len == 0 {
		return
	}
	if full {
		limit = fullPending
	}
	p.heading("Calls that had not returned")
	rows := t.First(limit) // those that had waited longest
	slices.Sort(rows)
	for _, row := range rows {
		text := fmt.Sprintf("%s (time %s)", t.At(row, "call"), number.NotMeasured)
		if time := t.At(row, "seconds"); time.IsNumber() {
			text = fmt.Sprintf("%s for %.2f s", t.At(row, "call"), figure{time})
		}
		if site := t.At(row, "site"); !site.IsBlank() {
			text += " at " + site.String()
		}
		if peers := t.At(row, "peers").String(); peers != "" {
			text += ", waiting for " + peers
		}
		p.paragraph(fmt.Sprintf("  rank %s: ", t.At(row, "rank")), text)
	}
	if more := t.Len - limit; more > 0 {
		p.line("  and %d more", more)
	}
}

func (p *page) notes(full bool) {
	t := p.v.Warnings()
	shown := t.Len
	if !full && t.Len > terseNotes+1 {
		shown = terseNotes
	}
	if t.Len > 0 {
		p.blank()
	}
	for row := range shown {
		p.paragraph("warning   : ", t.At(row, "warning").String())
	}
	if shown < t.Len {
		p.paragraph("warning   : ", fmt.Sprintf("there are %d more; goipm parse --full lists them", t.Len-shown))
	}
}
