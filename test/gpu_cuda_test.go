package test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/test/harness"
)

const withKernels = "IPM_GPU=kernels"

func launchesOf(gpus profile.GPUs) map[string]int64 {
	counts := map[string]int64{}
	for _, kernel := range gpus.Kernels {
		counts[kernel.Name] += kernel.Count
	}
	return counts
}

// wantCUDAOff checks that the job ran, and that one line and each rank's record give the reason.
func wantCUDAOff(t *testing.T, run *harness.Run, reason string) {
	t.Helper()
	if lines := strings.Count(run.Succeeded().Stderr, "CUDA is not measured"); lines != 1 || !strings.Contains(run.Stderr, reason) {
		t.Errorf("want one line with %q in:\n%s", reason, run.Stderr)
	}
	for rank, gpus := range gpusByRank(t, run) {
		if gpus.Timed || !strings.Contains(gpus.Unseen, reason) {
			t.Errorf("rank %d is timed: %v, or lacks the reason %q: %q", rank, gpus.Timed, reason, gpus.Unseen)
		}
	}
}

func TestCUDAsKernelsCopiesAndWaitsReachTheLog(t *testing.T) {
	run := newNvidiaHost(t).withCUPTI().withNVML().run("everything 3 1", withKernels)
	for number, rank := range ranksOf(t, run.Log()) {
		gpus, relax := rank.GPUs, 0.1+0.2*float64(number)
		if gpus == nil || !gpus.Timed || gpus.Dropped != 0 {
			t.Fatalf("rank %d has %+v\n%s", number, gpus, run.Stderr)
		}
		kernels := map[string]string{}
		for _, k := range gpus.Kernels {
			kernels[k.Name] = fmt.Sprintf("%d %s %.3f", k.Count, k.Kind, k.Time)
		}
		if want := map[string]string{
			"relax": fmt.Sprintf("10  %.3f", relax), "CUDA graph 5": "1 graph 0.005",
			"ncclDevKernel_AllReduce_Sum_f32_RING_LL": "1 collective 0.002",
		}; !maps.Equal(kernels, want) {
			t.Errorf("rank %d has the kernels %q, want %q", number, kernels, want)
		}
		copied := map[string]int64{}
		for _, c := range gpus.Copies {
			copied[c.Direction] += c.Bytes
		}
		if want := map[string]int64{profile.ToDevice: 1 << 20, profile.ToHost: 4096, profile.OnDevice: 123}; !maps.Equal(copied, want) {
			t.Errorf("rank %d has copied %v, want %v", number, copied, want)
		}
		calls := map[string]int64{}
		for _, call := range gpus.Calls {
			calls[strings.TrimSpace(call.Name+" "+call.Kind)] += call.Count
		}
		if want := map[string]int64{
			"cudaLaunchKernel launch": 11, "cudaDeviceSynchronize wait": 10, "cudaMemcpy wait": 5, "cudaMemsetAsync launch": 1,
			"cudaGraphLaunch launch": 1, "cuStreamSynchronize wait": 1,
		}; !maps.Equal(calls, want) {
			t.Errorf("rank %d has the calls %v, want %v", number, calls, want)
		}
		// CUPTI and NVML have seen one device, which CUDA calls 0.
		used := slices.DeleteFunc(slices.Clone(gpus.Devices), func(d profile.Device) bool { return !d.Used })
		id := fmt.Sprintf("GPU-a%d010200-0405-0607-0809-0a0b0c0d0e0f", 3-2*number)
		if len(used) != 1 || used[0].ID != id || math.Abs(float64(used[0].Kernel)-relax-0.005) > 0.002 || math.Abs(float64(used[0].Memory)-0.007) > 0.001 {
			t.Errorf("rank %d has used %+v, want %s for %g s", number, used, id, relax+0.005)
		}
	}
}

func TestUnequalCUDAKernelsAreTheFirstFinding(t *testing.T) {
	report := newNvidiaHost(t).withCUPTI().run("steps 0 1", withKernels).Report()
	// A loaded machine is at fault itself.
	report.Findings = slices.DeleteFunc(report.Findings, func(f harness.Finding) bool { return f.Kind == "shared_cpus" })
	if len(report.Findings) == 0 {
		t.Fatal("there is no finding")
	}
	first := report.Findings[0]
	if first.Kind != "device_imbalance" || !slices.Equal(first.Ranks, []int{1}) || !strings.Contains(first.Site+first.Advice, "relax") {
		t.Errorf("the first finding is %+v, want relax on rank 1", first)
	}
	var got struct {
		GPU struct {
			POP   map[string]*float64
			Waits []struct {
				Name   string
				Frames []struct{ Function string }
			}
		}
	}
	report.Decode(t, &got)
	harness.WantNear(t, got.GPU.POP, 0.01, map[string]float64{"load_balance": 2.0 / 3, "communication": 1})
	if waits := fmt.Sprint(got.GPU.Waits); !strings.Contains(waits, "cudaDeviceSynchronize [{await_device}") {
		t.Errorf("the waits are %s, want those of await_device", waits)
	}
}

