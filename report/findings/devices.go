package findings

import (
	"slices"

	"goipm/internal/analysis/callpath"
	"goipm/report/pop"
	"goipm/report/profile"
)

// The devices' time is an account of its own, which the kinds divide without drawing on it in turn: first the devices
// that nobody used, and then, among the others, what POP's load balance, communication and orchestration lose.

// device is one of the job's GPUs, with its K and M in the report's focus.
type device struct {
	*profile.DeviceTotal
	kernel, memory float64
}

// devices is what the findings about GPUs look at.
type devices struct {
	all, used []device
	hosts     []*gpuHost
	timed     bool // kernel and memory are known
	estimate  bool
	// mostKernel is max K, and mostBusy max (K + M).
	mostKernel, mostBusy float64
}

func (r *run) devicesOf() (ds devices) {
	ds.timed = r.pop.GPU[pop.Parallel].Known
	ds.estimate = r.pop.GPU[pop.Parallel].Estimate
	focus := r.Focus()
	for _, total := range r.GPUs.OfJob() {
		kernel, memory, _ := pop.DeviceTimes(r.Summary, total, focus)
		d := device{total, float64(kernel), float64(memory)}
		if ds.all = append(ds.all, d); d.Used() {
			ds.used = append(ds.used, d)
		}
		ds.mostKernel, ds.mostBusy = max(ds.mostKernel, d.kernel), max(ds.mostBusy, d.kernel+d.memory)
	}
	return ds
}

// wholeDevices reports whether the devices' times lack nothing, so that what is not in them was idle.
func (r *run) wholeDevices() bool {
	return r.devices.timed && r.GPUs.Dropped == 0 && r.devices.mostBusy > 0
}

// boundByDevices reports whether a finding is about the hosts' time in a job whose devices were timed.
// It can then gain no more than the time for which the busiest of them was idle.
func (r *run) boundByDevices(k kind, f *Finding) bool {
	return r.wholeDevices() && !f.OfDevices && !k.warns && k.needs != profile.ModuleGPU && k.name != "startup"
}

// hiddenByDevices reports whether the hosts lost that time while the devices worked, so that it cost the run nothing.
func (r *run) hiddenByDevices(k kind, f *Finding) bool {
	return r.boundByDevices(k, f) && r.runtime-r.devices.mostBusy < Threshold*r.runtime
}

// ofDevices starts a finding in which the average used device loses so many seconds.
func (r *run) ofDevices(seconds float64) Finding {
	ds := &r.devices
	return Finding{
		OfDevices: true, Estimate: ds.estimate, Gain: profile.Estimated(seconds), Ranks: r.usersOf(ds.used),
		Severity: seconds / r.runtime * float64(len(ds.used)) / float64(len(ds.all)),
	}
}

func (r *run) usersOf(list []device) profile.RankSet {
	var ranks []int
	for _, d := range list {
		ranks = slices.AppendSeq(ranks, d.Users.All())
	}
	return profile.RanksOf(ranks...)
}

// overWholeRun opens a sentence whose figures cannot follow a part.
func (r *run) overWholeRun() string {
	if r.Part != nil {
		return "Over the whole run"
	}
	return "In all"
}

func deviceName(d *profile.DeviceTotal) string { return d.Label() + " of " + d.Host }

// BriefKernel is a kernel's name as a sentence has it: without the arguments of templates, and of a bounded length.
func BriefKernel(name string) string {
	const most = 120
	brief := []rune(callpath.Frame{Source: profile.Source{Function: name}}.Brief())
	if len(brief) > most {
		return string(brief[:most]) + "..."
	}
	return string(brief)
}
