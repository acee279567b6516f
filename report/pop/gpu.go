package pop

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

// The metrics of a job with GPUs. Offload is the hosts', and Orchestration the devices'.
const (
	Offload       Key = "offload"
	Orchestration Key = "orchestration"
)

// GPUTree returns the metrics of the devices, which are multiplicative, each followed by its children.
func GPUTree() []Metric {
	return []Metric{
		{Parallel, "", 0, "GPU parallel efficiency", "The share of the devices' time that went into kernels."},
		{LoadBalance, Parallel, 1, "GPU load balance", "How evenly the kernels' time is spread over the devices."},
		{Communication, Parallel, 1, "GPU communication efficiency", "Falls with the copies and NCCL's kernels that no other kernel hides."},
		{Orchestration, Parallel, 1, "GPU orchestration efficiency", "The share of the time in which the busiest device had anything to do."},
	}
}

// GPUPrefix sets the keys of GPUTree apart where they stand among the hosts'.
const GPUPrefix Key = "gpu_"

// OffloadMetric is the node that a job with GPUs has in the hosts' tree, between Process and Thread.
func OffloadMetric() Metric {
	return Metric{Offload, Parallel, 1, "Offload efficiency", "Falls with the time in the GPU's runtime, waiting included. Low is fine while the devices are busy."}
}

// WithOffload returns a tree that has Thread, with Offload before it.
func WithOffload(tree []Metric) []Metric {
	at, offload := slices.IndexFunc(tree, func(m Metric) bool { return m.Key == Thread }), OffloadMetric()
	offload.Depth = tree[at].Depth
	return slices.Insert(slices.Clone(tree), at, offload)
}

// Tree is the package's, with Offload if the job has GPUs.
func (e Efficiencies) Tree() []Metric {
	if _, ok := e.Additive[Offload]; ok {
		return WithOffload(Tree())
	}
	return Tree()
}

// gpus holds what is the same for every span of a job.
type gpus struct {
	s              *profile.Summary
	any            bool
	devices        []*profile.DeviceTotal
	absent, unseen string
}

func gpusOf(s *profile.Summary) gpus {
	if !s.HasGPUs() {
		return gpus{}
	}
	return gpus{s: s, any: true, devices: s.GPUs.OfJob(), absent: s.KernelsAbsent(), unseen: s.GPUUnseen()}
}

// add enters the metrics of a span, in which the hosts had these averages and the devices were so busy.
func (g gpus) add(e *Efficiencies, a averages, b busy) {
	if !g.any {
		return
	}
	switch {
	case g.absent != "":
		e.withhold(g.absent, Offload)
	case e.Runtime <= 0:
		e.withhold("no time was recorded", Offload)
	default:
		additive, multiplicative := lose(a.work-a.gpu, a.work, float64(e.Runtime))
		if g.unseen != "" { // some ranks' waits are missing
			additive.Estimate, multiplicative.Estimate = true, multiplicative.Known
		}
		e.Additive[Offload], e.Multiplicative[Offload] = additive, multiplicative
	}
	if reason := cmp.Or(g.absent, g.unseen); reason != "" {
		e.GPU = withoutDevices(reason)
	} else {
		e.GPU = g.formulas(b, e.Runtime)
	}
}

func withoutDevices(reason string) Scheme {
	scheme := Scheme{}
	for _, metric := range GPUTree() {
		scheme[metric.Key] = profile.NotMeasured(reason)
	}
	return scheme
}

// DeviceTimes returns a device's K and M in a span of the run, and whether they are estimates.
func DeviceTimes(s *profile.Summary, d *profile.DeviceTotal, span profile.Span) (kernel, memory profile.Seconds, estimate bool) {
	estimate = s.GPUs.Estimated(d)
	if n := len(d.Busy); n == 0 || span.From <= 0 && span.To >= d.Busy[n-1].To {
		return d.Kernel, d.Memory, estimate
	}
	kernel, memory, doubt := d.Busy.Over(span)
	return kernel, memory, estimate || doubt > doubtful*span.Length()
}

// busy is what the devices did in a span: the sum and the most of K, and the most of K + M.
type busy struct {
	sum, most, busiest profile.Seconds
	estimate           bool
}

func (b *busy) add(kernel, memory profile.Seconds, estimate bool) {
	b.sum, b.most, b.busiest, b.estimate = b.sum+kernel, max(b.most, kernel), max(b.busiest, kernel+memory), b.estimate || estimate
}

func (g gpus) over(span profile.Span) (b busy) {
	for _, d := range g.devices {
		b.add(DeviceTimes(g.s, d, span))
	}
	return b
}

// overEach reads each device once, since a large job has many.
func (g gpus) overEach(spans []profile.Span) []busy {
	each := make([]busy, len(spans))
	for _, d := range g.devices {
		guessed := g.s.GPUs.Estimated(d)
		d.Busy.OverEach(spans, func(i int, kernel, memory, doubt profile.Seconds) {
			each[i].add(kernel, memory, guessed || doubt > doubtful*spans[i].Length())
		})
	}
	return each
}

// formulas are those of the devices.
func (g gpus) formulas(b busy, runtime profile.Seconds) Scheme {
	if len(g.devices) == 0 || runtime <= 0 {
		return withoutDevices("no device ran anything")
	}
	ratio := func(part, whole profile.Seconds, reason string) profile.Value {
		if whole <= 0 {
			return profile.NotMeasured(reason)
		}
		return profile.Value{Number: unit(float64(part / whole)), Known: true, Estimate: b.estimate}
	}
	mean := b.sum / profile.Seconds(len(g.devices))
	return Scheme{
		Parallel: ratio(mean, runtime, ""), LoadBalance: ratio(mean, b.most, "no kernel ran"),
		Communication: ratio(b.most, b.busiest, "no device ran anything"), Orchestration: ratio(b.busiest, runtime, ""),
	}
}