func TestCUDAMayStartBeforeMPIAndWithoutIt(t *testing.T) {
	host := newNvidiaHost(t).withCUPTI()
	if got := launchesOf(gpusByRank(t, host.run("early 0 0", withKernels))[1]); !maps.Equal(got, map[string]int64{"relax": 10}) {
		t.Errorf("got %v, want only the kernels of the window", got)
	}
	// The stand-in ends a process that flushes after the driver's exit handler.
	serial := harness.Bare(t, []string{harness.BuildFolder() + "/bin/goipm", "run", "--", host.program(), "serial"},
		host.variables(withKernels, "IPM_STATEDIR="+t.TempDir())...)
	if got := launchesOf(gpusByRank(t, serial)[0]); !maps.Equal(got, map[string]int64{"alone": 1}) {
		t.Errorf("got %v, want the kernel of the program without MPI", got)
	}
}

func TestACUDAContextIsMadeWhileAnotherThreadLoadsALibrary(t *testing.T) {
	host := newNvidiaHost(t).withCUPTI()
	host.with("libconstructor.so", "constructor.c", host.build("libcuda.so.1", "driver.c"))
	devices := gpusByRank(t, host.run("loading 1 1", withKernels).Succeeded())[0].Devices
	if len(devices) != 1 || !strings.HasPrefix(devices[0].ID, "GPU-a1") || !devices[0].Used {
		t.Errorf("got %+v, want GPU 1 in use", devices)
	}
}

func TestCUDAsThreadDoesNotReserveTheStackLimit(t *testing.T) {
	host := newNvidiaHost(t).withCUPTI()
	command := host.mpi.Launch(2, "sh", "-c", `ulimit -s 4000000; exec "$0" address_space 0 1`, host.program())
	run := harness.Profiled(t, command, host.variables(withKernels)...)
	if !gpusByRank(t, run)[0].Timed {
		t.Fatalf("CUDA is not timed:\n%s", run.Stderr)
	}
	if added := largestFigure(t, run) - largestFigure(t, harness.Profiled(t, command, host.variables("IPM_GPU=none")...)); added > 2000000 {
		t.Errorf("timing kernels adds %d kB of address space", added)
	}
}

func TestAKernelThatStillRunsIsNotWaitedFor(t *testing.T) {
	if gpus := gpusByRank(t, newNvidiaHost(t).withCUPTI().run("endless 0 1", withKernels))[0]; gpus.Dropped != 1 || len(gpus.Kernels) != 0 {
		t.Errorf("got %d dropped records and the kernels %v, want one dropped", gpus.Dropped, gpus.Kernels)
	}
}

func TestTopShowsARankThatWaitsForItsGPU(t *testing.T) {
	host := newNvidiaHost(t).withCUPTI()
	job := startLive(t, host.mpi.Launch(2, host.program(), "stuck", "0", "1"), 2, host.variables(withKernels)...)
	job.await(`\n0 [^\n]*\(computing or GPU\)\n1 [^\n]*MPI_Barrier[^\n]*rank 0`, "top")
	job.kill()
}

func TestCUPTIsBuffersAreBounded(t *testing.T) {
	const launches = 400000
	host := newNvidiaHost(t).withCUPTI()
	if gpus := gpusByRank(t, host.run("many 0 1", withKernels))[0]; launchesOf(gpus)["tiny"] != launches || gpus.Dropped != 0 {
		t.Errorf("got %v and %d dropped, want all %d", launchesOf(gpus), gpus.Dropped, launches)
	}
	// Their records take 80 MB.
	if gpus := gpusByRank(t, host.run("many 0 1", withKernels, "FAULTS=hoards"))[0]; launchesOf(gpus)["tiny"]+gpus.Dropped != launches || gpus.Dropped == 0 {
		t.Errorf("got %v and %d dropped, want %d in all and some dropped", launchesOf(gpus), gpus.Dropped, launches)
	}
	host.run("many 0 1", withKernels, "FAULTS=hoards", "CUPTI_VERSION=22").Succeeded() // which must not be refused a buffer
}

