package test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/test/harness"
)

// nvidiaKit returns the folder with NVIDIA's own headers and libcupti.
func nvidiaKit(t testing.TB) string {
	t.Helper()
	kits, _ := filepath.Glob(filepath.Join(harness.Tools(), "nvidia", "targets", "*"))
	if len(kits) == 0 {
		harness.Missing(t, "conda-forge's cuda-cupti-dev")
	}
	return kits[0]
}

// forgetRealDevices drops what the tests themselves were given, as in a job of a cluster.
func forgetRealDevices() {
	for _, name := range strings.Fields(`SLURM_JOB_ID PBS_JOBID LSB_JOBID FLUX_JOB_ID SLURM_STEP_GPUS SLURM_GPUS_ON_NODE
		CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER NVIDIA_VISIBLE_DEVICES`) {
		_ = os.Unsetenv(name)
	}
}

// An nvidiaHost has four imaginary GPUs, and stand-ins for some of NVIDIA's libraries.
type nvidiaHost struct {
	t      testing.TB
	folder string
	mpi    harness.MPI
}

func newNvidiaHost(t testing.TB) nvidiaHost {
	t.Helper()
	forgetRealDevices()
	h := nvidiaHost{t, t.TempDir(), harness.MPICH()}
	// An empty file ends the search for a library, which the real host may have.
	for _, name := range []string{"libcupti.so.12", "libcupti.so.13", "libnvidia-ml.so.1"} {
		h.link(os.DevNull, name)
	}
	return h.with("libcuda.so.1", "driver.c")
}

// with installs a library from test/programs/nvidia.
func (h nvidiaHost) with(name, source string, flags ...string) nvidiaHost {
	h.t.Helper()
	h.link(h.build(name, source, flags...), name)
	return h
}

func (h nvidiaHost) build(name, source string, flags ...string) string {
	h.t.Helper()
	return harness.Build(h.t, "gcc", "nvidia/"+source,
		append([]string{"-shared", "-fPIC", "-Wl,-soname," + name, "-I" + nvidiaKit(h.t) + "/include"}, flags...)...)
}

func (h nvidiaHost) link(file, name string) {
	h.t.Helper()
	path := filepath.Join(h.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.t.Fatal(err)
	}
	_ = os.Remove(path)
	if err := os.Symlink(file, path); err != nil {
		h.t.Fatal(err)
	}
}

func (h nvidiaHost) withNVML(flags ...string) nvidiaHost {
	return h.with("libnvidia-ml.so.1", "nvml.c", flags...)
}

// cupti builds the stand-in. Like the real one, it gives its symbols a version.
func (h nvidiaHost) cupti(flags ...string) string {
	return h.build("libcupti.so.12", "cupti.c", append(flags, "-Wl,--default-symver", h.build("libcuda.so.1", "driver.c"),
		`-DREAL_CUPTI="`+nvidiaKit(h.t)+`/lib/libcupti.so.12"`)...)
}

func (h nvidiaHost) withCUPTI(flags ...string) nvidiaHost {
	h.link(h.cupti(flags...), "libcupti.so.12")
	return h
}

func (h nvidiaHost) program() string {
	return h.mpi.Build(h.t, "nvidia/program.c", "-I"+nvidiaKit(h.t)+"/include")
}

func (h nvidiaHost) variables(more ...string) []string {
	return append([]string{"GPUS=" + h.folder, "LD_LIBRARY_PATH=" + h.folder}, more...)
}

// run runs a case of the program on two ranks. Its arguments are the case and each rank's GPU.
func (h nvidiaHost) run(arguments string, variables ...string) *harness.Run {
	h.t.Helper()
	command := h.mpi.Launch(2, append([]string{h.program()}, strings.Fields(arguments)...)...)
	return harness.Profiled(h.t, command, h.variables(variables...)...)
}

// notes returns what the stand-ins have written to a file.
func (h nvidiaHost) notes(name string) []string {
	text, _ := os.ReadFile(filepath.Join(h.folder, name))
	return strings.Fields(string(text))
}

// gpusByRank returns each rank's record, which is empty for a rank that has none.
func gpusByRank(t *testing.T, run *harness.Run) (records []profile.GPUs) {
	t.Helper()
	for _, rank := range ranksOf(t, run.Log()) {
		records = append(records, profile.GPUs{})
		if rank.GPUs != nil {
			records[len(records)-1] = *rank.GPUs
		}
	}
	return records
}

func reportsFinding(report *harness.Report, kind string) bool {
	return slices.ContainsFunc(report.Findings, func(f harness.Finding) bool { return f.Kind == kind })
}

func TestTheAdaptersAgreeWithNVIDIAsHeaders(t *testing.T) {
	harness.Build(t, "gcc", "nvidia/layouts.c", "-c", "-I"+nvidiaKit(t)+"/include", "-I"+harness.Root()+"/cshim/include")
}

func TestNCCLsCallsAreCountedWithTheirBytes(t *testing.T) {
	host := newNvidiaHost(t).withCUPTI().with("libnccl.so.2", "nccl.c")
	host.with("libcaller.so", "nccl.c", "-DCALLER", host.build("libnccl.so.2", "nccl.c"))
	for rank, gpus := range gpusByRank(t, host.run("nccl 0 1", "IPM_GPU=kernels")) {
		got := map[string][2]int64{}
		for _, call := range gpus.Calls {
			if call.Kind == profile.GPUCallCollective {
				got[call.Name] = [2]int64{got[call.Name][0] + call.Count, got[call.Name][1] + call.Bytes}
			}
		}
		// One of the two ncclAllReduce fails, and ncclBcast calls ncclBroadcast.
		want := map[string][2]int64{
			"ncclAllReduce": {2, 4000}, "ncclReduce": {1, 800}, "ncclReduceConfig": {1, 56}, "ncclBcast": {1, 20},
			"ncclSend": {1, 5e9}, "ncclRecv": {1, 24}, "ncclGroupEnd": {1, 0},
		}
		if !maps.Equal(got, want) {
			t.Errorf("rank %d has the calls and bytes %v, want %v", rank, got, want)
		}
	}
	if calls := gpusByRank(t, host.run("nccl 0 1"))[0].Calls; len(calls) > 0 {
		t.Errorf("without IPM_GPU=kernels there are calls: %v", calls)
	}
}

func TestDoctorChecksNVMLAndCUDA(t *testing.T) {
	host := newNvidiaHost(t).withNVML().withCUPTI()
	output := harness.Bare(t, []string{harness.BuildFolder() + "/bin/goipm", "doctor"}, host.variables()...).Stdout
	if !strings.Contains(output, "4 devices, the first of them Imaginary GPU") || !strings.Contains(output, host.folder+"/libcupti.so.12") {
		t.Errorf("want NVML's devices and CUPTI's path in:\n%s", output)
	}
}
