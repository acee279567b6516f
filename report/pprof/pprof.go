// Package pprof writes a run's samples, and its MPI time by call path, as a
// symbolised profile that go tool pprof opens without the binaries.
package pprof

import (
	"cmp"
	"io"
	"math"
	"slices"
	"time"

	pb "github.com/google/pprof/profile"

	"goipm/report/analysis"
	"goipm/report/hotspots"
	"goipm/report/profile"
	"goipm/report/safetext"
)

// Write writes the report.
func Write(w io.Writer, r *analysis.Report) error {
	s := r.Summary
	cpu := &pb.ValueType{Type: "cpu", Unit: "nanoseconds"}
	b := &builder{s: s, p: &pb.Profile{
		SampleType: []*pb.ValueType{
			{Type: "samples", Unit: "count"}, cpu, {Type: "mpi_calls", Unit: "count"}, {Type: "mpi", Unit: "nanoseconds"},
		},
		DefaultSampleType: "cpu", PeriodType: cpu, DurationNanos: nanoseconds(s.Wall()),
	}}
	if !s.Job.Start.IsZero() {
		b.p.TimeNanos = s.Job.Start.UnixNano()
	}
	b.mapping(b.executable()) // pprof takes the first for the program
	if reason := hotspots.Absent(s); reason != "" {
		b.p.DefaultSampleType = "mpi"
		b.comment("CPU time is not measured: " + reason)
	} else {
		b.p.Period = int64(time.Second) / int64(max(s.Samples.Rate, 1))
		b.samples()
	}
	if reason := s.MPIAbsent(); reason != "" {
		b.comment("MPI calls are not measured: " + reason)
	} else {
		b.calls()
	}
	b.comment(s.Notes()...)
	if polls := s.UntimedPolls(); polls != "" {
		b.comment(polls)
	}
	return b.p.Write(w)
}

func nanoseconds(seconds profile.Seconds) int64 {
	return int64(min(math.Round(float64(seconds)*1e9), math.MaxInt64/2))
}

type builder struct {
	s         *profile.Summary
	p         *pb.Profile
	mappings  map[profile.Object]*pb.Mapping
	functions map[profile.Source]*pb.Function // by name and file
	locations map[profile.SiteKey]*pb.Location
}

func (b *builder) comment(lines ...string) {
	for _, line := range lines {
		b.p.Comments = append(b.p.Comments, safetext.Line(line))
	}
}

func (b *builder) executable() profile.Object {
	object := profile.Object{Path: b.s.Job.Executable}
	for _, place := range b.s.Places {
		if place.Object.Path == object.Path && place.Object.BuildID >= object.BuildID {
			object = place.Object
		}
	}
	return object
}

func (b *builder) samples() {
	b.comment(hotspots.Notes(b.s)...)
	for _, stack := range hotspots.Stacks(b.s) {
		sample := &pb.Sample{
			Value: []int64{stack.Count, nanoseconds(stack.Time), 0, 0},
			Label: map[string][]string{
				"region": {safetext.Line(profile.RegionName(stack.Region))}, "mpi": {"no"},
			},
			NumLabel: map[string][]int64{}, NumUnit: map[string][]string{},
		}
		if stack.Call != "" {
			sample.Label["call"] = []string{safetext.Line(stack.Call)}
		}
		if stack.InMPI() {
			sample.Label["mpi"] = []string{"yes"}
		}
		for key, number := range map[string]int{"rank": stack.Rank, "thread": stack.Thread} {
			if number != profile.Several { // without a unit, the format drops a 0
				sample.NumLabel[key], sample.NumUnit[key] = []int64{int64(number)}, []string{"count"}
			}
		}
		for _, site := range stack.Sites {
			sample.Location = append(sample.Location, b.location(site))
		}
		if stack.Cut {
			sample.Location = append(sample.Location, b.named(hotspots.UnknownCallers))
		}
		b.p.Sample = append(b.p.Sample, sample)
	}
}

// calls adds each MPI function under its call paths. A terse log has no paths, only totals.
func (b *builder) calls() {
	add := func(call string, sites []profile.SiteKey, cut bool, total profile.PathTotal) {
		sample := &pb.Sample{Value: []int64{0, 0, total.Count, nanoseconds(total.Time)}, Location: []*pb.Location{b.named(call)}}
		for _, site := range sites {
			sample.Location = append(sample.Location, b.location(site))
		}
		if cut || len(sites) == 0 {
			sample.Location = append(sample.Location, b.named(hotspots.UnknownCallers))
		}
		b.p.Sample = append(b.p.Sample, sample)
	}
	paths := &b.s.Paths
	callers := paths.HasCallers()
	for _, key := range paths.ByTime() {
		sites, cut := paths.Sites(key), key.Cut && callers
		for depth, site := range slices.Backward(sites) { // as the samples' stacks, they end at main
			if sources := hotspots.Sources(b.s, site); site.Address != 0 && sources[len(sources)-1].Function == "main" {
				sites, cut = sites[:depth+1], false
				break
			}
		}
		add(key.Call, sites, cut, *paths.Totals[key])
	}
	if len(paths.Totals) == 0 {
		for _, call := range profile.ByTime(b.s.Calls) {
			add(call, nil, true, profile.PathTotal{Count: b.s.Calls[call].Count, Time: profile.Seconds(b.s.Calls[call].Time.Sum)})
		}
	}
}

func (b *builder) named(function string) *pb.Location {
	return b.location(profile.SiteKey{Source: profile.Source{Function: function}})
}

func (b *builder) location(site profile.SiteKey) *pb.Location {
	location := profile.At(&b.locations, site)
	if location.ID != 0 {
		return location
	}
	b.p.Location = append(b.p.Location, location)
	location.ID, location.Address = uint64(len(b.p.Location)), site.Address
	if place := b.s.Places[site]; place != nil && place.Object.Path != "" {
		location.Mapping = b.mapping(place.Object)
	}
	for _, source := range hotspots.Sources(b.s, site) {
		location.Line = append(location.Line, pb.Line{Function: b.function(source), Line: int64(source.Line)})
	}
	return location
}

func (b *builder) function(source profile.Source) *pb.Function {
	source.Line = 0
	function := profile.At(&b.functions, source)
	if function.ID == 0 {
		b.p.Function = append(b.p.Function, function)
		function.ID, function.Name, function.Filename = uint64(len(b.p.Function)), safetext.Line(source.Function), safetext.Line(source.File)
	}
	return function
}

// mapping spans all addresses, which are those of link time. It says that it
// has its symbols, so that pprof looks into no other file of the same name.
func (b *builder) mapping(object profile.Object) *pb.Mapping {
	mapping := profile.At(&b.mappings, profile.Object{Path: cmp.Or(object.BuildID, object.Path)})
	if mapping.ID == 0 {
		b.p.Mapping = append(b.p.Mapping, mapping)
		*mapping = pb.Mapping{
			ID: uint64(len(b.p.Mapping)), Limit: math.MaxUint64, File: safetext.Line(object.Path), BuildID: safetext.Line(object.BuildID),
			HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
		}
	}
	return mapping
}
