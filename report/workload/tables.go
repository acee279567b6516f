package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"goipm/internal/number"
	"goipm/internal/tabular"
	"goipm/report/profile"
)

// breakdown is the jobs, divided in one way.
type breakdown struct {
	key     string // its name in CSV and JSON
	title   string
	ordered bool // its groups have an order of their own; else the largest is first
	groups  []namedGroup
}

type namedGroup struct {
	name string
	*Group
}

func (b breakdown) heading() string { return "By " + strings.ToLower(b.title) }

func (s *Summary) breakdowns() []breakdown {
	named := func(key, title string, ordered bool, groups map[string]*Group) breakdown {
		b := breakdown{key: key, title: title, ordered: ordered}
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			b.groups = append(b.groups, namedGroup{name, groups[name]})
		}
		if !ordered {
			slices.SortStableFunc(b.groups, func(x, y namedGroup) int { return cmp.Compare(y.CoreHours, x.CoreHours) })
		}
		return b
	}
	sizes := breakdown{key: "job_size", title: "Job size", ordered: true}
	for _, limit := range slices.Sorted(maps.Keys(s.JobSizes)) {
		// "3 to 4", since a spreadsheet would take "3-4" for a date.
		name := fmt.Sprintf("%d to %d cores", limit/2+1, limit)
		if limit <= 2 {
			name = number.Plural(limit, "core")
		}
		sizes.groups = append(sizes.groups, namedGroup{name, s.JobSizes[limit]})
	}
	return []breakdown{named("application", "Application", false, s.Applications), named("user", "User", false, s.Users), sizes, named("month", "Month", true, s.Months)}
}

func (g *Group) hours() tabular.Cell {
	return tabular.Float(g.CoreHours).Estimated(g.Extrapolated > 0)
}

func (g *Group) lost() tabular.Cell {
	lost := g.Parallel.Value()
	lost.Number = g.Lost
	return tabular.Value(lost)
}

// remark says what share of the group's hours is extrapolated, and what share an efficiency covers if that is not all.
func (g *Group) remark() string {
	share := func(hours float64) string {
		if share := hours / g.CoreHours; share < 0.9995 || share >= 1 {
			return number.Percent(share)
		}
		return ">99.9%"
	}
	var parts []string
	if g.Extrapolated > 0 {
		parts = append(parts, share(g.Extrapolated)+" extrapolated")
	}
	var names []string
	for i, mean := range []Mean{g.Parallel, g.LoadBalance, g.Communication} {
		if mean.weight == 0 || mean.weight == g.CoreHours {
			continue
		}
		names = append(names, []string{"parallel", "balance", "communication"}[i])
		if next := []Mean{g.LoadBalance, g.Communication, {}}[i]; next.weight != mean.weight {
			verb := " cover "
			if len(names) == 1 {
				verb = " covers "
			}
			parts, names = append(parts, strings.Join(names, ", ")+verb+share(mean.weight)), nil
		}
	}
	if g.Allocated.Used > 0 && g.allocatedShare() < 1 {
		parts = append(parts, "allocation covers "+share(g.Allocated.Used))
	}
	return strings.Join(parts, "; ")
}

// remarkTitle keeps a column of remarks out of sight where it has none.
func remarkTitle[T any](rows []T, remark func(T) string) string {
	if slices.ContainsFunc(rows, func(row T) bool { return remark(row) != "" }) {
		return "Remark"
	}
	return ""
}

