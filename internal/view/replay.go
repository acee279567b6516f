package view

import (
	tab "goipm/internal/tabular"
	"goipm/report/findings"
	"goipm/report/profile"
)

func replayTables(v *View) []*tab.Table {
	return []*tab.Table{v.Replay(), v.ReplayTotal(), v.ReplaySites(), v.allCauses(), v.Unmodelled(), v.CriticalPath(), v.PathRanks(), v.PathSites()}
}

// traced returns a table that rests on the replay.
func (v *View) traced(t *tab.Table) *tab.Table {
	return t.Unless(v.s.TraceFailure(v.r.Journal)).IfAsked(v.r.Replay != nil, "there is no trace; run with IPM_TRACE=1, and keep the trace beside the log")
}

// Replay has what the replay of the trace covered.
func (v *View) Replay() *tab.Table {
	r := v.replay()
	t := tab.Record("replay", "The replay", "run")
	t.Set("ideal_seconds", "", tab.Seconds, tab.Value(r.Ideal))
	t.Set("estimated_ideal_seconds", "", tab.Seconds, tab.Value(v.r.Split.Ideal))
	t.Set("complete", "", tab.Words, tab.Flag(r.Ideal.Known))
	t.Set("seconds", "", tab.Seconds, tab.Float(r.Span))
	t.Set("calls", "Calls replayed", tab.Count, tab.Int(r.Calls))
	t.Set("messages", "Messages matched", tab.Count, tab.Int(r.Messages))
	t.Set("collectives", "Collectives matched", tab.Count, tab.Int(r.Collectives))
	t.Set("wait_in_file_calls", "", tab.Seconds, tab.Float(r.WaitInFiles))
	t.Set("latency", "", tab.Seconds, tab.Value(r.Network.Latency))
	t.Set("bandwidth", "", tab.Bandwidth, tab.Value(r.Network.Bandwidth()))
	if v.r.Replay != nil && !r.Ideal.Known {
		t.Warnings = []string{"The replay covers only a part of the run: " + r.Ideal.Reason + "."}
	}
	return v.traced(t)
}

func waitStateColumns[T any](t tab.List[T], of func(T) profile.WaitStates) {
	t.Add("count", "", tab.Count, func(row T) tab.Cell { return tab.Int(of(row).Calls) })
	t.Add("late_sender", "", tab.Seconds, func(row T) tab.Cell { return tab.Float(of(row).LateSender) })
	t.Add("late_receiver", "", tab.Seconds, func(row T) tab.Cell { return tab.Float(of(row).LateReceiver) })
	t.Add("wait_at_collective", "", tab.Seconds, func(row T) tab.Cell { return tab.Float(of(row).AtCollective) })
	t.Add("transfer", "", tab.Seconds, func(row T) tab.Cell { return tab.Float(of(row).Transfer) })
	t.Add("stalled", "", tab.Seconds, func(row T) tab.Cell { return tab.Float(of(row).Stalled) })
	t.Add("polling", "", tab.Seconds, func(row T) tab.Cell { return tab.Float(of(row).Polling) })
	t.Add("unmodelled", "", tab.Seconds, func(row T) tab.Cell { return tab.Float(of(row).Unmodelled) })
}

// ReplayTotal is the sum of ReplaySites.
func (v *View) ReplayTotal() *tab.Table {
	t := tab.Of("replay_total", "", []profile.WaitStates{v.replay().Total()})
	t.Record = true
	t.Named(func(profile.WaitStates) string { return "all sites" })
	waitStateColumns(t, func(w profile.WaitStates) profile.WaitStates { return w })
	return v.traced(t.Table).ForPrograms()
}

// ReplaySites has the replay's own division of each site's time. People see it in Waits.
func (v *View) ReplaySites() *tab.Table {
	r := v.replay()
	t := tab.Of("replay_sites", "", r.SitesByWait())
	siteLabels(v, t, "name", func(k profile.SiteCall) profile.SiteCall { return k })
	waitStateColumns(t, func(k profile.SiteCall) profile.WaitStates { return r.Sites[k] })
	return v.traced(t.Table).ForPrograms()
}

// cause is the waiting that one rank caused at one site.
type cause struct {
	where string
	profile.PathRank
}

func causesOf(where string, w profile.WaitStates) (causes []cause) {
	const mostCauses = 16
	for _, rank := range w.Culprits()[:min(len(w.Cause), mostCauses)] {
		causes = append(causes, cause{where, profile.PathRank{Rank: rank, Time: w.Cause[rank]}})
	}
	return causes
}

