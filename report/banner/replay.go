package banner

import (
	"fmt"

	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
)

// replayRows is how much of each list the banner has room for.
const replayRows = 5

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
	replay := p.r.Replay.ByLine(p.s)
	p.criticalPath(&replay.Path)
	if len(replay.Unmodelled) > 0 {
		p.heading("Calls that the replay could not fully model")
	}
	for _, u := range replay.Unmodelled {
		p.paragraph("  ", fmt.Sprintf("%s, %d calls, %.2f s: %s", u.Call, u.Count, u.Time, u.Reason))
	}
}

func (p *page) criticalPath(path *profile.CriticalPath) {
	p.heading("Critical path: %.2f s of computing and %.2f s in MPI", path.Compute, path.MPI)
	for _, rank := range path.Ranks[:min(len(path.Ranks), replayRows)] {
		p.line("  %5.1f%%  on rank %d", 100*profile.Share(rank.Time, path.Length()), rank.Rank)
	}
	for _, site := range path.Sites[:min(len(path.Sites), replayRows)] {
		where := "in"
		if site.Compute > site.MPI {
			where = "before"
		}
		text := where + " " + findings.Place(p.s, site.SiteCall)
		p.paragraph(fmt.Sprintf("  %5.1f%%  ", 100*profile.Share(max(site.Compute, site.MPI), path.Length())), text)
	}
}
