package view

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/internal/analysis/callpath"
	causes "goipm/internal/analysis/cause"
	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
)

// GPUTitle is that of the subject. Its efficiencies are among the hosts', since they follow a part of the run.
const GPUTitle = "GPUs"

func gpuTables(v *View) []*tab.Table {
	return []*tab.Table{
		v.GPUTotals(), v.Devices(), v.DeviceIdle(), v.IdleRoutines(), v.Kernels(), v.Copies(), v.CopySizes(), v.GPUCalls(), v.GPUWaits(),
	}
}

const (
	noNVML  = "NVML did not give it"
	noUsers = "NVML could not tell which processes used a device"
)

// ofGPUs hides a table of a job without GPUs.
func (v *View) ofGPUs(t *tab.Table) *tab.Table {
	return t.Unless(v.s.Failure(profile.ModuleGPU)).IfAsked(v.hasGPUs, profile.NoGPUs)
}

// fromKernels returns a table that only an adapter's records fill. People are told once that those are absent, in a warning.
func (v *View) fromKernels(t *tab.Table) *tab.Table {
	if reason := v.s.KernelsAbsent(); reason != "" {
		return v.ofGPUs(t).Unless(cmp.Or(t.Absent, reason)).ForPrograms()
	}
	if v.s.GPUUnseen() != "" {
		unseen := v.s.Ranks(func(row *profile.Row) bool { return row.GPUs.Unseen != "" })
		t.Warnings = append(t.Warnings, "This lacks "+unseen.Phrase()+", whose use of a GPU was not timed.")
	}
	return v.ofGPUs(t)
}

// GPUEfficiencies has a row for each of pop.GPUTree, and one for the hosts' offload efficiency.
func (v *View) GPUEfficiencies() *tab.Table {
	e, offload := &v.r.POP, pop.OffloadMetric()
	offload.Depth = 0
	t := tab.Of("gpu_pop", "POP efficiencies of the GPUs", append(pop.GPUTree(), offload))
	t.Fixed = true
	t.Caption = "The indented lines multiply to the first. Ranks that share a device count as one, and a device that was allocated and idle counts too."
	t.Label("metric", "Metric", tab.Words, func(m pop.Metric) tab.Cell {
		cell := tab.Text(string(m.Key)).Showing(m.Title).Hinting(m.Meaning)
		cell.Indent = m.Depth
		return cell
	})
	t.Add("multiplicative", "Efficiency", tab.Efficiency, func(m pop.Metric) tab.Cell {
		if m.Key == pop.Offload {
			return tab.Value(e.Multiplicative[m.Key])
		}
		return tab.Value(e.GPU[m.Key])
	})
	return t.IfAsked(v.hasGPUs, profile.NoGPUs)
}

// TellingGPUEfficiencies has the devices' own metrics, and no row unless they are known.
func (v *View) TellingGPUEfficiencies() *tab.Table {
	return v.GPUEfficiencies().Where(func(row int) bool { return row < len(pop.GPUTree()) && v.r.POP.GPU[pop.Parallel].Known })
}

func gpuOf(row *profile.Row) float64 { return float64(pop.RankTimes(row, true).GPU) }

