package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"goipm/internal/version"
	"goipm/report/profile"
	"goipm/test/harness"
)

// makeWithoutBuilding runs a target of the Makefile on the build under test.
func makeWithoutBuilding(t *testing.T, arguments ...string) {
	t.Helper()
	harness.Bare(t, append([]string{"make", "-C", harness.Root(), "--assume-old=all", "BUILD=" + harness.BuildFolder()}, arguments...), "MAKEFLAGS=").Succeeded()
}

// installAndMove stages an installation, and moves it to a folder of the given name.
func installAndMove(t *testing.T, name string) string {
	t.Helper()
	stage, prefix := t.TempDir(), filepath.Join(t.TempDir(), name)
	makeWithoutBuilding(t, "install", "DESTDIR="+stage, "PREFIX=/opt/goipm")
	if err := os.Rename(filepath.Join(stage, "opt", "goipm"), prefix); err != nil {
		t.Fatal(err)
	}
	return prefix
}

// moduleSystems returns the file that starts each in bash.
func moduleSystems() map[string]string {
	return map[string]string{
		"Lmod":                "/usr/share/lmod/lmod/init/bash",
		"Environment Modules": filepath.Join(filepath.Dir(harness.Conda("modules").CC), "..", "init", "bash"),
	}
}

func TestTheModuleSwitchesProfilingOnAndOff(t *testing.T) {
	const script = `
		. "$1"; module use "$2"; shift 2
		module load goipm
		command -v goipm
		OMP_NUM_THREADS=1 "$THREADED"
		IPM_REPORT=none "$@"
		module unload goipm
		"$@"
		echo "left: $LD_PRELOAD$IPM_ONLY_MPI$GOIPM_ROOT$ASAN_OPTIONS."`
	job, threaded := harness.OpenMPI().Case(t, "fates.c"), harness.Build(t, "gcc", "omp_empty.c", "-fopenmp")
	// Lmod cannot read a modulefile whose own path has a blank, but it can through a link.
	plain, blank, linked := installAndMove(t, "moved"), installAndMove(t, "with blank"), t.TempDir()
	if os.Mkdir(filepath.Join(linked, "goipm"), 0o755) != nil ||
		os.Symlink(filepath.Join(blank, "share/modulefiles/goipm"), filepath.Join(linked, "goipm", version.Number)) != nil {
		t.Fatal("cannot link to the modulefile")
	}
	for system, start := range moduleSystems() {
		for name, place := range map[string][2]string{
			"moved": {plain, plain + "/share/modulefiles"}, "linked": {blank, linked},
		} {
			t.Run(system+"/"+name, func(t *testing.T) {
				if _, err := os.Stat(start); err != nil {
					harness.Missing(t, system)
				}
				run := harness.Bare(t, append([]string{"bash", "-c", script, "bash", start, place[1]}, job...),
					"THREADED="+threaded, "IPM_STATEDIR="+t.TempDir(), "MODULEPATH=", "BASH_ENV=", "HOME="+t.TempDir())
				wantWholeJob(t, run.Report(), 2)
				if wantSaid(t, run.Stdout, place[0]+"/bin/goipm\n", "left: .\n"); run.Stderr != "" {
					t.Error(run.Stderr)
				}
			})
		}
	}
}

// withModule runs a script of bash under each system of modules, with goipm's folder in use.
func withModule(t *testing.T, script string, check func(*testing.T, *harness.Run), variables ...string) {
	t.Helper()
	folder := installAndMove(t, "moved") + "/share/modulefiles"
	for system, start := range moduleSystems() {
		t.Run(system, func(t *testing.T) {
			check(t, harness.Bare(t, []string{"bash", "-c", `. "$0"; module use "$1"; ` + script, start, folder},
				append(variables, "MODULEPATH=", "BASH_ENV=", "HOME="+t.TempDir())...))
		})
	}
}

func TestTheModuleSparesOtherKindsOfPrograms(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("there are no 32-bit programs to spare")
	}
	small := filepath.Join(t.TempDir(), "small")
	harness.Bare(t, []string{"gcc", "-m32", "-nostdlib", "-pie", harness.Program("guest/empty32.S"), "-o", small}).Succeeded()
	const script = `module load goipm; "$SMALL"; echo $?; "$SANITIZED"; grep -c libgoipm.so /proc/self/maps | tr 1-9 n`
	withModule(t, script, func(t *testing.T, run *harness.Run) {
		wantSame(t, "output", run.Stdout+run.Stderr, "5\n"+plainAnswer+"n\n")
	},
		"SMALL="+small,
		"SANITIZED="+harness.Build(t, "gcc", "guest/plain.c", "-fsanitize=address", "-DOWN_OPTIONS"))
}

