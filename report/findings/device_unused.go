package findings

import (
	"fmt"
	"slices"

	"goipm/internal/number"
	"goipm/report/profile"
)

// idleUtilisation is the most that NVML shows of a device which runs nothing.
const idleUtilisation = 0.01

// unused reports whether a device is known to have run nothing, not even of a process that the profile lacks.
func (r *run) unused(d *profile.DeviceTotal) bool {
	return !d.Used() && !d.UseUnknown && d.Utilisation <= idleUtilisation && (d.Allocated || d.Watched > 0)
}

// busy is the seconds for which a device worked, by the better of the two measures that it may have.
func (r *run) busy(d device) (seconds float64, known bool) {
	if r.devices.timed {
		return d.kernel + d.memory, true
	}
	return d.Utilisation * r.runtime, d.Watched > 0
}

// gpuHost is the devices of one host.
type gpuHost struct {
	used  []device
	spare []*profile.DeviceTotal
	moved int // the spare ones that ranks which now share a device could have
}

// gpuHosts has none for a job that did not end, whose ranks may have been about to use their devices.
func (r *run) gpuHosts() (hosts []*gpuHost) {
	if len(r.GPUs.Devices) == 0 || !r.whole.Complete() {
		return nil
	}
	byName, scheduled := map[string]*gpuHost{}, map[string]bool{}
	for _, d := range r.devices.all {
		if byName[d.Host] == nil {
			hosts = append(hosts, profile.At(&byName, d.Host))
		}
		if scheduled[d.Host] = scheduled[d.Host] || d.Allocated; d.Used() {
			byName[d.Host].used = append(byName[d.Host].used, d)
		}
	}
	// Where nothing was allocated, a host's devices are there to be used, but not one of another model, which may only drive a display.
	for _, d := range r.GPUs.All() {
		if h := byName[d.Host]; h != nil && r.unused(d) &&
			(d.Allocated || !scheduled[d.Host] && slices.ContainsFunc(h.used, func(used device) bool { return used.Name == d.Name })) {
			h.spare = append(h.spare, d)
		}
	}
	for _, h := range hosts {
		crowded := slices.ContainsFunc(h.used, func(d device) bool {
			busy, known := r.busy(d)
			return d.Users.Len() > 1 && (!known || busy >= 2*Threshold*r.runtime)
		})
		if crowded {
			h.moved = max(min(len(h.spare), r.usersOf(h.used).Len()-len(h.used)), 0)
		}
	}
	return hosts
}

// gainOfSpreading is what the busiest device would save if each host's work were spread over so many more devices.
func (r *run) gainOfSpreading(hosts []*gpuHost, more func(*gpuHost) int) profile.Value {
	var before, after float64
	for _, h := range hosts {
		var sum, most float64
		for _, d := range h.used {
			busy, known := r.busy(d)
			if !known {
				return profile.NotMeasured("the devices' utilisation is not measured")
			}
			sum, most = sum+busy, max(most, busy)
		}
		if before = max(before, most); more(h) > 0 {
			most = sum / float64(len(h.used)+more(h))
		}
		after = max(after, most)
	}
	return profile.Estimated(before - after)
}

// deviceCrowded is charged the idle devices that ranks which share another could have had.
func deviceCrowded(r *run) (Finding, losses) {
	hosts := r.devices.hosts
	var shared []device
	var example *gpuHost
	moved, others, crowded := 0, 0, 0
	for _, h := range hosts {
		if h.moved == 0 {
			continue
		}
		if moved, crowded = moved+h.moved, crowded+1; example == nil {
			example = h
		}
		if !h.spare[0].Allocated {
			others += h.moved
		}
		shared = append(shared, slices.DeleteFunc(slices.Clone(h.used), func(d device) bool { return d.Users.Len() < 2 })...)
	}
	if example == nil {
		return Finding{}, losses{}
	}
	f := Finding{
		OfDevices: true, Severity: float64(moved) / float64(len(r.devices.all)+others), Ranks: r.usersOf(shared),
		Gain:     r.gainOfSpreading(hosts, func(h *gpuHost) int { return h.moved }),
		Evidence: fmt.Sprintf("%s was shared by %s", deviceName(shared[0].DeviceTotal), shared[0].Users.Phrase()),
		Advice: "Give each rank a device of its own. Choose it in the program by the rank's number on its host, or have the launcher do it: " +
			"--gpus-per-task=1 in Slurm, or a wrapper that sets CUDA_VISIBLE_DEVICES for each rank.",
	}
	if busy, known := r.busy(shared[0]); known {
		f.Evidence += " and busy for " + percent(busy/r.runtime) + " of the time"
	}
	f.Evidence += fmt.Sprintf(", while %s of that host ran nothing.", number.Plural(len(example.spare), "other GPU"))
	if crowded > 1 {
		f.Evidence += fmt.Sprintf(" It was so on %s hosts.", count(crowded))
	}
	return f, losses{}
}

// deviceUnused is charged the other devices that were allocated and ran nothing.
func deviceUnused(r *run) (Finding, losses) {
	hosts := r.devices.hosts
	left := func(h *gpuHost) []*profile.DeviceTotal {
		return slices.DeleteFunc(slices.Clone(h.spare[h.moved:]), func(d *profile.DeviceTotal) bool { return !d.Allocated })
	}
	var unused []*profile.DeviceTotal
	on := map[string]bool{}
	for _, h := range hosts {
		for _, d := range left(h) {
			unused, on[d.Host] = append(unused, d), true
		}
	}
	if len(unused) == 0 {
		return Finding{}, losses{}
	}
	f := Finding{
		OfDevices: true, Severity: float64(len(unused)) / float64(len(r.devices.all)), Ranks: r.Ranks(func(row *profile.Row) bool { return on[row.Host] }),
		Gain:     r.gainOfSpreading(hosts, func(h *gpuHost) int { return len(left(h)) }),
		Evidence: fmt.Sprintf("The job was given %s, and no rank used %s", number.Plural(len(r.devices.all), "GPU"), deviceName(unused[0])),
		Advice:   "Ask for only as many GPUs as the program uses, or start a rank for each and give it its own. The gain is that of using them all.",
	}
	if len(unused) > 1 {
		f.Evidence += " or " + number.Plural(len(unused)-1, "other")
	}
	if f.Evidence += "."; len(r.devices.used) == 0 {
		f.Advice = "If the program is meant to use GPUs, check that it was built for them and that its options switch them on. " +
			"If not, ask for none: the run is no shorter, but costs less."
	}
	return f, losses{}
}
