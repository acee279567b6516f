// Package scaling sets runs of different sizes side by side: POP's table across
// runs, and their speed-up. Runs come from logs or from a table of times. The
// formulas are in package pop.
package scaling

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goipm/internal/analysis/growth"
	"goipm/internal/number"
	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
)

// Run is what a study needs of one run.
type Run struct {
	Name        string // a label from a table of times; may be ""
	Source      string // the file
	Application string // "" if not known
	Command     string // the command line; "" if not known
	Ranks       int
	Totals      pop.Totals
	POP         pop.Efficiencies
	InNodes     bool // Ranks and Totals.Cores count nodes
	ByIPM       bool
	Incomplete  bool

	// These are nil for a table of times.
	part    *profile.Part
	code    *growth.Run
	finding *finding      // the main one, if there is any
	kernels profile.Value // seconds, summed over the GPUs
	starved *finding      // that the run lacked CPUs, so that its times say little of the program
}

// finding is what a study keeps of one.
type finding struct {
	kind, title, phrase, where string
	severity                   float64
}

// leastSharing is the loss to other processes from which a run's times are set aside.
const leastSharing = 0.1

func (run *Run) takeFindings(r *analysis.Report) {
	for i := range r.Findings {
		f := &r.Findings[i]
		kept := &finding{kind: f.Kind, title: f.Title, phrase: f.Phrase, severity: f.Severity}
		if i == 0 && !f.Warns() {
			run.finding, kept.where = kept, f.Where(r.Summary) // which reads all paths
		}
		if f.Kind == "oversubscribed" || f.Kind == "bad_binding" || f.Kind == "shared_cpus" && f.Severity >= leastSharing {
			run.starved = cmp.Or(run.starved, kept)
		}
	}
}

// FromReport takes a run from its log.
func FromReport(r *analysis.Report) Run {
	s, whole := r.Summary, r.POP.OfWholeJob()
	run := Run{
		Source: r.LogPath, Application: s.Job.Application(), Ranks: s.Size(), POP: whole, ByIPM: s.Job.ByIPM(), Incomplete: !s.Complete(),
		Totals: pop.Totals{
			Cores: r.POP.CoresOfJob(s), Runtime: profile.Measured(float64(r.POP.Runtime)),
			Parallel: whole.Multiplicative[pop.Parallel], Useful: profile.Measured(float64(r.POP.Useful)),
		},
	}
	run.Command, run.code = strings.TrimSpace(s.Job.Command), growth.Of(s)
	run.takeFindings(r)
	run.kernels = kernelTime(r)
	run.Totals.Instructions, run.Totals.Cycles = s.Counters.Useful()
	if run.part = s.Part; r.Whole != nil {
		var all Run
		all.takeFindings(r.Whole) // only its CPU times show that it lacked CPUs
		run.starved = all.starved
		run.Totals.Instructions, run.Totals.Cycles = profile.NotMeasured(profile.OnlyOfWholeRun), profile.NotMeasured(profile.OnlyOfWholeRun)
	}
	if reason := cmp.Or(s.MPIAbsent(), s.Failure(profile.ModuleOpenMP)); reason != "" {
		run.Totals.Useful = profile.NotMeasured(reason)
	}
	if run.Incomplete {
		// Sums over a part of the ranks, or of the run, would pass for a gain.
		partial := profile.NotMeasured("the log is incomplete")
		run.Totals.Useful, run.Totals.Instructions, run.Totals.Cycles = partial, partial, partial
		run.Totals.Runtime.Estimate = whole.Part != "" // a missing rank may have run longer
		if slices.ContainsFunc(s.Rows, func(row profile.Row) bool { return row.Unfinished }) {
			run.Totals.Runtime = profile.NotMeasured("the job did not run to its end")
		}
	}
	return run
}

// Options say what kind of study it is.
type Options struct {
	Weak     bool // the problem grows with the cores
	Additive bool // the scheme of parallel efficiency's children
}

// Point is a run, against the reference.
type Point struct {
	Run
	pop.Scaling     // its Metrics are all of pop.ScalingTree
	Repeats     int // runs of this size and command, of which Run has the median runtime
	reference   int // the index of the point that it is set against
	// bestLayout says that it beats other layouts of its size, and stops that no larger run gains enough on it.
	bestLayout, stops bool
}

// Study is the runs by rising size. The first is the reference, unless commands are kept apart and each has its own.
type Study struct {
	Options
	Points []Point
	Notes  []string

	commands []string // in order of their first point
	apart    bool     // the commands are different problems, and not one problem's sizes
}

// New compares the runs with the smallest of them.
func New(runs []Run, options Options) (*Study, error) {
	if len(runs) == 0 {
		return nil, errors.New("there are no runs")
	}
	if i := slices.IndexFunc(runs, func(run Run) bool { return run.InNodes != runs[0].InNodes }); i >= 0 {
		return nil, fmt.Errorf("%s: the sizes of some runs are in nodes and of others in cores; give every run its ranks or cores", runs[i].Source)
	}
	study := &Study{Options: options, Points: medians(runs)}
	study.divide()
	for i := range study.Points {
		p := &study.Points[i]
		p.Scaling = pop.Scale(study.Points[p.reference].Totals, p.Totals, options.Weak)
		if options.Additive {
			maps.Copy(p.Metrics, p.POP.Additive)
		} else {
			maps.Copy(p.Metrics, p.POP.Multiplicative)
		}
		study.addGPUs(p)
	}
	study.mark()
	parts := make([]*profile.Part, len(runs))
	for i := range runs {
		parts[i] = runs[i].part
	}
	study.Notes = slices.Concat(profile.AboutParts(parts), study.cautions(runs), study.absences())
	return study, nil
}

