package view

import (
	"fmt"
	"slices"
	"strings"

	tab "goipm/internal/tabular"
	"goipm/report/derived"
	"goipm/report/profile"
)

func counterTables(v *View) []*tab.Table {
	return []*tab.Table{v.Events(), v.Computation(), v.Gains(), v.RegionEvents(v.s.ShownRegions()...), v.CounterNotes()}
}

// counted returns a table that rests on the event counts.
func (v *View) counted(t *tab.Table) *tab.Table {
	return t.Unless(v.s.Failure(profile.ModuleCounters)).IfAsked(len(v.s.Counters.Events()) > 0, "the run has no counters")
}

// eventCount is a row of Events.
type eventCount struct {
	path, event   string
	total, useful profile.Value
}

func (v *View) eventTable(key, title string, paths []string) tab.List[eventCount] {
	var rows []eventCount
	events := v.s.Counters.Events()
	for _, path := range paths {
		for _, event := range events {
			total, useful := v.s.Counters.Count(path, event)
			rows = append(rows, eventCount{path, event, total, useful})
		}
	}
	count := func(event string, n profile.Value) tab.Cell {
		cell := tab.Value(n)
		if n.Known && strings.HasSuffix(event, "-clock") { // programs get the kernel's nanoseconds
			n.Number /= 1e9
			cell.Shown = tab.Value(n).In(tab.Seconds).Show().Text
		}
		return cell
	}
	t := tab.Of(key, title, rows)
	if !slices.Equal(paths, []string{profile.WholeRun}) {
		t.InRegion(func(c eventCount) string { return regionName(c.path) })
		t.Add("", "Region", tab.Code, func(c eventCount) tab.Cell { return Region(c.path) })
	}
	t.Label("event", "Event", tab.Code, func(c eventCount) tab.Cell { return tab.Text(c.event) })
	t.Add("total", "Total", tab.Count, func(c eventCount) tab.Cell { return count(c.event, c.total) })
	t.Add("useful", "Useful", tab.Count, func(c eventCount) tab.Cell { return count(c.event, c.useful) })
	t.Add("", "Useful share", tab.Share, func(c eventCount) tab.Cell {
		return tab.Ratio(c.useful.Number, c.total.Number).Unless(reasonOf(c.useful))
	})
	t.Add("marks", "Marks", tab.Words, func(c eventCount) tab.Cell { return tab.Text(strings.Join(derived.Marks(v.s, c.event), MarkSeparator)) })
	return t
}

// Events has the count of each event that was asked for, over the whole run.
func (v *View) Events() *tab.Table {
	t := v.eventTable("counters", "Events", []string{profile.WholeRun})
	t.Caption = "Summed over ranks and threads. Useful is what lies outside MPI and the profiler. A tilde marks an estimate."
	return v.counted(t.Table)
}

// MarkSeparator joins the marks of an event.
const MarkSeparator = ", "

// RegionEvents has the counts in each of the regions.
func (v *View) RegionEvents(paths ...string) *tab.Table {
	t := v.eventTable("region_counters", "Counts by region", paths)
	t.Caption = "A region includes those inside it."
	return v.counted(t.Table)
}

// figureColumns adds what derives from the counts. People see those that the run was to measure.
func figureColumns[T any](v *View, t tab.List[T], path func(T) string) {
	byPath := map[string][]derived.Figure{}
	for i, figure := range derived.Figures(v.s, profile.WholeRun) {
		unit := tab.Number
		if figure.Fraction {
			unit = tab.Percent
		}
		t.Add(figure.Key, titleIf(figure.Wanted, figure.Title), unit, func(row T) tab.Cell {
			if byPath[path(row)] == nil {
				byPath[path(row)] = derived.Figures(v.s, path(row))
			}
			return tab.Value(byPath[path(row)][i].Value)
		})
	}
}

// Figures has what derives from the counts of one region, or of profile.WholeRun.
func (v *View) Figures(path string) *tab.Table {
	t := tab.Of("computation", "Counters", []string{path})
	t.Record = true
	t.Named(func(string) string { return "run" })
	figureColumns(v, t, func(path string) string { return path })
	return t.Table
}

// Computation has the Figures of the whole run, and its energy.
func (v *View) Computation() *tab.Table {
	t := v.Figures(profile.WholeRun)
	joules, watts := derived.Energy(v.s)
	t.Set("best_cpi", "", tab.Number, tab.Value(derived.BestCPI(v.s)))
	t.Set("joules", titleIf(!v.s.Job.ByIPM(), "Energy in joules"), tab.Number, tab.Value(joules))
	t.Set("watts", titleIf(!v.s.Job.ByIPM(), "Mean power in watts"), tab.Number, tab.Value(watts))
	return v.counted(t)
}

// GainPaths returns the region of each row of Gains.
func (v *View) GainPaths() (paths []string) {
	for _, gain := range derived.Ranking(v.s) {
		paths = append(paths, gain.Path)
	}
	return paths
}

// Gains ranks the regions by what tuning their computation could gain. People see it where that says something.
func (v *View) Gains() *tab.Table {
	type gain = derived.Gain
	gains := derived.Ranking(v.s)
	margins := slices.ContainsFunc(gains, func(g gain) bool { return g.Margin.Known })
	t := tab.Of("region_computation", "Regions by what tuning could gain", gains)
	t.Caption = "Without cycles and instructions, regions go by their CPU time outside MPI, which is the most that tuning could save."
	if margins {
		t.Caption = fmt.Sprintf("The margin is the share of all the job's cycles that would be saved if the region ran at the processor's best CPI, %s. "+
			"It is a bound: little code comes near that.", tab.Value(derived.BestCPI(v.s)).Show().Text)
	}
	t.InRegion(func(g gain) string { return regionName(g.Path) })
	t.Label("name", "Region", tab.Code, func(g gain) tab.Cell { return Region(g.Path) })
	t.Add("share", "Computation's share", tab.Share, func(g gain) tab.Cell { return tab.Value(g.Share) })
	t.Add("improvement_margin", titleIf(margins, "Improvement margin"), tab.Share, func(g gain) tab.Cell { return tab.Value(g.Margin) })
	figureColumns(v, t, func(g gain) string { return g.Path })
	if len(gains) < 2 && !margins {
		t.ForPrograms()
	}
	return v.counted(t.Table)
}

// CounterNotes has what a reader must know about the counts.
func (v *View) CounterNotes() *tab.Table {
	return v.counted(notes("counter_notes", derived.Notes(v.s)))
}
