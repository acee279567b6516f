package test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"goipm/test/harness"
)

const (
	withOpenCL  = "-l:libOpenCL.so.1"
	timeKernels = "IPM_GPU=kernels"
)

// onPoCL returns a command that finds PoCL with two devices. The launcher must not, or it would load LLVM.
// Compiled kernels are kept in the build folder.
func onPoCL(t testing.TB, command ...string) []string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/*/libpocl.so.2"); found == nil {
		harness.Missing(t, "libpocl2")
	}
	vendors := t.TempDir()
	if err := os.WriteFile(filepath.Join(vendors, "pocl.icd"), []byte("libpocl.so.2\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	return append([]string{"env", "OCL_ICD_VENDORS=" + vendors, "POCL_DEVICES=pthread pthread", "POCL_MAX_PTHREAD_COUNT=2",
		"POCL_CACHE_DIR=" + filepath.Join(harness.BuildFolder(), "test", "pocl")}, command...)
}

// openCLWork is the report's "gpu".
type openCLWork struct {
	Devices []struct{}
	Kernels []struct {
		Name    string
		Count   int64
		Seconds float64
	}
	Copies []struct {
		Direction    string
		Count, Bytes int64
	}
	HostWait float64 `json:"host_wait_seconds"`
	POP      efficiencies
	Dropped  int64
	Calls    []struct {
		Name  string
		Count int64
	}
	Idle []struct{ Seconds *float64 }
}

type efficiencies map[string]*float64

// UnmarshalJSON passes over what stands beside the numbers.
func (e *efficiencies) UnmarshalJSON(text []byte) error {
	var all map[string]any
	err := json.Unmarshal(text, &all)
	*e = efficiencies{}
	for key, value := range all {
		if number, ok := value.(float64); ok {
			(*e)[key] = &number
		}
	}
	return err
}

func openCLWorkOf(t *testing.T, report *harness.Report) openCLWork {
	t.Helper()
	var whole struct{ GPU openCLWork }
	report.Decode(t, &whole)
	return whole.GPU
}

func (w openCLWork) wantKernel(t *testing.T, name string, count int64) (seconds float64) {
	t.Helper()
	if len(w.Kernels) != 1 || w.Kernels[0].Name != name || w.Kernels[0].Count != count {
		t.Fatalf("kernels: got %+v, want %d of %s", w.Kernels, count, name)
	}
	return w.Kernels[0].Seconds
}

func (w openCLWork) copied() map[string]string {
	copied := map[string]string{}
	for _, row := range w.Copies {
		copied[row.Direction] = fmt.Sprintf("%d of %d bytes", row.Count, row.Bytes)
	}
	return copied
}

func workOnPoCL(t *testing.T, mpi harness.MPI, ranks int, arguments ...string) *harness.Run {
	t.Helper()
	command := append(onPoCL(t, mpi.Build(t, "opencl/work.c", withOpenCL)), arguments...)
	return harness.Profiled(t, mpi.Launch(ranks, command...), timeKernels).Succeeded()
}

func TestOpenCLsABIIsKhronoss(t *testing.T) { harness.Build(t, "gcc", "opencl/abi.c") }

func TestOpenCLKernelsTakeWhatTheProgramMeasures(t *testing.T) {
	run := workOnPoCL(t, harness.OpenMPI(), 2, "unequal")
	var onDevice, longest, waited float64
	for _, line := range regexp.MustCompile(`device \S+ waited \S+`).FindAllString(run.Stdout, -1) {
		var device, wait float64
		if _, err := fmt.Sscanf(line, "device %f waited %f", &device, &wait); err != nil {
			t.Fatal(err)
		}
		onDevice, longest, waited = onDevice+device, max(longest, device), waited+wait
	}
	report := run.Report()
	work := openCLWorkOf(t, report)
	if seconds := work.wantKernel(t, "relax", 20); math.Abs(seconds-onDevice) > 0.01*onDevice {
		t.Errorf("kernels: got %g s, want %g", seconds, onDevice)
	}
	if work.HostWait < 0.9*onDevice || work.HostWait > 1.02*waited {
		t.Errorf("waits: got %g s, want from the kernels' %g to the calls' %g", work.HostWait, onDevice, waited)
	}
	harness.WantNear(t, work.POP, 0.05, map[string]float64{"load_balance": onDevice / 2 / longest, "parallel": onDevice / 2 / report.Wallclock})
	if len(work.Devices) != 2 || unseenGPU(report) != "" {
		t.Errorf("got %d devices and the warnings %q", len(work.Devices), report.Warnings)
	}
}

func TestOpenCLCopiesHaveTheirDirectionsAndBytes(t *testing.T) {
	got := openCLWorkOf(t, workOnPoCL(t, harness.MPICH(), 2, "copies").Report()).copied()
	for direction, want := range map[string][2]int{
		"to_device": {9, 4 + 8 + 16 + 32 + 128 + 256 + 512 + 1024 + 2048},
		"to_host":   {8, 4 + 8 + 16 + 32 + 64 + 128 + 512 + 1024},
		"on_device": {6 + 3, 4 + 8 + 16 + 32 + 64 + 128 + 256 + 512 + 1024}, // with the fills
	} {
		wantSame(t, direction, got[direction], fmt.Sprintf("%d of %d bytes", 2*want[0], 2*want[1]))
	}
}

func TestOpenCLKernelsOfSeveralThreadsAllCount(t *testing.T) {
	openCLWorkOf(t, workOnPoCL(t, harness.MPICH(), 1, "threads").Report()).wantKernel(t, "(native kernel)", 4*1000+1)
}

func TestOpenCLKernelsThatNeverStartHoldNothingUp(t *testing.T) {
	openCLWorkOf(t, workOnPoCL(t, harness.MPICH(), 1, "stuck").Report()).wantKernel(t, "(native kernel)", 300)
}

// Python's packages bring a loader of their own, beside the one that hwloc opens.
func TestOpenCLIsTimedBehindASecondLoader(t *testing.T) {
	other := filepath.Join(filepath.Dir(harness.Conda("pyopencl").CC), "..", "lib", "libOpenCL.so.1")
	if _, err := os.Stat(other); err != nil {
		harness.Missing(t, other)
	}
	openCLWorkOf(t, workOnPoCL(t, harness.MPICH(), 1, "stuck", other).Report()).wantKernel(t, "(native kernel)", 300)
}

func TestOpenCLAnswersAsItWouldWithoutUs(t *testing.T) {
	command := onPoCL(t, harness.Build(t, "gcc", "opencl/answers.c", withOpenCL))
	bare, run := harness.Bare(t, command).Succeeded(), harness.Profiled(t, command, timeKernels, "IPM_RUN=1").Succeeded()
	answers := func(run *harness.Run) string {
		return strings.Join(regexp.MustCompile(`(?m)^host:.*$`).FindAllString(run.Stdout, -1), "\n")
	}
	wantSame(t, "answers", answers(run), answers(bare))
	wantSaid(t, answers(run), "NULL) = -7", "gone = 1", "WEXITSTATUS(status)) = 7")
	openCLWorkOf(t, run.Report()).wantKernel(t, "(native kernel)", 10+2+1+1) // the last is read only at exit
}

func standIn(t testing.TB, arguments ...string) *harness.Run {
	t.Helper()
	mpi := harness.MPICH()
	command := append([]string{mpi.Build(t, "opencl/stand_in.c")}, arguments...)
	return harness.Profiled(t, mpi.Launch(1, command...), timeKernels).Succeeded()
}

func TestOpenCLLaunchesAddNoWaitAndNoMemory(t *testing.T) {
	run := standIn(t, "many")
	var added, held, grew int
	if _, err := fmt.Sscanf(run.Stdout, "added %d held %d grew %d", &added, &held, &grew); err != nil || added != 0 || held > 200 || grew > 8000 {
		t.Errorf("%d calls were added that may wait or flush, %d events held, and 1.5 million launches took %d KB; %v", added, held, grew, err)
	}
	openCLWorkOf(t, run.Report()).wantKernel(t, "tiny", 2000000)
}

func TestADevicesClockIsSetByTheHosts(t *testing.T) {
	log := standIn(t, "clock").Log()
	whole := harness.Parse(t, log)
	harness.WantNear(t, openCLWorkOf(t, whole).POP, 0.02, map[string]float64{"parallel": 0.3 / whole.Wallclock})
	harness.WantNear(t, openCLWorkOf(t, harness.Parse(t, "--to", "0.5s", log)).POP, 0.02, map[string]float64{"parallel": 0})
}

func TestALaunchThatReturnsWithItsKernelsEndIsAWait(t *testing.T) {
	if wait := openCLWorkOf(t, standIn(t, "blocking").Report()).HostWait; math.Abs(wait-0.3) > 0.05 {
		t.Errorf("got a wait of %g s, want the kernel's 0.3", wait)
	}
}

func TestAnUnfinishedCommandSpoilsIdleTimeOnlyIfItCouldHideSome(t *testing.T) {
	for when, lost := range map[string]int64{"early": 1, "last": 0} {
		run := standIn(t, "unfinished", when)
		report := run.Report()
		work := openCLWorkOf(t, report)
		var age float64 // at least that of the command at the end of the window
		_, said, _ := strings.Cut(run.Stdout, "\nage ")
		if _, err := fmt.Sscanf(said, "%g", &age); err != nil || age > report.Wallclock {
			t.Fatalf("the program says %q in a run of %g s", run.Stdout, report.Wallclock)
		}
		if when == "last" && age > 0.019*report.Wallclock { // the process was held up, and the command may not be among the last 2%
			lost = min(work.Dropped, 1)
		}
		work.wantKernel(t, "whole", 1)
		wantSame(t, when, work.Dropped, lost)
		measured := len(work.Idle) == 1 && work.Idle[0].Seconds != nil
		if measured != (lost == 0) || measured && math.Abs(*work.Idle[0].Seconds-(report.Wallclock-0.3)) > 0.05 {
			t.Errorf("%s: got the idle times %+v in %g s", when, work.Idle, report.Wallclock)
		}
	}
}

func TestOpenCLCallsBeforeTheFirstQueueAreTheRuntimes(t *testing.T) {
	work := openCLWorkOf(t, standIn(t, "unused").Report())
	counts := map[string]int64{}
	for _, call := range work.Calls {
		counts[call.Name] = call.Count
	}
	wantSame(t, "calls", counts, map[string]int64{"clCreateContext": 1, "clBuildProgram": 1})
	wantSame(t, "devices", len(work.Devices), 0)
}

func TestPyopenclIsTimed(t *testing.T) {
	python := harness.Need(t, filepath.Join(filepath.Dir(harness.Conda("pyopencl").CC), "python"))
	run := harness.Profiled(t, onPoCL(t, python, harness.Program("opencl/scale.py")), timeKernels, "IPM_RUN=1", "PYOPENCL_NO_CACHE=1")
	wantSaid(t, run.Succeeded().Stdout, "32768.0 0\n")
	work := openCLWorkOf(t, run.Report())
	work.wantKernel(t, "twice", 5)
	wantSame(t, "copies", fmt.Sprint(work.copied()), "map[to_device:1 of 4096 bytes to_host:1 of 4096 bytes]")
}

// BenchmarkOpenCLLaunch gives what we add to a launch, and to a launch with its wait, over a driver that does nothing.
func BenchmarkOpenCLLaunch(b *testing.B) {
	const target = 1000 // nanoseconds
	for b.Loop() {
		var launch, withWait float64
		if _, err := fmt.Sscan(standIn(b, "cost").Stdout, &launch, &withWait); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(launch, "ns/launch")
		b.ReportMetric(withWait, "ns/launch+wait")
		if launch > target {
			b.Errorf("a launch costs %.0f ns, and may cost %d", launch, target)
		}
	}
	b.ReportMetric(0, "ns/op")
}
