package test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

func adapterPath(library, name string) string { return filepath.Dir(library) + "/goipm/./" + name }

func TestAHookIsSetOnlyWhereItIsAskedForAndFree(t *testing.T) {
	library, err := filepath.EvalSymlinks(harness.Library())
	if err != nil {
		t.Fatal(err)
	}
	ours, inherited := adapterPath(library, "opencl.so"), adapterPath("/elsewhere/lib/libgoipm.so", "opencl.so")
	for name, c := range map[string]struct {
		command, variables []string
		want               string
	}{
		"by default":             {nil, nil, ""},
		"asked for":              {nil, []string{timeKernels}, ours},
		"switched off":           {nil, []string{timeKernels, "IPM_OFF=1"}, ""},
		"the user's":             {nil, []string{timeKernels, "OPENCL_LAYERS=/their/layer.so"}, "/their/layer.so"},
		"the user's before ours": {nil, []string{timeKernels, "OPENCL_LAYERS=/their/layer.so:" + ours}, "/their/layer.so:" + ours},
		"another installation's": {nil, []string{timeKernels, "OPENCL_LAYERS=" + inherited}, ours},
		"a parent's":             {nil, []string{"OPENCL_LAYERS=" + inherited}, ""},
		"in a shell":             {[]string{"bash", "-c", "echo $OPENCL_LAYERS"}, []string{timeKernels, "OPENCL_LAYERS=" + inherited}, ""},
		"in a launcher":          {harness.MPICH().Launch(1, "env", "-u", "LD_PRELOAD", "printenv", "OPENCL_LAYERS"), []string{timeKernels}, ""},
	} {
		if c.command == nil {
			c.command = []string{"printenv", "OPENCL_LAYERS"}
		}
		run := harness.Profiled(t, c.command, c.variables...)
		wantSame(t, name, strings.TrimSpace(run.Stdout+run.Stderr), c.want)
	}
	early := harness.Build(t, "gcc", "guest/opens.c", "-Wl,--no-as-needed", harness.Build(t, "gcc", "gpu_signs/early.c", sharedFlags...))
	wantSaid(t, harness.Profiled(t, []string{early}, timeKernels).Stdout, "early: "+ours)
}

func TestAnAdapterIsInertWithoutItsOwnLibrary(t *testing.T) {
	adapters, _ := filepath.Glob(filepath.Join(filepath.Dir(harness.Library()), "goipm", "*.so"))
	adapters = slices.DeleteFunc(adapters, func(path string) bool {
		_, err := os.Stat(filepath.Join(harness.Root(), "cshim", "adapters", strings.TrimSuffix(filepath.Base(path), ".so")))
		return err != nil
	})
	opens := harness.Build(t, "gcc", "guest/opens.c")
	for _, adapter := range adapters {
		wantSame(t, adapter, harness.Bare(t, []string{opens, adapter}).Stdout, "host: opened 1\n")
	}

	mpi := harness.MPICH()
	command := mpi.Launch(1, onPoCL(t, "OPENCL_LAYERS="+adapterPath(harness.Library(), "opencl.so"), mpi.Build(t, "opencl/work.c", withOpenCL), "copies")...)
	if run := harness.Bare(t, command, timeKernels).Succeeded(); run.Stdout+run.Stderr != "" {
		t.Errorf("without the library: %s%s", run.Stdout, run.Stderr)
	}

	// A moved installation takes the hook over, but leaves one alone that names another's adapter by hand.
	moved := []string{"LD_PRELOAD=" + installAndMove(t, "moved") + "/lib/libgoipm.so", "IPM_STATEDIR=" + t.TempDir(), timeKernels}
	if work := openCLWorkOf(t, harness.Bare(t, command, moved...).Report()); len(work.Copies) == 0 {
		t.Error("the moved installation saw no copies")
	}
	for i := range command {
		command[i] = strings.Replace(command[i], "/goipm/./", "/goipm/", 1)
	}
	wantSaid(t, unseenGPU(harness.Bare(t, command, moved...).Report()), "OpenCL")
}

func TestWeGiveWayToTheUsersLayer(t *testing.T) {
	mpi := harness.MPICH()
	run := harness.Profiled(t, mpi.Launch(2, onPoCL(t, mpi.Build(t, "opencl/work.c", withOpenCL), "copies")...), timeKernels, "OPENCL_LAYERS=/their/layer.so")
	wantOneMessage(t, run, "OPENCL_LAYERS", "gives way")
	wantSaid(t, unseenGPU(run.Report()), "OpenCL", "gave way")
}

