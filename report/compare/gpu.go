package compare

import (
	"goipm/internal/tabular"
	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
)

// gpuMetrics follow the others where some run has GPUs.
func gpuMetrics() (list []metric) {
	add := func(name, title string, unit tabular.Unit, of func(*analysis.Report) profile.Value) {
		list = append(list, metric{name, title, unit, unit == tabular.Percent, func(r *analysis.Report) profile.Value {
			if r.POP.GPU == nil {
				return profile.NotMeasured(profile.NoGPUs)
			}
			return of(r)
		}})
	}
	for _, m := range pop.GPUTree() {
		add(string(pop.GPUPrefix+m.Key), m.Title, tabular.Percent, func(r *analysis.Report) profile.Value { return r.POP.OfWholeJob().GPU[m.Key] })
	}
	add(string(pop.Offload), pop.OffloadMetric().Title, tabular.Percent, func(r *analysis.Report) profile.Value { return r.POP.OfWholeJob().Multiplicative[pop.Offload] })
	add("gpu_kernels", "Time in kernels, average GPU", tabular.Seconds, func(r *analysis.Report) profile.Value {
		value := r.POP.OfWholeJob().GPU[pop.Parallel]
		value.Number *= float64(r.POP.Runtime)
		return value
	})
	add("gpu_joules", "Energy of the GPUs [J]", tabular.Number, func(r *analysis.Report) profile.Value {
		return r.Summary.GPUs.Energy()
	})
	return list
}
