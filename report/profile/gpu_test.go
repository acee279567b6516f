package profile_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// ticks is a device's state in each 1/64 s: 0 for idle, 1 for a copy and 2 for a kernel, which hides a copy.
type ticks [256]int

func randomTicks(random *rand.Rand) (t ticks) {
	for i := 1; i < len(t); i++ {
		if t[i] = t[i-1]; random.IntN(4) == 0 {
			t[i] = random.IntN(3)
		}
	}
	return t
}

// device has the ticks from first on.
func (t *ticks) device(first int) profile.Device {
	const tick = profile.Seconds(1) / 64
	d := profile.Device{ID: "shared", Used: true}
	for i, state := range t[first:] {
		span := profile.BusySpan{Span: profile.Span{From: profile.Seconds(i) * tick, To: profile.Seconds(i+1) * tick}}
		switch state {
		case 0:
			continue
		case 1:
			span.Memory = tick
		case 2:
			span.Kernel = tick
		}
		d.Kernel, d.Memory, d.Busy = d.Kernel+span.Kernel, d.Memory+span.Memory, append(d.Busy, span)
	}
	return d
}

func TestRanksThatShareADeviceGiveItsUnionInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var union ticks
		var parts [2]profile.Summary
		const size = 4
		for _, rank := range random.Perm(size) {
			own, late := randomTicks(random), random.IntN(8) // the windows open at different times
			for i := late; i < len(own); i++ {
				union[i] = max(union[i], own[i])
			}
			r, d := profiletest.Rank(rank, size, 4), own.device(late)
			d.Watched, d.Utilisation, d.Energy = 4, 0.5, 100
			r.GPUs = &profile.GPUs{Timed: true, Origin: 1000 + profile.Seconds(late)/64, Devices: []profile.Device{d}}
			parts[random.IntN(2)].Add(r)
		}
		parts[0].Merge(&parts[1])
		devices, want := parts[0].GPUs.OfJob(), union.device(0)
		if len(devices) != 1 {
			t.Fatalf("there are %d devices", len(devices))
		}
		if d := devices[0]; math.Abs(float64(d.Kernel-want.Kernel))+math.Abs(float64(d.Memory-want.Memory)) > 1e-9 || d.Guessed || d.Energy != 100 || d.Users.String() != "0-3" {
			t.Fatalf("K is %v and M %v, want %v and %v; guessed %v, %v J, ranks %s", d.Kernel, d.Memory, want.Kernel, want.Memory, d.Guessed, d.Energy, d.Users)
		}
	}
}

func TestTheUnionOfCoarseSpansIsAnEstimate(t *testing.T) {
	ranks := profiletest.Offloading(2, 5000, func(int) profiletest.GPUStep { return profiletest.GPUStep{Compute: 0.001, Kernel: 0.001} })
	if d := profiletest.Summarise(ranks...).GPUs.OfJob()[0]; d.Guessed || d.Kernel != 5 || len(d.Busy) > profile.MaxBusySpans {
		t.Errorf("a device of one rank has K = %v in %d spans, guessed %v", d.Kernel, len(d.Busy), d.Guessed)
	}
	ranks[1].GPUs.Devices[0].ID = ranks[0].GPUs.Devices[0].ID
	if d := profiletest.Summarise(ranks...).GPUs.OfJob()[0]; !d.Guessed || d.Kernel < 5 || d.Kernel > 10 {
		t.Errorf("a shared device has K = %v, guessed %v", d.Kernel, d.Guessed)
	}
}

func TestTheGPUsOfALargeJobAreBounded(t *testing.T) {
	const size, spans = 3000, 200
	r := profiletest.Offloading(1, spans, func(int) profiletest.GPUStep { return profiletest.GPUStep{Compute: 0.025, Kernel: 0.025} })[0]
	r.Job.Size, r.Intervals, r.Samples, r.Entries = size, nil, nil, nil
	var s profile.Summary
	for r.Rank = 0; r.Rank < size; r.Rank++ {
		r.Host = fmt.Sprint("node", r.Rank)
		r.GPUs.Kernels = []profile.Kernel{{Name: "a" + r.Host, Count: 1, Time: 1}, {Name: "b" + r.Host, Count: 2, Time: 4}}
		s.Add(r)
	}
	var kept int
	var launches int64
	for _, d := range s.GPUs.OfJob() {
		if kernel, _, _ := d.Busy.Over(profile.Span{To: 10}); math.Abs(float64(kernel-5)) > 1e-6 || d.Guessed {
			t.Fatalf("the spans of %s have K = %v", d.Host, kernel)
		}
		kept += len(d.Busy)
	}
	for _, total := range s.GPUs.Kernels {
		launches += total.Count
	}
	if len(s.GPUs.Devices) != size || kept > size*spans/4 || len(s.GPUs.Kernels) > profile.MaxKernels || launches != 3*size {
		t.Errorf("%d devices have %d spans, and %d kernels %d launches", len(s.GPUs.Devices), kept, len(s.GPUs.Kernels), launches)
	}
}

