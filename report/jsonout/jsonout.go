// Package jsonout writes a report as JSON, for scripts. A key that has been
// released keeps its meaning, and what was not measured is null.
package jsonout

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
)

// Version counts changes that take a key away or alter its meaning.
const Version = 1

// Write writes the report.
func Write(w io.Writer, r *analysis.Report) error {
	d := newDocument(w, r)
	d.job()
	d.efficiencies()
	d.findings()
	d.set("calls", calls(d.s.Calls, ioCalls(d.s)))
	d.regions()
	d.sites()
	d.sizes()
	d.pending()
	d.counters()
	d.waits()
	d.replay()
	d.openMP()
	d.io()
	d.self()
	d.rows()
	d.traffic()
	return d.finish()
}

func (d *document) job() {
	job := &d.s.Job
	stamp := func(t time.Time) *string { return ifKnown(t.UTC().Format(time.RFC3339), !t.IsZero()) }
	profiler := "goipm"
	if job.ByIPM() {
		profiler = "IPM"
	}
	startup := d.s.Stat(func(row *profile.Row) float64 { return float64(row.Startup) }).Max
	d.set("json_version", Version)
	d.set("ranks", d.s.Size())
	d.set("ranks_present", len(d.s.Rows))
	d.set("hosts", d.s.Hosts())
	d.set("wallclock", d.s.Wall())
	d.set("startup", ifKnown(startup, startup > 0))
	d.set("complete", d.s.Complete())
	d.set("log_writer", text(job.LogWriter))
	d.set("bytes_exact", !job.ByIPM())
	d.set("job", map[string]any{
		"id": text(job.ID), "user": text(job.User), "account": text(job.Account), "machine": text(job.Machine),
		"command": text(job.Command), "executable": text(job.Executable), "mpi_library": text(job.MPILibrary), "uses_mpi": !job.NoMPI,
		"start": stamp(job.Start), "end": stamp(job.End), "profiler": profiler, "profiler_version": text(job.Version),
	})
	d.set("verdict", d.r.Verdict())
	d.set("warnings", d.s.Notes())
}

func (d *document) efficiencies() {
	e := &d.r.POP
	additive, multiplicative, reasons := map[pop.Key]*float64{}, map[pop.Key]*float64{}, map[pop.Key]string{}
	for _, metric := range pop.Tree() {
		key := metric.Key
		additive[key], multiplicative[key] = number(e.Additive[key]), number(e.Multiplicative[key])
		if multiplicative[key] == nil {
			reasons[key] = e.Multiplicative[key].Reason
		}
	}
	d.set("pop", map[string]any{
		"additive": additive, "multiplicative": multiplicative, "split_method": text(e.SplitMethod), "not_measured": reasons,
		"mpi_only": e.MPIOnly, "cores": e.Cores, "useful_seconds": ifKnown(e.Useful, e.Additive[pop.Parallel].Known), "file_io": number(e.FileIO),
	})
}

func (d *document) findings() {
	type finding struct {
		Kind     string  `json:"kind"`
		Title    string  `json:"title"`
		Severity float64 `json:"severity"`
		Estimate bool    `json:"estimated"`
		Ranks    []int   `json:"ranks"`
		Site     *string `json:"site"`
		Call     *string `json:"call"`
		Region   *string `json:"region"`
		Evidence string  `json:"evidence"`
		Advice   string  `json:"advice"`
	}
	var list []finding
	for _, f := range d.r.Findings {
		list = append(list, finding{
			f.Kind, f.Title, f.Severity, f.Estimate, ranks(f.Ranks), text(f.SiteName(d.s)), text(f.Call),
			text(profile.RegionName(f.Region)), f.Evidence, f.Advice,
		})
	}
	d.set("findings", list)
}

type call struct {
	Name     string           `json:"name"`
	Count    int64            `json:"count"`
	Bytes    *int64           `json:"bytes"`
	Sent     *int64           `json:"sent"`
	Received *int64           `json:"received"`
	Seconds  float64          `json:"seconds"`
	Shortest *profile.Seconds `json:"shortest"`
	Longest  *profile.Seconds `json:"longest"`
}

func callOf(name string, t *profile.CallTotal) call {
	return call{name, t.Count, amount(t.Bytes), amount(t.Sent), amount(t.Received), t.Time.Sum, ifKnown(t.Min, t.Max > 0), ifKnown(t.Max, t.Max > 0)}
}

// calls lists the totals of each map in turn, the longest first.
func calls(totals ...map[string]*profile.CallTotal) []call {
	list := []call{}
	for _, byName := range totals {
		for _, name := range profile.ByTime(byName) {
			list = append(list, callOf(name, byName[name]))
		}
	}
	return list
}

func (d *document) regions() {
	type region struct {
		Name     string              `json:"name"`
		Path     []string            `json:"path"`
		Exits    int64               `json:"exits"`
		Wall     *spread             `json:"wallclock"`
		MPI      *spread             `json:"mpi"`
		Calls    []call              `json:"calls"`
		Counters map[string]*float64 `json:"counters"`
	}
	var list []region
	for _, path := range d.s.ShownRegions() {
		total, names := d.s.Regions[path], strings.Split(path, profile.RegionSeparator)
		one := region{names[len(names)-1], names, total.Exits, spreadOf(total.Wall), spreadOf(total.MPI), calls(total.Calls, ioRegionCalls(d.s, path)), d.regionCounters(path)}
		if d.s.MPIOff() {
			one.MPI = nil
		}
		list = append(list, one)
	}
	d.set("regions", list)
}

