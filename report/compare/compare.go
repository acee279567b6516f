package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchmath"

	"goipm/internal/number"
	"goipm/report/profile"
)

// Certainty says what a difference is worth. Its value is its name in CSV.
type Certainty string

// The certainties.
const (
	Same     Certainty = "same"     // every run gave one value
	Changed  Certainty = "changed"  // more than the noise between runs
	Noise    Certainty = "noise"    // within it
	Untested Certainty = "untested" // a side has one run, so noise cannot be told
)

const (
	// alpha is the chance that noise is taken for a change, in each row.
	alpha = 0.05
	// rankTestRuns is where the U test, which one slow run cannot sway, takes over.
	// With three runs a side it could never reach alpha, and with four only just.
	rankTestRuns = 5
)

// Row is one thing on both sides.
type Row struct {
	Kind       Kind
	Name, Call string
	A, B       profile.Value // the centres of the runs
	// SpreadA and SpreadB are how far the furthest run is from the centre, as a fraction of it.
	SpreadA, SpreadB float64
	CountA, CountB   float64   // calls or entries of the average rank; 0 for a Metric
	Certainty        Certainty // "" if a side was not measured
	P                float64   // where Certainty is Changed or Noise
}

// Difference is B less A; 0 if either was not measured.
func (r *Row) Difference() float64 {
	if r.Certainty == "" {
		return 0
	}
	return r.B.Number - r.A.Number
}

// Change is the difference as a fraction of A.
func (r *Row) Change() float64 { return r.Difference() / r.A.Number }

// Comparison is B against A.
type Comparison struct {
	A, B []*Run
	// Rows are the metrics, the runtime first, and then all else, the largest difference first.
	Rows  []Row
	Notes []string
}

// New compares the runs of b with those of a.
func New(a, b []*Run) (*Comparison, error) {
	if len(a) == 0 || len(b) == 0 {
		return nil, errors.New("each side needs at least one log")
	}
	c := &Comparison{}
	c.A, c.B = c.distinct(a), c.distinct(b)
	list := metrics()
	if slices.ContainsFunc(slices.Concat(c.A, c.B), func(run *Run) bool { return run.hasGPUs }) {
		list = append(list, gpuMetrics()...)
	}
	for _, m := range list {
		value := func(run *Run) profile.Value { return run.metrics[m.name] }
		row := c.test(each(c.A, value), each(c.B, value))
		row.Kind, row.Name = Metric, m.name
		c.Rows = append(c.Rows, row)
	}
	c.Rows = append(c.Rows, c.parts()...)
	c.Notes = slices.Concat(profile.AboutParts(each(slices.Concat(c.A, c.B), func(run *Run) *profile.Part { return run.part })), c.cautions(), c.Notes)
	return c, nil
}

// distinct leaves out copies of a log, which would pass for runs without noise.
func (c *Comparison) distinct(runs []*Run) []*Run {
	var kept []*Run
	for _, run := range runs {
		if i := slices.IndexFunc(kept, func(other *Run) bool { return other.identity == run.identity }); i >= 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("%s was left out, as it is the same run as %s.", run.Source, kept[i].Source))
		} else {
			kept = append(kept, run)
		}
	}
	return kept
}

func each[T any](runs []*Run, of func(*Run) T) []T {
	values := make([]T, len(runs))
	for i, run := range runs {
		values[i] = of(run)
	}
	return values
}

func (c *Comparison) all(test func(*Run) bool) bool {
	return !slices.Contains(each(slices.Concat(c.A, c.B), test), false)
}

// absent says why a kind of row cannot be compared; "" if it can.
func (c *Comparison) absent(kind Kind) string {
	return cmp.Or(each(slices.Concat(c.A, c.B), func(run *Run) string { return run.absent[kind] })...)
}