func (s *Summary) groupTable(b breakdown) *tabular.Table {
	t := tabular.Of(b.key, b.heading(), b.groups)
	t.Label("name", b.title, tabular.Words, func(g namedGroup) tabular.Cell { return tabular.Text(g.name) })
	t.Add("jobs", "Jobs", tabular.Count, func(g namedGroup) tabular.Cell { return tabular.Int(g.Jobs) })
	t.Add("core_hours", "Core hours", tabular.Hours, namedGroup.hours)
	t.Add("", "Share", tabular.Share, func(g namedGroup) tabular.Cell {
		return tabular.Ratio(g.CoreHours, s.Total.CoreHours).Estimated(s.Total.Extrapolated > 0)
	})
	s.addAllocated(t)
	t.Add("lost_core_hours", "Lost hours", tabular.Hours, namedGroup.lost)
	efficiency := func(key, title string, of func(namedGroup) Mean) {
		t.Add(key, title, tabular.Efficiency, func(g namedGroup) tabular.Cell { return tabular.Value(of(g).Value()) })
		t.Add(key+"_covers", "", tabular.Percent, func(g namedGroup) tabular.Cell { return tabular.Ratio(of(g).weight, g.CoreHours) })
	}
	efficiency("parallel", "Parallel", func(g namedGroup) Mean { return g.Parallel })
	efficiency("load_balance", "Load balance", func(g namedGroup) Mean { return g.LoadBalance })
	efficiency("communication", "Communication", func(g namedGroup) Mean { return g.Communication })
	t.Add("extrapolated_core_hours", "", tabular.Hours, func(g namedGroup) tabular.Cell { return tabular.Float(g.Extrapolated) })
	t.Add("note", remarkTitle(b.groups, namedGroup.remark), tabular.Words, func(g namedGroup) tabular.Cell { return tabular.Text(g.remark()) })
	return t.Table
}

func (s *Summary) totalTable() *tabular.Table {
	t := s.groupTable(breakdown{key: "total", groups: []namedGroup{{"", &s.Total}}})
	t.Record, t.Columns = true, t.Columns[1:]
	return t.ForPrograms()
}

const secondsInHour = 3600

func (s *Summary) callsByTime() []string {
	return slices.SortedFunc(maps.Keys(s.Calls), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.Calls[b].Seconds, s.Calls[a].Seconds), cmp.Compare(a, b))
	})
}

func (s *Summary) callTable() *tabular.Table {
	t := tabular.Of("call", "MPI functions", s.callsByTime())
	t.Caption = "Data, and the message sizes, are from the logs that have table entries. IPM's logs round sizes down."
	if s.uncounted > 0 {
		t.Warnings = []string{fmt.Sprintf("The calls of %s of the core hours are in no log. Shares of hours are of the rest.", number.Percent(s.uncounted/s.Total.CoreHours))}
	}
	t.Label("name", "Function", tabular.Code, tabular.Text)
	t.Add("jobs", "Jobs", tabular.Count, func(name string) tabular.Cell { return tabular.Int(s.Calls[name].Jobs) })
	t.Add("", "Of all jobs", tabular.Share, func(name string) tabular.Cell { return tabular.Ratio(s.Calls[name].Jobs, s.Total.Jobs) })
	t.Add("calls", "Calls", tabular.Count, func(name string) tabular.Cell { return tabular.Float(s.Calls[name].Count) })
	t.Add("core_hours", "Core hours", tabular.Hours, func(name string) tabular.Cell {
		return tabular.Float(s.Calls[name].Seconds / secondsInHour).Estimated(s.Calls[name].Estimate)
	})
	t.Add("", "Of all hours", tabular.Share, func(name string) tabular.Cell {
		return tabular.Ratio(s.Calls[name].Seconds/secondsInHour, s.Total.CoreHours-s.uncounted).Estimated(s.Calls[name].Estimate)
	})
	t.Add("bytes", "Data", tabular.Bytes, func(name string) tabular.Cell {
		if s.Calls[name].Bytes == 0 { // it moves none, or its logs had no sizes
			return tabular.Cell{}
		}
		return tabular.Float(s.Calls[name].Bytes)
	})
	return t.Table
}

