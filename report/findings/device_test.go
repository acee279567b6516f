package findings_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

type step = profiletest.GPUStep

// offload analyses 100 steps, and lets change alter each rank's profile.
func offload(size int, of func(rank int) step, changes ...func(*profile.Rank)) *analysis.Report {
	ranks := profiletest.Offloading(size, 100, of)
	for _, r := range ranks {
		for _, change := range changes {
			change(r)
		}
	}
	return analysis.Analyse(profiletest.Summarise(ranks...), nil)
}

func alike(s step) func(int) step { return func(int) step { return s } }

// unequal gives rank 1 kernels of 90 ms, and the others kernels of 30.
func unequal(rank int) step {
	if rank == 1 {
		return step{Compute: 0.002, Kernel: 0.09}
	}
	return step{Compute: 0.002, Kernel: 0.03}
}

func onFirstDevice(r *profile.Rank) { r.GPUs.Devices[0].ID, r.GPUs.Devices[0].Index = "GPU-0", 0 }

// spare gives each host a device that no rank uses.
func spare(d profile.Device) func(*profile.Rank) {
	return func(r *profile.Rank) {
		d.ID, d.Index = "GPU-spare", 7
		r.GPUs.Devices = append(r.GPUs.Devices, d)
	}
}

func unscheduled(r *profile.Rank) {
	for i := range r.GPUs.Devices {
		r.GPUs.Devices[i].Allocated = false
	}
}

// launchesWereWaits leaves the device as idle as before, but while the host waits for it.
func launchesWereWaits(r *profile.Rank) {
	g := r.GPUs
	g.Wait, g.Calls[0].Time, g.Calls[1].Time = g.Runtime, 0, g.Runtime
}

// preparing turns 2.5 s of the launches into so many calls of another function.
func preparing(name string, count int64) func(*profile.Rank) {
	return func(r *profile.Rank) {
		r.GPUs.Calls[0].Time -= 2.5
		r.GPUs.Calls = append(r.GPUs.Calls, profile.GPUCall{Name: name, Count: count, Time: 2.5})
	}
}

