// Package derived has the formulas that turn event counts into IPC, frequency,
// miss rates and what tuning a region could gain. Ratios are of the useful
// counts, so that spinning inside MPI does not flatter them.
package derived

import (
	"cmp"
	"slices"

	"goipm/internal/number"
	"goipm/report/profile"
)

// Figure is one derived figure of a region or of the whole run.
type Figure struct {
	Key      string // in JSON and CSV
	Title    string
	Fraction bool // best shown as a percentage
	// Wanted says that the run was to count what the figure needs. Reports for people leave the others out.
	Wanted bool
	profile.Value
}

// formula is a figure as the ratio of two events.
type formula struct{ title, part, whole string }

// asked returns the first formula whose events the run was to count, or else the first. Processors differ in which
// caches they count, and in whether they keep loads and stores apart.
func asked(c *profile.CountersSummary, formulas []formula) formula {
	return formulas[max(slices.IndexFunc(formulas, func(f formula) bool { return c.Asked(f.part) && c.Asked(f.whole) }), 0)]
}

func outerCache() []formula {
	return []formula{
		{"Cache misses", "cache-misses", "cache-references"},
		{"L2 misses", "L2-misses", "L2-references"},
		{"L2 data misses", "L2-dcache-misses", "L2-dcache-accesses"},
	}
}

// Figures returns every figure of a region, or of profile.WholeRun.
func Figures(s *profile.Summary, path string) []Figure {
	c := &s.Counters
	var figures []Figure
	for _, kind := range []struct {
		key      string
		fraction bool
		formulas []formula
	}{
		{"ipc", false, []formula{{"IPC", "instructions", "cycles"}}},
		{"cpi", false, []formula{{"CPI", "cycles", "instructions"}}},
		{"frequency_ghz", false, []formula{{"GHz", "cycles", "task-clock"}}},
		{"cache_miss_rate", true, outerCache()},
		{"l1_miss_rate", true, []formula{
			{"L1 load misses", "L1-dcache-load-misses", "L1-dcache-loads"},
			{"L1 data misses", "L1-dcache-misses", "L1-dcache-accesses"},
			{"L1 data misses", "L1-dcache-load-misses", "L1-dcache-accesses"}, // Intel's, whose misses include those of stores
		}},
		{"llc_miss_rate", true, []formula{{"LLC load misses", "LLC-load-misses", "LLC-loads"}}},
		{"branch_miss_rate", true, []formula{{"Branch misses", "branch-misses", "branches"}}},
	} {
		f := asked(c, kind.formulas)
		_, part := c.Count(path, f.part)
		_, whole := c.Count(path, f.whole)
		figure := Figure{kind.key, f.title, kind.fraction, c.Asked(f.part) && c.Asked(f.whole), ratio(part, whole, f.whole)}
		// The clock includes time in the kernel, which cycles of user mode lack.
		figure.Estimate = figure.Estimate || figure.Known && caveats(c, f.part).UserOnly != caveats(c, f.whole).UserOnly
		figures = append(figures, figure)
	}
	wall := s.Wall()
	if region := s.Regions[path]; region != nil {
		wall = profile.Seconds(region.Wall.Max)
	}
	wanted := c.Asked("flops") || c.Asked("flops-double") && c.Asked("flops-single")
	return append(figures, Figure{"gflops", "GFlop/s", false, wanted, c.GFlopsIn(path, wall)})
}

// Wanted returns the Figures that the run was to measure.
func Wanted(s *profile.Summary, path string) []Figure {
	return slices.DeleteFunc(Figures(s, path), func(f Figure) bool { return !f.Wanted })
}

func caveats(c *profile.CountersSummary, event string) profile.Caveats {
	if tally := c.Tallies[profile.WholeRun][c.Name(event)]; tally != nil {
		return tally.Caveats
	}
	return profile.Caveats{}
}

func ratio(part, whole profile.Value, wholeName string) profile.Value {
	switch {
	case !part.Known:
		return part
	case !whole.Known:
		return whole
	case whole.Number <= 0:
		return profile.NotMeasured("the count of " + wholeName + " is 0")
	}
	return profile.Value{Number: part.Number / whole.Number, Known: true, Estimate: part.Estimate || whole.Estimate}
}