// parts compares regions, functions and sites. One that a run lacks took no time in it.
func (c *Comparison) parts() []Row {
	to := moved(c.A, c.B)
	inA := map[key]key{} // by its key in B
	for _, run := range c.B {
		for k := range run.times {
			inA[k] = k
			if _, elsewhere := to[k]; elsewhere {
				inA[k] = key{}
			}
		}
	}
	for _, run := range c.A {
		for k := range run.times {
			inA[cmp.Or(to[k], k)] = k
		}
	}
	time := func(k key) func(*Run) profile.Value {
		return func(run *Run) profile.Value { return cmp.Or(run.times[k], profile.Measured(0)) }
	}
	count := func(runs []*Run, k key) float64 {
		return c.centre(each(runs, func(run *Run) float64 { return run.counts[k] }))
	}
	rows := c.codeRows()
	unmeasured := map[Kind]bool{}
	for _, p := range parts() {
		unmeasured[p.kind] = c.absent(p.kind) != ""
	}
	for kB, kA := range inA {
		if !unmeasured[kB.kind] {
			row := c.test(each(c.A, time(kA)), each(c.B, time(kB)))
			row.Kind, row.Name, row.Call, row.CountA, row.CountB = kB.kind, kB.name, kB.call, count(c.A, kA), count(c.B, kB)
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(x, y Row) int {
		return cmp.Or(cmp.Compare(math.Abs(y.Difference()), math.Abs(x.Difference())), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name), cmp.Compare(x.Call, y.Call))
	})
	return rows
}

func (c *Comparison) fewest() int { return min(len(c.A), len(c.B)) }

func (c *Comparison) assumption() benchmath.Assumption {
	if c.fewest() >= rankTestRuns {
		return benchmath.AssumeNothing
	}
	return benchmath.AssumeNormal
}

func sample(numbers []float64) *benchmath.Sample {
	return benchmath.NewSample(numbers, &benchmath.Thresholds{CompareAlpha: alpha})
}

func (c *Comparison) centre(numbers []float64) float64 {
	return c.assumption().Summary(sample(numbers), 1-alpha).Center
}

// side reduces one side's values. It is not measured if any of them is not.
func (c *Comparison) side(values []profile.Value) (centre profile.Value, spread float64, numbers []float64) {
	for _, v := range values {
		if !v.Known {
			return profile.NotMeasured(v.Reason), 0, nil
		}
		centre.Estimate, numbers = centre.Estimate || v.Estimate, append(numbers, v.Number)
	}
	centre.Number, centre.Known = c.centre(numbers), true
	if centre.Number > 0 {
		spread = max(slices.Max(numbers)-centre.Number, centre.Number-slices.Min(numbers)) / centre.Number
	}
	return centre, spread, numbers
}

func (c *Comparison) test(valuesA, valuesB []profile.Value) Row {
	var row Row
	var a, b []float64
	row.A, row.SpreadA, a = c.side(valuesA)
	row.B, row.SpreadB, b = c.side(valuesB)
	// Sums taken in another order differ in their last bits.
	constant := func(numbers []float64) bool {
		return slices.Max(numbers)-slices.Min(numbers) <= 1e-12*slices.Max(numbers)
	}
	switch {
	case a == nil || b == nil:
	case constant(slices.Concat(a, b)):
		row.Certainty, row.B.Number = Same, row.A.Number
	case c.fewest() < 2:
		row.Certainty = Untested
	case constant(a) && constant(b):
		row.Certainty = Changed // as a count does; a test needs some spread
	default:
		row.Certainty, row.P = Noise, c.assumption().Compare(sample(a), sample(b)).P
		if row.P < alpha {
			row.Certainty = Changed
		}
	}
	return row
}

