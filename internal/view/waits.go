package view

import (
	"cmp"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/clusters"
	"goipm/report/findings"
	"goipm/report/profile"
)

func waitTables(v *View) []*tab.Table {
	return []*tab.Table{v.Waits(), v.Clusters(), v.Models(), v.Shortfalls(), v.SizeGaps()}
}

// siteLabels adds the columns that say which call at which site a row is about.
func siteLabels[T any](v *View, t tab.List[T], callKey string, of func(T) profile.SiteCall) {
	t.Named(func(row T) string { return findings.Place(v.s, of(row)) })
	t.Label(callKey, "Call", tab.Code, func(row T) tab.Cell { return tab.Text(of(row).Call) })
	t.Label("site", "Site", tab.Code, func(row T) tab.Cell { return v.site(of(row).Site) })
}

// WaitRanks is the number of ranks that the times of Waits are summed over.
func (v *View) WaitRanks() int {
	if v.r.Waits.Replayed {
		return len(v.s.Rows)
	}
	return v.entryRanks()
}

// Waits divides each call site's time into waiting and transfer.
func (v *View) Waits() *tab.Table {
	type site = profile.SiteCall
	split := v.split()
	part := func(time profile.Seconds) tab.Cell { return tab.Float(time).Estimated(!split.Replayed && time > 0) }
	whole := func(k site) profile.Seconds { return split.Sites[k].Wait + split.Sites[k].Transfer }
	t := tab.Of("waits", "Waiting and transfer", split.ByTime())
	t.Caption = "Seconds are sums over ranks."
	t.Add("caller", "Caller", tab.Code, v.origin)
	siteLabels(v, t, "call", func(k site) site { return k })
	t.Add("", "Time", tab.Seconds, func(k site) tab.Cell { return tab.Float(whole(k)).Estimated(v.s.UntimedAt(k) > 0) })
	t.Add("", "Waiting", tab.Share, func(k site) tab.Cell { return tab.Ratio(split.Sites[k].Wait, whole(k)) })
	if !split.Replayed {
		t.Add("", "Range", tab.Words, func(k site) tab.Cell {
			share := func(wait profile.Seconds) string { return number.WholePercent(float64(wait / whole(k))) }
			least, most := share(split.Sites[k].LeastWait), share(split.Sites[k].MostWait)
			return tab.Text(least + " to " + most).If(least != most)
		})
	}
	t.Add("wait", "", tab.Seconds, func(k site) tab.Cell { return part(split.Sites[k].Wait) })
	t.Add("wait_least", "", tab.Seconds, func(k site) tab.Cell { return tab.Float(split.Sites[k].LeastWait).If(!split.Replayed) })
	t.Add("wait_most", "", tab.Seconds, func(k site) tab.Cell { return tab.Float(split.Sites[k].MostWait).If(!split.Replayed) })
	t.Add("late_sender", "Late sender", tab.Seconds, func(k site) tab.Cell { return part(split.Sites[k].LateSender) })
	t.Add("late_receiver", "Late receiver", tab.Seconds, func(k site) tab.Cell { return part(split.Sites[k].LateReceiver) })
	t.Add("at_collective", "At collective", tab.Seconds, func(k site) tab.Cell { return part(split.Sites[k].AtCollective) })
	t.Add("transfer", "Transfer", tab.Seconds, func(k site) tab.Cell { return part(split.Sites[k].Transfer) })
	t.Add("waited_for", "Waited for", tab.Words, func(k site) tab.Cell { return ranks(split.Sites[k].Cause, split.Sites[k].Culprits()) })
	t.Add("estimated", "", tab.Words, func(site) tab.Cell { return tab.Flag(!split.Replayed) })
	switch {
	case t.Len == 0 && !split.Ideal.Known:
		return t.Unless(cmp.Or(split.Ideal.Reason, "no call communicated"))
	case split.Replayed || t.Len == 0:
		return t.Table
	}
	v.withoutPending(t.Table)
	return v.fromEntries(t.Table)
}

// Clusters has the groups of ranks that behave alike. People see it where there are several.
func (v *View) Clusters() *tab.Table {
	type cluster = *clusters.Cluster
	t := tab.Of("clusters", "Ranks that behave alike", pointers(v.r.Clusters))
	t.Fixed, t.Caption = true, "Seconds of the average rank in each group."
	t.Named(func(c cluster) string { return c.Ranks.Phrase() })
	t.Label("ranks", "Ranks", tab.Words, func(c cluster) tab.Cell {
		return ranks(c.Ranks, c.Ranks.WorstFirst(func(rank int) float64 { return v.computationOf(v.s.Row(rank)) + gpuOf(v.s.Row(rank)) }))
	})
	t.Add("size", "Number", tab.Count, func(c cluster) tab.Cell { return tab.Int(c.Ranks.Len()) })
	t.Add("compute", "", tab.Seconds, func(c cluster) tab.Cell { return tab.Spread(c.Compute) })
	t.Add("", "Computing", tab.Seconds, func(c cluster) tab.Cell { return tab.Float(c.Compute.Mean()) })
	t.Add("", "Least", tab.Seconds, func(c cluster) tab.Cell { return tab.Float(c.Compute.Min) })
	t.Add("", "Most", tab.Seconds, func(c cluster) tab.Cell { return most(c.Compute) })
	t.Add("mpi", "", tab.Seconds, func(c cluster) tab.Cell { return tab.Spread(c.MPI) })
	t.Add("", "MPI", tab.Seconds, func(c cluster) tab.Cell { return tab.Float(c.MPI.Mean()) })
	t.Add("file_io", "File I/O", tab.Seconds, func(c cluster) tab.Cell { return tab.Value(c.FileIO) })
	t.Add("idle", "Idle threads", tab.Seconds, func(c cluster) tab.Cell { return tab.Value(c.Idle) })
	t.Add("gpu", titleIf(v.hasGPUs && v.s.GPUTimed(), "GPU's runtime"), tab.Seconds, func(c cluster) tab.Cell { return tab.Value(c.GPU).If(v.hasGPUs) })
	if t.Len < 2 {
		t.ForPrograms()
	}
	return t.Unless(v.mpiAbsent)
}
