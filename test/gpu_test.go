package test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"goipm/record/event"
	"goipm/record/journal"
	"goipm/report/profile"
	"goipm/report/symbols"
	"goipm/test/harness"
)

const madeUpSteps = 8

func madeUpGPU(t testing.TB, ranks int, what string) []string {
	t.Helper()
	mpi := harness.OpenMPI()
	return mpi.Launch(ranks, mpi.Build(t, "made_up_gpu.c"), what)
}

var madeUpNames = symbols.NewResolver(symbols.Options{})

// functionAt names only the program's own sites: the libraries' debug information takes long to read.
func functionAt(rank *profile.Rank, site int) string {
	if s := rank.Sites[site]; site != 0 && s.Address != 0 && filepath.Base(rank.Objects[s.Object].Path) == "made_up_gpu" {
		if frames := madeUpNames.Frames(rank.Objects[s.Object], s.Address); len(frames) > 0 {
			return frames[len(frames)-1].Function
		}
	}
	return ""
}

// gpuCalls describes each as its name, count and functions.
func gpuCalls(rank *profile.Rank) (calls []string) {
	for _, c := range rank.GPUs.Calls {
		call := fmt.Sprint(c.Name, " ", c.Count, " ", functionAt(rank, c.Site))
		for path := c.Path; path > 0; path = rank.Callers[path].Parent {
			call += "<" + functionAt(rank, rank.Callers[path].Site)
		}
		calls = append(calls, call)
	}
	slices.Sort(calls)
	return calls
}

func wantMadeUpCalls(t *testing.T, rank *profile.Rank) {
	t.Helper()
	needWalk(t)
	if got, want := gpuCalls(rank), []string{"await 8 await_device<step<main", "launch 8 launch<step<main"}; !slices.Equal(got, want) {
		t.Errorf("rank %d: got the calls %q, want %q", rank.Rank, got, want)
	}
}

func wantGPUTime(t *testing.T, what string, got profile.Seconds, want, tolerance float64) {
	t.Helper()
	if math.Abs(float64(got)-want) > tolerance {
		t.Errorf("%s: got %.4f s, want %.4f within %.4f", what, got, want, tolerance)
	}
}

func TestADevicesIdleTimeIsExplained(t *testing.T) {
	run := harness.Profiled(t, madeUpGPU(t, 2, "apart"), "IPM_GPU=kernels", "IPM_SAMPLE=500", "IPM_TRACE=1")
	own := run.Own()
	for _, rank := range ranksOf(t, run.Log()) {
		g, of := rank.GPUs, func(name string) float64 { return own.Sum(fmt.Sprint(name, " ", rank.Rank)) }
		if g == nil || !g.Timed || len(g.Devices) != 1 || len(g.Kernels) != 1 || g.Kernels[0].Name != "relax" || g.Kernels[0].Count != madeUpSteps {
			t.Fatalf("rank %d: got %+v", rank.Rank, g)
		}
		d, margin := g.Devices[0], 0.1*float64(rank.Wall)
		wantGPUTime(t, "kernels", d.Kernel, madeUpSteps*(0.03+0.06*float64(rank.Rank)), 0.001)
		wantGPUTime(t, "waits", g.Wait, of("wait"), margin)
		wantGPUTime(t, "idle in MPI", d.Idle.MPI, of("mpi"), margin)
		wantGPUTime(t, "idle in files", d.Idle.FileIO, of("files"), margin)
		if d.Idle.FileIO <= 0 || float64(d.Idle.Computing) < 0.95*of("computing") {
			t.Errorf("got %+v, with %g s of computing", d.Idle, of("computing"))
		}
		i := slices.IndexFunc(g.Calls, func(c profile.GPUCall) bool { return c.Name == "launch" })
		if before := g.Calls[i].IdleBefore; before < (madeUpSteps-1)*0.019 || before > d.Idle.Computing*1.01 {
			t.Errorf("got %g s idle before launches, of %g", before, d.Idle.Computing)
		}
		if i := slices.IndexFunc(g.Regions, func(r profile.GPURegion) bool { return rank.Regions[r.Region].Name == "solve" }); i < 0 {
			t.Errorf("got the regions %+v", g.Regions)
		} else {
			wantGPUTime(t, "in the region", g.Regions[i].Runtime, float64(g.Runtime), 1e-5)
		}
		var overTime profile.Seconds
		for _, interval := range rank.Intervals.List {
			overTime += interval.GPU
		}
		wantGPUTime(t, "over time", overTime, float64(g.Runtime), 0.01+0.05*float64(g.Runtime))
		wantIdleSamples(t, rank)
		wantGPUJournal(t, run, rank)
		wantMadeUpCalls(t, rank)
	}
}

