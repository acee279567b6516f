package findings

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/report/profile"
)

// idleness divides what POP's orchestration efficiency loses by the state of the hosts.
type idleness struct {
	device // whose rank waited least in MPI, so that its states are causes and not effects
	lost   profile.DeviceIdle
	rank   profile.GPURow // that rank's, over the whole run
}

func (r *run) idleness() (found idleness) {
	if !r.wholeDevices() {
		return idleness{}
	}
	whole := r.whole.Wall()
	measured := slices.DeleteFunc(slices.Clone(r.devices.used), func(d device) bool { return d.Idle.Total() == 0 })
	least := whole
	for _, d := range measured {
		idle, _ := d.IdleBy(whole)
		least = min(least, idle.MPI)
	}
	for _, d := range measured {
		if idle, _ := d.IdleBy(whole); idle.MPI <= least+whole/100 && (found.DeviceTotal == nil || d.kernel+d.memory > found.kernel+found.memory) {
			found = idleness{d, idle, cmp.Or(r.whole.Row(d.IdleRank), &profile.Row{}).GPUs}
		}
	}
	if found.DeviceTotal == nil {
		return found
	}
	// The states are known only for the whole run. A part has at least what the rest of the run has no room for.
	inFocus := profile.Seconds(r.runtime - found.kernel - found.memory)
	outside := max(whole-found.Kernel-found.Memory-inFocus, 0)
	scale := profile.Seconds(min(profile.Share(r.runtime-r.devices.mostBusy, float64(inFocus)), 1))
	for _, state := range []*profile.Seconds{&found.lost.MPI, &found.lost.FileIO, &found.lost.Runtime, &found.lost.Computing} {
		*state = max(*state-outside, 0) * scale
	}
	return found
}

// idleIn starts a finding about the idle time in one state of the hosts. doing ends the sentence "... while its rank".
func (r *run) idleIn(lost profile.Seconds, state func(profile.DeviceIdle) profile.Seconds, doing string) Finding {
	f := r.idleInLoop(lost, state, doing)
	if f.OfDevices && len(r.idle.Busy) > 0 && r.idle.Busy[0].From > lost/2 && r.Part == nil {
		f.Evidence += fmt.Sprintf(" The device got its first work after %s; that is paid once, and matters less in a longer run.", seconds(r.idle.Busy[0].From))
	}
	return f
}

// idleInLoop is idleIn for time that cannot be set-up.
func (r *run) idleInLoop(lost profile.Seconds, state func(profile.DeviceIdle) profile.Seconds, doing string) Finding {
	if lost <= 0 {
		return Finding{}
	}
	d, f, whole := r.idle.device, r.ofDevices(float64(lost)), r.whole.Wall()
	f.Estimate = f.Estimate || r.Part != nil || d.Users.Len() > 1
	own := func(rank int) float64 { return float64(state(cmp.Or(r.whole.Row(rank), &profile.Row{}).GPUs.Idle)) }
	r.blame(&f, r.Ranks(func(row *profile.Row) bool { return own(row.Rank) > 0 && own(row.Rank) >= own(d.IdleRank)/2 }), func(row *profile.Row) float64 { return own(row.Rank) })
	idle, _ := d.IdleBy(whole)
	f.Evidence = fmt.Sprintf("%s, %s was idle for %s of %s, and for %s of that rank %d %s.", r.overWholeRun(), deviceName(d.DeviceTotal),
		seconds(max(whole-d.Kernel-d.Memory, 0)), seconds(whole), seconds(state(idle)), d.IdleRank, doing)
	return f
}

func deviceIdleMPI(r *run) (Finding, losses) {
	f := r.idleIn(r.idle.lost.MPI, func(idle profile.DeviceIdle) profile.Seconds { return idle.MPI }, "waited in MPI")
	if f.OfDevices {
		at := r.at(r.longestCall())
		f.Site, f.Call, f.Region = at.Site, at.Call, at.Region
		f.Advice = "Give the device work before calling MPI: launch the kernels that need no message, such as those of the interior, and wait for them only afterwards. " +
			"Or run on fewer devices, so that each has more to do between two messages."
	}
	return f, losses{}
}

func deviceIdleIO(r *run) (Finding, losses) {
	f := r.idleIn(r.idle.lost.FileIO, func(idle profile.DeviceIdle) profile.Seconds { return idle.FileIO }, "read or wrote files")
	f.Advice = "Launch the next kernels before writing, and read the next input while the device works, in a thread if need be. Or write less often."
	return f, losses{}
}

func deviceIdleHost(r *run) (Finding, losses) {
	f := r.idleIn(r.idle.lost.Computing, func(idle profile.DeviceIdle) profile.Seconds { return idle.Computing }, "computed on the host")
	if !f.OfDevices {
		return f, losses{}
	}
	f.Advice = "Move that computing to the device, or do it while the device works: launch the kernels first, and wait for them only when their results are needed."
	gaps := r.FromCallers(&r.GPUs.Gaps)
	var all profile.Seconds
	var order []profile.SiteCall
	before := map[profile.SiteCall]profile.Seconds{}
	for _, key := range gaps.ByTime() {
		at := profile.SiteCall{Call: key.Call}
		if sites := gaps.Sites(key); len(sites) > 0 {
			at.Site = sites[0]
		}
		before[at], all, order = before[at]+gaps.Totals[key].Time, all+gaps.Totals[key].Time, append(order, at)
	}
	i := slices.IndexFunc(order, func(at profile.SiteCall) bool {
		return before[at] > max(all, r.idle.lost.Computing*profile.Seconds(f.Ranks.Len()))/2
	})
	if i >= 0 {
		f.Site, f.Call, f.AtCall = order[i].Site, order[i].Call, ComputingBefore
		f.Evidence += fmt.Sprintf(" Most of that computing came just before this %s.", f.Call)
	}
	return f, losses{}
}

