package pop

import (
	"cmp"
	"math"

	"goipm/report/profile"
)

// The metrics that compare a run with a reference run.
const (
	Global      Key = "global"
	Computation Key = "computation"
	Instruction Key = "instruction"
	IPC         Key = "ipc"
	Frequency   Key = "frequency"
)

// ScalingTree returns the metrics of a scaling study, each followed by its children.
func ScalingTree() []Metric {
	tree := []Metric{{Global, "", 0, "Global efficiency", "Parallel efficiency times computation scaling."}}
	for _, metric := range Tree() {
		metric.Parent, metric.Depth = cmp.Or(metric.Parent, Global), metric.Depth+1
		tree = append(tree, metric)
	}
	return append(tree,
		Metric{Computation, Global, 1, "Computation scaling", "Falls when the same work takes more core time than in the reference run."},
		Metric{Instruction, Computation, 2, "Instruction scaling", "Falls when more instructions are run, as when every rank repeats some work."},
		Metric{IPC, Computation, 2, "IPC scaling", "Falls when a cycle gets less done, as when cores compete for memory."},
		Metric{Frequency, Computation, 2, "Frequency scaling", "Falls when the cores run slower, or are shared."})
}

// Totals are what scaling needs of a run. Useful, Instructions and Cycles are
// sums over all threads, outside MPI.
type Totals struct {
	Cores                        int
	Runtime, Parallel            profile.Value
	Useful, Instructions, Cycles profile.Value
}

// Scaling is a run against the reference.
type Scaling struct {
	Metrics Scheme // Global, Computation and its children
	// Speedup is how much more work is done in a second. Ideal is what the cores would allow.
	Speedup, Ideal profile.Value
	Efficiency     profile.Value // Speedup over Ideal
	IdealRuntime   profile.Value // what the run would take at the ideal speed-up
}

// Scale compares a run with the reference. In weak scaling the problem grows with the cores.
func Scale(reference, run Totals, weak bool) Scaling {
	ideal := profile.Measured(float64(run.Cores) / float64(reference.Cores))
	load := profile.Measured(1)
	if weak {
		load = ideal
	}
	computation := product(load, quotient(reference.Useful, run.Useful))
	speedup := product(load, quotient(reference.Runtime, run.Runtime))
	return Scaling{
		Speedup: speedup, Ideal: ideal, Efficiency: quotient(speedup, ideal), IdealRuntime: quotient(product(load, reference.Runtime), ideal),
		Metrics: Scheme{
			Global:      product(run.Parallel, computation),
			Computation: computation,
			Instruction: product(load, quotient(reference.Instructions, run.Instructions)),
			IPC:         quotient(quotient(run.Instructions, run.Cycles), quotient(reference.Instructions, reference.Cycles)),
			Frequency:   quotient(quotient(run.Cycles, run.Useful), quotient(reference.Cycles, reference.Useful)),
		},
	}
}

func product(a, b profile.Value) profile.Value  { return derived(a.Number*b.Number, a, b) }
func quotient(a, b profile.Value) profile.Value { return derived(a.Number/b.Number, a, b) }

// derived returns a figure that is only as well known as the two that it comes from.
func derived(number float64, a, b profile.Value) profile.Value {
	switch {
	case !a.Known:
		return a
	case !b.Known:
		return b
	case math.IsInf(number, 0) || math.IsNaN(number):
		return profile.NotMeasured("a run has no time, or a count of 0")
	}
	return profile.Value{Number: number, Known: true, Estimate: a.Estimate || b.Estimate}
}

// OfTimes returns the efficiencies of a run of which only these are known, in
// seconds: its runtime, the mean and the largest useful time of a core, and Ti.
// Ranks are not told from threads, so load balance is over all cores.
func OfTimes(runtime float64, mean, largest, ideal profile.Value) Efficiencies {
	a := averages{serial: mean.Number, useful: mean.Number, work: mean.Number, maxWork: largest.Number}
	e := efficiencies(a, runtime, ideal)
	e.withhold("the times do not tell ranks from threads", Process, Thread, OpenMPRegion, SerialRegion)
	if !mean.Known {
		e.withhold(mean.Reason, Parallel, LoadBalance)
	}
	if !largest.Known {
		e.withhold(largest.Reason, LoadBalance, Communication, Serialisation)
	}
	if e.SplitMethod != "" {
		e.SplitMethod = "given"
	}
	return e
}

// CoresOfJob is Cores where ranks are missing from s too: each is taken to be like those that are there.
func (e *Efficiencies) CoresOfJob(s *profile.Summary) int {
	return max(e.Cores*s.Size()/max(len(s.Rows), 1), 1)
}

// CoreHours is what a run cost.
func CoreHours(runtime profile.Seconds, cores int) float64 {
	return float64(runtime) * float64(cores) / 3600
}
