package view

import (
	"cmp"
	"strings"

	tab "goipm/internal/tabular"
	"goipm/report/profile"
)

func callTables(v *View) []*tab.Table { return []*tab.Table{v.Calls(), v.PosixCalls(), v.Sites()} }

// call is a row of any table of calls.
type call struct {
	*profile.CallTotal
	name   string
	region string          // its path, in a table of regions' calls
	site   profile.SiteKey // in the table of sites
	// ranks could have made the call, in so many seconds together.
	ranks   int
	seconds float64
}

// callsOf returns the totals, the one that took longest first. like has the rest of each row.
func callsOf(totals map[string]*profile.CallTotal, like call) []call {
	var rows []call
	for _, name := range profile.ByTime(totals) {
		like.name, like.CallTotal = name, totals[name]
		rows = append(rows, like)
	}
	return rows
}

func (v *View) inRun() call {
	return call{ranks: len(v.s.Rows), seconds: v.runtime * float64(len(v.s.Rows))}
}

// timed is false for the calls outside the window that are only counted.
func (c call) timed() bool { return InWindow(c.name) || c.Time.Sum > 0 }

// marked says of a figure of time whether it applies, and whether it is an estimate.
func (c call) marked(time tab.Cell) tab.Cell { return time.Estimated(c.Untimed > 0).If(c.timed()) }

// moved is blank for people where a call moves no data, as many do.
func moved(n int64) tab.Cell {
	if n == 0 {
		return tab.Int(0).ForPrograms()
	}
	return bytes(n)
}

// callColumns adds what every table of calls has. People see the extremes of ranks or, byRank being false, those of single calls.
func callColumns(t tab.List[call], share string, byRank bool) {
	longest := "Longest call"
	if byRank {
		longest = ""
	}
	single := func(time profile.Seconds, c call) tab.Cell {
		return tab.Float(time).Estimated(c.Untimed > 0).Unless(unless(c.Max > 0, "the log has no times of single calls"))
	}
	t.WorstFirst = "share"
	t.Add("seconds", "Time", tab.Seconds, func(c call) tab.Cell {
		if !c.timed() {
			return tab.Int(0).Showing("not timed")
		}
		return tab.Float(c.Time.Sum).Estimated(c.Untimed > 0)
	})
	t.Add("share", share, tab.Share, func(c call) tab.Cell {
		if !InWindow(c.name) {
			return tab.Cell{}.Hinting("outside the runtime")
		}
		return tab.Ratio(c.Time.Sum, c.seconds).Estimated(c.Untimed > 0)
	})
	t.Add("count", "Calls", tab.Count, func(c call) tab.Cell { return tab.Int(c.Count) })
	t.Add("", "Time per call", tab.Seconds, func(c call) tab.Cell { return c.marked(tab.Ratio(c.Time.Sum, c.Count)) })
	if byRank {
		t.Add("least_on_a_rank", "Least on a rank", tab.Seconds, func(c call) tab.Cell { return c.marked(tab.Float(c.Time.Over(c.ranks).Min)) })
		t.Add("most_on_a_rank", "Most on a rank", tab.Seconds, func(c call) tab.Cell { return c.marked(most(c.Time)) })
	}
	t.Add("shortest", "", tab.Seconds, func(c call) tab.Cell { return single(c.Min, c) })
	t.Add("longest", longest, tab.Seconds, func(c call) tab.Cell { return single(c.Max, c) })
	t.Add("bytes", "Data", tab.Bytes, func(c call) tab.Cell { return moved(c.Bytes) })
	t.Add("sent", "", tab.Bytes, func(c call) tab.Cell { return bytes(c.Sent) })
	t.Add("received", "", tab.Bytes, func(c call) tab.Cell { return bytes(c.Received) })
}

func callTable(key, title, share string, rows []call) tab.List[call] {
	t := tab.Of(key, title, rows)
	t.Label("name", "Function", tab.Code, func(c call) tab.Cell { return tab.Text(c.name) })
	callColumns(t, share, true)
	return t
}

