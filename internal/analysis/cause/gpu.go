package cause

import (
	"fmt"
	"slices"

	"goipm/internal/number"
	"goipm/report/findings"
	"goipm/report/profile"
)

const onGPU = "the time may be that of the GPU's kernels, which the ranks waited for"

func inGPURuntime(object string) bool {
	return containsAny(object, "libcuda.", "libcudart.", "libamdhip64.", "libhsa-runtime64.", "libOpenCL.", "libnvidia-opencl.", "libpocl", "libze_")
}

// mayBeGPU reports whether some rank was in a GPU's runtime for long enough to explain most of so many seconds.
func (r *run) mayBeGPU(seconds float64) bool {
	return slices.ContainsFunc(r.Rows, func(row profile.Row) bool { return row.GPUs.Runtime > 0 && float64(row.GPUs.Runtime) > seconds/2 })
}

// WhileIdle is ByRank for the samples that were taken while a rank's devices were idle.
func WhileIdle(s *profile.Summary) (numbers []int, routines []Routine) {
	return byRank(s, func(one *sample) bool { return one.deviceIdle })
}

// deviceIdle names the routine that the devices waited for.
func (r *run) deviceIdle(f *findings.Finding) {
	ranks, _ := r.divided(f.Ranks)
	if len(ranks) == 0 {
		return
	}
	// Only the want of a CPU is allowed for. Time asleep is no routine's, and must not be credited to the one that has the samples.
	c, weight := &contrast{oneSided: true}, 1/float64(len(ranks))
	for _, one := range ranks {
		c.onCPU += weight * max(1-profile.Share(r.Row(one.Rank).Queued, one.Wall), 0.1)
	}
	for _, one := range ranks {
		c.whole += weight * float64(r.Row(one.Rank).GPUs.Idle.Computing) * c.onCPU
		for i := range one.samples {
			if s := &one.samples[i]; s.deviceIdle {
				c.terms = append(c.terms, term{sample: s, weight: weight})
			}
		}
	}
	found := c.culprit()
	if found == nil {
		f.Cause = r.unnamed(c, nil, "")
		if f.Cause != nil && !slices.ContainsFunc(ranks, func(one *rank) bool { return float64(r.Row(one.Rank).User+r.Row(one.Rank).Queued) > f.Gain.Number/2 }) {
			f.Cause = r.because(asleep, nil, "")
		}
		return
	}
	f.Gain.Number, found.seconds = f.Gain.Number*found.share, min(found.seconds, c.whole/c.onCPU)
	f.Advice = fmt.Sprintf("The place to change is %s. %s", found.name(), f.Advice)
	f.Cause = found.cause(fmt.Sprintf("The host spends %s in %s, while its GPU has no work.", number.Seconds(found.seconds), found.place()),
		r.saving(f, "Taking that out of the device's way"))
}