// GPUTotals has the job's sums.
func (v *View) GPUTotals() *tab.Table {
	s, devices := v.s, v.devices()
	var used int
	var usersAbsent string
	var utilisation profile.Stat
	for _, d := range devices {
		if d.Used() {
			used++
		} else if d.UseUnknown {
			usersAbsent = noUsers
		}
		if d.Watched > 0 {
			utilisation.Add(0, d.Utilisation)
		}
	}
	partly := unless(utilisation.N > 0 && utilisation.N == len(devices), noNVML+" for every device")
	untimed := cmp.Or(s.KernelsAbsent(), s.GPUUnseen())
	sum := func(of quantity) tab.Cell { return tab.Float(s.Stat(of).Sum).Unless(untimed) }
	t := tab.Record("gpu", "GPUs", "all devices")
	t.Caption = "The hosts' times are those of the main threads, summed over the ranks."
	t.Set("device_count", "Devices", tab.Count, tab.Int(len(devices)).Unless(unless(len(devices) > 0, "no adapter saw a device")))
	t.Set("devices_used", "Used by a rank", tab.Count, tab.Int(used).Unless(usersAbsent).If(len(devices) > 0))
	t.Set("utilisation", "Mean utilisation", tab.Percent, tab.Float(utilisation.Mean()).Unless(partly))
	t.Set("joules", "Energy [J]", tab.Number, tab.Value(s.GPUs.Energy()))
	t.Set("host_runtime_seconds", "Hosts in the GPU's runtime", tab.Seconds, sum(gpuOf))
	t.Set("host_wait_seconds", "Of that, waiting for a device", tab.Seconds, sum(func(row *profile.Row) float64 { return float64(row.GPUs.Wait) }))
	t.Set("dropped", "", tab.Count, tab.Int(s.GPUs.Dropped).Unless(s.KernelsAbsent()))
	return v.ofGPUs(t)
}

// DeviceName is what people and the CSV call a device.
func DeviceName(d *profile.DeviceTotal) string { return d.Host + " " + d.Label() }

func deviceTable(key, title string, devices []*profile.DeviceTotal) tab.List[*profile.DeviceTotal] {
	type device = *profile.DeviceTotal
	t := tab.Of(key, title, devices)
	t.Named(func(d device) string { return DeviceName(d) + " " + d.ID })
	t.Label("", "Device", tab.Words, func(d device) tab.Cell { return tab.Text(DeviceName(d)).Hinting(d.ID) })
	t.Label("host", "", tab.Words, func(d device) tab.Cell { return tab.Text(d.Host) })
	t.Label("index", "", tab.ID, func(d device) tab.Cell { return tab.Int(d.Index).If(d.Index >= 0) })
	t.Label("id", "", tab.Words, func(d device) tab.Cell { return tab.Text(d.ID) })
	return t
}

// Devices has a row for each device that was allocated or used.
func (v *View) Devices() *tab.Table {
	type device = *profile.DeviceTotal
	devices := v.devices()
	some := func(test func(device) bool) bool { return slices.ContainsFunc(devices, test) }
	untimed := cmp.Or(v.s.KernelsAbsent(), v.s.GPUUnseen())
	timed := func(of func(device) profile.Seconds) func(device) tab.Cell {
		return func(d device) tab.Cell {
			return tab.Float(of(d)).Estimated(v.s.GPUs.Estimated(d)).Unless(untimed)
		}
	}
	t := deviceTable("gpu_devices", "Devices", devices)
	t.Caption = "Utilisation, memory and energy are NVML's, and of the whole device whoever used it; utilisation says only that some kernel ran. " +
		"Copies include NCCL's kernels, and count only while no other kernel ran."
	t.Add("name", "Model", tab.Words, func(d device) tab.Cell { return tab.Text(d.Name) })
	t.Add("allocated", "", tab.Words, func(d device) tab.Cell { return tab.Flag(d.Allocated) })
	t.Add("ranks", "Ranks", tab.Words, func(d device) tab.Cell {
		if d.Used() {
			return tab.Ranks(d.Users)
		}
		return tab.Ranks(nil).Showing("none").Unless(unless(!d.UseUnknown, noUsers))
	})
	t.Add("kernel_seconds", titleIf(untimed == "", "Kernels"), tab.Seconds, timed(func(d device) profile.Seconds { return d.Kernel }))
	t.Add("copy_seconds", titleIf(untimed == "", "Copies"), tab.Seconds, timed(func(d device) profile.Seconds { return d.Memory }))
	t.Add("utilisation", titleIf(some(func(d device) bool { return d.Watched > 0 }), "Utilisation"), tab.Share, func(d device) tab.Cell {
		return tab.Float(d.Utilisation).Unless(unless(d.Watched > 0, noNVML))
	})
	t.Add("peak_memory", titleIf(some(func(d device) bool { return d.PeakMemory > 0 }), "Peak memory"), tab.Bytes, func(d device) tab.Cell {
		return positive(tab.Int(d.PeakMemory), noNVML)
	})
	t.Add("total_memory", "", tab.Bytes, func(d device) tab.Cell { return positive(tab.Int(d.TotalMemory), noNVML) })
	t.Add("joules", titleIf(some(func(d device) bool { return d.Energy > 0 }), "Energy [J]"), tab.Number, func(d device) tab.Cell {
		return positive(tab.Float(d.Energy), noNVML)
	})
	return v.ofGPUs(t.Table)
}

