package fold_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"goipm/internal/fold"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

func TestGPUsFitTheLimitWithTheirTotals(t *testing.T) {
	const limit, more = 20_000, 2000
	r := profiletest.Offloading(1, 400, func(int) profiletest.GPUStep { return profiletest.GPUStep{Compute: 0.01, Kernel: 0.01} })[0]
	for i := range more {
		r.GPUs.Kernels = append(r.GPUs.Kernels, profile.Kernel{Name: strings.Repeat("<T>", 30) + fmt.Sprint(i), Count: 1, Time: 0.001})
		r.GPUs.Calls = append(r.GPUs.Calls, profile.GPUCall{Name: "cudaMemcpy", Kind: profile.GPUCallWait, Site: profiletest.Site(r, "f", 100+i), Count: 1, Time: 0.001})
	}
	folded := fold.Rank(r, limit)
	if size := xmllog.RankSize(folded, false); size > limit || len(r.GPUs.Kernels) != more+1 || len(folded.Entries) == 0 {
		t.Fatalf("%d bytes with %d entries; the original has %d kernels", size, len(folded.Entries), len(r.GPUs.Kernels))
	}
	s := profiletest.Summarise(folded)
	var launches int64
	for _, total := range s.GPUs.Kernels {
		launches += total.Count
	}
	kernel, _, _ := s.GPUs.OfJob()[0].Busy.Over(profile.Span{To: 8})
	copies := s.GPUs.Calls[profile.GPUFunction{Name: "cudaMemcpy", Kind: profile.GPUCallWait}].Count
	if launches != 400+more || copies != more || math.Abs(float64(kernel-4)) > 1e-6 || s.GPUs.KernelsByTime()[0].Name != "relax" {
		t.Errorf("%d launches, %d copies, K = %v, and the kernels %v", launches, copies, kernel, s.GPUs.KernelsByTime())
	}
	if place := s.Describe(s.GPUs.Waits.Sites(s.GPUs.Waits.ByTime()[0])[0]); place != "step app.c:31" {
		t.Errorf("the longest wait is at %s", place)
	}
}
