package view

import (
	"fmt"
	"slices"

	"goipm/internal/analysis/callpath"
	tab "goipm/internal/tabular"
	"goipm/report/profile"
)

func pathTables(v *View) []*tab.Table { return []*tab.Table{v.Callers(), v.Paths()} }

// Frames returns the cell of a path's frames. One without a name has its address in that place.
func Frames(frames []*callpath.Frame) tab.Cell {
	sources := make([]profile.Source, len(frames))
	for i, frame := range frames {
		sources[i] = profile.Source{Function: frame.Name(), File: frame.File, Line: frame.Line}
	}
	return tab.Frames(sources)
}

// origin is the cell of the caller that most of a site's time comes from. It is blank where the site is that caller.
func (v *View) origin(at profile.SiteCall) tab.Cell {
	if !v.hasCallers {
		return tab.Cell{}
	}
	origin, ok := v.paths().OriginOf(at, callpath.Time)
	return tab.Text(origin.String()).If(ok)
}

// pathWait returns the cell of some calls' waiting.
func pathWait(wait callpath.Wait) tab.Cell {
	return tab.Float(wait.Time).Estimated(wait.Estimate && wait.Time > 0).If(wait.Known)
}

func pathColumns[T any](v *View, t tab.List[T], of func(T) (call string, total profile.PathTotal, paths []*callpath.Path)) {
	ranks := v.entryRanks()
	t.Add("seconds", "Time", tab.Seconds, func(row T) tab.Cell {
		_, total, _ := of(row)
		return tab.Float(total.Time).Estimated(total.Untimed > 0)
	})
	t.Add("share", "Of the run", tab.Share, func(row T) tab.Cell {
		call, total, _ := of(row)
		return v.ofRun(float64(total.Time), ranks).Estimated(total.Untimed > 0).If(InWindow(call))
	})
	t.Add("wait", "Waiting", tab.Seconds, func(row T) tab.Cell {
		var sum callpath.Wait
		_, _, paths := of(row)
		for _, path := range paths {
			sum.Add(v.pathWaits()[path])
		}
		return pathWait(sum)
	})
	t.Add("count", "Calls", tab.Count, func(row T) tab.Cell { _, total, _ := of(row); return tab.Int(total.Count) })
	t.Add("bytes", "Data", tab.Bytes, func(row T) tab.Cell { _, total, _ := of(row); return moved(total.Bytes) })
}

// fromPaths returns a table that is drawn from the call paths.
func (v *View) fromPaths(t *tab.Table) *tab.Table {
	if paths := &v.s.Paths; paths.Shortened {
		t.Warnings = append(t.Warnings, fmt.Sprintf("There were too many different paths, so each keeps only its innermost frames, %d at most.", paths.Depth))
	}
	if v.s.Paths.Merged {
		t.Warnings = append(t.Warnings, "To fit the log's limit, the calls along the paths that took least time have only their call site.")
	}
	v.withoutPending(t)
	return v.fromEntries(t.Unless(unless(!v.s.Job.ByIPM(), "IPM's logs do not hold them")))
}

// timedPaths leaves out the calls that lie outside the runtime.
func (v *View) timedPaths() []*callpath.Path {
	return slices.DeleteFunc(slices.Clone(v.paths().All), func(p *callpath.Path) bool { return !InWindow(p.Call) })
}

// Callers has the calls of each function from each line above the program's wrappers of MPI.
func (v *View) Callers() *tab.Table {
	type group = *callpath.Group
	var groups []group
	if v.hasCallers {
		groups = v.paths().ByCaller(v.timedPaths())
	}
	line := func(g group) profile.Source {
		if g.Line == nil {
			return profile.Source{}
		}
		return g.Line.Source
	}
	t := tab.Of("callers", "Calls by their caller", groups)
	t.WorstFirst = "seconds"
	t.Caption = "Where the program calls MPI through routines of its own, this names the line that calls those: \"residual -> global_sum\" is in residual. Seconds are sums over ranks."
	t.Named(func(g group) string { return g.Call + " at " + g.String() })
	t.Label("caller", "Caller", tab.Code, func(g group) tab.Cell { return tab.Text(g.String()).Hinting(line(g).File) })
	t.Add("function", "", tab.Code, func(g group) tab.Cell { return tab.Text(line(g).Function) })
	t.Add("file", "", tab.Code, func(g group) tab.Cell { return tab.Text(line(g).File) })
	t.Add("line", "", tab.ID, func(g group) tab.Cell { return tab.Int(line(g).Line).If(line(g).Line > 0) })
	t.Label("name", "Function", tab.Code, func(g group) tab.Cell { return tab.Text(g.Call) })
	pathColumns(v, t, func(g group) (string, profile.PathTotal, []*callpath.Path) { return g.Call, g.PathTotal, g.Paths })
	if !v.hasCallers { // people have the call sites, or the reason why there are none
		return t.Unless(v.fromPaths(t.Table).Absent).IfAsked(false, "the log holds no callers of the call sites; see IPM_PATHS").ForPrograms()
	}
	return v.fromPaths(t.Table)
}

// Paths has, for programs, the calls of each function along each path. People see them in CallTree.
func (v *View) Paths() *tab.Table {
	type path = *callpath.Path
	all := v.paths().All
	t := tab.Of("paths", "", all)
	t.Name = func(row int) string { return fmt.Sprintf("%s on path %d", all[row].Call, row+1) }
	t.Label("name", "", tab.Code, func(p path) tab.Cell { return tab.Text(p.Call) })
	t.Add("frames", "", tab.Code, func(p path) tab.Cell { return Frames(p.Frames) })
	t.Add("wrappers", "", tab.Count, func(p path) tab.Cell { return tab.Int(p.Lead) })
	t.Add("cut", "", tab.Words, func(p path) tab.Cell { return tab.Flag(p.Cut) })
	pathColumns(v, t, func(p path) (string, profile.PathTotal, []*callpath.Path) { return p.Call, p.PathTotal, []path{p} })
	return v.fromPaths(t.Table).ForPrograms()
}

// CallTree returns the paths as a tree of about limit nodes, and the table of one node's figures.
func (v *View) CallTree(limit int) (root *callpath.Node, figures func(*callpath.Node) *tab.Table) {
	root = callpath.Tree(v.timedPaths(), v.pathWaits(), limit)
	return root, func(n *callpath.Node) *tab.Table {
		t := tab.Record("", "", "")
		t.Set("", "Time", tab.Seconds, tab.Float(n.Time))
		t.Set("", "Of all in MPI", tab.Share, tab.Ratio(n.Time, root.Time))
		t.Set("", "Waiting", tab.Seconds, pathWait(n.Wait))
		t.Set("", "Calls", tab.Count, tab.Int(n.Count))
		t.Set("", "Data", tab.Bytes, moved(n.Bytes))
		return t
	}
}