func (c *Comparison) cautions() []string {
	var notes []string
	switch {
	case c.fewest() < 2:
		notes = append(notes, fmt.Sprintf("With one log on a side, a change cannot be told from noise. Give several runs of each, at best %d or more.", rankTestRuns))
	case c.fewest() < rankTestRuns:
		notes = append(notes, fmt.Sprintf("Figures are means, ± the furthest run; changes are by Welch's t-test at p < %v. "+
			"With %d runs a side, one slow run would not sway them.", alpha, rankTestRuns))
	default:
		notes = append(notes, fmt.Sprintf("Figures are medians, ± the furthest run; changes are by the Mann-Whitney U test at p < %v.", alpha))
	}
	runs := slices.Concat(c.A, c.B)
	jobs := map[string]bool{}
	for _, run := range runs {
		jobs[run.Application+" on "+number.Plural(run.Ranks, "rank")] = true
		if !run.Complete {
			notes = append(notes, run.Source+" is incomplete, so its figures are of a part of the job.")
		}
	}
	if len(jobs) > 1 {
		notes = append(notes, "The runs are not all alike: "+strings.Join(slices.Sorted(maps.Keys(jobs)), ", ")+".")
	}
	if !c.all(func(run *Run) bool { return run.ByIPM == runs[0].ByIPM }) {
		notes = append(notes, "Only some of the logs are IPM's, whose runtime includes start-up.")
	}
	if !c.all(func(run *Run) bool { return run.gpuTimed == runs[0].gpuTimed }) {
		notes = append(notes, "Only some of the runs timed the waits for a GPU. In the others any such wait counts as useful, and as its routine's time.")
	}
	calls := c.Rows[slices.IndexFunc(c.Rows, func(row Row) bool { return row.Name == mpiCalls })]
	if len(jobs) == 1 && calls.Certainty != "" && max(calls.A.Number, calls.B.Number) > 2*min(calls.A.Number, calls.B.Number) {
		notes = append(notes, "One side made more than twice the MPI calls of the other. Check that both did the same work, and that neither ended early with an error.")
	}
	for _, p := range parts() {
		if reason := c.absent(p.kind); reason != "" {
			notes = append(notes, p.title+": not measured. "+strings.ToUpper(reason[:1])+reason[1:]+".")
		}
	}
	if unnamedAcrossBuilds(runs) {
		notes = append(notes, "Sites without a function's name cannot be paired between builds. Keep each binary, and name its folder with --symbols.")
	}
	return notes
}

// Verdict says in a sentence whether B is faster or slower than A.
func (c *Comparison) Verdict() string {
	for _, run := range slices.Concat(c.A, c.B) {
		if !run.Complete {
			return run.Source + " is incomplete, so neither side can be called faster."
		}
	}
	row := &c.Rows[0]
	a, b := number.Seconds(row.A.Number), number.Seconds(row.B.Number)
	if row.Certainty == Same {
		return fmt.Sprintf("A and B took the same time, %s.", a)
	}
	way := "less time"
	if row.Difference() > 0 {
		way = "longer"
	}
	change := fmt.Sprintf("B took %s %s than A (%s against %s)", number.Percent(math.Abs(row.Change())), way, b, a)
	switch row.Certainty {
	case Untested:
		return change + "; with one log on a side, that cannot be told from noise." + c.whereChanged()
	case Noise:
		return fmt.Sprintf("No clear change: %s, which is within the noise of these runs (p=%.2f).", change, row.P)
	default:
		return fmt.Sprintf("%s, which is more than noise (p%s).", change, pText(row.P)) + c.whereChanged()
	}
}

func pText(p float64) string {
	if p < 0.001 {
		return "<0.001"
	}
	return fmt.Sprintf("=%.3f", p)
}

// Check returns an error if the runtime grew by more than limit, a fraction,
// unless that is shown to be noise. A job that was cut short never passes.
func (c *Comparison) Check(limit float64) error {
	for _, run := range slices.Concat(c.A, c.B) {
		if !run.Complete {
			return fmt.Errorf("%s is incomplete, so its runtime cannot be held to a limit", run.Source)
		}
	}
	// The margin keeps a change of exactly the limit from failing by rounding.
	if row := &c.Rows[0]; row.Certainty != Noise && row.Change() > limit+1e-9 {
		return fmt.Errorf("the runtime grew by %s, more than the limit of %s", number.Percent(row.Change()), number.Percent(limit))
	}
	return nil
}