// Calls has the MPI functions.
func (v *View) Calls() *tab.Table {
	t := callTable("calls", "MPI functions", "Of the run", callsOf(v.s.Calls, v.inRun()))
	t.Caption = "Sums are over ranks and threads. Where the rank with the least time in a call has far less than the rank with the most, the difference is often waiting."
	if v.s.Job.ByIPM() {
		t.Caption += " IPM rounds sizes down, so data is a lower bound."
	}
	t.Caption = strings.TrimSpace(t.Caption + " " + v.s.UntimedPolls())
	v.withoutPending(t.Table)
	return v.ofCalls(t.Table)
}

// CostliestCalls has, for people, at most limit of the MPI functions that took the most time. Calls that had not returned have rows of their own.
func (v *View) CostliestCalls(limit int) *tab.Table {
	const unreturned = ", not returned"
	totals := map[string]*profile.CallTotal{}
	for name, total := range v.s.Calls {
		if InWindow(name) && total.Time.Sum > 0 {
			totals[name] = total
		}
	}
	for _, p := range v.s.Pending {
		if InWindow(p.Call) && p.For > 0 {
			profile.At(&totals, p.Call+unreturned).Add(p.Rank, profile.Call{Count: 1, Time: p.For})
		}
	}
	rows := callsOf(totals, v.inRun())
	t := callTable("", "MPI calls that took the most time", "Of the run", rows[:min(len(rows), limit)]).Select("name", "count", "share")
	t.Fixed = true
	absent := cmp.Or(v.mpiAbsent, v.s.PartLacksCalls())
	return t.IfAsked(absent == "", absent)
}

// PosixCalls has the POSIX and stdio functions, which programs find among MPI's. People see them in FileCalls.
func (v *View) PosixCalls() *tab.Table {
	return callTable("calls", "", "", callsOf(v.s.IO.Calls, v.inRun())).ForPrograms().Unless(v.posixAbsent())
}

func (v *View) posixAbsent() string {
	return cmp.Or(v.s.Failure(profile.ModuleIO), unless(v.s.Part == nil || !v.s.Part.HasFile, "calls of POSIX and stdio are recorded only for the whole run"))
}

// Sites has the calls of each function from each line of source.
func (v *View) Sites() *tab.Table {
	s, ranks := v.s, v.entryRanks()
	var rows []call
	unresolved := false
	for _, total := range pointers(s.MergedSites()) {
		rows = append(rows, call{CallTotal: &total.CallTotal, name: total.Call, site: total.Site, ranks: ranks, seconds: v.runtime * float64(ranks)})
		unresolved = unresolved || InWindow(total.Call) && s.Places[total.Site] != nil && s.Places[total.Site].Source.Line == 0
	}
	place := func(c call) *profile.Place { return cmp.Or(s.Places[c.site], &profile.Place{}) }
	t := tab.Of("sites", "Call sites", rows)
	if unresolved {
		t.Caption = "An address stands where the binary has no line numbers (compile with -g), or was not found unchanged (see goipm parse --symbols)."
	}
	t.Named(func(c call) string { return c.name + " at " + s.Describe(c.site) })
	t.Label("site", "Call site", tab.Code, func(c call) tab.Cell {
		return v.site(c.site).Hinting(cmp.Or(place(c).Source.File, place(c).Object.Path))
	})
	t.Add("function", "", tab.Code, func(c call) tab.Cell { return tab.Text(place(c).Source.Function) })
	t.Add("file", "", tab.Code, func(c call) tab.Cell { return tab.Text(place(c).Source.File) })
	t.Add("line", "", tab.ID, func(c call) tab.Cell { return tab.Int(place(c).Source.Line).If(place(c).Source.Line > 0) })
	t.Label("name", "Function", tab.Code, func(c call) tab.Cell { return tab.Text(c.name) })
	callColumns(t, "Of the run", false)
	return v.fromEntries(t.Unless(unless(!s.Job.ByIPM(), "IPM's logs do not hold them")))
}
