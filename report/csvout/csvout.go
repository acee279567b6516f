// Package csvout writes a report as one long table with a figure in each row,
// which a spreadsheet can filter and pivot. What was not measured has an empty
// value, and no text from a log becomes a formula.
package csvout

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"

	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/safetext"
)

// Write writes the report.
func Write(w io.Writer, r *analysis.Report) error {
	t := &table{r: r, s: r.Summary, out: csv.NewWriter(w)}
	t.write("table", "region", "name", "metric", "value", "note")
	t.job()
	t.efficiencies()
	t.findings()
	t.calls("", t.s.Calls, t.s.IO.Calls)
	t.regions()
	t.openMP()
	t.io()
	t.self()
	for _, site := range t.s.MergedSites() {
		if site.Site != (profile.SiteKey{}) {
			t.item("sites", "", site.Call+" at "+t.s.Describe(site.Site)).call(&site.CallTotal)
		}
	}
	t.counters("", profile.WholeRun)
	t.computation()
	t.ranks()
	for _, link := range r.Traffic.Links() {
		item := t.item("traffic", "", strconv.Itoa(link.From)+" to "+strconv.Itoa(link.To))
		item.count("messages", link.Messages)
		item.count("bytes", link.Bytes)
	}
	t.out.Flush()
	return t.out.Error()
}

type table struct {
	r   *analysis.Report
	s   *profile.Summary
	out *csv.Writer
}

// write leaves errors to Flush.
func (t *table) write(cells ...string) { _ = t.out.Write(cells) }

// An item is what several rows are about.
type item struct {
	*table
	kind, region, name string
}

func (t *table) item(kind, region, name string) item {
	return item{t, kind, safetext.Cell(region), safetext.Cell(name)}
}

func (i item) row(metric, value, note string) {
	i.write(i.kind, i.region, i.name, metric, value, safetext.Cell(note))
}

// text has no value, so that the column of values holds only numbers.
func (i item) text(metric, text string) {
	if text != "" {
		i.row(metric, "", text)
	}
}

func (i item) count(metric string, n int64) {
	if n < 0 {
		i.value(metric, profile.Value{})
	} else {
		i.row(metric, strconv.FormatInt(n, 10), "")
	}
}

func (i item) number(metric string, x float64, known bool) {
	i.value(metric, profile.Value{Number: x, Known: known})
}

func (i item) value(metric string, v profile.Value) {
	const exactBelow = 1 << 53
	text := strconv.FormatFloat(v.Number, 'g', 10, 64)
	if v.Number < exactBelow && v.Number == float64(int64(v.Number)) {
		text = strconv.FormatInt(int64(v.Number), 10)
	}
	switch {
	case !v.Known && v.Reason != "":
		i.row(metric, "", "not measured: "+v.Reason)
	case !v.Known:
		i.row(metric, "", "not measured")
	case v.Estimate:
		i.row(metric, text, "estimated")
	default:
		i.row(metric, text, "")
	}
}

func (i item) call(total *profile.CallTotal) {
	i.count("count", total.Count)
	i.number("seconds", total.Time.Sum, true)
	i.count("bytes", total.Bytes)
	i.count("sent", total.Sent)
	i.count("received", total.Received)
}

func (t *table) job() {
	job := t.item("job", "", cmp.Or(t.s.Job.ID, t.s.Job.Application()))
	job.text("command", t.s.Job.Command)
	job.count("ranks", int64(t.s.Size()))
	job.count("ranks_present", int64(len(t.s.Rows)))
	job.count("hosts", int64(t.s.Hosts()))
	job.number("wallclock", float64(t.s.Wall()), true)
	job.count("complete", flag(t.s.Complete()))
	job.count("bytes_exact", flag(!t.s.Job.ByIPM()))
	job.count("mpi_only", flag(t.r.POP.MPIOnly))
	job.text("verdict", t.r.Verdict())
	for _, note := range t.s.Notes() {
		job.text("warning", note)
	}
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func (t *table) efficiencies() {
	for _, metric := range pop.Tree() {
		item := t.item("pop", "", string(metric.Key))
		item.value("additive", t.r.POP.Additive[metric.Key])
		item.value("multiplicative", t.r.POP.Multiplicative[metric.Key])
	}
}

func (t *table) findings() {
	for _, f := range t.r.Findings {
		item := t.item("findings", profile.RegionName(f.Region), f.Kind)
		item.value("severity", profile.Value{Number: f.Severity, Known: true, Estimate: f.Estimate})
		item.text("where", f.Where(t.s))
		if len(f.Ranks) > 0 {
			item.text("ranks", f.Ranks.Phrase()) // a spreadsheet would take "1-3" for a date
		}
		item.text("evidence", f.Evidence)
		item.text("advice", f.Advice)
	}
}

func (t *table) calls(region string, totals ...map[string]*profile.CallTotal) {
	kind := "calls"
	if region != "" {
		kind = "region_calls"
	}
	for _, calls := range totals {
		for _, name := range profile.ByTime(calls) {
			t.item(kind, region, name).call(calls[name])
		}
	}
}

func (t *table) regions() {
	for _, path := range t.s.ShownRegions() {
		region, name := t.s.Regions[path], cmp.Or(profile.RegionName(path), "unnamed")
		item := t.item("regions", name, name)
		item.count("exits", region.Exits)
		item.number("wallclock", region.Wall.Sum, region.Wall.N > 0)
		item.number("mpi", region.MPI.Sum, region.MPI.N > 0 && !t.s.MPIOff())
		t.calls(name, region.Calls, t.s.IO.InRegion(path))
		t.counters(name, path)
	}
}

func (t *table) counters(region, path string) {
	kind := "counters"
	if path != profile.WholeRun {
		kind = "region_counters"
	}
	for _, event := range t.s.Counters.Events() {
		total, useful := t.s.Counters.Count(path, event)
		item := t.item(kind, region, event)
		item.value("total", total)
		item.value("useful", useful)
	}
}

func (t *table) ranks() {
	e := &t.r.POP
	for i := range t.s.Rows {
		row := &t.s.Rows[i]
		item := t.item("ranks", "", strconv.Itoa(row.Rank))
		item.text("host", row.Host)
		item.number("wallclock", float64(row.Wall), true)
		item.number("mpi", float64(row.MPI), !row.MPIOff)
		item.number("useful", float64(pop.RankTimes(row, e.MPIOnly).Useful()), e.Additive[pop.Parallel].Known)
		item.number("file_io", float64(row.FileIO), e.FileIO.Known)
		item.number("threads", float64(max(row.Team.Threads, 1)), row.Team.Threads > 0 || !e.MPIOnly)
		item.number("peak_memory", float64(row.PeakMemory), row.PeakMemory > 0)
	}
}