func TestTheModuleKeepsTheLibraryOutOfContainersUnlessItIsWanted(t *testing.T) {
	const script = `show() { echo "[${APPTAINERENV_LD_PRELOAD-unset}] [${SINGULARITYENV_LD_PRELOAD-unset}]"; }
		module load goipm; show; module unload goipm; show
		export LD_PRELOAD=libm.so.6; module load goipm; show; module unload goipm; echo "$LD_PRELOAD"
		export APPTAINERENV_LD_PRELOAD=chosen; module load goipm; show; module unload goipm; show`
	withModule(t, script, func(t *testing.T, run *harness.Run) {
		wantSame(t, "output", run.Stdout+run.Stderr,
			"[] []\n[unset] [unset]\n[libm.so.6] [libm.so.6]\nlibm.so.6\n[chosen] [unset]\n[chosen] [unset]\n")
	})
}

func unpackedTarball(t *testing.T) string {
	t.Helper()
	tarball, folder := filepath.Join(t.TempDir(), "goipm.tar.gz"), t.TempDir()
	makeWithoutBuilding(t, "dist", "TARBALL="+tarball)
	harness.In(t, folder, []string{"tar", "--strip-components=1", "-xf", tarball}).Succeeded()
	return folder
}

func TestTheTarballWorksWhereverItIsUnpacked(t *testing.T) {
	folder := unpackedTarball(t)
	run := harness.Bare(t, slices.Concat([]string{folder + "/bin/goipm", "run", "--"}, harness.MPICH().Case(t, "fates.c")),
		"IPM_DEBUG=1", "IPM_STATEDIR="+t.TempDir())
	wantWholeJob(t, run.Report(), 2)
	wantSaid(t, run.Stderr, folder+"/lib/goipm/core.so")
	for _, file := range []string{"include/goipm_regions.h", "share/doc/goipm/docs/administrators.md",
		"share/doc/goipm/NOTICE.md", "share/doc/goipm/licenses/github.com/agnivade/levenshtein/License.txt",
		"share/doc/goipm/licenses/echarts/NOTICE", "share/doc/goipm/licenses/github.com/spf13/cobra/LICENSE.txt"} {
		if _, err := os.Stat(filepath.Join(folder, file)); err != nil {
			t.Error(err)
		}
	}
}

func TestGoInstallNeedsNoCCompiler(t *testing.T) {
	bin := t.TempDir()
	harness.In(t, harness.Root(), []string{"go", "install", "-trimpath", "./cmd/goipm"}, "GOBIN="+bin, "CGO_ENABLED=0", "CC=/dev/null/cc").Succeeded()
	log := harness.Profiled(t, harness.OpenMPI().Case(t, "fates.c")).Log()
	wantSaid(t, harness.Bare(t, []string{bin + "/goipm", "parse", "--format", "json", log}).Succeeded().Stdout, "MPI_Barrier")
	wantSaid(t, harness.Bare(t, []string{bin + "/goipm", "doctor"}).Stdout, "there is no libgoipm.so", "make install")
}

func TestDoctorFindsEachMPIWorking(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		run := harness.Goipm(t, "doctor", "--mpicc", mpi.CC, mpi.Build(t, "fates.c")).Succeeded()
		wantSaid(t, run.Stdout, "libgoipm.so loads", map[string]string{"openmpi": "(Open MPI", "mpich": "(MPICH"}[mpi.Name], "was profiled", "LD_PRELOAD reaches")
		if left, _ := os.ReadDir(run.Folder); len(left) > 0 {
			t.Errorf("it left %v", left)
		}
	})
}

func TestDoctorWorksInAStepOfSlurm(t *testing.T) {
	wantSaid(t, underSlurm(t, `srun -N 1 --mpi=pmix goipm doctor --mpicc "$1"`, harness.OpenMPI().CC).Stdout, "was profiled")
}

func TestDoctorNamesEachProblemAndItsRemedy(t *testing.T) {
	prefix := installAndMove(t, "moved")
	if err := os.Remove(prefix + "/lib/goipm/mpi-mpich.so"); err != nil {
		t.Fatal(err)
	}
	run := harness.Bare(t, []string{prefix + "/bin/goipm", "doctor", "--mpicc", harness.MPICH().CC, linkStatically(t, "gcc", "fates.c", false)},
		"IPM_LOGDIR=/dev/null/logs", "IPM_STATEDIR=/dev/null/state", "IPM_LOG=lots", "IPM_LOGDRI=x", "IPM_OFF=1")
	for _, pattern := range []string{
		`PROBLEM +MPI .*mpi-mpich.so.*\n +fix: build`, `PROBLEM +program .*MPI linked in.*\n +fix: .*link-flags`,
		`PROBLEM +settings +IPM_LOG="lots".*terse`, `IPM_LOGDRI.*\n +fix: .*IPM_LOGDIR`, `PROBLEM .*IPM_OFF.*\n +fix: unset`,
		`PROBLEM +log folder +/dev/null/logs.*\n +fix: .*IPM_LOGDIR`, `PROBLEM +state folder +/dev/null/state.*\n +fix: .*IPM_STATEDIR`,
	} {
		if run.Status != 1 || !regexp.MustCompile(pattern).MatchString(run.Stdout) {
			t.Errorf("exit status %d, and no match for %s in\n%s", run.Status, pattern, run.Stdout)
		}
	}
}

