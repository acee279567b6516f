//go:build gpu

// Package gpu tests the adapters for CUDA and NVML on a real GPU, which nothing else may be using: run make test-gpu.
package gpu

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

const kernels = "IPM_GPU=kernels"

var program string

func TestMain(m *testing.M) {
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, "make test-gpu:", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func prepare() error {
	for _, tool := range []string{"nvcc", "mpicxx", "mpirun"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is not on PATH; load the modules of CUDA and of an MPI", tool)
		}
	}
	program = filepath.Join(harness.BuildFolder(), "test", "real")
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return err
	}
	compile := exec.Command("nvcc", "-O2", "-g", "-arch=all-major", "-ccbin", "mpicxx", harness.Program("nvidia/real.cu"), "-o", program)
	if output, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("nvcc: %w\n%s", err, output)
	}
	probe := exec.Command("mpirun", "-n", "1", program, "nothing")
	probe.Env = harness.Environment()
	if output, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("this machine has no NVIDIA GPU that a program can use, even without goipm: %w\n%s", err, output)
	}
	return nil
}

// gpu is that part of the JSON.
type gpu struct {
	Devices []struct {
		ID                  string
		Ranks               [][2]int // first and last
		Utilisation, Joules float64
		PeakMemory          int64 `json:"peak_memory"`
	}
	Kernels []kernel
	Copies  []struct {
		Direction    string
		Count, Bytes int64
	}
	Waits []struct {
		Frames []struct{ Function string }
	}
	HostWait float64 `json:"host_wait_seconds"`
	Dropped  int64
}

type kernel struct {
	Name, Kind string
	Count      int64
	Seconds    float64
}

func launch(ranks int, name string) []string {
	return harness.MPI{Launcher: "mpirun"}.Launch(ranks, program, name)
}