// sizeTable is for programs; the page draws its figures.
func (s *Summary) sizeTable() *tabular.Table {
	type class = profile.SizeClass
	t := tabular.Of("message_size", "", slices.SortedFunc(maps.Keys(s.Sizes), func(a, b class) int {
		return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Limit, b.Limit))
	}))
	t.Label("name", "", tabular.Code, func(c class) tabular.Cell { return tabular.Text(c.Call) })
	t.Label("size_limit", "", tabular.Bytes, func(c class) tabular.Cell { return tabular.Int(c.Limit) })
	t.Add("core_hours", "", tabular.Hours, func(c class) tabular.Cell { return tabular.Float(s.Sizes[c].Time.Sum / secondsInHour) })
	t.Add("calls", "", tabular.Count, func(c class) tabular.Cell { return tabular.Int(s.Sizes[c].Count) })
	t.Add("bytes", "", tabular.Bytes, func(c class) tabular.Cell {
		if s.Sizes[c].Bytes == profile.Unknown {
			return tabular.NotMeasured("a log has no sizes for these calls")
		}
		return tabular.Int(s.Sizes[c].Bytes)
	})
	return t.Table
}

// remark says how much of the job its log has, or else what it is judged by.
func (e Entry) remark() string {
	ranks := number.Count(e.Ranks-e.Missing) + " of " + number.Plural(e.Ranks, "rank")
	switch {
	case e.Extrapolated > 0:
		return "extrapolated from " + ranks
	case e.Missing > 0:
		return "of only " + ranks
	case e.OfGPUs:
		return "judged by its GPUs"
	}
	return ""
}

func (s *Summary) wastefulTable() *tabular.Table {
	t := tabular.Of("wasteful_job", "Jobs that waste the most", s.Wasteful)
	t.Caption = "Run goipm parse on a log to see where its time went, and what to try."
	text := func(key, title string, of func(Entry) string) {
		t.Add(key, title, tabular.Words, func(e Entry) tabular.Cell { return tabular.Text(of(e)) })
	}
	// A job's figures are those of a group of one.
	figure := func(key, title string, unit tabular.Unit, of func(*Group) tabular.Cell) {
		t.Add(key, title, unit, func(e Entry) tabular.Cell {
			var one Group
			one.add(e.Job)
			return of(&one)
		})
	}
	text("application", "Application", func(e Entry) string { return e.Application })
	text("user", "User", func(e Entry) string { return e.User })
	text("job_id", "Job", func(e Entry) string { return e.ID })
	t.Add("start", "Started", tabular.Words, func(e Entry) tabular.Cell { return tabular.Text(e.date(time.RFC3339)).Showing(e.date(time.DateOnly)) })
	t.Add("ranks", "", tabular.Count, func(e Entry) tabular.Cell { return tabular.Int(e.Ranks) })
	t.Add("ranks_present", "", tabular.Count, func(e Entry) tabular.Cell { return tabular.Int(e.Ranks - e.Missing) })
	t.Add("cores", "Cores", tabular.Count, func(e Entry) tabular.Cell { return tabular.Int(e.Cores) })
	figure("jobs", "", tabular.Count, func(g *Group) tabular.Cell { return tabular.Int(g.Jobs) })
	figure("core_hours", "Core hours", tabular.Hours, (*Group).hours)
	figure("lost_core_hours", "Lost hours", tabular.Hours, (*Group).lost)
	figure("parallel", "Parallel", tabular.Efficiency, func(g *Group) tabular.Cell { return tabular.Value(g.Parallel.Value()) })
	figure("load_balance", "", tabular.Efficiency, func(g *Group) tabular.Cell { return tabular.Value(g.LoadBalance.Value()) })
	figure("communication", "", tabular.Efficiency, func(g *Group) tabular.Cell { return tabular.Value(g.Communication.Value()) })
	text("cause", "Main cause", func(e Entry) string { return e.Cause })
	text("", remarkTitle(s.Wasteful, Entry.remark), Entry.remark)
	text("note", "", func(e Entry) string { return strings.Trim(e.Cause+"; "+e.remark(), "; ") })
	t.Label("name", "Log", tabular.Code, func(e Entry) tabular.Cell { return tabular.Text(e.Path) })
	return t.Table
}

func (s *Summary) skippedTable() *tabular.Table {
	t := tabular.Of("skipped", "Skipped files", s.Skipped)
	t.Label("name", "File", tabular.Code, func(file Skipped) tabular.Cell { return tabular.Text(file.Path) })
	t.Add("note", "Reason", tabular.Words, func(file Skipped) tabular.Cell { return tabular.Text(file.Reason) })
	return t.Table
}
