package jsonout

import (
	"math"
	"strings"

	"goipm/report/derived"
	"goipm/report/hotspots"
	"goipm/report/profile"
)

// mostFunctions bounds a list of hot functions. A pprof profile has all.
const mostFunctions = 100

func (d *document) counters() {
	d.set("counters", d.regionCounters(profile.WholeRun))
	d.set("gflops", number(d.s.Counters.GFlops(d.s.Wall())))
	d.set("computation", d.computation())
	d.set("samples", d.samples())
}

func (d *document) regionCounters(path string) map[string]*float64 {
	totals := map[string]*float64{}
	for _, event := range d.s.Counters.Events() {
		total, _ := d.s.Counters.Count(path, event)
		totals[event] = whole(total)
	}
	return totals
}

func whole(v profile.Value) *float64 { return ifKnown(math.Round(v.Number), v.Known) }

// figure is a value that says what it is worth.
type figure struct {
	Value       *float64 `json:"value"`
	Estimated   bool     `json:"estimated"`
	NotMeasured *string  `json:"not_measured"`
}

func figureOf(v profile.Value) figure { return figure{number(v), v.Estimate, text(v.Reason)} }

type eventCounts struct {
	Total  figure   `json:"total"`
	Useful figure   `json:"useful"`
	Marks  []string `json:"marks"`
}

type computed struct {
	Events  map[string]eventCounts `json:"events"`
	Figures map[string]figure      `json:"figures"`
}

func (d *document) computed(path string) computed {
	c := computed{map[string]eventCounts{}, map[string]figure{}}
	for _, event := range d.s.Counters.Events() {
		total, useful := d.s.Counters.Count(path, event)
		useful.Number = math.Round(useful.Number)
		c.Events[event] = eventCounts{figureOf(total), figureOf(useful), derived.Marks(d.s, event)}
	}
	for _, f := range derived.Figures(d.s, path) {
		c.Figures[f.Key] = figureOf(f.Value)
	}
	return c
}

type regionName struct {
	Name string   `json:"name"`
	Path []string `json:"path"`
}

func regionNameOf(path string) regionName {
	names := strings.Split(path, profile.RegionSeparator)
	return regionName{names[len(names)-1], names}
}

func (d *document) computation() any {
	if len(d.s.Counters.Events()) == 0 {
		return nil
	}
	type region struct {
		regionName
		Share  figure `json:"share"`
		Margin figure `json:"improvement_margin"`
		computed
	}
	regions := []region{}
	for _, gain := range derived.Ranking(d.s) {
		regions = append(regions, region{regionNameOf(gain.Path), figureOf(gain.Share), figureOf(gain.Margin), d.computed(gain.Path)})
	}
	joules, watts := derived.Energy(d.s)
	return struct {
		computed
		BestCPI figure   `json:"best_cpi"`
		Joules  figure   `json:"joules"`
		Watts   figure   `json:"watts"`
		Regions []region `json:"regions"`
		Notes   []string `json:"notes"`
	}{
		d.computed(profile.WholeRun), figureOf(derived.BestCPI(d.s)), figureOf(joules), figureOf(watts),
		regions, append([]string{}, derived.Notes(d.s)...),
	}
}

type hotFunction struct {
	Name        string          `json:"name"`
	Object      *string         `json:"object"`
	Samples     int64           `json:"samples"`
	Seconds     profile.Seconds `json:"seconds"`
	InMPI       profile.Seconds `json:"seconds_in_mpi"`
	WithCallees profile.Seconds `json:"seconds_with_callees"`
}

type sampled struct {
	Count     int64           `json:"count"`
	Seconds   profile.Seconds `json:"seconds"`
	Functions []hotFunction   `json:"functions"`
}

func sampledIn(p *hotspots.Profile, path string) sampled {
	functions, sum := p.Functions(path)
	result := sampled{sum.Count, sum.Time, []hotFunction{}}
	for _, f := range functions[:min(len(functions), mostFunctions)] {
		result.Functions = append(result.Functions, hotFunction{f.Name, text(f.Object), f.Self.Count, f.Self.Time, f.InMPI, f.Total})
	}
	return result
}

func (d *document) samples() any {
	if hotspots.Absent(d.s) != "" {
		return nil
	}
	type region struct {
		regionName
		sampled
	}
	p, regions := hotspots.New(d.s), []region{}
	for _, path := range d.s.ShownRegions() {
		regions = append(regions, region{regionNameOf(path), sampledIn(p, path)})
	}
	samples := &d.s.Samples
	return struct {
		Rate     int    `json:"rate"`
		Event    string `json:"event"`
		UserOnly bool   `json:"user_only"`
		Lost     int64  `json:"lost"`
		sampled
		Regions []region `json:"regions"`
		Notes   []string `json:"notes"`
	}{
		samples.Rate, samples.Event, samples.UserOnly, samples.Lost, sampledIn(p, profile.WholeRun),
		regions, append([]string{}, hotspots.Notes(d.s)...),
	}
}
