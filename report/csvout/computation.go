package csvout

import (
	"strings"

	"goipm/report/derived"
	"goipm/report/hotspots"
	"goipm/report/profile"
)

// computation writes what derives from counters and samples.
func (t *table) computation() {
	for _, event := range t.s.Counters.Events() {
		t.item("counters", "", event).text("marks", strings.Join(derived.Marks(t.s, event), ", "))
	}
	figures := func(i item, path string) {
		for _, figure := range derived.Wanted(t.s, path) {
			i.value(figure.Key, figure.Value)
		}
	}
	if len(t.s.Counters.Events()) > 0 {
		run := t.item("computation", "", "run")
		figures(run, profile.WholeRun)
		joules, watts := derived.Energy(t.s)
		run.value("joules", joules)
		run.value("watts", watts)
	}
	for _, gain := range derived.Ranking(t.s) {
		name := profile.RegionName(gain.Path)
		region := t.item("region_computation", name, name)
		region.value("share", gain.Share)
		region.value("improvement_margin", gain.Margin)
		figures(region, gain.Path)
	}
	functions, _ := hotspots.New(t.s).Functions(profile.WholeRun)
	for _, f := range functions {
		function := t.item("functions", "", f.Name)
		function.count("samples", f.Self.Count)
		function.number("seconds", float64(f.Self.Time), true)
		function.number("seconds_in_mpi", float64(f.InMPI), true)
	}
}
