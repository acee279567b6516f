package view

import (
	"math"
	"slices"

	tab "goipm/internal/tabular"
	"goipm/report/hotspots"
	"goipm/report/profile"
)

func sampleTables(v *View) []*tab.Table {
	byRegion := v.functionTable("region_functions", MostFunctions, v.s.ShownRegions())
	return []*tab.Table{v.Sampling(profile.WholeRun), v.Functions(profile.WholeRun), byRegion, v.SampleNotes()}
}

// MostFunctions bounds a list of hot functions where there is one for each region. A pprof profile has all.
const MostFunctions = 100

// sampled returns a table that rests on the samples.
func (v *View) sampled(t *tab.Table) *tab.Table {
	reason := hotspots.Absent(v.s)
	return t.IfAsked(v.s.Samples.Asked() || len(v.s.Samples.Stacks) > 0 || v.s.Failure(profile.ModuleSampler) != "", reason).Unless(reason)
}

// Samples returns the run's samples, for a chart.
func (v *View) Samples() *hotspots.Profile { return v.samples() }

// Sampling says how a region, or profile.WholeRun, was sampled.
func (v *View) Sampling(path string) *tab.Table {
	samples := &v.s.Samples
	_, sum := v.samples().Functions(path)
	t := tab.Record("samples", "Hot functions", "run")
	t.Set("seconds", "CPU time sampled", tab.Seconds, tab.Float(sum.Time))
	t.Set("count", "Samples", tab.Count, tab.Int(sum.Count))
	if path == profile.WholeRun {
		used := v.s.Stat(func(row *profile.Row) float64 { return float64(row.User + row.System) }).Sum
		t.Set("used_seconds", "CPU time used", tab.Seconds, positive(tab.Float(used), notInLog))
		rate := samples.Rate
		if !samples.Asked() && sum.Time > 0 {
			rate = int(math.Round(float64(sum.Count) / float64(sum.Time)))
		}
		t.Set("rate", "Samples a second", tab.Count, tab.Int(rate))
		t.Set("event", "", tab.Code, tab.Text(samples.Event))
		t.Set("user_only", "", tab.Words, tab.Flag(samples.UserOnly))
		t.Set("lost", "", tab.Count, tab.Int(samples.Lost))
	}
	return v.sampled(t)
}

// Functions has the functions of a region or of profile.WholeRun, the one with most time outside MPI first.
func (v *View) Functions(path string) *tab.Table {
	return v.functionTable("functions", math.MaxInt, []string{path})
}

func (v *View) functionTable(key string, limit int, paths []string) *tab.Table {
	type function struct {
		*hotspots.Function
		path string
		all  profile.Seconds
	}
	var rows []function
	for _, path := range paths {
		functions, sum := v.samples().Functions(path)
		if !v.s.Samples.Asked() {
			functions = slices.DeleteFunc(functions, hotspots.Function.Spins)
		}
		for _, f := range pointers(functions[:min(len(functions), limit)]) {
			rows = append(rows, function{f, path, sum.Time})
		}
	}
	t := tab.Of(key, "Functions", rows)
	t.Caption = "A function includes what was inlined into it. The last column counts only stacks that reach it. A name in brackets is code without a symbol: its file, and where the function starts."
	t.InRegion(func(f function) string { return profile.RegionName(f.path) })
	t.Label("name", "Function", tab.Code, func(f function) tab.Cell { return tab.Text(f.Name) })
	t.Add("object", "In", tab.Code, func(f function) tab.Cell { return tab.Text(f.Object) })
	t.Add("samples", "", tab.Count, func(f function) tab.Cell { return tab.Int(f.Self.Count) })
	t.Add("seconds", "CPU time", tab.Seconds, func(f function) tab.Cell { return tab.Float(f.Self.Time) })
	t.Add("share", "Share", tab.Share, func(f function) tab.Cell { return tab.Float(profile.Share(f.Self.Time, f.all)) })
	t.Add("seconds_in_mpi", "", tab.Seconds, func(f function) tab.Cell { return tab.Float(f.InMPI).Unless(v.mpiAbsent) })
	t.Add("", "Inside MPI", tab.Percent, func(f function) tab.Cell { return tab.Ratio(f.InMPI, f.Self.Time).Unless(v.mpiAbsent) })
	t.Add("seconds_in_libraries", "In libraries it called", tab.Seconds, func(f function) tab.Cell { return tab.Float(f.InLibraries) })
	t.Add("seconds_with_callees", "With callees", tab.Seconds, func(f function) tab.Cell { return tab.Float(f.Total) })
	return v.sampled(t.Table)
}

// Hottest returns at most limit rows of Functions, without the functions that only called others.
func Hottest(functions *tab.Table, limit int) *tab.Table {
	return functions.Where(func(row int) bool {
		return row < limit && (functions.At(row, "samples").Value().Number > 0 || functions.At(row, "seconds_in_libraries").Value().Number > 0)
	})
}

// SampleNotes has what a reader must know about the samples.
func (v *View) SampleNotes() *tab.Table { return v.sampled(notes("sample_notes", hotspots.Notes(v.s))) }
