package workload

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"goipm/report/profile"
	"goipm/report/table"
)

// breakdown is the jobs, divided in one way.
type breakdown struct {
	key     string // its name in CSV
	title   string
	ordered bool // its groups have an order of their own; else the largest is first
	names   []string
	groups  []*Group
}

func (s *Summary) breakdowns() []breakdown {
	named := func(key, title string, ordered bool, groups map[string]*Group) breakdown {
		b := breakdown{key: key, title: title, ordered: ordered, names: slices.Sorted(maps.Keys(groups))}
		if !ordered {
			slices.SortStableFunc(b.names, func(x, y string) int { return cmp.Compare(groups[y].CoreHours, groups[x].CoreHours) })
		}
		for _, name := range b.names {
			b.groups = append(b.groups, groups[name])
		}
		return b
	}
	sizes := breakdown{key: "job_size", title: "Job size", ordered: true}
	for _, limit := range slices.Sorted(maps.Keys(s.JobSizes)) {
		// "3 to 4", since a spreadsheet would take "3-4" for a date.
		name := fmt.Sprintf("%d to %d cores", limit/2+1, limit)
		if limit <= 2 {
			name = table.Plural(limit, "core")
		}
		sizes.names, sizes.groups = append(sizes.names, name), append(sizes.groups, s.JobSizes[limit])
	}
	return []breakdown{named("application", "Application", false, s.Applications), named("user", "User", false, s.Users), sizes, named("month", "Month", true, s.Months)}
}

func (g *Group) lost() table.Cell {
	if parallel := g.Parallel.Value(); !parallel.Known {
		return table.NotMeasured(parallel.Reason)
	}
	return table.Number(g.Lost)
}

func (s *Summary) groupTable(b breakdown) table.Table {
	t := table.Table{Columns: []string{b.title, "Jobs", "Core hours", "Share", "Lost hours", "Parallel", "Load balance", "Communication"}}
	for i, g := range b.groups {
		t.Add(table.Text(b.names[i]), table.Count(g.Jobs), table.Number(g.CoreHours), table.Share(g.CoreHours, s.Total.CoreHours), g.lost(),
			table.Efficiency(g.Parallel.Value()), table.Efficiency(g.LoadBalance.Value()), table.Efficiency(g.Communication.Value()))
	}
	return t
}

func (s *Summary) callNames() []string {
	return slices.SortedFunc(maps.Keys(s.Calls), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.Calls[b].Seconds, s.Calls[a].Seconds), cmp.Compare(a, b))
	})
}

func (s *Summary) callTable() table.Table {
	t := table.Table{Columns: []string{"Function", "Jobs", "Of all jobs", "Calls", "Core hours", "Of all hours", "Data"}}
	for _, name := range s.callNames() {
		call := s.Calls[name]
		t.Add(table.Code(name), table.Count(call.Jobs), table.Share(call.Jobs, s.Total.Jobs), table.Whole(call.Count),
			table.Number(call.Seconds/3600), table.Share(call.Seconds/3600, s.Total.CoreHours), call.data())
	}
	return t
}

func (s *Summary) wastefulTable() table.Table {
	t := table.Table{Columns: []string{"Application", "User", "Job", "Started", "Cores", "Core hours", "Lost hours", "Parallel", "Main cause", "Log"}}
	for _, e := range s.Wasteful {
		t.Add(table.Text(e.Application), table.Text(e.User), table.Text(e.ID), table.Text(e.date("2006-01-02")), table.Count(e.Cores),
			table.Number(e.CoreHours), table.Number(e.Lost()), table.Efficiency(e.Parallel), table.Text(e.Cause), table.Code(e.Path))
	}
	return t
}

// Verdict says in a sentence how well the site's jobs ran, and where the most was lost.
func (s *Summary) Verdict() string {
	verdict := fmt.Sprintf("%s used %s core hours", table.Plural(s.Total.Jobs, "job"), table.Number(s.Total.CoreHours).Text)
	if parallel := s.Total.Parallel.Value(); parallel.Known {
		verdict += " at a parallel efficiency of " + table.Percent(parallel.Number).Text
		if s.mpiOnly == s.Read+s.Cached-s.unmeasured {
			verdict += " (MPI only)"
		}
	}
	if len(s.Applications) > 1 && s.Total.Lost > 0 {
		worst := slices.MaxFunc(slices.Sorted(maps.Keys(s.Applications)), func(a, b string) int { return cmp.Compare(s.Applications[a].Lost, s.Applications[b].Lost) })
		verdict += fmt.Sprintf("; of the %s hours lost, %s went to %s", table.Number(s.Total.Lost).Text, table.Percent(s.Applications[worst].Lost/s.Total.Lost).Text, worst)
	}
	return verdict + "."
}