// DeviceIdle divides the idle time of each device that was used.
func (v *View) DeviceIdle() *tab.Table {
	type device = *profile.DeviceTotal
	runtime := profile.Seconds(v.runtime)
	t := deviceTable("gpu_idle", "Idle devices, by what their ranks did", slices.DeleteFunc(slices.Clone(v.devices()), func(d device) bool { return !d.Used() }))
	t.WorstFirst = "seconds"
	t.Caption = "The state is that of the main thread. For a shared device it is that of the rank that waited least in MPI, and an estimate."
	// The work of a rank that was not timed would pass for idle time.
	untimed := func(d device) string {
		for rank := range d.Users.All() {
			if row := v.s.Row(rank); row != nil && row.GPUs.Unseen != "" {
				return row.GPUs.Unseen
			}
		}
		return ""
	}
	t.Add("seconds", "Idle", tab.Seconds, func(d device) tab.Cell {
		return tab.Float(max(runtime-d.Kernel-d.Memory, 0)).Estimated(d.Guessed).Unless(untimed(d))
	})
	state := func(key, title, absent string, of func(profile.DeviceIdle) profile.Seconds) {
		t.Add(key, title, tab.Seconds, func(d device) tab.Cell {
			idle, known := d.IdleBy(runtime)
			return tab.Float(of(idle)).Estimated(d.Guessed || d.Users.Len() > 1).Unless(cmp.Or(untimed(d), absent, unless(known || d.Kernel+d.Memory >= runtime, notInLog)))
		})
	}
	state("mpi", titleIf(!v.s.Job.NoMPI, "In MPI"), v.mpiAbsent, func(idle profile.DeviceIdle) profile.Seconds { return idle.MPI })
	state("file_io", "File I/O", v.s.Failure(profile.ModuleIO, profile.ModuleMPI), func(idle profile.DeviceIdle) profile.Seconds { return idle.FileIO })
	state("computing", "Computing", v.mpiAbsent, func(idle profile.DeviceIdle) profile.Seconds { return idle.Computing })
	state("runtime", "GPU's runtime", "", func(idle profile.DeviceIdle) profile.Seconds { return idle.Runtime })
	return v.fromKernels(t.Unless(unless(v.s.GPUs.Dropped == 0, "records were lost, and their time would pass for idle")))
}

// IdleRoutines has what the hosts computed while their devices were idle.
func (v *View) IdleRoutines() *tab.Table {
	var ranks []int
	var routines []causes.Routine
	if v.s.GPUTimed() {
		ranks, routines = causes.WhileIdle(v.s)
	}
	t := tab.Of("gpu_idle_routines", "Routines that ran while the devices were idle", routines)
	t.WorstFirst = "seconds"
	t.Caption = "From the samples of " + number.Plural(len(ranks), "rank") + ". A routine includes the libraries that it calls. Time asleep has no samples."
	t.Label("function", "Routine", tab.Code, func(r causes.Routine) tab.Cell { return tab.Text(r.Name) })
	t.Add("seconds", "Average rank", tab.Seconds, func(r causes.Routine) tab.Cell {
		var sum profile.Seconds
		for _, seconds := range r.Seconds {
			sum += seconds
		}
		return tab.Ratio(sum, len(ranks)).Estimated(true)
	})
	if v.fromKernels(t.Table).Absent == "" && len(ranks) == 0 {
		t.Unless(cmp.Or(v.s.Failure(profile.ModuleSampler), v.s.Samples.Absent, "the log has no samples of the hosts' computing")).ForPrograms()
	}
	return t.Table
}

