// Package compare says what changed between two sets of runs, by metric, region,
// function, call site, routine and call path, and whether a change is more than the noise between
// runs. The statistics are those of golang.org/x/perf/benchmath.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goipm/internal/analysis/growth"
	"goipm/internal/tabular"
	"goipm/record/mpicall"
	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
)

// Kind is a group of rows. Its value is its name in CSV.
type Kind string

// The kinds of row.
const (
	Metric       Kind = "metric"
	Region       Kind = "region"
	OpenMPRegion Kind = "openmp_region"
	Function     Kind = "function"
	Site         Kind = "site"
	Routine      Kind = "routine"
	Path         Kind = "path"
)

// key names the same thing in every run.
type key struct {
	kind Kind
	name string // of a metric, a region's path, or a place
	call string
}

// Run is what a comparison needs of one log. It is small, so that many can be held.
type Run struct {
	Source      string
	Application string
	Ranks       int
	Complete    bool
	ByIPM       bool

	part              *profile.Part // nil for a whole run
	identity          string        // equal for copies of one log
	metrics           map[string]profile.Value
	hasGPUs, gpuTimed bool
	// The times and counts of all else are those of the average rank.
	times   map[key]profile.Value
	counts  map[key]float64
	places  map[key]profile.Place // of the keys that are in the code
	code    *growth.Run
	present float64         // the ranks that the log has
	absent  map[Kind]string // why the run has no figures of a kind
}

type metric struct {
	name, title string
	unit        tabular.Unit
	efficiency  bool // more of it is better
	of          func(*analysis.Report) profile.Value
}

const runtime, mpiCalls = "runtime", "mpi_calls"

func metrics() []metric {
	mean := func(of func(*profile.Row) profile.Seconds) func(*analysis.Report) profile.Value {
		return func(r *analysis.Report) profile.Value {
			return profile.Measured(r.Summary.Stat(func(row *profile.Row) float64 { return float64(of(row)) }).Mean())
		}
	}
	// largest is for what the model leaves at 0 when it was not measured.
	largest := func(of func(*profile.Row) float64) func(*analysis.Report) profile.Value {
		return func(r *analysis.Report) profile.Value {
			most := r.Summary.Stat(of).Max
			return profile.Value{Number: most, Known: most > 0, Reason: "the log does not hold it"}
		}
	}
	seconds, bytes, count := tabular.Seconds, tabular.Bytes, tabular.Count
	list := []metric{
		{runtime, "Runtime", seconds, false, func(r *analysis.Report) profile.Value { return profile.Measured(float64(r.POP.Runtime)) }},
		{"startup", "Start-up", seconds, false, largest(func(row *profile.Row) float64 { return float64(row.Startup) })},
		{"outside_mpi", "Time outside MPI, average rank", seconds, false, mean(func(row *profile.Row) profile.Seconds { return pop.RankTimes(row, true).Work() })},
		{"mpi", "Time in MPI, average rank", seconds, false, mean(func(row *profile.Row) profile.Seconds { return row.MPI })},
		{"file_io", "Time in file I/O, average rank", seconds, false, func(r *analysis.Report) profile.Value {
			if !r.POP.FileIO.Known {
				return r.POP.FileIO
			}
			return mean(func(row *profile.Row) profile.Seconds { return row.FileIO })(r)
		}},
	}
	for _, m := range pop.Tree() {
		list = append(list, metric{string(m.Key), m.Title, tabular.Percent, true, func(r *analysis.Report) profile.Value { return r.POP.OfWholeJob().Multiplicative[m.Key] }})
	}
	return append(list,
		metric{mpiCalls, "MPI calls", count, false, func(r *analysis.Report) profile.Value { return profile.Measured(float64(allCalls(r).Count)) }},
		metric{"mpi_bytes", "Data sent point to point", bytes, false, func(r *analysis.Report) profile.Value {
			sent := allCalls(r).Sent
			return profile.Value{Number: float64(sent), Known: sent != profile.Unknown, Reason: "the log has no sizes"}
		}},
		metric{"peak_memory", "Peak memory of a rank", bytes, false, largest(func(row *profile.Row) float64 { return float64(row.PeakMemory) })},
		metric{"instructions", "Instructions outside MPI", count, false, func(r *analysis.Report) profile.Value {
			instructions, _ := r.Summary.Counters.Useful()
			return instructions
		}},
		metric{"cycles", "Cycles outside MPI", count, false, func(r *analysis.Report) profile.Value {
			_, cycles := r.Summary.Counters.Useful()
			return cycles
		}})
}

func allCalls(r *analysis.Report) profile.CallTotal {
	var all profile.CallTotal
	for _, total := range r.Summary.Calls {
		all.Merge(total)
	}
	return all
}