// A kernel is tiny if it runs for no longer than a few launches take. A launch or a wait seldom leaves the device idle for over longestLaunch.
const (
	tinyKernel    = 50e-6
	longestLaunch = 100e-6
	manyLaunches  = 1000
)

// tiny returns the launches of tiny kernels, the kernel that has most of them, and the idle time in the runtime that they can explain.
func (r *run) tiny() (launches profile.Call, top profile.KernelKey, lost profile.Seconds) {
	var most int64
	for _, key := range r.GPUs.KernelsByTime() {
		if total := r.GPUs.Kernels[key]; key.Kind == "" && total.Time.Sum < tinyKernel*float64(total.Count) {
			launches.Add(profile.Call{Count: total.Count, Time: profile.Seconds(total.Time.Sum)})
			if total.Count > most && key.Name != profile.OtherKernels {
				top, most = key, total.Count
			}
		}
	}
	each := profile.Seconds(launches.Count) / profile.Seconds(max(len(r.devices.used), 1))
	if each < manyLaunches || r.idle.lost.Runtime <= 0 {
		return launches, top, 0
	}
	idle, _ := r.idle.IdleBy(r.whole.Wall())
	room := min(r.idle.lost.Runtime, max(idle.Runtime-r.idle.rank.Other, 0)) // no fusing makes compiling or allocating shorter
	if lost = each * longestLaunch; lost > room/2 {                          // the rest is of the same launches, which were slow
		lost = room
	}
	return launches, top, lost
}

func inRuntime(idle profile.DeviceIdle) profile.Seconds { return idle.Runtime }

func tinyKernels(r *run) (Finding, losses) {
	launches, top, lost := r.tiny()
	f := r.idleInLoop(lost, inRuntime, "launched kernels or made other calls of the GPU's runtime")
	if !f.OfDevices {
		return f, losses{}
	}
	f.Evidence += fmt.Sprintf(" There were %s launches of kernels that ran for %s on average.", count(launches.Count), seconds(launches.Time/profile.Seconds(launches.Count)))
	if total := r.GPUs.Kernels[top]; total != nil && total.Count > launches.Count/3 {
		f.Kernel = top.Name
		f.Evidence += fmt.Sprintf(" Kernel %s has %s of them.", BriefKernel(top.Name), count(total.Count))
	}
	f.Advice = "Fuse the small kernels, give each launch more work, or launch them together as a CUDA graph. Do not wait for the device between them."
	return f, losses{}
}

// longestGPUCall returns the function of the runtime that took longest, among those of some kinds.
func (r *run) longestGPUCall(chosen func(kind string) bool) (profile.GPUFunction, *profile.CallTotal) {
	for _, call := range r.GPUs.CallsByTime() {
		if chosen(call.Kind) {
			return call, r.GPUs.Calls[call]
		}
	}
	return profile.GPUFunction{}, &profile.CallTotal{}
}

// idleInWaits is the most for which the rank's waits can have left its device idle, and the remedy.
// A device that idles for longer while its host waits for it lacks a CPU or has a slow driver, which the program cannot mend.
func (r *run) idleInWaits() (most profile.Seconds, advice string) {
	if slices.ContainsFunc(r.devices.used, func(d device) bool { return d.DeviceTotal != r.idle.DeviceTotal && d.Users.Has(r.idle.IdleRank) }) {
		return r.idle.rank.Wait, "Give all of a rank's devices their work before waiting for any of them."
	}
	for call, total := range r.GPUs.Calls {
		if call.Kind == profile.GPUCallWait {
			most += longestLaunch * profile.Seconds(profile.Share(float64(total.Count), float64(total.Time.N)))
		}
	}
	return min(most, r.idle.rank.Wait), "Wait for the device only where its results are needed, so that its next work is already queued."
}

// deviceIdleRuntime is charged the idle time in the GPU's runtime that tiny kernels do not explain, as far as the calls do.
func deviceIdleRuntime(r *run) (Finding, losses) {
	if r.idle.lost.Runtime <= 0 {
		return Finding{}, losses{}
	}
	_, _, explained := r.tiny()
	inWaits, advice := r.idleInWaits()
	inCalls := r.idle.rank.Runtime - r.idle.rank.Wait
	if explained > 0 { // those have had the launches and the waits
		inCalls, inWaits = r.idle.rank.Other, max(inWaits-explained, 0)
	}
	lost := min(r.idle.lost.Runtime-explained, inCalls+inWaits)
	f := r.idleIn(lost, inRuntime, "made calls of the GPU's runtime")
	if !f.OfDevices {
		return f, losses{}
	}
	waits := inCalls < lost/2
	call, total := r.longestGPUCall(func(kind string) bool {
		return (kind == profile.GPUCallWait) == waits && (waits || explained == 0 || kind == "")
	})
	if total.Time.Mean() > f.Gain.Number/3 {
		f.Call = call.Name
		f.Evidence += fmt.Sprintf(" The average rank that called %s spent %s in it.", f.Call, seconds(total.Time.Mean()))
	}
	const setUp = "compile the kernels ahead of time or let the runtime cache them, and prepare the device while the input is read."
	switch {
	case waits:
		f.Advice = advice
	case f.Call != "" && call.Kind == profile.GPUCallLaunch:
		f.Advice = "Launch less often, and with more work. A launch also takes long if it must load or compile its kernel, or copies memory that is not pinned."
	case f.Call != "" && total.Count <= int64(total.Time.N):
		f.Advice = "This is paid once. If runs as short as this one matter, " + setUp
	default:
		f.Advice = "Where the main loop allocates or compiles, do that once before it. To shorten what is done only once, " + setUp
	}
	return f, losses{}
}
