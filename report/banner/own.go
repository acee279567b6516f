package banner

import (
	"fmt"
	"slices"
	"strings"

	"goipm/report/pop"
	"goipm/report/profile"
)

// How much of each list the terse banner has room for.
const (
	terseFindings = 3
	terseNotes    = 8
	tersePending  = 8
	fullPending   = 64
	fullSites     = 10
)

// own writes the lines that IPM does not have.
func (p *page) own(full bool) {
	p.blank()
	p.paragraph("", p.r.Verdict())
	p.efficiencies()
	p.findings(full)
	p.pending(full)
	if full {
		p.waitsSection()
		p.replaySection()
		p.openMPSection()
		p.ioSection()
		p.countersSection()
		p.selfSection()
	}
	p.notes(full)
	if p.r.LogPath != "" {
		p.heading("log       : %s", p.r.LogPath)
	}
	p.blank()
	p.rule()
}

// shown reports whether a metric can tell anything of this job.
func (p *page) shown(metric pop.Metric) bool {
	e := &p.r.POP
	switch {
	case metric.Key == pop.Parallel:
		return true
	case metric.Key == pop.Thread || metric.Parent == pop.Thread:
		return e.MPIOnly && metric.Key == pop.Thread || e.Cores > len(p.s.Rows)
	default:
		return !p.s.Job.NoMPI
	}
}

func (p *page) efficiencies() {
	e := &p.r.POP
	p.heading("%-36s %9s %15s", "POP metrics (1.00 is ideal)", "additive", "multiplicative")
	var reasons []string
	for _, metric := range pop.Tree() {
		if !p.shown(metric) {
			continue
		}
		title := strings.Repeat("  ", metric.Depth) + metric.Title
		additive, multiplicative := e.Additive[metric.Key], e.Multiplicative[metric.Key]
		if metric.Key == pop.Parallel && e.MPIOnly && additive.Known {
			title += " (MPI only)"
		}
		remark := ""
		if additive.Estimate {
			remark = "  (estimated)"
		}
		p.line("%-33s %12s %15s%s", title, additive.Text("%.2f"), multiplicative.Text("%.2f"), remark)
		if reason := multiplicative.Reason; !multiplicative.Known && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	for _, reason := range reasons {
		p.paragraph("not measured: ", reason)
	}
	if share := e.FileIO; share.Known && share.Number >= 0.005 {
		p.line("File I/O counts as useful; it took %.0f%% of the time.", 100*share.Number)
	}
	if startup := p.seconds(func(row *profile.Row) profile.Seconds { return row.Startup }).Max; startup >= 0.005 {
		p.line("Start-up took %.2f s, which is in no figure above.", startup)
	}
}

func (p *page) findings(full bool) {
	found := p.r.Findings
	if !full {
		found = found[:min(len(found), terseFindings)]
	}
	for i := range found {
		f := &found[i]
		about := ""
		if f.Estimate {
			about = "an estimated "
		}
		p.blank()
		p.paragraph(fmt.Sprintf("%d. ", i+1), fmt.Sprintf("%s: %s%.0f%% of the core time", f.Title, about, 100*f.Severity))
		p.paragraph("   where: ", f.Where(p.s))
		if len(f.Ranks) > 0 {
			p.paragraph("   ranks: ", f.Ranks.String())
		}
		p.paragraph("   why  : ", f.Evidence)
		p.paragraph("   try  : ", f.Advice)
	}
}

func (p *page) pending(full bool) {
	if len(p.s.Pending) == 0 {
		return
	}
	limit := tersePending
	if full {
		limit = fullPending
	}
	p.heading("Calls that had not returned")
	for _, call := range p.s.Pending[:min(len(p.s.Pending), limit)] {
		text := fmt.Sprintf("%s for %.2f s", call.Call, call.For)
		if call.Site != (profile.SiteKey{}) {
			text += " at " + p.s.Describe(call.Site)
		}
		if peers := call.Waited(); len(peers) > 0 {
			text += ", waiting for " + profile.RanksOf(peers...).Phrase()
		}
		p.paragraph(fmt.Sprintf("  rank %d: ", call.Rank), text)
	}
	if more := len(p.s.Pending) - limit; more > 0 {
		p.line("  and %d more", more)
	}
}

func (p *page) notes(full bool) {
	notes := p.s.Notes()
	if more := len(notes) - terseNotes; !full && more > 1 {
		notes = append(notes[:terseNotes], fmt.Sprintf("there are %d more; goipm parse --full lists them", more))
	}
	if len(notes) > 0 {
		p.blank()
	}
	for _, note := range notes {
		p.paragraph("warning   : ", note)
	}
}