func (v *View) causeTable(causes []cause) *tab.Table {
	t := tab.Of("replay_causes", "", causes)
	t.Named(func(c cause) string { return c.where + " for " + profile.RanksOf(c.Rank).Phrase() })
	t.Add("rank", "", tab.ID, func(c cause) tab.Cell { return tab.Int(c.Rank) })
	t.Add("seconds", "", tab.Seconds, func(c cause) tab.Cell { return tab.Float(c.Time) })
	return v.traced(t.Table)
}

// Causes returns the ranks that were waited for most: over the whole run, and at each of ReplaySites.
func (v *View) Causes() (total *tab.Table, bySite []*tab.Table) {
	r := v.replay()
	for _, key := range r.SitesByWait() {
		bySite = append(bySite, v.causeTable(causesOf("", r.Sites[key])))
	}
	return v.causeTable(causesOf("", r.Total())), bySite
}

func (v *View) allCauses() *tab.Table {
	r := v.replay()
	causes := causesOf("all sites", r.Total())
	for _, key := range r.SitesByWait() {
		causes = append(causes, causesOf(findings.Place(v.s, key), r.Sites[key])...)
	}
	return v.causeTable(causes)
}

// Unmodelled has the calls that the replay could not fully model.
func (v *View) Unmodelled() *tab.Table { return v.traced(UnmodelledCalls(v.replay())) }

// UnmodelledCalls is Unmodelled for a replay without its report.
func UnmodelledCalls(r *profile.Replay) *tab.Table {
	type calls = profile.Unmodelled
	t := tab.Of("replay_unmodelled", "Calls that the replay could not fully model", r.Unmodelled)
	t.Caption = "Seconds are sums over ranks."
	t.Label("name", "Call", tab.Code, func(u calls) tab.Cell { return tab.Text(u.Call) })
	t.Add("count", "Count", tab.Count, func(u calls) tab.Cell { return tab.Int(u.Count) })
	t.Add("seconds", "Time", tab.Seconds, func(u calls) tab.Cell { return tab.Float(u.Time) })
	t.Add("reason", "Why", tab.Words, func(u calls) tab.Cell { return tab.Text(u.Reason) })
	return t.Table
}

// CriticalPath has the chain of work and messages that set the runtime.
func (v *View) CriticalPath() *tab.Table {
	path := &v.replay().Path
	t := tab.Record("critical_path", "Critical path", "run")
	t.Caption = "The chain of work and messages that set the runtime. Only a change to what lies on it makes the run shorter."
	t.Set("compute", "Computing on the path", tab.Seconds, tab.Float(path.Compute))
	t.Set("mpi", "MPI on the path", tab.Seconds, tab.Float(path.MPI))
	return v.traced(t)
}

// PathRanks has the ranks that the critical path is on longest.
func (v *View) PathRanks() *tab.Table {
	type rank = profile.PathRank
	path := &v.replay().Path
	t := tab.Of("critical_path_ranks", "Ranks on the critical path", path.Ranks)
	t.Label("rank", "Rank", tab.ID, func(r rank) tab.Cell { return tab.Int(r.Rank) })
	t.Add("seconds", "Time", tab.Seconds, func(r rank) tab.Cell { return tab.Float(r.Time) })
	t.Add("share", "Share", tab.Share, func(r rank) tab.Cell { return tab.Float(profile.Share(r.Time, path.Length())) })
	return v.traced(t.Table)
}

// PathSites has the call sites on the critical path.
func (v *View) PathSites() *tab.Table {
	type site = profile.PathSite
	path := &v.replay().Path
	t := tab.Of("critical_path_sites", "Call sites on the critical path", path.Sites)
	t.Caption = "Computing is listed under the MPI call that it leads to."
	siteLabels(v, t, "name", func(s site) profile.SiteCall { return s.SiteCall })
	t.Add("compute_before", "Computing before", tab.Seconds, func(s site) tab.Cell { return tab.Float(s.Compute) })
	t.Add("mpi", "In the call", tab.Seconds, func(s site) tab.Cell { return tab.Float(s.MPI) })
	t.Add("compute_share", "", tab.Share, func(s site) tab.Cell { return tab.Float(profile.Share(s.Compute, path.Length())) })
	t.Add("mpi_share", "", tab.Share, func(s site) tab.Cell { return tab.Float(profile.Share(s.MPI, path.Length())) })
	t.Add("", "Share", tab.Share, func(s site) tab.Cell { return tab.Float(profile.Share(s.Compute+s.MPI, path.Length())) })
	return v.traced(t.Table)
}