// Energy returns the joules that the job's hosts used, and their mean power in watts.
func Energy(s *profile.Summary) (joules, watts profile.Value) {
	joules = s.Counters.Energy(s.Hosts())
	return joules, ratio(joules, profile.Measured(float64(s.Wall())), "seconds")
}

// usualWidth stands in for that of a processor which is not known.
const usualWidth = 4

// BestCPI returns the fewest cycles that the job's processors need for an instruction.
func BestCPI(s *profile.Summary) profile.Value {
	if c := &s.Counters; c.MinWidth > 0 {
		return profile.Value{Number: 1 / float64(c.MaxWidth), Known: true, Estimate: c.MinWidth != c.MaxWidth}
	}
	return profile.Estimated(1.0 / usualWidth)
}

// Gain is what tuning the computation of one region could save.
type Gain struct {
	Path string
	// Share is the region's useful part of all the job's cycles or, without them, of its CPU time.
	Share profile.Value
	// Margin is the part of all the job's cycles that would be saved if the region ran at the best CPI.
	Margin profile.Value
}

// Ranking returns the regions that a report lists, those with the most to gain
// first. Without margins they go by their shares, which bound what can be gained.
func Ranking(s *profile.Summary) []Gain {
	c, best := &s.Counters, BestCPI(s)
	clock := "cycles"
	if all, _ := c.Count(profile.WholeRun, clock); !all.Known {
		clock = "task-clock"
	}
	all, _ := c.Count(profile.WholeRun, clock)
	if !all.Known {
		return nil
	}
	var gains []Gain
	for _, path := range s.ShownRegions() {
		_, spent := c.Count(path, clock)
		_, cycles := c.Count(path, "cycles")
		_, saved := c.Count(path, "instructions")
		if !cycles.Known {
			saved = cycles
		} else if saved.Known {
			saved.Number = max(cycles.Number-saved.Number*best.Number, 0)
			saved.Estimate = saved.Estimate || cycles.Estimate || best.Estimate
		}
		gains = append(gains, Gain{path, ratio(spent, all, clock), ratio(saved, all, clock)})
	}
	slices.SortStableFunc(gains, func(a, b Gain) int {
		return cmp.Or(cmp.Compare(b.Margin.Number, a.Margin.Number), cmp.Compare(b.Share.Number, a.Share.Number))
	})
	return gains
}

// Marks returns the words that label an event's counts: "scaled" and "user mode".
func Marks(s *profile.Summary, event string) []string {
	marks, known := []string{}, caveats(&s.Counters, event)
	if known.Scaled {
		marks = append(marks, "scaled")
	}
	if known.UserOnly {
		marks = append(marks, "user mode")
	}
	return marks
}

// Notes returns what a reader must know about the counts, each in lower case and without a full stop.
func Notes(s *profile.Summary) []string {
	c := &s.Counters
	var all profile.Caveats
	for _, tally := range c.Tallies[profile.WholeRun] {
		all.Merge(tally.Caveats)
	}
	var notes []string
	for _, note := range []struct {
		holds bool
		text  string
	}{
		{all.Scaled, "scaled events took turns on the counters, and are extrapolated to the whole time"},
		{all.UserOnly, "counts in user mode leave out what happened in the kernel"},
		{all.Mixed && s.Job.ByIPM(), "IPM counts inside MPI too; the useful part is estimated from the time in MPI"},
		{all.Mixed && !s.Job.ByIPM() && !c.MPIOff, "the counters are not read at every call, so the useful part is an estimate"},
		{all.Spread, "regions changed too often to read every thread each time, so they share some counts by their time"},
		{c.Threaded && !c.MPIOff, "threads that spin while they wait for other threads count as useful; OMP_WAIT_POLICY=passive stops that"},
		{asked(c, outerCache()) != outerCache()[0], "the cache miss rate is that of the second-level cache"},
		{c.Late > 0, "the counts lack the first " + number.Seconds(c.Late) + ", before the first parallel or named region; under goipm run they begin with the program"},
		{c.MissedShare() > 0, number.Percent(c.MissedShare()) + " of the threads' time was not counted"},
	} {
		if note.holds {
			notes = append(notes, note.text)
		}
	}
	return notes
}