// hasTable is false where sites, sizes and traffic were not logged.
func (d *document) hasTable() bool {
	return d.s.Job.NoMPI || slices.ContainsFunc(d.s.Rows, func(row profile.Row) bool { return row.HasEntries })
}

func (d *document) sites() {
	type site struct {
		Site     *string `json:"site"`
		Function *string `json:"function"`
		File     *string `json:"file"`
		Line     *int    `json:"line"`
		call
	}
	if !d.hasTable() || d.s.Job.ByIPM() {
		d.set("sites", nil)
		return
	}
	var list []site
	for _, key := range d.s.MergedSites() {
		var source profile.Source
		if place := d.s.Places[key.Site]; place != nil {
			source = place.Source
		}
		list = append(list, site{
			d.site(key.Site), text(source.Function), text(source.File), ifKnown(source.Line, source.Line > 0), callOf(key.Call, &key.CallTotal),
		})
	}
	d.set("sites", list)
}

type sizeClass struct {
	Name     string  `json:"name"`
	Limit    int64   `json:"up_to"`
	Messages int64   `json:"count"`
	Bytes    *int64  `json:"bytes"`
	Seconds  float64 `json:"seconds"`
}

func sizeClasses(sizes map[profile.SizeClass]*profile.CallTotal) []sizeClass {
	list := []sizeClass{}
	for _, key := range slices.SortedFunc(maps.Keys(sizes), func(a, b profile.SizeClass) int {
		return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Limit, b.Limit))
	}) {
		total := sizes[key]
		list = append(list, sizeClass{key.Call, key.Limit, total.Count, amount(total.Bytes), total.Time.Sum})
	}
	return list
}

func (d *document) sizes() {
	if d.hasTable() {
		d.set("sizes", sizeClasses(d.s.Sizes))
	} else {
		d.set("sizes", nil)
	}
}

func (d *document) pending() {
	type pending struct {
		Rank    int             `json:"rank"`
		Thread  int             `json:"thread"`
		Call    string          `json:"call"`
		Peer    *int            `json:"peer"`
		Peers   []int           `json:"peers"`
		Site    *string         `json:"site"`
		Seconds profile.Seconds `json:"seconds"`
	}
	var list []pending
	for _, p := range d.s.Pending {
		one := pending{p.Rank, p.Thread, p.Call, nil, append([]int{}, p.Waited()...), d.site(p.Site), p.For}
		if len(one.Peers) > 0 {
			one.Peer = &one.Peers[0]
		}
		list = append(list, one)
	}
	d.set("pending", list)
}

func (d *document) rows() {
	type row struct {
		Rank       int              `json:"rank"`
		Host       string           `json:"host"`
		Wall       profile.Seconds  `json:"wallclock"`
		MPI        *profile.Seconds `json:"mpi"`
		FileIO     *profile.Seconds `json:"file_io"`
		User       *profile.Seconds `json:"user"`
		System     *profile.Seconds `json:"system"`
		Threads    *int             `json:"threads"`
		PeakMemory *int64           `json:"peak_memory"`
		CPUs       *string          `json:"cpus"`
		Finished   bool             `json:"finished"`
	}
	d.list("per_rank", len(d.s.Rows), func(i int) {
		r := &d.s.Rows[i]
		d.encode("per_rank", row{
			r.Rank, r.Host, r.Wall, ifKnown(r.MPI, !r.MPIOff), ifKnown(r.FileIO, d.r.POP.FileIO.Known),
			ifKnown(r.User, !r.Unfinished), ifKnown(r.System, !r.Unfinished), // CPU times are read at the end
			ifKnown(max(r.Team.Threads, 1), r.Team.Threads > 0 || !d.r.POP.MPIOnly), ifKnown(r.PeakMemory, r.PeakMemory > 0), text(r.CPUs), !r.Unfinished,
		}, false)
	})
}

// traffic does without reflection, since a large job has millions of links.
func (d *document) traffic() {
	if !d.hasTable() || d.r.Traffic == nil {
		d.set("traffic", nil)
		d.set("traffic_unplaced", nil)
		return
	}
	links := d.r.Traffic.Links()
	var line []byte
	d.list("traffic", len(links), func(i int) {
		line = strconv.AppendInt(append(line[:0], `{"from":`...), int64(links[i].From), 10)
		line = strconv.AppendInt(append(line, `,"to":`...), int64(links[i].To), 10)
		line = strconv.AppendInt(append(line, `,"messages":`...), links[i].Messages, 10)
		line = strconv.AppendInt(append(line, `,"bytes":`...), links[i].Bytes, 10)
		_, _ = d.out.Write(append(line, '}'))
	})
	d.set("traffic_unplaced", d.r.Traffic.Unplaced)
}
