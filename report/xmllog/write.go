// Package xmllog writes and reads IPM's XML log. What IPM has keeps IPM's
// spelling and spacing, since sites' scripts match it line by line; what IPM
// lacks is in elements and attributes of goipm's own. The package runs inside
// the job too, so it opens no file and starts no goroutine.
package xmllog

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"goipm/internal/version"
	"goipm/record/mpicall"
	"goipm/report/profile"
)

// IPMVersion is the release of IPM whose formats goipm writes.
const IPMVersion = version.IPM

const (
	rootElement = "ipm_job_profile"
	gibibyte    = 1 << 30
)

var flowNames = [...]string{
	profile.NoFlow: "", profile.Sends: "sends", profile.Receives: "receives", profile.Puts: "puts", profile.Gets: "gets",
	profile.Contributes: "contributes", profile.WritesFile: "writes", profile.ReadsFile: "reads",
	profile.AwaitsSend: "awaits_send", profile.AwaitsReceive: "awaits_receive",
	profile.AwaitsCollective: "awaits_collective", profile.FindsNothing: "finds_nothing",
}

// AppendHeader appends what precedes the first rank.
func AppendHeader(dst []byte, job *profile.Job) []byte {
	w := &writer{dst}
	w.raw(`<?xml version="1.0" encoding="utf-8"?>` + "\n<" + rootElement + ">\n")
	w.open("log").int("format", profile.Format).optionalText("writer", job.LogWriter).empty()
	if !job.NoMPI {
		w.open("calltable").int("nsections", 1).children()
		w.open("section").text("module", "MPI").int("nentries", int64(mpicall.Count())).children()
		for id := range mpicall.Count() {
			w.open("entry").text("name", mpicall.ID(id).Info().Name).empty()
		}
		w.close("section")
		w.close("calltable")
	}
	return w.out
}

// AppendRank appends one <task>. A terse one has no table entries.
func AppendRank(dst []byte, r *profile.Rank, terse bool) []byte {
	w := &writer{dst}
	w.rank(r, terse, func() {})
	return w.out
}

// RankSize returns the bytes that AppendRank would append, without holding its table or regions.
func RankSize(r *profile.Rank, terse bool) (size int) {
	w := &writer{}
	w.rank(r, terse, func() { size, w.out = size+len(w.out), w.out[:0] })
	return size + len(w.out)
}

// rank calls between after each item of a long list, where what is written so far may be taken away.
func (w *writer) rank(r *profile.Rank, terse bool, between func()) {
	w.identity(r)
	shown := showRegions(r)
	w.regions(r, shown, between)
	if !terse {
		w.table(r, shown, between)
	}
	w.sites(r)
	if !terse || r.Samples != nil {
		w.callers(r)
	}
	for _, p := range r.Pending {
		w.open("pending").int("tid", int64(p.Thread)).text("call", p.Call).optionalInt("callsite", int64(p.Site)).seconds("time", p.For)
		if len(p.Peers) > 0 {
			peers := fmt.Sprint(p.Peers)
			w.text("peers", peers[1:len(peers)-1])
		}
		w.empty()
	}
	w.records(r)
	w.intervals(r.Intervals)
	for _, text := range r.Warnings {
		w.open("warning").content("warning", text)
	}
	w.open("internal").int("rank", int64(r.Rank)).stamp("log_i", r.End).
		raw(` log_t="0" report_delta="-1" fname="" logrank="0"`).content("internal", "")
	w.close("task")
}

// AppendFooter appends what follows the last rank: the sites of s that have
// been resolved, and the warnings that are about no rank.
func AppendFooter(dst []byte, s *profile.Summary) []byte {
	w := &writer{dst}
	if s != nil {
		for _, key := range slices.SortedFunc(maps.Keys(s.Places), profile.SiteKey.Compare) {
			if source := s.Places[key].Source; key.Object != "" && source != (profile.Source{}) {
				w.open("place").text("object", key.Object).address("address", key.Address).source(source).frames(s.Inlined[key])
			}
		}
		for _, warning := range s.Warnings {
			if len(warning.Ranks) == 0 {
				w.open("warning").content("warning", warning.Text)
			}
		}
	}
	w.close(rootElement)
	return w.out
}

// frames ends a <place>.
func (w *writer) frames(frames []profile.Source) {
	if len(frames) == 0 {
		w.empty()
		return
	}
	w.children()
	for _, frame := range frames {
		w.open("frame").source(frame).empty()
	}
	w.close("place")
}

