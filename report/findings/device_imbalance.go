package findings

import (
	"fmt"
	"slices"

	"goipm/report/profile"
)

func gpuTime(row *profile.Row) float64 { return float64(row.GPUs.Runtime) }

// deviceImbalance is charged the kernels' time of the busiest device beyond the average. It also takes the hosts' imbalance
// that is waiting for a device, which would otherwise be put down to their code.
func deviceImbalance(r *run) (Finding, losses) {
	waited := r.Stat(gpuTime)
	if waited.Max == 0 {
		return Finding{}, losses{}
	}
	// The busiest rank's lead in the runtime counts as far as it is a lead in its work.
	lead := gpuTime(r.Row(r.work.MaxRank)) - waited.Mean()
	part := min(profile.Share(r.work.Max-r.work.Mean(), lead), 1)
	r.claim = claim{extra: map[int]float64{}}
	for i := range r.Rows {
		r.claim.extra[r.Rows[i].Rank] = part * (gpuTime(&r.Rows[i]) - waited.Mean())
	}
	charge := losses{imbalance: r.imbalanceFrom(func(row *profile.Row) float64 { return r.claim.extra[row.Rank] })}

	f, ok := r.betweenDevices()
	if !ok {
		f = r.betweenWaits(waited, charge[imbalance]*r.runtime)
	}
	if charge[imbalance] >= Threshold {
		at := r.imbalanceSite()
		if f.Site, f.Call, f.AtCall = at.Site, at.Call, at.AtCall; f.Call != "" {
			f.Evidence += fmt.Sprintf(" The other ranks waited mostly in %s.", f.Call)
		}
	}
	return f, charge
}

// betweenDevices reports false unless the devices differ, and the run waited for the busiest.
func (r *run) betweenDevices() (Finding, bool) {
	used := r.devices.used
	if !r.wholeDevices() || len(used) < 2 {
		return Finding{}, false
	}
	var kernels profile.Stat
	for i, d := range used {
		kernels.Add(i, d.kernel)
	}
	busiest, least, excess := used[kernels.MaxRank], used[kernels.MinRank], kernels.Max-kernels.Mean()
	var waited float64
	for rank := range busiest.Users.All() {
		if row := r.Row(rank); row != nil {
			waited = max(waited, gpuTime(row)+float64(row.MPI))
		}
	}
	f := r.ofDevices(excess)
	if f.Gain.Number = min(excess, waited); f.Severity < Threshold || f.Gain.Number < Threshold*r.runtime {
		return Finding{}, false
	}
	heavy := slices.DeleteFunc(slices.Clone(used), func(d device) bool { return d.kernel < (kernels.Max+kernels.Mean())/2 })
	r.blame(&f, r.usersOf(heavy), gpuTime)
	f.Evidence = fmt.Sprintf("%s (%s) ran kernels for %s, the average device for %s and the least loaded (%s) for %s.",
		deviceName(busiest.DeviceTotal), busiest.Users.Phrase(), seconds(kernels.Max), seconds(kernels.Mean()), least.Users.Phrase(), seconds(kernels.Min))
	what := r.nameKernel(&f)
	switch {
	case busiest.Users.Len() > least.Users.Len():
		f.Advice = fmt.Sprintf("Give every device the same number of ranks: the busiest has %d, and the least loaded %d.", busiest.Users.Len(), least.Users.Len())
	case busiest.Name != least.Name:
		f.Advice = fmt.Sprintf("The devices are of different models, so divide %s by their speed, and give less to %s.", what, f.Who().Phrase())
	case f.Ranks.Len() == r.usersOf(used).Len():
		f.Advice = fmt.Sprintf("Have each rank spread %s evenly over its devices.", what)
	default:
		f.Advice = fmt.Sprintf("Move %s from %s to the others: divide the domain by its cost on the device. Faster host code or a faster network will not help.", what, f.Who().Phrase())
	}
	return f, true
}

// betweenWaits is the finding where ranks wait for their devices unequally although those are even, or are one.
func (r *run) betweenWaits(waited profile.Stat, gain float64) Finding {
	f := Finding{Gain: profile.Estimated(max(gain, 0))}
	r.blameHeavy(&f, gpuTime)
	f.Evidence = fmt.Sprintf("Rank %d spent %s in the GPU's runtime, the average rank %s and rank %d only %s.",
		waited.MaxRank, seconds(waited.Max), seconds(waited.Mean()), waited.MinRank, seconds(waited.Min))
	what := r.nameKernel(&f)
	f.Advice = fmt.Sprintf("Move %s from %s to the others. Faster host code or a faster network will not help.", what, f.Who().Phrase())
	if f.Kernel == "" {
		f.Advice = fmt.Sprintf("See what %s launches, copies or allocates beyond the others, and spread that. Faster host code or a faster network will not help.", f.Who().Phrase())
	}
	if slices.ContainsFunc(r.devices.used, func(d device) bool { return d.Users.Has(waited.MaxRank) && d.Users.Has(waited.MinRank) }) {
		f.Evidence += " The two share a device."
		f.Advice = fmt.Sprintf("Make %s cheaper, or give the ranks a device each and balance it. On one device, moving it between ranks helps only if that has room to run their kernels side by side.", what)
		f.Gain = profile.NotMeasured("it depends on how much the shared device can run at once")
	}
	return f
}

// nameKernel gives a finding the kernel that holds the most of its ranks' lead, if that is much of it. It returns the words for their work.
func (r *run) nameKernel(f *Finding) string {
	ranks := max(r.usersOf(r.devices.used).Len(), 1)
	lead := func(total *profile.CallTotal) float64 { return total.Time.Max - total.Time.Over(ranks).Mean() }
	var top *profile.CallTotal
	var name string
	for _, key := range r.GPUs.KernelsByTime() {
		total := r.GPUs.Kernels[key]
		if key.Kind != profile.KernelCollective && key.Name != profile.OtherKernels && f.Ranks.Has(total.Time.MaxRank) && (top == nil || lead(total) > lead(top)) {
			top, name = total, key.Name
		}
	}
	if top == nil || r.whole.Row(top.Time.MaxRank) == nil {
		return "the work on the device"
	}
	own := r.whole.Stat(func(row *profile.Row) float64 { return float64(row.GPUs.Kernel) })
	all := float64(r.whole.Row(top.Time.MaxRank).GPUs.Kernel) - own.Sum/float64(ranks)
	if lead(top) < max(all/3, Threshold*r.runtime/2) {
		return "the work on the device"
	}
	f.Kernel = name
	f.Evidence += fmt.Sprintf(" %s, kernel %s took %s on rank %d and %s on the average rank.",
		r.overWholeRun(), BriefKernel(name), seconds(top.Time.Max), top.Time.MaxRank, seconds(top.Time.Over(ranks).Mean()))
	return "the work of kernel " + BriefKernel(name)
}