const noSites = "they need goipm's own logs, written with IPM_LOG=full"

// parallelAbsent says why a run's parallel regions were not measured, so that their lack is not taken for a gain.
func parallelAbsent(s *profile.Summary) string {
	switch {
	case s.Job.ByIPM():
		return "IPM's logs do not hold them"
	case len(s.OpenMP.Regions) == 0:
		return pop.Unseen(s)
	}
	return s.Failure(profile.ModuleOpenMP)
}

// lackedByPart says why a metric is not known for the part that the summary is of; "" if it is.
func lackedByPart(s *profile.Summary, metric string) string {
	switch {
	case metric == mpiCalls || metric == "mpi_bytes":
		return s.PartLacksCalls()
	case s.Part != nil && slices.Contains([]string{"startup", "instructions", "cycles", "gpu_joules"}, metric):
		return profile.OnlyOfWholeRun
	}
	return ""
}

// FromReport takes a run from its log.
func FromReport(r *analysis.Report) *Run {
	s := r.Summary
	run := &Run{
		Source: r.LogPath, Application: s.Job.Application(), Ranks: s.Size(), Complete: s.Complete(), ByIPM: s.Job.ByIPM(),
		metrics: map[string]profile.Value{}, times: map[key]profile.Value{}, counts: map[key]float64{}, places: map[key]profile.Place{},
		absent: map[Kind]string{Function: s.MPIAbsent(), Site: s.MPIAbsent(), OpenMPRegion: parallelAbsent(s)},
	}
	if s.Job.ByIPM() || slices.ContainsFunc(s.Rows, func(row profile.Row) bool { return row.Calls > 0 && !row.HasEntries }) {
		run.absent[Site] = cmp.Or(run.absent[Site], noSites)
	}
	if run.part = s.Part; s.Part != nil {
		for _, kind := range []Kind{Region, Function, Site} {
			if !s.Part.Traced {
				run.absent[kind] = cmp.Or(run.absent[kind], "a part of a run has them only with a trace (IPM_TRACE=1)")
			}
		}
		run.absent[OpenMPRegion] = "they are recorded only for the whole run"
	}
	run.identity = fmt.Sprint(s.Job.Cookie, s.Job.Start.UnixNano(), r.POP.Runtime, r.POP.Useful)
	run.hasGPUs, run.gpuTimed = r.POP.GPU != nil, r.POP.Additive[pop.Offload].Known
	for _, m := range slices.Concat(metrics(), gpuMetrics()) {
		run.metrics[m.name] = m.of(r)
		if reason := s.MPIAbsent(); reason != "" && strings.Contains(m.name, "mpi") {
			run.metrics[m.name] = profile.NotMeasured(reason)
		}
		if reason := lackedByPart(s, m.name); reason != "" {
			run.metrics[m.name] = profile.NotMeasured(reason)
		}
		if r.POP.Part != "" && slices.Contains([]string{mpiCalls, "mpi_bytes", "instructions", "cycles", "gpu_joules"}, m.name) { // these sums would pass for a gain
			run.metrics[m.name] = profile.NotMeasured("the profile covers only " + r.POP.Part)
		}
	}
	ranks := float64(max(len(s.Rows), 1))
	run.code, run.present = growth.Of(s), ranks
	run.absent[Routine], run.absent[Path] = run.code.NoRoutines, run.code.NoPaths
	add := func(k key, time profile.Stat, count, untimed int64) {
		sum := profile.Measured(run.times[k].Number + time.Sum/ranks)
		sum.Estimate = run.times[k].Estimate || untimed > 0
		run.times[k] = sum
		run.counts[k] += float64(count) / ranks
	}
	place := func(kind Kind, site profile.SiteKey, call string) key {
		k := key{kind, s.Describe(site), call}
		if known := s.Places[site]; known != nil {
			run.places[k] = *known
		}
		return k
	}
	for path, region := range s.Regions {
		k := key{kind: Region, name: profile.RegionName(path)}
		if add(k, region.Wall, region.Exits, 0); region.Wall.N == 0 {
			run.times[k] = profile.NotMeasured("the log has no usable times for this region")
		}
	}
	for site, region := range s.OpenMP.Regions {
		add(place(OpenMPRegion, site, ""), region.Wall, region.Entries, 0)
	}
	inWindow := func(call string) bool { return mpicall.Lookup(call).Kind != mpicall.Lifecycle }
	for name, total := range s.Calls {
		if inWindow(name) {
			add(key{kind: Function, call: name}, total.Time, total.Count, total.Untimed)
		}
	}
	for site, total := range s.Sites {
		if run.absent[Site] == "" && inWindow(site.Call) {
			add(place(Site, site.Site, site.Call), total.Time, total.Count, total.Untimed)
		}
	}
	return run
}