// WriteText writes the head of each table, for a terminal.
func (s *Summary) WriteText(w io.Writer) error {
	const rows = 12
	var tables []table.Table
	add := func(title string, t table.Table, fromEnd bool) {
		if t.Title = title; len(t.Rows) > rows {
			t.Title += fmt.Sprintf(" (%d of %d)", rows, len(t.Rows))
			if fromEnd {
				t.Rows = t.Rows[len(t.Rows)-rows:]
			}
			t.Rows = t.Rows[:rows]
		}
		tables = append(tables, t)
	}
	for _, b := range s.breakdowns() {
		add(b.heading(), s.groupTable(b), b.ordered)
	}
	add("MPI functions", s.callTable(), false)
	add("Jobs that waste the most", s.wastefulTable(), false)
	_, err := io.WriteString(w, table.Document(s.Verdict(), tables, s.Notes()))
	return err
}

func (b breakdown) heading() string { return "By " + strings.ToLower(b.title) }

// WriteCSV writes every table as rows of one, whose first column says which.
func (s *Summary) WriteCSV(w io.Writer) error {
	t := table.Table{Columns: []string{
		"table", "name", "jobs", "core_hours", "lost_core_hours", "parallel", "load_balance", "communication",
		"size_limit", "calls", "bytes", "application", "user", "job_id", "start", "ranks", "cores", "note",
	}}
	type cells = map[string]table.Cell
	add := func(kind, name string, values cells) {
		row := []table.Cell{table.Text(kind), table.Text(name)}
		for _, column := range t.Columns[len(row):] {
			row = append(row, values[column])
		}
		t.Add(row...)
	}
	group := func(g *Group) cells {
		return cells{
			"jobs": table.Count(g.Jobs), "core_hours": table.Number(g.CoreHours), "lost_core_hours": g.lost(), "parallel": table.Efficiency(g.Parallel.Value()),
			"load_balance": table.Efficiency(g.LoadBalance.Value()), "communication": table.Efficiency(g.Communication.Value()),
		}
	}
	add("total", "", group(&s.Total))
	for _, b := range s.breakdowns() {
		for i, g := range b.groups {
			add(b.key, b.names[i], group(g))
		}
	}
	for _, name := range s.callNames() {
		call := s.Calls[name]
		add("call", name, cells{"jobs": table.Count(call.Jobs), "core_hours": table.Number(call.Seconds / 3600), "calls": table.Whole(call.Count), "bytes": call.data()})
	}
	for _, class := range slices.SortedFunc(maps.Keys(s.Sizes), func(a, b profile.SizeClass) int {
		return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Limit, b.Limit))
	}) {
		total := s.Sizes[class]
		add("message_size", class.Call, cells{
			"size_limit": table.Count(class.Limit), "core_hours": table.Number(total.Time.Sum / 3600), "calls": table.Count(total.Count), "bytes": table.Bytes(total.Bytes),
		})
	}
	for _, e := range s.Wasteful {
		var one Group
		one.add(e.Job)
		row := group(&one)
		maps.Copy(row, cells{
			"application": table.Text(e.Application), "user": table.Text(e.User), "job_id": table.Text(e.ID), "start": table.Text(e.date(time.RFC3339)),
			"ranks": table.Count(e.Ranks), "cores": table.Count(e.Cores), "note": table.Text(e.Cause),
		})
		add("wasteful_job", e.Path, row)
	}
	for _, file := range s.Skipped {
		add("skipped", file.Path, cells{"note": table.Text(file.Reason)})
	}
	for _, note := range s.Notes() {
		add("note", "", cells{"note": table.Text(note)})
	}
	return t.WriteCSV(w)
}

// data is empty for a function that moves none, or whose logs had no sizes.
func (c *CallUse) data() table.Cell {
	if c.Bytes == 0 {
		return table.Cell{}
	}
	return table.Bytes(c.Bytes)
}