// unseenGPU returns the report's warning that waiting for a GPU is not measured, or "".
func unseenGPU(report *harness.Report) string {
	for _, warning := range report.Warnings {
		if strings.Contains(warning, "waiting for the device") {
			return warning
		}
	}
	return ""
}

// standInDriver returns a library of that name, in a folder of its own.
func standInDriver(t *testing.T, source, name string, flags ...string) string {
	t.Helper()
	built := harness.Build(t, "gcc", source, slices.Concat(sharedFlags, flags, []string{"-Wl,-soname," + name})...)
	path := filepath.Join(filepath.Dir(built), name)
	if err := os.Symlink(built, path); err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
	return path
}

func TestAGPUThatWeCannotSeeIsNamed(t *testing.T) {
	mpi := harness.MPICH()
	driver := func(name string) string { return standInDriver(t, "gpu_signs/driver.c", name) }
	launcher := func(function, library string) string {
		return mpi.Build(t, "gpu_signs/user.c", "-DLAUNCH="+function, library, "-Wl,-z,lazy,-rpath,"+filepath.Dir(library))
	}
	cuda, plain, static := driver("libcuda.so.1"), mpi.Build(t, "gpu_signs/user.c"), mpi.Build(t, "gpu_signs/user.c", "-DKERNELS")
	hip, openCL := launcher("hipLaunchKernel", driver("libamdhip64.so.6")), mpi.Build(t, "opencl/work.c", withOpenCL)
	kernelsOfMPI := standInDriver(t, "gpu_signs/user.c", "mca_op_cuda.so", "-DKERNELS", "-DLIBRARY")
	for name, c := range map[string]struct {
		command []string
		want    []string
	}{
		"static CUDA":                  {[]string{static, cuda}, []string{"CUDA", "IPM_GPU=kernels"}},
		"HIP":                          {[]string{"env", timeKernels, hip}, []string{"HIP", "ROCm"}},
		"HIP, without the gpu module":  {[]string{"env", "IPM_GPU=none", hip}, []string{"HIP"}},
		"Level Zero":                   {[]string{launcher("zeCommandListAppendLaunchKernel", driver("libze_intel_gpu.so.1"))}, []string{"Level Zero"}},
		"OpenCL":                       {onPoCL(t, openCL, "copies"), []string{"OpenCL", "IPM_GPU=kernels"}},
		"OpenCL through dlsym":         {onPoCL(t, "HWLOC_PLUGINS_PATH=/nonexistent", plain, "libOpenCL.so.1"), []string{"OpenCL"}},
		"static CUDA without a driver": {[]string{static}, nil},
		"a driver that MPI has loaded": {[]string{plain, cuda, kernelsOfMPI}, nil},
		"HIP that launches nothing":    {[]string{"env", "NEVER=1", hip}, nil},
		"OpenCL that hwloc has loaded": {onPoCL(t, plain), nil},
	} {
		warning := unseenGPU(harness.Profiled(t, mpi.Launch(1, c.command...)).Report())
		if c.want == nil && warning != "" || slices.ContainsFunc(c.want, func(word string) bool { return !strings.Contains(warning, word) }) {
			t.Errorf("%s: got %q, want %q", name, warning, c.want)
		}
	}
}

func TestDoctorOutlivesAGPUsLibraries(t *testing.T) {
	doctor := []string{filepath.Join(harness.BuildFolder(), "bin", "goipm"), "doctor", "--mpicc", "none"}
	crashing := filepath.Dir(standInDriver(t, "gpu_signs/bad_driver.c", "libOpenCL.so.1"))
	for want, command := range map[string][]string{
		"ok       GPU           OpenCL: this host has no driver":                     doctor,
		"ok       GPU           OpenCL: a copy to pthread":                           onPoCL(t, doctor...),
		"note     GPU           OpenCL: OPENCL_LAYERS is set":                        append([]string{"env", "OPENCL_LAYERS=/their/layer.so"}, doctor...),
		"note     GPU           OpenCL: the check ended early: segmentation fault\n": append([]string{"env", "LD_LIBRARY_PATH=" + crashing}, doctor...),
	} {
		wantSaid(t, harness.Bare(t, command).Succeeded().Stdout, want)
	}
}
