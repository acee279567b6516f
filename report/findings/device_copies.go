package findings

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/report/profile"
)

// smallCopy is the mean size below which a copy costs more to start than to run: 10 us, at some GB/s.
const smallCopy = 64 << 10

// exposed divides the time that POP's communication efficiency of the devices loses between copies and NCCL's kernels.
// Which of them other kernels hid is not known, so with both the parts are estimates.
func (r *run) exposed() (copies, collectives float64) {
	if !r.wholeDevices() {
		return 0, 0
	}
	// NCCL's kernels also wait for the busiest device, which the rank that spent least in them did not.
	var least float64
	for _, key := range r.GPUs.KernelsByTime() {
		if key.Kind == profile.KernelCollective {
			least += r.GPUs.Kernels[key].Time.Min
		}
	}
	var copied profile.Seconds
	for _, direction := range profile.Directions() {
		copied += r.GPUs.CopiesIn(direction).Time
	}
	each := float64(copied) / float64(max(r.usersOf(r.devices.used).Len(), 1))
	lost := r.devices.mostBusy - r.devices.mostKernel
	return lost * profile.Share(each, each+least), lost * profile.Share(least, each+least)
}

// deviceCopies is charged the copies that no kernel hid.
func deviceCopies(r *run) (Finding, losses) {
	lost, other := r.exposed()
	if lost <= 0 {
		return Finding{}, losses{}
	}
	direction := slices.MaxFunc(profile.Directions(), func(a, b string) int { return cmp.Compare(r.GPUs.CopiesIn(a).Time, r.GPUs.CopiesIn(b).Time) })
	top := r.GPUs.CopiesIn(direction)
	way := map[string]string{profile.ToDevice: "to a device", profile.ToHost: "to the host", profile.OnDevice: "on or between devices"}[direction]
	f := r.ofDevices(lost)
	f.Estimate = f.Estimate || other > 0
	f.Evidence = fmt.Sprintf("The busiest device spent %s of %s on copies while it ran no kernel. %s, those %s took the longest: %s of them",
		seconds(lost), seconds(r.runtime), r.overWholeRun(), way, count(top.Count))
	each := profile.Share(float64(top.Bytes), float64(top.Count))
	if top.Bytes > 0 {
		f.Evidence += fmt.Sprintf(", of %s on average, at %s/s", size(each), size(min(profile.Share(float64(top.Bytes), float64(top.Time)), 1<<60)))
	}
	switch f.Evidence += "."; {
	case top.Bytes > 0 && each < smallCopy:
		f.Advice = "Gather small copies into few large ones, or keep that data on the device."
	case direction == profile.OnDevice:
		f.Advice = "Swap pointers instead of copying, let a kernel write or clear its result in place, or run the copies in another stream beside the kernels."
	default:
		f.Advice = "Keep the data on the device between kernels, and copy only what the host needs. " +
			"Copy the rest from pinned memory and in another stream, so that it runs beside the kernels."
	}
	return f, losses{}
}

// deviceCollectives is charged NCCL's kernels that no other hid.
func deviceCollectives(r *run) (Finding, losses) {
	other, lost := r.exposed()
	if lost <= 0 {
		return Finding{}, losses{}
	}
	f := r.ofDevices(lost)
	f.Estimate = f.Estimate || other > 0
	f.Evidence = fmt.Sprintf("Even the busiest device spent %s of %s in NCCL's kernels while it ran no other. That is transfer, or waiting for devices that take turns to be late.",
		seconds(lost), seconds(r.runtime))
	if call, total := r.longestGPUCall(func(kind string) bool { return kind == profile.GPUCallCollective }); total.Count > 0 {
		f.Call = call.Name
		f.Evidence += fmt.Sprintf(" %s, the ranks made %s calls of %s, with %s.", r.overWholeRun(), count(total.Count), f.Call, size(float64(max(total.Bytes, 0))))
	}
	f.Advice = "Start each collective in another stream as soon as its data is ready, so that it runs beside the kernels. Merge small ones, or give each device more work between them."
	return f, losses{}
}
