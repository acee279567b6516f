package html

import (
	"slices"
	"strings"

	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// pendingSection shows the calls that a job was in when it stopped.
func pendingSection(r *analysis.Report) []page.Block {
	s := r.Summary
	if len(s.Pending) == 0 {
		return nil
	}
	type group struct {
		ranks, peers []int
		longest      profile.Seconds
	}
	groups := map[profile.SiteCall]*group{}
	each := table.Table{Title: "By rank", Columns: []string{"Rank", "Thread", "Function", "Call site", "Waiting for", "For"}}
	inCall := map[int]bool{}
	for _, p := range s.Pending {
		g := profile.At(&groups, profile.SiteCall{Site: p.Site, Call: p.Call})
		g.ranks, g.peers, g.longest = append(g.ranks, p.Rank), append(g.peers, p.Peers...), max(g.longest, p.For)
		inCall[p.Rank] = true
		each.Add(table.ID(p.Rank), table.ID(p.Thread), table.Code(p.Call), table.Code(s.Describe(p.Site)),
			table.Text(rankSet(p.Peers).String()), waited(p.For))
	}
	each.SortFalling(5)

	blocks := []page.Block{page.Paragraph("The MPI call that each rank was in when its state was read. In a job that hung, " +
		"look first at the ranks that are somewhere else than the rest, and at ranks that wait for each other.")}
	if outside := s.Ranks(func(row *profile.Row) bool { return row.Unfinished && !inCall[row.Rank] }); len(outside) > 0 {
		blocks = append(blocks, page.Warning("In no MPI call, so computing, blocked elsewhere or crashed: "+outside.Phrase()+"."))
	}
	if len(groups) == len(s.Pending) {
		each.Title = ""
		return append(blocks, page.Table(each))
	}
	together := table.Table{Title: "By call site", Columns: []string{"Function", "Call site", "Threads", "Ranks", "Waiting for", "Longest"}}
	for key, g := range groups {
		together.Add(table.Code(key.Call), table.Code(s.Describe(key.Site)), table.Count(len(g.ranks)),
			table.Text(rankSet(g.ranks).String()), table.Text(rankSet(g.peers).String()), waited(g.longest))
	}
	together.SortFalling(2)
	return append(blocks, page.Table(together), page.Table(each))
}

func waited(time profile.Seconds) table.Cell {
	if time <= 0 {
		return table.NotMeasured("the time at which the job stopped is not recorded")
	}
	return table.Seconds(time)
}

// stoppedCard leads the advice for a job that stopped in MPI, since no efficiency matters as much.
func stoppedCard(s *profile.Summary) page.Block {
	ranks := map[profile.SiteCall][]int{}
	var commonest profile.SiteCall
	for _, p := range s.Pending {
		key := profile.SiteCall{Site: p.Site, Call: p.Call}
		if ranks[key] = append(ranks[key], p.Rank); len(ranks[key]) > len(ranks[commonest]) {
			commonest = key
		}
	}
	// Only the job's state shows a cycle, so the log has it as a warning.
	deadlock := ""
	if i := slices.IndexFunc(s.Warnings, func(w profile.Warning) bool { return strings.HasPrefix(w.Text, "deadlock") }); i >= 0 {
		deadlock = sentence(s.Warnings[i].Text)
	}
	return page.Card{
		Title: "The job stopped inside MPI", Evidence: deadlock,
		Where: []page.Fact{
			{Value: table.Text(rankSet(ranks[commonest]).Phrase())}, {Label: "in", Value: table.Code(commonest.Call)}, {Label: "at", Value: table.Code(s.Describe(commonest.Site))},
		},
		Advice: "If it hung, start with Pending calls, below: it shows the call that each rank was in, and whom it waited for.",
	}
}
