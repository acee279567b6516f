package view

import (
	"fmt"
	"maps"
	"slices"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/findings"
	"goipm/report/profile"
)

func pendingTables(v *View) []*tab.Table { return []*tab.Table{v.PendingSites(), v.Pending()} }

func waited(time profile.Seconds) tab.Cell {
	return positive(tab.Float(time), "the time at which the job stopped is not recorded")
}

// Pending has the call that each thread was in when the job stopped. A rank on which the mpi module failed has none.
func (v *View) Pending() *tab.Table {
	type pending = *profile.RankPending
	t := tab.Of("pending", "By rank", pointers(v.s.Pending))
	t.WorstFirst = "seconds"
	t.Label("rank", "Rank", tab.ID, func(p pending) tab.Cell { return tab.Int(p.Rank) })
	t.Label("thread", "Thread", tab.ID, func(p pending) tab.Cell { return tab.Int(p.Thread) })
	t.Named(func(p pending) string { return fmt.Sprintf("rank %d thread %d", p.Rank, p.Thread) })
	t.Add("call", "Function", tab.Code, func(p pending) tab.Cell { return tab.Text(p.Call) })
	t.Add("site", "Call site", tab.Code, func(p pending) tab.Cell { return v.site(p.Site) })
	t.Add("peers", "Waiting for", tab.Words, func(p pending) tab.Cell { return tab.Ranks(profile.RanksOf(p.Waited()...)) })
	t.Add("seconds", "For", tab.Seconds, func(p pending) tab.Cell { return waited(p.For) })
	return t.Table
}

// PendingSites groups those calls by site, the commonest first.
func (v *View) PendingSites() *tab.Table {
	type group struct {
		profile.SiteCall
		threads int
		// Each rank has the longest time for which it waited, or was waited for.
		ranks, peers map[int]profile.Seconds
		longest, sum profile.Seconds
	}
	var groups []*group
	index := map[profile.SiteCall]*group{}
	for _, p := range v.s.Pending {
		key := profile.SiteCall{Site: p.Site, Call: p.Call}
		if index[key] == nil {
			index[key] = &group{SiteCall: key, ranks: map[int]profile.Seconds{}, peers: map[int]profile.Seconds{}}
			groups = append(groups, index[key])
		}
		g := index[key]
		g.threads, g.longest, g.sum, g.ranks[p.Rank] = g.threads+1, max(g.longest, p.For), g.sum+p.For, max(g.ranks[p.Rank], p.For)
		for _, peer := range p.Waited() {
			g.peers[peer] = max(g.peers[peer], p.For)
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return b.threads - a.threads })
	longestFirst := func(times map[int]profile.Seconds) tab.Cell {
		set := profile.RanksOf(slices.Collect(maps.Keys(times))...)
		return ranks(set, set.WorstFirst(func(rank int) float64 { return float64(times[rank]) }))
	}
	t := tab.Of("pending_sites", "By call site", groups)
	t.Named(func(g *group) string { return findings.Place(v.s, g.SiteCall) })
	t.Label("call", "Function", tab.Code, func(g *group) tab.Cell { return tab.Text(g.Call) })
	t.Label("site", "Call site", tab.Code, func(g *group) tab.Cell { return v.site(g.Site) })
	t.Add("threads", "Threads", tab.Count, func(g *group) tab.Cell { return tab.Int(g.threads) })
	t.Add("ranks", "Ranks", tab.Words, func(g *group) tab.Cell { return longestFirst(g.ranks) })
	t.Add("peers", "Waiting for", tab.Words, func(g *group) tab.Cell { return longestFirst(g.peers) })
	t.Add("longest", "Longest", tab.Seconds, func(g *group) tab.Cell { return waited(g.longest) })
	t.Add("share", "Of the run", tab.Share, func(g *group) tab.Cell {
		return v.ofRun(float64(g.sum), len(v.s.Rows)).If(g.sum > 0 && InWindow(g.Call))
	})
	return t.Table
}

// withoutPending warns that a table of calls lacks those that had not returned.
func (v *View) withoutPending(t *tab.Table) {
	var sum profile.Seconds
	for _, p := range v.s.Pending {
		sum += p.For
	}
	if sum > 0 {
		t.Warnings = append(t.Warnings, fmt.Sprintf("This leaves out %s that had not returned, which had taken %s in all.",
			number.Plural(len(v.s.Pending), "call"), number.Seconds(sum)))
	}
}

// OutsideMPI returns the ranks that did not run to their end, and are known to have been in no call of MPI.
func (v *View) OutsideMPI() profile.RankSet {
	inCall := map[int]bool{}
	for _, p := range v.s.Pending {
		inCall[p.Rank] = true
	}
	return v.s.Ranks(func(row *profile.Row) bool { return row.Unfinished && !row.MPIOff && !inCall[row.Rank] })
}