// Kernels has the launches of each kernel.
func (v *View) Kernels() *tab.Table {
	type key = profile.KernelKey
	g := &v.s.GPUs
	t := tab.Of("gpu_kernels", "Kernels", g.KernelsByTime())
	t.Caption = "Times are on the device, and summed over ranks and streams."
	t.Label("name", "Kernel", tab.Code, func(k key) tab.Cell {
		cell, brief := tab.Text(k.Name), findings.BriefKernel(k.Name)
		if k.Kind == profile.KernelGraph {
			brief += " (graph)"
		}
		if k.Name == "" || brief == k.Name {
			return cell
		}
		return cell.Showing(brief).Hinting(k.Name)
	})
	t.Label("kind", "", tab.Words, func(k key) tab.Cell { return tab.Text(cmp.Or(k.Kind, "kernel")) })
	t.Add("seconds", "Time", tab.Seconds, func(k key) tab.Cell { return tab.Float(g.Kernels[k].Time.Sum) })
	t.Add("share", "Of the run", tab.Share, func(k key) tab.Cell { return v.ofRun(g.Kernels[k].Time.Sum, len(v.devices())) })
	t.Add("count", "Launches", tab.Count, func(k key) tab.Cell { return tab.Int(g.Kernels[k].Count) })
	t.Add("mean_seconds", "Mean", tab.Seconds, func(k key) tab.Cell { return tab.Ratio(g.Kernels[k].Time.Sum, g.Kernels[k].Count) })
	t.Add("max_seconds", "", tab.Seconds, func(k key) tab.Cell { return positive(tab.Float(g.Kernels[k].Max), notInLog) })
	t.Add("by_rank", "", tab.Seconds, func(k key) tab.Cell { return tab.Spread(g.Kernels[k].Time).If(k.Name != profile.OtherKernels) })
	t.Add("", titleIf(len(v.s.Rows) > 1, "Busiest rank"), tab.Seconds, func(k key) tab.Cell { return most(g.Kernels[k].Time).If(k.Name != profile.OtherKernels) })
	return v.fromKernels(t.Table)
}

func direction(name string) tab.Cell {
	return tab.Text(name).Showing(map[string]string{profile.ToDevice: "To a device", profile.ToHost: "To the host", profile.OnDevice: "On devices"}[name])
}

func copyColumns[T any](t tab.List[T], of func(T) profile.Call) {
	t.Add("count", "Copies", tab.Count, func(row T) tab.Cell { return tab.Int(of(row).Count) })
	t.Add("bytes", "Data", tab.Bytes, func(row T) tab.Cell { return bytes(of(row).Bytes) })
	t.Add("seconds", "Time", tab.Seconds, func(row T) tab.Cell { return tab.Float(of(row).Time) })
	t.Add("bandwidth", "Bandwidth", tab.Bandwidth, func(row T) tab.Cell { return tab.Ratio(of(row).Bytes, of(row).Time).If(of(row).Bytes > 0) })
}

// Copies has those of each direction.
func (v *View) Copies() *tab.Table {
	g := &v.s.GPUs
	t := tab.Of("gpu_copies", "Copies", slices.DeleteFunc(profile.Directions(), func(way string) bool { return g.CopiesIn(way).Count == 0 }))
	t.Caption = "Those on devices include fills, and copies from one device to another."
	t.Label("direction", "Direction", tab.Words, direction)
	copyColumns(t, g.CopiesIn)
	return v.fromKernels(t.Table)
}

// CopySizes has those of each direction and class of size.
func (v *View) CopySizes() *tab.Table {
	type class = profile.CopyClass
	g := &v.s.GPUs
	t := tab.Of("gpu_copy_sizes", "Copies by size", g.CopyClasses())
	t.Label("direction", "Direction", tab.Words, func(c class) tab.Cell { return direction(c.Direction) })
	t.Label("up_to", "Up to", tab.Bytes, func(c class) tab.Cell { return tab.Int(c.Limit) })
	copyColumns(t, func(c class) profile.Call {
		return profile.Call{Count: g.Copies[c].Count, Bytes: g.Copies[c].Bytes, Time: profile.Seconds(g.Copies[c].Time.Sum)}
	})
	return v.fromKernels(t.Table)
}

