package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goipm/test/harness"
)

// wantBanners checks that the run had so many banners, all on stderr, and as many logs.
func wantBanners(t *testing.T, run *harness.Run, want int) {
	t.Helper()
	if banners := strings.Count(run.Stderr, "##IPMv"); banners != want || len(run.Logs()) != want || strings.Contains(run.Stdout, "##IPMv") {
		t.Errorf("got %d banners on stderr and %d logs, want %d\n%s%s", banners, len(run.Logs()), want, run.Stdout, run.Stderr)
	}
}

func openMPWithoutMPI(t *testing.T, compiler string) []string {
	t.Helper()
	return []string{harness.Build(t, compiler, "files_openmp.c", "-fopenmp")}
}

func TestAnOpenMPProgramReportsByItselfFromItsStart(t *testing.T) {
	for _, compiler := range []string{"gcc", "clang"} {
		t.Run(compiler, func(t *testing.T) {
			run := harness.Profiled(t, openMPWithoutMPI(t, compiler))
			wantBanners(t, run, 1)
			report := run.Report()
			wantSame(t, "data", fileIOOf(t, report).file("data"), fileUse{Ranks: 1, Writes: 3, BytesWritten: 120})
			if report.Wallclock < 0.1 {
				t.Errorf("the window is %g s, and lacks the 0.1 s before the first region", report.Wallclock)
			}
		})
	}
}

func TestOnlyMPISilencesEverythingElse(t *testing.T) {
	wantBanners(t, harness.Profiled(t, openMPWithoutMPI(t, "gcc"), "IPM_ONLY_MPI=1").Succeeded(), 0)
	wantBanners(t, harness.Profiled(t, []string{buildNamed(t, "gcc", "named.c")}, "IPM_ONLY_MPI=1").Succeeded(), 0)
	run := underGoipmRun(t, filesCase(t, "streams"), "IPM_ONLY_MPI=1").Succeeded()
	wantBanners(t, run, 0)
	if !strings.Contains(run.Stderr, "IPM_ONLY_MPI") {
		t.Errorf("goipm run does not say why there is no report: %s", run.Stderr)
	}
}

func TestTheIdleLibraryChangesNothing(t *testing.T) {
	for _, name := range []string{"descriptors", "streams", "scans", "no_files", "keeps_errno", "cancellation", "forks", "around_main", "main_thread_leaves"} {
		if run := harness.Profiled(t, filesCase(t, name)).Succeeded(); run.Stderr != "" || len(run.Logs()) > 0 {
			t.Errorf("%s: got %v and %q", name, run.Logs(), run.Stderr)
		}
	}
	const script = `seq 1000 >n; sort -r n | sed s/1/x/ | awk '{print NR, $1}' >m; cp m k; tar czf t.tgz k; tar xzOf t.tgz | cksum
		echo 'int main(void) { return 7; }' >a.c; gcc a.c; ./a.out; echo $?; getconf PATH; ls /proc/self/fd /proc/$$/task | wc -l; ls
		/usr/bin/python3 -c 'import subprocess; print(subprocess.check_output(["wc", "-c", "m"]))'`
	for _, shell := range []string{"sh", "bash"} {
		bare, idle := harness.Bare(t, []string{shell, "-c", script}).Succeeded(), harness.Profiled(t, []string{shell, "-c", script})
		wantSame(t, shell, []any{idle.Status, idle.Stdout, idle.Stderr}, []any{0, bare.Stdout, bare.Stderr})
	}
}

func TestTheBannerSurvivesAClosedStderr(t *testing.T) {
	wantBanners(t, underGoipmRun(t, filesCase(t, "closes_stderr")).Succeeded(), 1)
	wantBanners(t, underGoipmRun(t, []string{"cat", "/dev/null"}).Succeeded(), 1)
}

