package workload

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"goipm/internal/tabular"
	"goipm/report/profile"
	"goipm/report/safetext"
)

const (
	// mostLabels bounds the values of a label, since each is a series that Prometheus keeps.
	mostLabels = 50
	otherLabel = "(other)"
)

// exposition is Prometheus's text format. Every metric is a gauge, since sums fall when logs are removed or
// leave the filter's dates, and none has a timestamp, which node_exporter's textfile collector refuses.
type exposition struct {
	strings.Builder
	filter string // a label of every series, so that files of different filters can lie side by side
}

// series are the rows of a table.
type series struct {
	*tabular.Table
	labels []string // those of each row, as they are written; nil for a table of one row
}

func labelled(t *tabular.Table, name string, values labels) series {
	rows := series{Table: t}
	for _, value := range values {
		rows.labels = append(rows.labels, label(name, value))
	}
	return rows
}

// labelValue is a name as a label has it: valid UTF-8 without control characters.
func labelValue(name string) string { return safetext.Line(cmp.Or(name, unknown)) }

func label(name, value string) string {
	return name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}

// gauge writes a column times a scale. A figure that was not measured has no line.
func (e *exposition) gauge(name, help string, rows series, key string, scale float64) {
	head := fmt.Sprintf("# HELP goipm_%s %s\n# TYPE goipm_%[1]s gauge\n", name, help)
	for row := range rows.Len {
		value := rows.At(row, key).Value()
		if !value.Known {
			continue
		}
		var pairs []string
		if rows.labels != nil {
			pairs = append(pairs, rows.labels[row])
		}
		if e.filter != "" {
			pairs = append(pairs, label("filter", e.filter))
		}
		braces := ""
		if pairs != nil {
			braces = "{" + strings.Join(pairs, ",") + "}"
		}
		fmt.Fprintf(e, "%sgoipm_%s%s %s\n", head, name, braces, strconv.FormatFloat(value.Number*scale, 'g', 12, 64))
		head = ""
	}
}

func (e *exposition) single(name, help string, figure tabular.Cell) {
	t := tabular.Record("", "", "")
	t.Set("value", "", tabular.Number, figure)
	e.gauge(name, help, series{Table: t}, "value", 1)
}

func (e *exposition) groups(prefix string, rows series) {
	e.gauge(prefix+"jobs", "Jobs that left a log.", rows, "jobs", 1)
	e.gauge(prefix+"used_core_seconds", "Runtime times threads.", rows, "core_hours", secondsInHour)
	e.gauge(prefix+"extrapolated_core_seconds", "The part of the used time that stands for ranks that were cut off a log.", rows, "extrapolated_core_hours", secondsInHour)
	e.gauge(prefix+"lost_core_seconds", "The part of the used time that did no useful work, in the jobs whose efficiency was measured.", rows, "lost_core_hours", secondsInHour)
	e.gauge(prefix+"allocated_core_seconds", "What the scheduler gave the jobs whose logs tell it.", rows, "allocated_core_hours", secondsInHour)
	e.gauge(prefix+"allocation_used_ratio", "The used time of those jobs over their allocated time.", rows, "used_of_allocated", 1)
	e.gauge(prefix+"allocation_coverage_ratio", "The share of the used time whose allocation is known.", rows, "allocated_covers", 1)
	for _, efficiency := range [][2]string{{"parallel", "Parallel"}, {"load_balance", "Load balance"}, {"communication", "Communication"}} {
		key := efficiency[0]
		e.gauge(prefix+key+"_efficiency_ratio", efficiency[1]+" efficiency, weighted by used time.", rows, key, 1)
		e.gauge(prefix+key+"_coverage_ratio", "The share of the used time for which that efficiency was measured.", rows, key+"_covers", 1)
	}
}

// labels are the values that a label has so far.
type labels []string

// place gives a name its row. Names that read alike share one, since a series may appear only once, and so do all beyond the bound.
func (l *labels) place(name string) int {
	if name = labelValue(name); len(*l) >= mostLabels && !slices.Contains(*l, name) {
		name = otherLabel
	}
	if !slices.Contains(*l, name) {
		*l = append(*l, name)
	}
	return slices.Index(*l, name)
}

func (s *Summary) groupSeries(b breakdown) series {
	var names labels
	var folded breakdown
	for _, g := range b.groups {
		row := names.place(g.name)
		if row == len(folded.groups) {
			folded.groups = append(folded.groups, namedGroup{names[row], &Group{}})
		}
		folded.groups[row].merge(g.Group)
	}
	return labelled(s.groupTable(folded), b.key, names)
}