// GPUCalls has the hosts' calls of each function of the runtime, and of NCCL.
func (v *View) GPUCalls() *tab.Table {
	type key = profile.GPUFunction
	g := &v.s.GPUs
	keys := g.CallsByTime()
	t := tab.Of("gpu_calls", "Calls of the GPU's runtime and of NCCL", keys)
	t.Caption = "Times are on the host, and summed over ranks and threads."
	t.Label("name", "Function", tab.Code, func(k key) tab.Cell { return tab.Text(k.Name) })
	t.Label("kind", "Kind", tab.Words, func(k key) tab.Cell { return tab.Text(cmp.Or(k.Kind, "other")) })
	t.Add("seconds", "Time", tab.Seconds, func(k key) tab.Cell { return tab.Float(g.Calls[k].Time.Sum) })
	t.Add("share", "Of the run", tab.Share, func(k key) tab.Cell { return v.ofRun(g.Calls[k].Time.Sum, len(v.s.Rows)) })
	t.Add("count", "Calls", tab.Count, func(k key) tab.Cell { return tab.Int(g.Calls[k].Count) })
	collective := func(k key) bool { return k.Kind == profile.GPUCallCollective }
	t.Add("bytes", titleIf(slices.ContainsFunc(keys, collective), "Data"), tab.Bytes, func(k key) tab.Cell { return bytes(g.Calls[k].Bytes).If(collective(k)) })
	return v.fromKernels(t.Table)
}

// GPUWaits has the calls that waited for a device, by their path.
func (v *View) GPUWaits() *tab.Table {
	type path = *callpath.Path
	var all []path
	if len(v.s.GPUs.Waits.Totals) > 0 {
		waits := *v.s
		waits.Paths = v.s.FromCallers(&v.s.GPUs.Waits)
		all = callpath.New(&waits).All
	}
	t := tab.Of("gpu_waits", "Where the hosts waited for a device", all)
	t.Name = func(row int) string { return fmt.Sprintf("%s on path %d", all[row].Call, row+1) }
	t.Label("name", "Function", tab.Code, func(p path) tab.Cell { return tab.Text(p.Call) })
	t.Add("seconds", "Time", tab.Seconds, func(p path) tab.Cell { return tab.Float(p.Time) })
	t.Add("share", "Of the run", tab.Share, func(p path) tab.Cell { return v.ofRun(float64(p.Time), len(v.s.Rows)) })
	t.Add("count", "Calls", tab.Count, func(p path) tab.Cell { return tab.Int(p.Count) })
	t.Add("frames", "", tab.Code, func(p path) tab.Cell { return Frames(p.Frames) })
	t.Add("cut", "", tab.Words, func(p path) tab.Cell { return tab.Flag(p.Cut) })
	t.Add("", "Called from", tab.Code, func(p path) tab.Cell {
		const shown = 3
		return tab.Text(Frames(p.Frames[:min(len(p.Frames), shown)]).String()).Hinting(Frames(p.Frames).String())
	})
	return v.fromKernels(t.Table)
}

// GPUsInBrief sums up the devices in one line; "" if there are none.
func (v *View) GPUsInBrief() string {
	t := v.GPUTotals()
	devices := t.At(0, "device_count")
	if !devices.IsNumber() {
		return ""
	}
	text := devices.Show().Text
	if used := t.At(0, "devices_used"); used.IsNumber() {
		text = fmt.Sprintf("%s of %s used", used.Show().Text, text)
	}
	if cell := t.At(0, "utilisation"); cell.IsNumber() {
		text += ", utilisation " + number.WholePercent(cell.Value().Number)
	}
	if cell := t.At(0, "joules"); cell.IsNumber() {
		text += ", " + number.Count(int64(cell.Value().Number)) + " J"
	}
	return text
}
