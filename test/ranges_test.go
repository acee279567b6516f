package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goipm/internal/fold"
	"goipm/test/harness"
)

const (
	nestedRegions = "IPM_NESTED_REGIONS=1"
	allDomains    = "IPM_NVTX=1"
)

func needFile(t *testing.T, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		harness.Missing(t, path)
	}
	return path
}

func nvtxKit() string { return filepath.Dir(filepath.Dir(harness.Conda("nvtx").CC)) }

func nvtxCase(t *testing.T, name string) []string {
	t.Helper()
	headers, _ := filepath.Glob(nvtxKit() + "/targets/*/include")
	if len(headers) == 0 {
		harness.Missing(t, "NVTX's headers")
	}
	mpi := harness.MPICH()
	return mpi.Launch(2, mpi.Build(t, "nvtx.c", "-I"+headers[0], "-ldl"), name)
}

// regionsByPath returns all regions but the rest of the run, and the warnings about them.
func regionsByPath(t *testing.T, run *harness.Run) (map[string]exitsAndSends, []string) {
	t.Helper()
	rank, _ := regionsOfFirstRank(t, run.Succeeded().Log())
	found, paths := map[string]exitsAndSends{}, []string{""}
	for _, region := range rank.Regions[1:] {
		paths = append(paths, paths[region.Parent]+"/"+region.Name)
		found[paths[region.ID][1:]] = exitsAndSendsOf(region)
	}
	return found, regionWarnings(rank)
}

func TestNVTXRangesAreRegions(t *testing.T) {
	command := nvtxCase(t, "forms")
	run := harness.Profiled(t, command, nestedRegions, allDomains, "IPM_REPORT=none")
	got, warnings := regionsByPath(t, run)
	wantSame(t, "regions", got, map[string]exitsAndSends{
		"ascii": {1, 4}, "wide π😀": {1, 2}, "two lines": {1, 3}, "solver: step": {1, 5}, "réseau: send": {1, 6},
		"started": {3, 7}, "solver: started": {1, 8},
	})
	wantSame(t, "warnings", len(warnings), 0)
	wantSame(t, "what the program sees", run.Stdout+run.Stderr, harness.Bare(t, command).Succeeded().Stdout)
}

func TestNVTXsNamedDomainsAreLeftOutUnasked(t *testing.T) {
	got, warnings := regionsByPath(t, harness.Profiled(t, nvtxCase(t, "forms"), nestedRegions, "IPM_ONLY_MPI=1"))
	wantSame(t, "warnings", warnings, []string{`the ranges of NVTX's named domains, such as "solver: ...", are regions only under IPM_NVTX=1`})
	wantSame(t, "regions", got, map[string]exitsAndSends{"ascii": {1, 4}, "wide π😀": {1, 2}, "two lines": {1, 3}, "started": {3, 7}})
}

func TestNVTXsHookIsOnlyInAProcessThatIsProfiled(t *testing.T) {
	const hook = "NVTX_INJECTION64_PATH"
	for name, c := range map[string]struct {
		variables []string
		set       bool
	}{
		"by default":          {nil, false},
		"at a site":           {[]string{"IPM_ONLY_MPI=1", "IPM_RUN=1"}, false},
		"a profiled parent's": {[]string{hook + "=" + adapterPath(harness.Library(), "nvtx.so")}, false},
		"under goipm run":     {[]string{"IPM_RUN=1"}, true},
		"asked for":           {[]string{"IPM_ONLY_MPI=1", allDomains}, true},
	} {
		wantSame(t, name, strings.Contains(harness.Profiled(t, []string{"printenv"}, c.variables...).Succeeded().Stdout, hook), c.set)
	}

	// Python gets it with MPI, and a profiler that it starts does not.
	const script = `import ctypes, shutil, subprocess, sys
hook, getenv = b"` + hook + `", ctypes.CDLL(None).getenv
before = bool(getenv(hook))
from mpi4py import MPI
nsys = shutil.copy(shutil.which("printenv"), sys.argv[1] + "/nsys")
print(before, bool(getenv(hook)), subprocess.call([nsys, hook]) == 0)`
	python := harness.OpenMPI().Launch(1, harness.Need(t, "/usr/bin/python3"), "-c", script, t.TempDir())
	wantSaid(t, harness.Profiled(t, python, "IPM_ONLY_MPI=1", "IPM_REPORT=none").Succeeded().Stdout, "False True False\n")
}

func TestNVTXRangesThatOverlapAreMadeToNest(t *testing.T) {
	got, warnings := regionsByPath(t, harness.Profiled(t, nvtxCase(t, "overlapping"), nestedRegions, allDomains))
	for path, want := range map[string]exitsAndSends{"first": {1, 1}, "first/other: second": {1, 2}, "other: second": {1, 4}, "deep": {1, 8}} {
		wantSame(t, path, got[path], want)
	}
	wantSame(t, "warnings", len(warnings), 0)
}

func TestNVTXRangesThatCannotBeRegionsAreLeftOut(t *testing.T) {
	got, warnings := regionsByPath(t, harness.Profiled(t, nvtxCase(t, "strays"), nestedRegions))
	wantSame(t, "regions", got, map[string]exitsAndSends{"handed over": {1, 1}, "after": {3, 3}, "request": {1, 0}, "request/request": {1, 0}})
	wantSaid(t, strings.Join(warnings, "\n"), "ended by another thread", "overlapped")
}

