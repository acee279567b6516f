package scaling

import (
	"cmp"
	"slices"

	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
)

const (
	gpuParallel    = pop.GPUPrefix + pop.Parallel
	gpuComputation = pop.GPUPrefix + pop.Computation
)

func gpuTree() (tree []pop.Metric) {
	for _, m := range pop.GPUTree() {
		if m.Key = pop.GPUPrefix + m.Key; m.Parent != "" {
			m.Parent = pop.GPUPrefix + m.Parent
		}
		tree = append(tree, m)
	}
	return append(tree, pop.Metric{
		Key: gpuComputation, Title: "GPU computation scaling", Meaning: "Falls when the same kernels take more device time than in the reference run, as when they no longer fill a device.",
	})
}

// tree is pop.ScalingTree, with the metrics of GPUs if some run has any.
func (s *Study) tree() []pop.Metric {
	if !s.any(func(p *Point) bool { return p.POP.GPU != nil }) {
		return pop.ScalingTree()
	}
	return slices.Concat(pop.WithOffload(pop.ScalingTree()), gpuTree())
}

// kernelTime is the sum of K over a run's devices.
func kernelTime(r *analysis.Report) profile.Value {
	value := r.POP.OfWholeJob().GPU[pop.Parallel]
	value.Number *= float64(r.POP.Runtime) * float64(len(r.Summary.GPUs.OfJob()))
	if value.Known && !r.Summary.Complete() {
		return profile.NotMeasured("the log is incomplete")
	}
	return value
}

// addGPUs enters a point's metrics of gpuTree.
func (s *Study) addGPUs(p *Point) {
	if !s.any(func(p *Point) bool { return p.POP.GPU != nil }) {
		return
	}
	for _, m := range pop.GPUTree() {
		p.Metrics[pop.GPUPrefix+m.Key] = p.POP.GPU[m.Key]
	}
	reference := &s.Points[p.reference]
	before, after := reference.Totals, p.Totals
	before.Useful, after.Useful = reference.kernels, p.kernels
	p.Metrics[gpuComputation] = pop.Scale(before, after, s.Weak).Metrics[pop.Computation]
	for _, m := range append(gpuTree(), pop.OffloadMetric()) {
		if value := p.Metrics[m.Key]; !value.Known {
			p.Metrics[m.Key] = profile.NotMeasured(cmp.Or(value.Reason, "a run had no GPU"))
		}
	}
}