func gpuOf(t *testing.T, run *harness.Run) gpu {
	t.Helper()
	var report struct{ GPU *gpu }
	run.Report().Decode(t, &report)
	if report.GPU == nil || strings.Contains(run.Stderr, "CUDA is not measured") {
		t.Fatalf("the GPU was not seen:\n%s%s", run.Stdout, run.Stderr)
	}
	return *report.GPU
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestKernelsOfKnownLength(t *testing.T) {
	for _, name := range []string{"kernels", "reset"} {
		got := gpuOf(t, harness.Profiled(t, launch(1, name), kernels))
		if len(got.Kernels) != 1 || got.Kernels[0].Name != "spin" || got.Kernels[0].Count != 10 || !near(got.Kernels[0].Seconds, 0.5, 0.03) {
			t.Errorf("%s: got %+v, want 10 of spin in 0.5 s", name, got.Kernels)
		}
		if !near(got.HostWait, 0.5, 0.1) || !strings.Contains(fmt.Sprint(got.Waits), "[{await_device}") {
			t.Errorf("%s: the host waits for %g s in %v, want 0.5 s in await_device", name, got.HostWait, got.Waits)
		}
	}
}

func TestCopies(t *testing.T) {
	copies := gpuOf(t, harness.Profiled(t, launch(1, "copies"), kernels)).Copies
	got := map[string][2]int64{}
	for _, c := range copies {
		got[c.Direction] = [2]int64{c.Count, c.Bytes}
	}
	for direction, count := range map[string]int64{"to_device": 3, "to_host": 2, "on_device": 1} {
		if got[direction] != [2]int64{count, count * 16 << 20} {
			t.Errorf("got %+v, want %d of 16 MiB %s", copies, count, direction)
		}
	}
}

func TestAGraph(t *testing.T) {
	got := gpuOf(t, harness.Profiled(t, launch(1, "graph"), kernels)).Kernels
	if len(got) != 2 || got[0].Kind != "graph" || got[0].Count != 5 || !near(got[0].Seconds, 0.1, 0.1) || got[1].Count != 1 {
		t.Errorf("got %+v, want 5 graphs in 0.1 s, and not their kernels as well", got)
	}
}

func TestMPIFinalizeDoesNotWaitForAKernel(t *testing.T) {
	if run := harness.Profiled(t, launch(1, "unfinished"), kernels).Succeeded(); !strings.Contains(run.Stdout, "still running") {
		t.Errorf("a kernel of 5 s has ended before MPI_Finalize returned:\n%s", run.Stdout)
	}
}

func TestNVMLsFigures(t *testing.T) {
	run := harness.Profiled(t, launch(1, "busy"))
	devices, seconds := gpuOf(t, run).Devices, run.Report().Wallclock
	t.Logf("after %.1f s: %+v", seconds, devices)
	for _, d := range devices {
		if near(d.Utilisation, 5/seconds, 0.2) && d.PeakMemory >= 1<<30 && d.Joules > 5*seconds && d.Joules < 2000*seconds {
			return
		}
	}
	t.Error("want a device that was busy for 5 s, held 1 GiB, and drew some watts; in a container, set CUDA_VISIBLE_DEVICES=0")
}

func TestRanksThatShareADeviceAndTheTwoAdaptersAgreeOnIt(t *testing.T) {
	devices := gpuOf(t, harness.Profiled(t, launch(2, "kernels"), kernels)).Devices
	var used int
	for _, d := range devices {
		if len(d.Ranks) == 0 {
			continue
		}
		used++
		if !slices.Equal(d.Ranks, [][2]int{{0, 1}}) || d.PeakMemory == 0 {
			t.Errorf("got %+v, want both ranks, and NVML's memory", d)
		}
	}
	if used != 1 {
		t.Errorf("got %+v, want one device in use", devices)
	}
}

func TestPyTorch(t *testing.T) {
	python := cmp.Or(os.Getenv("GOIPM_PYTHON"), "python3")
	if output, err := exec.Command(python, "-c", "import torch; assert torch.cuda.is_available()").CombinedOutput(); err != nil {
		t.Fatalf("%s has no PyTorch for CUDA; name one that has in GOIPM_PYTHON: %v\n%s", python, err, output)
	}
	script := []string{python, harness.Program("nvidia/multiply.py")}
	profiled := func(arguments ...string) *harness.Run {
		return harness.Bare(t, slices.Concat([]string{harness.BuildFolder() + "/bin/goipm", "run", "--"}, script, arguments), kernels)
	}
	t.Run("without its profiler", func(t *testing.T) {
		if got := gpuOf(t, profiled()); !slices.ContainsFunc(got.Kernels, func(k kernel) bool { return k.Count == 20 }) || got.Dropped != 0 {
			t.Errorf("got %+v and %d dropped, want 20 multiplications", got.Kernels, got.Dropped)
		}
	})
	t.Run("with its profiler", func(t *testing.T) {
		want, run := harness.Bare(t, append(script, "profile")).Succeeded().Stdout, profiled("profile").Succeeded()
		if strings.HasPrefix(want, "0 ") || !strings.HasPrefix(run.Stdout, want) || !strings.Contains(run.Stderr, "the program's own profiler") {
			t.Errorf("alone it sees %q, and beside goipm:\n%s%s", want, run.Stdout, run.Stderr)
		}
	})
}

func TestEveryLaunchIsCountedAndWhatThatCosts(t *testing.T) {
	for _, mode := range []string{"none", "summary", "kernels"} {
		least := math.Inf(1)
		for range 3 {
			run := harness.Profiled(t, launch(1, "launches"), "IPM_GPU="+mode).Succeeded()
			var nanos float64
			if _, err := fmt.Sscan(run.Stdout, &nanos); err != nil {
				t.Fatal(err)
			}
			least = min(least, nanos)
			if mode != "kernels" {
				continue
			}
			if got := gpuOf(t, run); len(got.Kernels) != 1 || got.Kernels[0].Count != 200000 || got.Dropped != 0 {
				t.Errorf("got %+v and %d dropped, want 200000 launches", got.Kernels, got.Dropped)
			}
		}
		t.Logf("IPM_GPU=%s: %.0f ns a launch", mode, least)
	}
}