func TestTheBannerNeverLandsInAFileThatTookStderrsPlace(t *testing.T) {
	command := filesCase(t, "reuses_stderr")
	for name, command := range map[string][]string{
		"closed by the program": command,
		"closed from the start": {"sh", "-c", `exec "$0" "$1" 2>&-`, command[0], command[1]},
	} {
		run := underGoipmRun(t, command)
		run.Log()
		if data, err := os.ReadFile(filepath.Join(run.Folder, "data")); string(data) != "data" {
			t.Errorf("%s: the file holds %q, %v", name, data, err)
		}
	}
}

func TestAnyThreadMayEndTheProgram(t *testing.T) {
	run := underGoipmRun(t, filesCase(t, "exits_from_thread"))
	if wantBanners(t, run, 1); t.Failed() || run.Status != 3 {
		t.Fatalf("exit status %d, want 3", run.Status)
	}
	wantSame(t, "calls", fileCallsOf(harness.Parse(t, run.Logs()...).Scope), callsAndBytes{"open": {1, 0}, "write": {1, 5}})
}

func TestAProgramEndsWithItsLastThread(t *testing.T) {
	run := underGoipmRun(t, filesCase(t, "main_thread_leaves")).Succeeded()
	wantBanners(t, run, 1)
	wantSame(t, "output", run.Stdout, "last\n")
}

func buildNamed(t *testing.T, compiler, source string, flags ...string) string {
	t.Helper()
	return harness.Build(t, compiler, source, append(flags, "-Wall", "-Wextra", "-Werror", "-pedantic", "-I"+filepath.Join(harness.Root(), "include"))...)
}

func regionExits(t *testing.T, report *harness.Report) map[string]int {
	t.Helper()
	var document struct {
		Regions []struct {
			Path  []string
			Exits int
		}
	}
	report.Decode(t, &document)
	exits := map[string]int{}
	for _, region := range document.Regions[1:] {
		exits[strings.Join(region.Path, "/")] = region.Exits
	}
	return exits
}

func TestNamedRegionsNeedNeitherMPINorTheLibrary(t *testing.T) {
	for name, build := range map[string][]string{
		"C89":            {"gcc", "named.c", "-std=c89"},
		"fixed position": {"gcc", "named.c", "-fno-pie", "-no-pie"},
		"clang":          {"clang", "named.c"},
		"C++":            {"g++", "named.c"},
		"Fortran":        {"gfortran", "named.f90", "-std=f2008"},
	} {
		t.Run(name, func(t *testing.T) {
			command := []string{buildNamed(t, build[0], build[1], build[2:]...)}
			bare := harness.Bare(t, command).Succeeded()
			wantSame(t, "output without the library", bare.Stdout+bare.Stderr, "done\n")

			run := harness.Profiled(t, command, "IPM_NESTED_REGIONS=1")
			wantBanners(t, run, 1)
			report := run.Report()
			wantSame(t, "exits", regionExits(t, report), map[string]int{"solve": 3, "solve/halo": 3})
			if build[1] == "named.c" {
				for region, want := range map[string]int64{"ipm_noregion": 1000, "solve": 330, "halo": 30} {
					wantSame(t, "bytes in "+region, report.Region(t, region).Call("fwrite").Bytes, want)
				}
			}
		})
	}
}

func TestNamedRegionsDoNothingInAStaticProgram(t *testing.T) {
	wantBanners(t, harness.Profiled(t, []string{buildNamed(t, "gcc", "named.c", "-static")}).Succeeded(), 0)
}

func TestPythonMarksRegionsAndIsToldOfIOThatWasMissed(t *testing.T) {
	const script = `import ctypes
mark = getattr(ctypes.CDLL(None), "goipm_mark_region", lambda level, name: None)
mark(1, b"solve")
mark(-1, b"solve")`
	report := harness.Profiled(t, []string{"/usr/bin/python3", "-c", script}).Report()
	wantSame(t, "exits", regionExits(t, report), map[string]int{"solve": 1})
	if !strings.Contains(strings.Join(report.Warnings, "\n"), "file I/O before") {
		t.Errorf("the warnings are %q", report.Warnings)
	}
}
