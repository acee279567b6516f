package pop_test

import (
	"math"
	"testing"

	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func kernel(from, to profile.Seconds) profile.BusySpan {
	return profile.BusySpan{Span: profile.Span{From: from, To: to}, Kernel: to - from}
}

func copying(from, to profile.Seconds) profile.BusySpan {
	return profile.BusySpan{Span: profile.Span{From: from, To: to}, Memory: to - from}
}

// onDevice is a rank of a run of 10 s.
func onDevice(rank, size int, id string, runtime, mpi profile.Seconds, spans ...profile.BusySpan) *profile.Rank {
	r, d := profiletest.Rank(rank, size, 10), profile.Device{ID: id, Used: true, Busy: spans}
	for _, span := range spans {
		d.Kernel, d.Memory = d.Kernel+span.Kernel, d.Memory+span.Memory
	}
	r.MPI, r.GPUs = mpi, &profile.GPUs{Timed: true, Runtime: runtime, Devices: []profile.Device{d}}
	return r
}

func check(t *testing.T, what string, got pop.Scheme, want map[pop.Key]float64) {
	t.Helper()
	for key, number := range want {
		if value := got[key]; !value.Known || value.Estimate || math.Abs(value.Number-number) > 1e-9 {
			t.Errorf("%s: %s is %+v, want %v", what, key, value, number)
		}
	}
}

// Device 0 has kernels [0,4) and [2,6) and a copy [5,7); device 1 a kernel [1,4) and copies [0,2) and [4,8).
// The hosts' useful, GPU runtime and MPI times are 2, 7, 1 and 1, 6, 3.
func TestTheDevicesMetricsOfAWorkedExample(t *testing.T) {
	devices := map[pop.Key]float64{pop.Parallel: 0.45, pop.LoadBalance: 0.75, pop.Communication: 0.75, pop.Orchestration: 0.8}
	e := pop.Compute(profiletest.Summarise(
		onDevice(0, 2, "a", 7, 1, kernel(0, 6), copying(6, 7)), onDevice(1, 2, "b", 6, 3, copying(0, 1), kernel(1, 4), copying(4, 8)),
	), profile.Value{})
	check(t, "devices", e.GPU, devices)
	check(t, "hosts", e.Multiplicative, map[pop.Key]float64{pop.Offload: 0.1875, pop.Process: 0.8, pop.Thread: 1, pop.Parallel: 0.15})
	check(t, "hosts, additive", e.Additive, map[pop.Key]float64{pop.Offload: 0.35, pop.Process: 0.8, pop.Thread: 1, pop.Parallel: 0.15})

	// The same records, each from a rank of its own, make the same unions.
	e = pop.Compute(profiletest.Summarise(
		onDevice(0, 6, "a", 7, 1, kernel(0, 4)), onDevice(1, 6, "a", 7, 1, kernel(2, 6)), onDevice(2, 6, "a", 7, 1, copying(5, 7)),
		onDevice(3, 6, "b", 6, 3, kernel(1, 4)), onDevice(4, 6, "b", 6, 3, copying(0, 2)), onDevice(5, 6, "b", 6, 3, copying(4, 8)),
	), profile.Value{})
	check(t, "shared devices", e.GPU, devices)
}

func TestAnIdleDeviceCountsOnlyIfItWasAllocated(t *testing.T) {
	r := onDevice(0, 1, "a", 8, 0, kernel(0, 8))
	r.GPUs.Devices = append(r.GPUs.Devices, profile.Device{ID: "b", Allocated: true}, profile.Device{ID: "c"})
	check(t, "devices", pop.Compute(profiletest.Summarise(r), profile.Value{}).GPU, map[pop.Key]float64{pop.Parallel: 0.4, pop.LoadBalance: 0.5})
}

func TestASpanHasItsOwnMetricsOfTheDevices(t *testing.T) {
	s := profiletest.Summarise(profiletest.Offloading(2, 4, func(rank int) profiletest.GPUStep {
		return profiletest.GPUStep{Compute: 1, Kernel: 1 + 2*profile.Seconds(rank)}
	})...)
	e := pop.OfSpan(s, profile.Span{From: 4, To: 7}) // a second of computing, and then kernels of 1 and 2 s
	check(t, "devices", e.GPU, map[pop.Key]float64{pop.Parallel: 0.5, pop.LoadBalance: 0.75, pop.Orchestration: 2.0 / 3})
	check(t, "hosts", e.Multiplicative, map[pop.Key]float64{pop.Offload: 0.4, pop.Parallel: 1.0 / 3, pop.Thread: 1})
}

func TestDevicesThatWereNotTimedHaveNoMetrics(t *testing.T) {
	ranks := profiletest.Offloading(2, 4, func(int) profiletest.GPUStep { return profiletest.GPUStep{Compute: 1, Kernel: 1} })
	profiletest.Untimed(ranks[0])
	if e := pop.Compute(profiletest.Summarise(ranks...), profile.Value{}); e.GPU[pop.Parallel].Known || !e.Multiplicative[pop.Offload].Estimate {
		t.Errorf("with one rank timed, the devices have %+v and offload is %+v", e.GPU, e.Multiplicative[pop.Offload])
	}
	profiletest.Untimed(ranks[1])
	if e := pop.Compute(profiletest.Summarise(ranks...), profile.Value{}); e.GPU[pop.Parallel].Reason == "" || e.Multiplicative[pop.Offload].Reason == "" {
		t.Errorf("with no rank timed, the devices have %+v and offload is %+v", e.GPU, e.Multiplicative[pop.Offload])
	}
	if e := pop.Compute(profiletest.Summarise(profiletest.Stencil(0, 1)), profile.Value{}); e.GPU != nil || len(e.Tree()) != len(pop.Tree()) {
		t.Errorf("a job without GPUs has %+v", e.GPU)
	}
}