func linkFlagsOf(t *testing.T, options ...string) []string {
	t.Helper()
	return strings.Fields(harness.Goipm(t, append([]string{"link-flags"}, options...)...).Succeeded().Stdout)
}

// linkStatically builds a program with MPICH's archives. With -static among the flags, all else is static too.
func linkStatically(t *testing.T, compiler, source string, profiler bool, flags ...string) string {
	t.Helper()
	for _, word := range strings.Fields(harness.Bare(t, []string{harness.MPICH().Fortran, "-show"}).Succeeded().Stdout) {
		if strings.HasPrefix(word, "-I") {
			flags = append(flags, word)
		}
	}
	if profiler {
		flags = append(flags, linkFlagsOf(t)...)
	}
	flags = append(flags, "-l:libmpichfort.a", "-l:libmpich.a", "-lhwloc")
	if slices.Contains(flags, "-static") { // UCX's transports are reached only through constructors
		flags = append(flags, harness.Program("no_udev.c"), "-Wl,--whole-archive,-lucp,-luct,-lucs,-lucm,--no-whole-archive", "-lnuma")
	} else {
		flags = append(flags, "-lucp", "-lucs")
	}
	return harness.Build(t, compiler, source, append(flags, "-lm")...)
}

func TestAProgramWithTheProfilerLinkedInNeedsNoPreload(t *testing.T) {
	for name, c := range map[string]struct {
		mpi   harness.MPI
		build func(*testing.T) string
	}{
		"all static": {harness.MPICH(), func(t *testing.T) string { return linkStatically(t, "gcc", "fates.c", true, "-static") }},
		"static MPI": {harness.MPICH(), func(t *testing.T) string { return linkStatically(t, "gcc", "fates.c", true, "-Wl,--gc-sections") }},
		"shared MPI": {harness.OpenMPI(), func(t *testing.T) string { return harness.OpenMPI().Build(t, "fates.c", linkFlagsOf(t)...) }},
		"--shared":   {harness.OpenMPI(), func(t *testing.T) string { return harness.OpenMPI().Build(t, "fates.c", linkFlagsOf(t, "--shared")...) }},
	} {
		t.Run(name, func(t *testing.T) {
			job, state := c.mpi.Launch(3, c.build(t)), "IPM_STATEDIR="+t.TempDir()
			run := harness.Bare(t, job, state)
			report := run.Report()
			wantWholeJob(t, report, 3)
			if rank := ranksOf(t, run.Log())[0]; runtime.GOARCH == "amd64" && !slices.ContainsFunc(rank.Entries, func(e profile.Entry) bool { return e.Path != 0 }) {
				t.Error("no call has a path")
			}
			if warned := strings.Contains(strings.Join(report.Warnings, ""), "--shared"); warned != (name == "shared MPI") {
				t.Errorf("the warnings are %q", report.Warnings)
			}
			wantWholeJob(t, harness.Profiled(t, job).Report(), 3) // the site's module must not make it two logs
			if off := harness.Bare(t, job, state, "IPM_OFF=1").Succeeded(); len(off.Logs()) > 0 || off.Stdout+off.Stderr != "" {
				t.Errorf("with IPM_OFF: %q\n%s%s", off.Logs(), off.Stdout, off.Stderr)
			}
		})
	}
}

func TestAStaticProgramsFortranAndOpenMPAreProfiled(t *testing.T) {
	program := linkStatically(t, "gfortran", "linked.f90", true, "-static", "-fopenmp")
	report := harness.Bare(t, harness.MPICH().Launch(2, program), "IPM_STATEDIR="+t.TempDir()).Report()
	report.WantCounts(t, map[string]int64{"MPI_Allreduce": 6, "MPI_Init": 2})
	var everything any
	report.Decode(t, &everything)
	wantSaid(t, fmt.Sprint(everything), "linked.f90:11")
	if report.POP.Additive["openmp_region"] == nil {
		t.Error("the parallel regions were not seen")
	}
}