func (s *Summary) callSeries() series {
	var names labels
	var folded Summary
	for _, name := range s.callsByTime() {
		row := names.place(name)
		call := profile.At(&folded.Calls, names[row])
		call.Count, call.Seconds = call.Count+s.Calls[name].Count, call.Seconds+s.Calls[name].Seconds
	}
	return labelled(folded.callTable(), "function", folded.callsByTime())
}

// slowRuns counts them by application and by cause, since a series for each log would have no bound.
func (e *exposition) slowRuns(runs *tabular.Table) {
	if runs.Absent != "" {
		return
	}
	e.single("slow_runs", "Runs that were slower than usual.", tabular.Int(runs.Len))
	for _, by := range [][2]string{{"application", "application"}, {"cause", "cause_kind"}} {
		type sum struct{ runs, hours float64 }
		var names labels
		var sums []*sum
		for run := range runs.Len {
			row := names.place(runs.At(run, by[1]).String())
			if row == len(sums) {
				sums = append(sums, &sum{})
			}
			sums[row].runs, sums[row].hours = sums[row].runs+1, sums[row].hours+runs.At(run, "extra_core_hours").Value().Number
		}
		t := tabular.Of("", "", sums)
		t.Add("runs", "", tabular.Count, func(s *sum) tabular.Cell { return tabular.Float(s.runs) })
		t.Add("hours", "", tabular.Hours, func(s *sum) tabular.Cell { return tabular.Float(s.hours) })
		rows := labelled(t.Table, by[0], names)
		e.gauge(by[0]+"_slow_runs", "Runs that were slower than usual.", rows, "runs", 1)
		e.gauge(by[0]+"_slow_run_extra_core_seconds", "What those runs took beyond the usual.", rows, "hours", secondsInHour)
	}
}

// slowHosts has those that have not recovered, since an alert on one is a call to look at it.
func (e *exposition) slowHosts(hosts *tabular.Table) {
	if hosts.Absent != "" {
		return
	}
	hosts = hosts.Where(func(row int) bool { return hosts.At(row, "recovered").IsBlank() })
	e.single("slow_hosts", "Hosts on which programs compute longer than on others, and that have not recovered.", tabular.Int(hosts.Len))
	var shown []int
	var names []string
	for row := 0; row < hosts.Len && len(shown) < mostLabels; row++ {
		name := label("host", labelValue(hosts.At(row, "name").String())) + "," + label("machine", labelValue(hosts.At(row, "machine").String()))
		if !slices.Contains(names, name) {
			shown, names = append(shown, row), append(names, name)
		}
	}
	rows := series{hosts.Pick(shown), names}
	e.gauge("host_slowdown_ratio", "How much longer programs compute on a slow host: 0.25 is a quarter longer.", rows, "slowdown", 1)
	e.gauge("host_slow_jobs", "The jobs that show a host to be slow.", rows, "jobs", 1)
	since := tabular.Of("", "", shown)
	since.Add("seconds", "", tabular.Seconds, func(row int) tabular.Cell {
		start, err := time.Parse(time.RFC3339, hosts.At(row, "start").String())
		return tabular.Int(start.Unix()).If(err == nil)
	})
	e.gauge("host_slow_since_timestamp_seconds", "When the first of those jobs started.", series{since.Table, names}, "seconds", 1)
}

// WritePrometheus writes gauges in Prometheus's text format. Months are left out, since time is Prometheus's own axis.
func (s *Summary) WritePrometheus(w io.Writer) error {
	e := exposition{filter: safetext.Line(s.Filter.words(func(c condition) string { return c.typed }))}
	e.single("logs", "Logs that were found, before any filter.", tabular.Int(s.Read+s.Cached))
	e.single("skipped_files", "Files that could not be read as logs.", tabular.Int(len(s.Skipped)))
	e.single("incomplete_logs", "Logs of jobs that were killed, or that lack ranks.", tabular.Int(s.incomplete))
	e.groups("", series{Table: s.totalTable()})
	for _, b := range s.breakdowns() {
		if b.key != "month" {
			e.groups(b.key+"_", s.groupSeries(b))
		}
	}
	calls := s.callSeries()
	e.gauge("mpi_core_seconds", "Time in an MPI function, over all ranks.", calls, "core_hours", secondsInHour)
	e.gauge("mpi_calls", "Calls of an MPI function, over all ranks.", calls, "calls", 1)
	e.slowHosts(s.slowHosts.table(&s.Filter))
	e.slowRuns(s.slower.table(&s.Filter))
	_, err := io.WriteString(w, e.String())
	return err
}