func (w *writer) identity(r *profile.Rank) {
	job := &r.Job
	cookie := cmp.Or(job.Cookie, noCookie)
	size := int64(max(job.Size, r.Rank+1))
	w.open("task").text("ipm_version", IPMVersion).text("cookie", cookie).int("mpi_rank", int64(r.Rank)).int("mpi_size", size).
		stamp("stamp_init", r.Start).stamp("stamp_final", r.End).text("username", job.User).text("allocationname", job.Account).
		int("flags", 0).int("pid", int64(r.PID)).
		text("goipm_version", cmp.Or(job.Version, version.Number)).int("goipm_format", profile.Format).children()
	code := "unknown"
	if job.Executable != "" {
		code = path.Base(job.Executable)
	}
	w.open("job").int("nhosts", int64(job.Hosts)).int("ntasks", size).
		int("start", cmp.Or(unix(job.Start), unix(r.Start))).int("final", cmp.Or(unix(job.End), unix(r.End))).
		text("cookie", cookie).text("code", code).content("job", job.ID)
	w.open("host").text("mach_name", job.Machine).text("mach_info", job.System).content("host", r.Host)
	w.open("perf").seconds("wtime", r.Wall).seconds("utime", r.User).seconds("stime", r.System).seconds("mtime", divisor(r.MPI, !job.NoMPI)).
		float("gflop", gigaflop(r, r.Counters)).float("gbyte", float64(r.PeakMemory)/gibibyte).
		int("omp_num_threads", int64(max(r.OpenMP.Team().Threads, 1))).content("perf", "")
	w.modules(r)
	w.raw(`<switch bytes_tx="0" bytes_rx="0" ></switch>` + "\n")
	w.open("cmdline").text("realpath", job.Executable).text("md5sum", "").content("cmdline", job.Command)
	w.open("process").optionalText("mpi_library", job.MPILibrary).flag("no_mpi", job.NoMPI).flag("nested_regions", job.Nested).
		optionalSeconds("startup", r.Startup).optionalSeconds("file_io", r.FileIO).optionalInt("peak_memory", r.PeakMemory).
		optionalText("cpus", r.CPUs).optionalInt("host_cpus", int64(r.HostCPUs)).optionalInt("preemptions", r.Preemptions).
		optionalText("unseen", r.Unseen).optionalText("gpu", r.GPU).flag("unfinished", r.Unfinished).flag("mpi_off", r.MPIOff).
		optionalSeconds("queued", r.Queued).optionalText("journal", r.Journal).empty()
}

// noTime stands for an MPI time of 0 beside calls, such as MPI_Init, since
// ipm_parse divides by it. It reads back as 0.
const noTime profile.Seconds = 1e-30

func divisor(mpi profile.Seconds, hasCalls bool) profile.Seconds {
	if mpi == 0 && hasCalls {
		return noTime
	}
	return mpi
}

func (w *writer) modules(r *profile.Rank) {
	n := int64(1)
	for _, present := range []bool{r.IO != nil, r.OpenMP != nil} {
		if present {
			n++
		}
	}
	w.open("modules").int("nmod", n).raw(">\n")
	w.open("module").text("name", "MPI").seconds("time", r.MPI).content("module", "")
	if r.IO != nil {
		w.ioModule(r)
	}
	if r.OpenMP != nil {
		w.openMPModule(r)
	}
	w.close("modules")
}

func (w *writer) regionModules(r *profile.Rank, region int) {
	n := int64(1)
	if r.OpenMP != nil {
		n++
	}
	w.open("modules").int("nmod", n).raw(">\n")
	w.open("module").text("name", "MPI").seconds("time", r.Regions[region].MPI).content("module", "")
	if r.OpenMP != nil {
		w.regionOpenMPModule(r, region)
	}
	w.close("modules")
}

// shownRegions maps a rank's regions to the <region> elements that IPM would
// write: without IPM_NESTED_REGIONS, the top-level ones, numbered in order.
type shownRegions struct {
	count int
	owner []int // for each region, the one that is shown for it
	id    []int // for each region, the id of its owner
}

func showRegions(r *profile.Rank) shownRegions {
	shown := shownRegions{owner: make([]int, len(r.Regions)), id: make([]int, len(r.Regions))}
	for i := range r.Regions {
		shown.owner[i] = i
		if outer := r.Outer(i); len(outer) > 0 && !r.Job.Nested {
			shown.owner[i] = outer[len(outer)-1]
		} else {
			shown.id[i] = shown.count
			shown.count++
		}
	}
	for i, owner := range shown.owner {
		shown.id[i] = shown.id[owner]
	}
	return shown
}