func TestCUDAGivesWayToTheProgramsOwnProfiler(t *testing.T) {
	host := newNvidiaHost(t).withCUPTI()
	host.with("libprofiler.so", "profiler.c", host.cupti())
	for _, name := range []string{"profiler", "profiler_first", "profiler_by_dlsym"} {
		wantCUDAOff(t, host.run(name+" 0 1", withKernels), "the program's own profiler uses CUPTI")
	}
}

func TestAnUnfitCUPTISwitchesCUDAOffWithOneLine(t *testing.T) {
	fit := newNvidiaHost(t).withCUPTI()
	for _, c := range []struct {
		host                   nvidiaHost
		name, variable, reason string
	}{
		{newNvidiaHost(t), "nothing", "CUDA_HOME=/nonexistent", "libcupti.so of CUDA 12 or 13 was not found"},
		{newNvidiaHost(t).withCUPTI("-DANCIENT"), "nothing", "FAULTS=", "lacks cuptiGetTimestamp"},
		{fit, "nothing", "CUPTI_VERSION=17", "is too old"},
		{fit, "nothing", "CUPTI_VERSION=140000", "is of CUDA 14"},
		{fit, "nothing", "FAULTS=nsys", "such as nsys"},
		{fit, "fatal", "FAULTS=", "CUPTI has failed"},
	} {
		wantCUDAOff(t, c.host.run(c.name+" 0 1", withKernels, c.variable), c.reason)
	}
}

// Without a device NVIDIA's own driver still loads the adapter, and its CUPTI then refuses to start.
func TestNVIDIAsDriverStartsBothAdapters(t *testing.T) {
	host := newNvidiaHost(t).withNVML()
	host.mpi = harness.OpenMPI()
	host.link(harness.Tools()+"/nvidia/cuda-compat/libcuda.so.1", "libcuda.so.1")
	host.link(nvidiaKit(t)+"/lib/libcupti.so.12", "libcupti.so.12")
	wantCUDAOff(t, host.run("real_driver -1 -1", withKernels, "CUDA_VISIBLE_DEVICES="), "CUPTI does not start")
	host.awaitWatchersEnd()
}

func TestAChildThatInheritsOnlyCUDAsHookRunsAsEver(t *testing.T) {
	host := newNvidiaHost(t).withCUPTI()
	hook := "CUDA_INJECTION64_PATH=" + harness.BuildFolder() + "/lib/goipm/cuda.so"
	if run := harness.Bare(t, []string{host.program(), "serial"}, host.variables(withKernels, hook)...).Succeeded(); run.Stderr != "" {
		t.Errorf("it prints %q", run.Stderr)
	}
}

func TestCUDATakesTheCUPTIThatTheProgramWouldLoad(t *testing.T) {
	host := newNvidiaHost(t)
	host.link(host.cupti(), "toolkit/extras/CUPTI/lib64/libcupti.so.12")
	if gpus := gpusByRank(t, host.run("nothing 0 1", withKernels, "CUDA_HOME="+host.folder+"/toolkit"))[0]; !gpus.Timed {
		t.Errorf("the toolkit's is not used: %s", gpus.Unseen)
	}
	// Python starts the driver, and would only then import the package that brings its own.
	own := "venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12"
	host.withCUPTI("-DANCIENT").link(host.cupti(), own)
	script := "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0); ctypes.CDLL('libcupti.so.12').cuptiGetTimestamp"
	harness.Profiled(t, []string{"python3", "-c", script}, host.variables(withKernels, "VIRTUAL_ENV="+host.folder+"/venv")...).Succeeded()
}

// BenchmarkCUDALaunch measures four callbacks and a record, on the launching thread. That includes the stand-in's
// writing of the record, and leaves out what the real CUPTI costs, which make test-gpu measures.
func BenchmarkCUDALaunch(b *testing.B) {
	host := newNvidiaHost(b).withCUPTI()
	nanos := func(mode string) (cost float64) {
		run := harness.Profiled(b, host.mpi.Launch(1, host.program(), "many", "0"), host.variables("IPM_GPU="+mode)...)
		if _, err := fmt.Sscan(run.Succeeded().Stdout, &cost); err != nil {
			b.Fatal(err)
		}
		return cost
	}
	added := math.Inf(1)
	for b.Loop() {
		added = min(added, nanos("kernels")-nanos("none"))
	}
	b.ReportMetric(added, "ns/launch")
	b.ReportMetric(0, "ns/op")
}