func TestBusySpansSurviveAsTextAndBadTextIsRefused(t *testing.T) {
	want := profile.BusySpans{{Span: profile.Span{From: 0.5, To: 1}, Kernel: 0.5}, {Span: profile.Span{From: 2, To: 4}, Kernel: 0.25, Memory: 1}}
	text, _ := want.AppendText(nil)
	var got profile.BusySpans
	if err := got.UnmarshalText(text); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%q gives %v, %v", text, got, err)
	}
	for _, bad := range []string{"1 2 3", "1 2 3 x", "-1 2 0 0", "9223372036854775807 1 0 0"} {
		if got.UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

func TestImpossibleFiguresOfADeviceStayWithinTheRun(t *testing.T) {
	r, nan := profiletest.Rank(0, 1, 10), profile.Seconds(math.NaN())
	r.GPUs = &profile.GPUs{
		Timed: true, Runtime: 1e30, Origin: nan, Regions: []profile.GPURegion{{Region: 99, Runtime: 1}},
		Devices: []profile.Device{{Kernel: 1e30, Memory: -1, Watched: 1, Utilisation: 7, Energy: -1, Busy: profile.BusySpans{{Span: profile.Span{From: 5, To: 1}, Kernel: nan}}}},
		Kernels: []profile.Kernel{{Name: "k", Device: 99, Count: -1}}, Calls: []profile.GPUCall{{Name: "wait", Kind: profile.GPUCallWait, Site: 99, Path: 99, Count: 1}},
	}
	s := profiletest.Summarise(r)
	d := s.GPUs.OfJob()[0]
	if kernel, _, _ := d.Busy.Over(profile.Span{To: 5}); kernel != 5 || d.Kernel != 10 || d.Memory != 0 || d.Watched != 0 || d.Energy != 0 || s.Rows[0].GPUs.Runtime != 10 || len(s.GPUs.Kernels) != 0 {
		t.Errorf("the device is %+v, and the rank %+v", d, s.Rows[0].GPUs)
	}
}

func BenchmarkGPUsOf65536Ranks(b *testing.B) {
	const size = 65536
	r := profiletest.Offloading(1, 5000, func(int) profiletest.GPUStep { return profiletest.GPUStep{Compute: 0.001, Kernel: 0.001} })[0]
	r.Job.Size, r.Intervals, r.Samples, r.Entries = size, nil, nil, nil
	for b.Loop() {
		var s profile.Summary
		for r.Rank = 0; r.Rank < size; r.Rank++ {
			r.Host, r.GPUs.Devices[0].ID = fmt.Sprint(r.Rank/8), fmt.Sprint(r.Rank/2%4)
			s.Add(r)
		}
		b.ReportMetric(float64(s.GPUs.Spans), "spans")
	}
}

func TestAWaitIsPlacedAboveAStaticRuntime(t *testing.T) {
	r := profiletest.Rank(0, 1, 10)
	path := profiletest.Path(r, profiletest.Site(r, "cudaMemcpy_ptds", 2), profiletest.Site(r, "cudaMemcpyWrapper", 3))
	r.GPUs = &profile.GPUs{Timed: true, Calls: []profile.GPUCall{
		{Name: "cudaMemcpy", Kind: profile.GPUCallWait, Site: profiletest.Site(r, "libcudart_static_4f", 1), Path: path, Count: 1, Time: 1},
	}}
	s := profiletest.Summarise(r)
	waits := s.FromCallers(&s.GPUs.Waits)
	if sites := waits.Sites(waits.ByTime()[0]); len(sites) != 1 || s.Describe(sites[0]) != "cudaMemcpyWrapper app.c:3" {
		t.Errorf("the path is %v", sites)
	}
}