// regions writes them side by side, since ipm_parse stops at a <region> inside another.
func (w *writer) regions(r *profile.Rank, shown shownRegions, between func()) {
	calls := make([][][]profile.Call, len(r.Regions))
	labels := map[string]int{}
	for i, owner := range shown.owner {
		calls[owner] = append(calls[owner], r.Regions[i].Calls)
		if owner == i {
			labels[r.Regions[i].Name]++
		}
	}
	counts := countsByRegion(r, shown)
	w.open("regions").int("n", int64(shown.count)).children()
	for i := range r.Regions {
		region := &r.Regions[i]
		if shown.owner[i] != i {
			continue
		}
		// ipm_parse keeps one region for each label, and takes no space in one.
		label := region.Name
		if labels[label] > 1 {
			label = profile.RegionName(r.Path(i))
		}
		w.open("region").attribute("label").escaped(label, true).raw(`"`).regionTimes(region).int("id", int64(shown.id[i]))
		if label != region.Name {
			w.text("name", region.Name)
		}
		if shown.id[i] != i {
			w.int("index", int64(i))
		}
		inclusive := len(calls[i]) > 1
		w.optionalInt("parent", int64(region.Parent)).flag("inclusive", inclusive).children()
		w.regionModules(r, i)
		w.hpm(r, counts[i])
		w.calls("func", profile.SumCalls(calls[i]...))
		if inclusive {
			w.calls("call", region.Calls)
		}
		w.close("region")
		between()
	}
	w.close("regions")
	for i := range r.Regions {
		if region := &r.Regions[i]; shown.owner[i] != i {
			w.open("subregion").text("name", region.Name).regionTimes(region).int("index", int64(i)).int("parent", int64(region.Parent)).children()
			w.calls("call", region.Calls)
			w.close("subregion")
			between()
		}
	}
}

func (w *writer) regionTimes(region *profile.Region) *writer {
	return w.int("nexits", region.Exits).seconds("wtime", region.Wall).seconds("utime", region.User).
		seconds("stime", region.System).seconds("mtime", divisor(region.MPI, len(region.Calls) > 0)).flag("estimated_cpu", region.EstimatedCPU)
}

func (w *writer) calls(element string, calls []profile.Call) {
	for _, call := range calls {
		w.open(element).text("name", call.Name).int("count", call.Count)
		if call.Bytes >= 0 {
			w.int("bytes", call.Bytes)
		}
		w.optionalInt("sent", call.Sent).optionalInt("received", call.Received).optionalInt("untimed", call.Untimed)
		w.raw(" > ").number(float64(call.Time)).raw(" ").close(element)
	}
}

func (w *writer) table(r *profile.Rank, shown shownRegions, between func()) {
	var calls, keys int64
	for i := range r.Entries {
		if e := &r.Entries[i]; !e.Part {
			calls += e.Count
			keys++
		}
	}
	w.open("hash").int("nlog", calls).int("nkey", keys).children()
	for i := range r.Entries {
		w.entry(i, &r.Entries[i], shown)
		between()
	}
	w.close("hash")
}

// entry keeps a script right that sums count, or count times bytes, over the
// <hent> elements: a Part is another element, and bytes that a call only
// waited for are in another attribute.
func (w *writer) entry(index int, e *profile.Entry, shown shownRegions) {
	element := "part"
	if e.Part {
		w.open(element)
	} else {
		element = "hent"
		w.out = fmt.Appendf(w.out, `<hent key="%032X"`, index)
	}
	var moved int64
	if e.Flow.Moves() {
		moved = max(e.Size, 0)
	}
	region := 0
	if e.Region >= 0 && e.Region < len(shown.id) {
		region = shown.id[e.Region]
	}
	w.text("call", e.Call).int("bytes", moved).int("orank", int64(max(e.Peer, 0))).int("region", int64(region)).
		int("callsite", int64(e.Site)).int("count", e.Count).int("tid", int64(e.Thread)).text("op", e.Op).text("dtype", e.Datatype)
	if int(e.Flow) < len(flowNames) {
		w.optionalText("flow", flowNames[e.Flow])
	}
	if e.Size != moved {
		w.int("size", e.Size)
	}
	if e.Bytes != e.Size*e.Count {
		w.int("total", e.Bytes)
	}
	if e.Region != region {
		w.int("index", int64(e.Region))
	}
	w.optionalInt("peer", int64(min(e.Peer, 0))).optionalInt("path", int64(e.Path)).optionalInt("untimed", e.Untimed)
	if e.Before != 0 || e.BeforeMax != 0 {
		w.attribute("before").number(float64(e.Before)).raw(" ").number(float64(e.BeforeMin)).raw(" ").
			number(float64(e.BeforeMax)).raw(" ").number(e.BeforeSquares).raw(`"`)
	}
	w.raw(" >").number(float64(e.Time)).raw(" ").number(float64(e.Min)).raw(" ").number(float64(e.Max)).close(element)
}

func (w *writer) sites(r *profile.Rank) {
	for i, object := range r.Objects {
		w.open("object").int("id", int64(i)).text("path", object.Path).optionalText("build_id", object.BuildID).
			optionalInt("size", object.Size).optionalInt("modified", object.Modified).optionalInt("modified_nanos", object.ModifiedNanos).empty()
	}
	for i := 1; i < len(r.Sites); i++ {
		site := &r.Sites[i]
		w.open("site").int("id", int64(i)).int("object", int64(site.Object)).address("address", site.Address).source(site.Source).empty()
	}
}

func (w *writer) source(source profile.Source) *writer {
	return w.optionalText("function", source.Function).optionalText("file", source.File).optionalInt("line", int64(source.Line))
}