// medians keeps one run of each size and command. It is a real run and not an average, so that POP's identities hold.
func medians(runs []Run) []Point {
	kind := func(a, b Run) int {
		return cmp.Or(cmp.Compare(a.Totals.Cores, b.Totals.Cores), cmp.Compare(b.Ranks, a.Ranks), cmp.Compare(a.Application, b.Application), cmp.Compare(a.Command, b.Command))
	}
	runs = slices.SortedStableFunc(slices.Values(runs), func(a, b Run) int {
		return cmp.Or(kind(a, b), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Totals.Runtime.Number, b.Totals.Runtime.Number))
	})
	var points []Point
	for len(runs) > 0 {
		n := 1
		for n < len(runs) && kind(runs[0], runs[n]) == 0 && runs[0].Name == runs[n].Name {
			n++
		}
		same := slices.DeleteFunc(slices.Clone(runs[:n]), func(run Run) bool { return run.Incomplete })
		if len(same) == 0 {
			same = runs[:n]
		}
		points, runs = append(points, Point{Run: same[(len(same)-1)/2], Repeats: len(same)}), runs[n:]
	}
	return points
}

func (s *Study) cautions(runs []Run) []string {
	var notes []string
	applications := map[string]bool{}
	byIPM := 0
	for _, run := range runs {
		if run.Incomplete {
			notes = append(notes, run.Source+" is incomplete; it is used only if no complete run has its size.")
		}
		if run.Application != "" {
			applications[run.Application] = true
		}
		if run.ByIPM {
			byIPM++
		}
	}
	timed := func(run Run) bool { return run.POP.Additive[pop.Offload].Known }
	if slices.ContainsFunc(runs, func(run Run) bool { return timed(run) != timed(runs[0]) }) {
		notes = append(notes, "Only some of the runs timed the waits for a GPU. In the others any such wait counts as useful.")
	}
	if len(applications) > 1 {
		notes = append(notes, "The runs are of different programs: "+strings.Join(slices.Sorted(maps.Keys(applications)), ", ")+".")
	}
	switch {
	case s.apart:
		for i, command := range s.commands {
			notes = append(notes, fmt.Sprintf("Command #%d is %s", i+1, command))
		}
	case len(s.commands) > 1 && len(applications) == 1 && !s.Weak:
		notes = append(notes, "The command lines differ. Check that every run solved the same problem.")
	}
	for i := range s.Points {
		if p := &s.Points[i]; p.starved != nil {
			notes = append(notes, fmt.Sprintf("The run on %s lost %s to %s, which lowers its efficiencies and is no fault of the code.",
				strings.TrimSpace(s.size(p)+" "+s.tag(p)), number.WholePercent(p.starved.severity), p.starved.phrase))
		}
	}
	if byIPM > 0 && byIPM < len(runs) {
		notes = append(notes, "Only some of the logs are IPM's, whose runtime includes start-up.")
	}
	if s.any(func(p *Point) bool { return p.POP.MPIOnly }) {
		notes = append(notes, "Where threads were not measured, each rank counts as one core, and parallel efficiency is of MPI only.")
	}
	if s.any(func(p *Point) bool { return p.Repeats > 1 }) {
		notes = append(notes, "Of several runs of one size, the one with the median runtime is shown.")
	}
	// If the runtime stays nearer to constant than to what the cores should give, the flag may be wrong.
	main := s.series()[0]
	first, last := main[0], main[len(main)-1]
	other := pop.Scale(first.Totals, last.Totals, !s.Weak).Metrics[pop.Computation]
	if last.starved == nil && last.Ideal.Number >= 2 && other.Known && other.Number > 0.8 && other.Number < 1.25 {
		if s.Weak {
			notes = append(notes, "The total work hardly grows with the cores. If the problem was the same in every run, leave out --weak.")
		} else {
			notes = append(notes, "The total work grows in step with the cores. If the problem did too, use --weak.")
		}
	}
	return notes
}

// unit is what a run's size counts.
func (s *Study) unit() string {
	if s.Points[0].InNodes {
		return "node"
	}
	return "core"
}

func (s *Study) any(test func(*Point) bool) bool {
	return slices.ContainsFunc(s.Points, func(p Point) bool { return test(&p) })
}

// metrics leaves out the parts of thread efficiency where no run has measured threads.
func (s *Study) metrics() []pop.Metric {
	return slices.DeleteFunc(s.tree(), func(m pop.Metric) bool {
		return m.Parent == pop.Thread && !s.any(func(p *Point) bool { return p.Metrics[m.Key].Known && p.Totals.Cores > p.Ranks })
	})
}

// absences gives each reason why something was not measured, once.
func (s *Study) absences() []string {
	var reasons []string
	titles := map[string][]string{}
	for _, metric := range s.metrics() {
		for _, p := range s.Points {
			v := p.Metrics[metric.Key]
			if v.Known || v.Reason == "" || slices.Contains(titles[v.Reason], metric.Title) {
				continue
			}
			if titles[v.Reason] == nil {
				reasons = append(reasons, v.Reason)
			}
			titles[v.Reason] = append(titles[v.Reason], metric.Title)
		}
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s: not measured, as %s.", strings.Join(titles[reason], ", "), reason)
	}
	return reasons
}
