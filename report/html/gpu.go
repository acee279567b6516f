package html

import (
	"cmp"
	"math"
	"slices"

	"goipm/internal/view"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

const (
	gpuColour    = page.Colour("#b9a6d3")
	kernelColour = page.Colour("#5b2a86")
	copyColour   = page.Sky

	gpuParallel = pop.GPUPrefix + pop.Parallel
)

// trees sets the devices' efficiencies above the hosts', since a job with GPUs is judged by those.
func (r report) trees() page.Block {
	t := r.v.TellingGPUEfficiencies()
	if t.Len == 0 {
		return r.tree()
	}
	tree := page.Tree{Title: t.Title, Caption: t.Caption, Columns: [2]string{"Multiplicative"}}
	for row := range t.Len {
		metric := t.At(row, "metric")
		tree.Nodes = append(tree.Nodes, page.Node{Depth: metric.Indent, Title: metric.Shown, Meaning: metric.Hint, Values: [2]table.Cell{t.At(row, "multiplicative").Show()}})
	}
	return page.Stack{tree, r.tree()}
}

// gpus shows the devices, why they were idle, and what they ran.
func (r report) gpus() []page.Block {
	v := r.v
	blocks := tables(v.GPUTotals(), v.Devices())
	if reason := r.s.GPUUnseen(); reason != "" && !r.s.GPUTimed() {
		return append(blocks, page.NotMeasured{What: "Kernels, copies and waits", Reason: reason})
	}
	blocks = append(blocks, r.deviceBars())
	blocks = append(blocks, tables(v.DeviceIdle(), v.IdleRoutines(), v.Kernels(), v.Copies())...)
	if sizes := v.CopySizes(); sizes.Len > 0 {
		blocks = append(blocks, folded(sizes.Title, bare(sizes)))
	}
	return append(blocks, tables(v.GPUWaits(), v.GPUCalls())...)
}

// deviceBars divides the time of each device, if there are few.
func (r report) deviceBars() page.Block {
	all, idle := r.v.Devices(), r.v.DeviceIdle()
	used := all.Where(func(row int) bool { return len(all.At(row, "ranks").Ranks()) > 0 })
	if idle.Len == 0 || idle.Len > mostLanes || !used.At(0, "kernel_seconds").IsNumber() || !idle.At(0, "computing").IsNumber() {
		return nil
	}
	bars := page.Bars{Title: "Time by device", Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true, Horizontal: true}
	for row := range idle.Len {
		bars.Categories = append(bars.Categories, idle.Titled()[0].At(row).String())
	}
	for i, part := range []timePart{
		{"kernel_seconds", "Kernels", kernelColour}, {"copy_seconds", "Copies", copyColour}, {"computing", "Idle: host computes", page.ComputeColour},
		{"file_io", "Idle: file I/O", page.IOColour}, {"runtime", "Idle: GPU's runtime", gpuColour}, {"mpi", "Idle: MPI", page.MPIColour},
	} {
		from, series := idle, page.Series{Name: part.name, Colour: part.colour}
		if i < 2 {
			from = used
		}
		for row := range idle.Len {
			series.Values = append(series.Values, figure(from, row, part.key))
		}
		if slices.Max(series.Values) > 0 {
			bars.Series = append(bars.Series, series)
		}
	}
	return bars
}

// addDevices gives each device a lane, or in a larger job the average one and the extremes. Their parts are the chart's last two.
func (m *timeMap) addDevices() {
	if !m.all.GPU[pop.Parallel].Known {
		return
	}
	devices := m.s.GPUs.OfJob()
	name := func(d *profile.DeviceTotal) string {
		if m.s.Hosts() == 1 {
			return d.Label()
		}
		return view.DeviceName(d)
	}
	if len(devices) <= mostLanes {
		for _, d := range devices {
			m.addDeviceLane(name(d), d)
		}
		return
	}
	byKernel := func(a, b *profile.DeviceTotal) int { return cmp.Compare(a.Kernel, b.Kernel) }
	m.addDeviceLane("average GPU", devices...)
	m.addDeviceLane("busiest GPU", slices.MaxFunc(devices, byKernel))
	m.addDeviceLane("idlest GPU", slices.MinFunc(devices, byKernel))
}

func (m *timeMap) addDeviceLane(name string, devices ...*profile.DeviceTotal) {
	parts := len(m.chart.Parts)
	lane := page.MapLane{Name: name, Shares: make([]page.Numbers, parts), Notes: make([]page.Numbers, len(m.chart.Notes))}
	for part := range lane.Shares {
		lane.Shares[part] = make(page.Numbers, len(m.totals))
	}
	for note := range lane.Notes {
		lane.Notes[note] = m.column(func(int) float64 { return math.NaN() })
	}
	spans, kernels, copies := make([]profile.Span, len(m.totals)), lane.Shares[parts-2], lane.Shares[parts-1]
	for i := range spans {
		spans[i] = m.totals[i].Span
	}
	for _, d := range devices {
		d.Busy.OverEach(spans, func(i int, kernel, memory, _ profile.Seconds) {
			kernels[i], copies[i] = kernels[i]+float64(kernel), copies[i]+float64(memory)
		})
	}
	for i, span := range spans {
		whole := float64(span.Length()) * float64(len(devices))
		kernels[i], copies[i] = share(kernels[i], whole), share(copies[i], whole)
	}
	m.chart.Lanes = append(m.chart.Lanes, lane)
}

// addDeviceSums adds the time outside both MPI and the GPU's runtime, and that of the average device's kernels.
func (m *timeMap) addDeviceSums(sums map[string][]page.Numbers) {
	length := func(i int) float64 { return float64(m.totals[i].Length()) }
	if m.threaded() {
		sums["host"] = []page.Numbers{m.column(func(i int) float64 {
			if offload := m.each[i].Additive[pop.Offload]; offload.Known {
				return sums["work"][0][i] - (1-offload.Number)*length(i)
			}
			return sums["work"][0][i]
		})}
	}
	if m.all.GPU[pop.Parallel].Known {
		sums["kernels"] = []page.Numbers{m.column(func(i int) float64 { return m.each[i].GPU[pop.Parallel].Number * length(i) })}
	}
}