func TestNVTXRangesWithEverNewNamesStayWithinTheLimits(t *testing.T) {
	const steps = 40000
	got, _ := regionsByPath(t, harness.Profiled(t, nvtxCase(t, "many")))
	var sends int64
	for _, region := range got {
		sends += region.Sends
	}
	wantSame(t, "an operator", got["aten::add"], exitsAndSends{steps, steps})
	if sends != 2*steps || len(got) > 1024 || got[fold.FurtherRegions].Exits < steps-1024 {
		t.Errorf("got %d calls in %d regions, of which the further ones are %+v", sends, len(got), got[fold.FurtherRegions])
	}
}

func TestNVTXCanBeRefusedOrTaken(t *testing.T) {
	const theirs = "NVTX_INJECTION64_PATH=/their/tool.so"
	for _, c := range []struct {
		variables []string
		said      bool
	}{{[]string{"IPM_NVTX=off"}, false}, {[]string{theirs}, false}, {[]string{theirs, allDomains}, true}} {
		run := harness.Profiled(t, nvtxCase(t, "forms"), c.variables...)
		if got, _ := regionsByPath(t, run); len(got) != 0 || strings.Contains(run.Stderr, "gives way") != c.said {
			t.Errorf("with %q: got %v and %q", c.variables, got, run.Stderr)
		}
	}
}

func TestNVTXInPythonNeedsNoMPI(t *testing.T) {
	const script = `import nvtx
@nvtx.annotate()
def solve():
    with nvtx.annotate("inner"), nvtx.annotate("tiny", domain="a library"):
        pass
for i in range(3):
    solve()
nvtx.end_range(nvtx.start_range("started"))`
	python := []string{needFile(t, nvtxKit()+"/bin/python"), "-c", script}
	run := harness.Bare(t, append([]string{harness.BuildFolder() + "/bin/goipm", "run", "--"}, python...), nestedRegions, "IPM_STATEDIR="+t.TempDir())
	got, _ := regionsByPath(t, run)
	wantSame(t, "regions", got, map[string]exitsAndSends{"solve": {3, 0}, "solve/inner": {3, 0}, "started": {1, 0}})
	if run := harness.Profiled(t, python).Succeeded(); len(run.Logs()) != 0 {
		t.Errorf("a range has started the profiler: %s", run.Stderr)
	}
}

func TestKokkosRegionsAndKernelsAreRegionsOnRequest(t *testing.T) {
	const asked, unfenced = "IPM_KOKKOS=1", "sum 6, fences 0\n"
	needFile(t, "/usr/include/trilinos/Kokkos_Core.hpp")
	mpi := harness.MPICH()
	program := mpi.Build(t, "kokkos.cpp", "-O0", "-g0", "-I/usr/include/trilinos", "-ltrilinos_kokkoscore")
	for _, setting := range []string{asked, "IPM_KOKKOS=old"} {
		run := harness.Profiled(t, mpi.Launch(2, program), setting, nestedRegions, "IPM_REPORT=none")
		got, warnings := regionsByPath(t, run)
		wantSame(t, setting, got, map[string]exitsAndSends{
			"step": {3, 3}, "step/fill": {3, 6}, "step/sum": {3, 12}, "step/scan": {3, 0}, "step/launch of elsewhere": {3, 0},
		})
		wantSame(t, "output", run.Stdout+run.Stderr+strings.Join(warnings, ""), unfenced+unfenced)
	}

	// Kokkos ends a job whose variable and option differ.
	for name, c := range map[string]struct{ arguments, variables []string }{
		"unasked":            {},
		"the user's":         {nil, []string{asked, "KOKKOS_PROFILE_LIBRARY=libm.so.6"}},
		"the other variable": {nil, []string{asked, "KOKKOS_TOOLS_LIBS=libm.so.6"}},
		"the user's option":  {[]string{"--kokkos-tools-library=libm.so.6"}, []string{asked}},
	} {
		run := harness.Profiled(t, mpi.Launch(2, append([]string{program}, c.arguments...)...), c.variables...)
		if got, _ := regionsByPath(t, run); len(got) != 0 || strings.Contains(run.Stderr, "gives way") != (c.variables != nil) {
			t.Errorf("%s: got %v and %q", name, got, run.Stderr)
		}
	}
}

func TestALaterKokkosIsToldByItsOwnVariableAlone(t *testing.T) {
	run := harness.Profiled(t, []string{"printenv"}, "IPM_KOKKOS=1")
	if !strings.Contains(run.Stdout, "KOKKOS_TOOLS_LIBS=/") || strings.Contains(run.Stdout, "KOKKOS_PROFILE_LIBRARY") {
		t.Error("want KOKKOS_TOOLS_LIBS set, and KOKKOS_PROFILE_LIBRARY not")
	}
	report := harness.Profiled(t, harness.MPICH().Case(t, "regions.c", "plain"), "IPM_KOKKOS=1").Report()
	wantSaid(t, strings.Join(report.Warnings, "\n"), "IPM_KOKKOS=old")
}