func kindsIn(r *analysis.Report) (kinds []string) {
	for _, f := range r.Findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

type deviceFault struct {
	kind           string
	report         *analysis.Report
	severity, gain float64
	ranks, says    string
}

func deviceFaults() []deviceFault {
	busy, idle := alike(step{Kernel: 0.1}), profile.Device{Name: "Example 100", Allocated: true, Watched: 10}
	nccl := func(r *profile.Rank) {
		g := r.GPUs
		g.Kernels, g.Copies = append(g.Kernels, profile.Kernel{Name: "ncclDevKernel_AllReduce", Kind: profile.KernelCollective, Count: 100, Time: 4}), nil
		g.Calls = append(g.Calls, profile.GPUCall{Name: "ncclAllReduce", Kind: profile.GPUCallCollective, Count: 100, Bytes: 100 << 20, Time: 0.01})
	}
	return []deviceFault{
		{"device_imbalance", offload(2, unequal), 3 / 9.2, 3, "1", "kernel relax took 9.00 s on rank 1"},
		{"device_imbalance", offload(64, unequal), 6.0 * 63 / 64 / 9.2, 6.0 * 63 / 64, "1", "kernel relax"},
		{"device_unused", offload(3, busy, profiletest.Untimed, spare(idle)), 0.25, 2.5, "0-2", "no rank used GPU 7 of node0000"},
		{"device_unused", offload(3, busy, spare(idle)), 0.25, 2.5, "0-2", "given 4 GPUs"},
		{"device_crowded", offload(2, busy, profiletest.Untimed, onFirstDevice, spare(idle)), 0.5, 5, "0-1", "GPU 0 of node0000 was shared by ranks 0-1"},
		{"device_crowded", offload(2, busy, profiletest.Untimed, onFirstDevice, spare(idle), unscheduled), 0.5, 5, "0-1", "1 other GPU"},
		{"device_copies", offload(2, alike(step{Copy: 0.04, Kernel: 0.06})), 0.4, 4, "0-1", "to a device"},
		{"device_collectives", offload(2, alike(step{Copy: 0.04, Kernel: 0.06}), nccl), 0.4, 4, "0-1", "ncclAllReduce"},
		{"device_idle_io", offload(2, alike(step{FileIO: 0.03, Kernel: 0.07})), 0.3, 3, "0-1", "wrote files"},
		{"device_idle_host", offload(2, alike(step{Compute: 0.03, Kernel: 0.07})), 0.3, 3, "0-1", "before this cudaLaunchKernel"},
		{"device_idle_mpi", offload(2, alike(step{MPI: 0.03, Kernel: 0.07})), 0.3, 3, "0-1", "waited in MPI"},
		{"tiny_kernels", offload(2, alike(step{Launch: 0.06, Kernel: 0.04, Count: 10000})), 0.6, 6, "0-1", "Kernel relax has 2,000,000"},
		{"tiny_kernels", offload(2, alike(step{Launch: 0.09, Kernel: 0.01, Count: 600})), 0.9, 9, "0-1", "Kernel relax"},
		{"device_idle_runtime", offload(2, alike(step{Launch: 0.06, Kernel: 0.04})), 0.6, 6, "0-1", "cudaLaunchKernel"},
	}
}

func TestEachFaultOfADeviceIsNamedOnce(t *testing.T) {
	for _, want := range deviceFaults() {
		found := slices.DeleteFunc(slices.Clone(want.report.Findings), func(f findings.Finding) bool {
			return want.kind == "device_idle_mpi" && !f.OfDevices // the cores' time in MPI has its own finding
		})
		if len(found) != 1 || found[0].Kind != want.kind {
			t.Errorf("%s: found %q", want.kind, kindsIn(want.report))
			continue
		}
		f := found[0]
		if !f.OfDevices || math.Abs(f.Severity-want.severity) > 0.01 || !f.Gain.Known || math.Abs(f.Gain.Number-want.gain) > 0.01 || f.Ranks.String() != want.ranks ||
			!strings.Contains(f.Evidence, want.says) || f.Advice == "" {
			t.Errorf("%s: got %+v, want severity %v, gain %v, ranks %s and %q", want.kind, f, want.severity, want.gain, want.ranks, want.says)
		}
	}
}

func TestIdleTimeInTheRuntimeGoesToTheCallsThatExplainIt(t *testing.T) {
	type loss struct {
		Kind, Call, Advice string
		Gain               float64
	}
	// The rank's two devices take turns, so that each is idle while it waits for the other.
	inTurn := func(r *profile.Rank) {
		d := &r.GPUs.Devices[0]
		d.Kernel, d.Busy, d.Idle.Runtime = 5, nil, 5
		spare(*d)(r)
	}
	tiny := alike(step{Launch: 0.06, Kernel: 0.04, Count: 10000})
	for name, c := range map[string]struct {
		report *analysis.Report
		want   []loss
	}{
		"compiling once":   {offload(2, tiny, preparing("clBuildProgram", 1)), []loss{{"tiny_kernels", "", "Fuse", 3.5}, {"device_idle_runtime", "clBuildProgram", "This", 2.5}}},
		"allocating often": {offload(2, tiny, preparing("cudaMalloc", 100)), []loss{{"tiny_kernels", "", "Fuse", 3.5}, {"device_idle_runtime", "cudaMalloc", "Where", 2.5}}},
		"slow launches":    {offload(2, alike(step{Launch: 0.06, Kernel: 0.04})), []loss{{"device_idle_runtime", "cudaLaunchKernel", "Launch", 6}}},
		"many waits": {offload(2, alike(step{Launch: 0.02, Kernel: 0.08}), launchesWereWaits, func(r *profile.Rank) { r.GPUs.Calls[1].Count = 10000 }),
			[]loss{{"device_idle_runtime", "cudaDeviceSynchronize", "Wait", 1}}},
		"devices in turn": {offload(1, alike(step{Kernel: 0.1}), inTurn), []loss{{"device_idle_runtime", "cudaDeviceSynchronize", "Give", 5}}},
	} {
		var got []loss
		for _, f := range c.report.Findings {
			got = append(got, loss{f.Kind, f.Call, strings.Fields(f.Advice)[0], math.Round(100*f.Gain.Number) / 100})
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestCopiesBesideCollectivesAreAnEstimate(t *testing.T) {
	r := offload(2, alike(step{Copy: 0.04, Kernel: 0.06}), func(r *profile.Rank) {
		r.GPUs.Kernels = append(r.GPUs.Kernels, profile.Kernel{Name: "ncclDevKernel_AllReduce", Kind: profile.KernelCollective, Count: 100, Time: 4})
	})
	if f := r.Findings; len(f) != 2 || !f[0].Estimate || !f[1].Estimate || math.Abs(f[0].Gain.Number+f[1].Gain.Number-4) > 0.01 {
		t.Errorf("got %+v, want two estimates that share 4 s", f)
	}
}

func TestBusyDevicesHaveNoFindingThoughTheHostsOnlyWait(t *testing.T) {
	healthy := alike(step{Compute: 0.001, Launch: 0.0005, Copy: 0.001, Kernel: 0.1, MPI: 0.001})
	threads := func(r *profile.Rank) { team(0.001, 1, 1)(r) }
	// The kernels go on while the hosts are in MPI.
	overlapped := func(r *profile.Rank) {
		d := &r.GPUs.Devices[0]
		d.Kernel, d.Busy, d.Idle = r.Wall, nil, profile.DeviceIdle{}
	}
	for name, r := range map[string]*analysis.Report{
		"messages behind kernels":        offload(2, alike(step{Kernel: 0.05, MPI: 0.05}), overlapped),
		"timed":                          offload(4, healthy),
		"untimed":                        offload(4, healthy, profiletest.Untimed),
		"with threads":                   offload(4, healthy, threads),
		"untimed, with threads":          offload(4, healthy, threads, profiletest.Untimed),
		"sharing the only device":        offload(4, healthy, onFirstDevice),
		"tiny kernels that keep it busy": offload(2, alike(step{Launch: 0.001, Kernel: 0.1, Count: 10000})),
		"beside another job's device":    offload(2, healthy, onFirstDevice, spare(profile.Device{Watched: 10})),
		"on a workstation":               offload(1, healthy, spare(profile.Device{Watched: 10}), unscheduled),
		"beside a display's card":        offload(2, healthy, onFirstDevice, spare(profile.Device{Name: "Small 1", Watched: 10}), unscheduled),
		"a few waits that end late":      offload(2, alike(step{Launch: 0.02, Kernel: 0.08}), launchesWereWaits),
		"use unknown":                    offload(2, healthy, spare(profile.Device{Allocated: true, UseUnknown: true})),
		"used by a child process":        offload(2, healthy, spare(profile.Device{Allocated: true, Watched: 10, Utilisation: 0.5})),
		"records lost":                   offload(2, alike(step{Compute: 0.05, Kernel: 0.05}), func(r *profile.Rank) { r.GPUs.Dropped = 1000 }),
	} {
		if len(r.Findings) > 0 {
			t.Errorf("%s: found %q", name, kindsIn(r))
		}
	}
}

func TestUnequalKernelsAreBlamedOnTheKernelAndNotOnTheHost(t *testing.T) {
	for name, r := range map[string]*analysis.Report{"a device each": offload(2, unequal), "one device": offload(2, unequal, onFirstDevice)} {
		if !slices.Equal(kindsIn(r), []string{"device_imbalance"}) {
			t.Fatalf("%s: found %q", name, kindsIn(r))
		}
		f := r.Findings[0]
		if f.Kernel != "relax" || f.Ranks.String() != "1" || f.Cause != nil || f.Call != "MPI_Allreduce" || f.Gain.Known != (name == "a device each") {
			t.Errorf("%s: %+v", name, f)
		}
		if verdict := r.Verdict(); !strings.Contains(verdict, "(rank 1), seen in kernel relax") {
			t.Errorf("%s: %s", name, verdict)
		}
	}
}

func TestNoRoutineIsBlamedForWaitsThatWereNotSeen(t *testing.T) {
	r := offload(2, unequal, profiletest.Untimed)
	if !slices.Equal(kindsIn(r), []string{"load_imbalance"}) {
		t.Fatalf("found %q", kindsIn(r))
	}
	if f := r.Findings[0]; f.Cause.Named() || !strings.Contains(f.Evidence, "IPM_GPU=kernels") {
		t.Errorf("%+v, with the cause %+v", f, f.Cause)
	}
	if notes := strings.Join(r.Summary.Notes(), "; "); !strings.Contains(notes, "not measured") {
		t.Errorf("the notes are %q", notes)
	}
}

// Rank 0 leaves its device idle in MPI, but only because rank 1 computes.
func TestAnIdleDeviceIsPutDownToTheRoutineThatTheJobWaitsFor(t *testing.T) {
	steps := func(rank int) step { return step{Compute: 0.05 * profile.Seconds(rank), FileIO: 0.001, Kernel: 0.025} }
	for name, r := range map[string]*analysis.Report{"a device each": offload(2, steps), "one device": offload(2, steps, onFirstDevice)} {
		if kinds := slices.Sorted(slices.Values(kindsIn(r))); !slices.Equal(kinds, []string{"device_idle_host", "load_imbalance"}) {
			t.Fatalf("%s: found %q", name, kinds)
		}
		for _, f := range r.Findings {
			if f.Ranks.String() != "1" || !f.Cause.Named() || f.Cause.Function != "prepare" || math.Abs(float64(f.Cause.Seconds)-5) > 0.01 {
				t.Errorf("%s: %s of ranks %s has the cause %+v, want 5 s in prepare on rank 1", name, f.Kind, f.Ranks, f.Cause)
			}
		}
	}
}

func TestAKernelsNameIsShortInASentence(t *testing.T) {
	if got := findings.BriefKernel("void sweep<Grid<double, 3>, 128>(int)"); got != "void sweep(int)" {
		t.Errorf("got %q", got)
	}
	if got := findings.BriefKernel(strings.Repeat("é", 5000)); got != strings.Repeat("é", 120)+"..." {
		t.Errorf("got %q", got)
	}
}

func BenchmarkFindingsOf65536GPUs(b *testing.B) {
	const size = 65536
	ranks, s := profiletest.Offloading(2, 4, unequal), &profile.Summary{}
	for rank := range size {
		r := ranks[rank%2]
		r.Job.Size, r.Rank, r.Host, r.GPUs.Devices[0].ID = size, rank, strconv.Itoa(rank/4), strconv.Itoa(rank%4)
		s.Add(r)
	}
	for b.Loop() {
		if r := analysis.Analyse(s, nil); r.Findings[0].Kernel != "relax" {
			b.Fatal(r.Verdict())
		}
	}
}
