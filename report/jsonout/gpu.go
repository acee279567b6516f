package jsonout

import (
	"slices"
	"strings"

	tab "goipm/internal/tabular"
	"goipm/internal/view"
)

// gpu writes the subject's tables as one object. It returns those of its keys that do not follow a part of the run.
func (d *document) gpu() (wholeRun []string) {
	from := d.v.For(view.GPUTitle)
	tables := from.Subjects[slices.IndexFunc(from.Subjects, func(s view.Subject) bool { return s.Title == view.GPUTitle })].Tables(from)
	if d.absent("gpu", tables[0]) {
		return nil
	}
	object := d.Row("gpu", tables[0], 0)
	for _, t := range tables[1:] {
		key := strings.TrimPrefix(t.Key, "gpu_")
		object = object.With(key, d.rowsOrNull("gpu."+key, t))
	}
	for _, member := range object {
		if from != d.v {
			wholeRun = append(wholeRun, "gpu."+member.Key)
		}
	}
	d.Set("gpu", object.With("pop", d.gpuMetrics("gpu.pop", d.v)))
	return wholeRun
}

// gpuMetrics has the devices' efficiencies of a run, or of a phase. It is nil for a job without GPUs.
func (d *document) gpuMetrics(key string, v *view.View) tab.Object {
	t := v.GPUEfficiencies()
	if t.Absent != "" {
		return nil
	}
	metrics := tab.Record(key, "", "")
	for row := range t.Len {
		metrics.Set(t.RowName(row), "", tab.Efficiency, t.At(row, "multiplicative"))
	}
	return d.Row(key, metrics, 0)
}