func wantIdleSamples(t *testing.T, rank *profile.Rank) {
	t.Helper()
	if rank.Samples.Absent != "" {
		harness.Missing(t, "perf_event_open")
	}
	wanted := map[string]string{"prepare": "idle", "overlap": "busy", "await_device": "await"}
	right, all := map[string]int64{}, map[string]int64{}
	for _, stack := range rank.Samples.Stacks {
		state := map[bool]string{true: "idle", false: "busy"}[stack.DeviceIdle]
		if stack.Call != "" {
			state = stack.Call
		}
		for _, site := range stack.Sites {
			function := functionAt(rank, site)
			if all[function] += stack.Count; wanted[function] == state {
				right[function] += stack.Count
			}
		}
	}
	for function, state := range wanted {
		if right[function] < all[function]*3/4 || all["prepare"] == 0 {
			t.Errorf("rank %d: %d of the %d samples in %s are %s", rank.Rank, right[function], all[function], function, state)
		}
	}
}

func wantGPUJournal(t *testing.T, run *harness.Run, rank *profile.Rank) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(run.Folder, "*", journal.FileName(rank.Rank)))
	file, err := os.Open(slices.Max(append(paths, "")))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	index, err := journal.Scan(file, func(*event.Event) {})
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for e, err := range index.GPUEvents(file) {
		if counts[fmt.Sprint(e.Name, e.Kind)]++; err != nil || e.Start < index.Opened || e.End > index.Closed {
			t.Fatalf("got %+v and %v", e, err)
		}
	}
	for name, kind := range map[string]journal.GPUKind{"_Z5relaxPfi": journal.GPUKernel, "launch": journal.GPULaunch, "await": journal.GPUWait} {
		if counts[fmt.Sprint(name, kind)] != madeUpSteps {
			t.Errorf("the journal has %v", counts)
		}
	}
}

func TestAGPUsCallsHavePathsWithoutMPI(t *testing.T) {
	program := harness.OpenMPI().Build(t, "made_up_gpu.c", "-DALONE", "-Wl,--as-needed")
	run := harness.Bare(t, []string{filepath.Join(harness.BuildFolder(), "bin", "goipm"), "run", program, "apart"}, "IPM_GPU=kernels")
	wantMadeUpCalls(t, ranksOf(t, run.Log())[0])
}

func TestNoLaunchIsLostAmongThreadsOrAddedByAFork(t *testing.T) {
	g := ranksOf(t, harness.Profiled(t, madeUpGPU(t, 1, "threads"), "IPM_GPU=kernels").Log())[0].GPUs
	var calls int64
	for _, call := range g.Calls {
		calls += call.Count
	}
	if calls != 80000 || g.Kernels[0].Count != 80000 || g.Runtime != 0 || g.Dropped != 0 || len(g.Devices) != 1 {
		t.Errorf("got %d calls, %+v, %g s of the main thread, %d dropped and %d devices", calls, g.Kernels, g.Runtime, g.Dropped, len(g.Devices))
	}
}

func TestAKilledJobHasItsKernels(t *testing.T) {
	state := t.TempDir()
	harness.Profiled(t, madeUpGPU(t, 1, "killed"), "IPM_GPU=kernels", "IPM_STATEDIR="+state)
	rank := ranksOf(t, harness.Goipm(t, "recover", state).Log())[0]
	wantGPUTime(t, "kernels", rank.GPUs.Devices[0].Kernel, madeUpSteps*0.03, 0.001)
	if !slices.ContainsFunc(rank.GPUs.Calls, func(c profile.GPUCall) bool { return c.Name == "hang" }) {
		t.Errorf("the call in progress is not among %+v", rank.GPUs.Calls)
	}
}

func TestOnlyKernelsModeTimesAGPU(t *testing.T) {
	command := madeUpGPU(t, 1, "threads")
	g := ranksOf(t, harness.Profiled(t, command).Log())[0].GPUs
	if g == nil || g.Timed || g.Mode != profile.GPUSummary || len(g.Calls) != 0 || g.Devices[0].Energy != 42 || g.Devices[0].Name != "Abacus" {
		t.Errorf("by default: got %+v", g)
	}
	for _, setting := range []string{"IPM_GPU=none", "IPM_MODULES=mpi,posixio"} {
		if g := ranksOf(t, harness.Profiled(t, command, setting).Log())[0].GPUs; g != nil {
			t.Errorf("%s: got %+v", setting, g)
		}
	}
}

// What the module takes for a launch: its call with the path, its clock and its kernel, the core's share included.
func BenchmarkGPULaunch(b *testing.B) {
	command, results := madeUpGPU(b, 1, "cost"), series{}
	for range 5 {
		readPrinted(harness.Profiled(b, command, "IPM_GPU=kernels").Succeeded(), results)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(results.best("launch"), "ns/launch")
	if results.best("launch") > 1000 {
		b.Errorf("a launch takes %.0f ns, and the target is 1,000", results.best("launch"))
	}
}
