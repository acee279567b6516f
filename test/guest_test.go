package test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

const plainAnswer = "host: 42 7\n"

// habitAfter returns the command that runs a case of habits.c on 2 ranks, each behind some words of bash.
func habitAfter(t *testing.T, words, name string) []string {
	t.Helper()
	mpi := harness.MPICH()
	return mpi.Launch(2, "bash", "-c", words+` "$0" "$1"`, mpi.Build(t, "guest/habits.c"), name)
}

// With all of the core's file resident, such a job takes over 13 MB more.
func TestASmallJobKeepsLittleOfTheCoreResident(t *testing.T) {
	if harness.Sanitized() {
		t.Skip("a sanitizer takes memory of its own")
	}
	command, bare, profiled := harness.MPICH().Case(t, "costs.c", "nothing"), series{}, series{}
	readPrinted(harness.Bare(t, command).Succeeded(), bare)
	for range 3 {
		readPrinted(harness.Profiled(t, command).Succeeded(), profiled)
	}
	if more := slices.Min(profiled["peak"]) - bare.median("peak"); more <= 0 || more > 11 {
		t.Errorf("the peak is %.1f MB higher, want at most 11", more)
	}
}

func TestProgramsUnderCheckersRunCleanAndAreNotProfiled(t *testing.T) {
	plain := harness.Profiled(t, []string{harness.Build(t, "gcc", "guest/plain.c", "-fsanitize=address")})
	wantSame(t, "AddressSanitizer without MPI", plain.Stdout+plain.Stderr, plainAnswer)

	mpi := harness.MPICH()
	for checker, command := range map[string][]string{
		"a sanitizer": mpi.Launch(2, mpi.Build(t, "guest/habits.c", "-fsanitize=address"), "nothing"),
		"Valgrind":    habitAfter(t, "exec valgrind -q --error-exitcode=9", "nothing"),
	} {
		run := harness.Profiled(t, command, "ASAN_OPTIONS=detect_leaks=0").Succeeded()
		wantOneMessage(t, run, checker)
		wantSame(t, "logs", len(run.Logs()), 0)
	}
}

func TestLikwidPinsTheProgramsThreadsAsWithoutUs(t *testing.T) {
	if runtime.NumCPU() < 2 {
		harness.Missing(t, "a second CPU")
	}
	program := harness.Build(t, "gcc", "guest/pinned.c", "-fopenmp")
	// likwid-pin puts its library before the user's. Through the shell it comes after.
	script := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(script, []byte(`LD_PRELOAD="$OURS $LD_PRELOAD" exec "$1"`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, words := range [][]string{{program}, {"sh", script, program}} {
		command := append([]string{"likwid-pin", "-q", "-c", "N:0,1"}, words...)
		want := behaviour(harness.Bare(t, command))
		variables := harness.Profiling(t)
		if len(words) > 1 {
			variables = append(variables, "LD_PRELOAD=", "OURS="+harness.Library())
		}
		run := harness.Bare(t, command, variables...)
		wantSame(t, "threads", behaviour(run), want)
		wantSame(t, "threads with one CPU", strings.Count(want, "has 1 CPUs"), 2)
		run.Log()
	}
}

func TestAnErrorHandlerRunsOnlyForTheProgramsOwnCall(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		wantSaid(t, sameAnswers(t, mpi.Case(t, "guest/habits.c", "handles_errors")).Stdout, "host: 1 for MPI_Barrier(stale)\n")
	})
}

func TestTheFirstCallOnAnUnannouncedCommunicatorHasItsPeer(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		report := harness.Profiled(t, mpi.Case(t, "guest/habits.c", "sends_on_an_idup")).Report()
		wantSame(t, "traffic", report.Traffic, []harness.Link{{From: 0, To: 1, Messages: 1, Bytes: 7}})
	})
}

func TestTheBannerNeverLandsInAFileThatTookStdoutsPlace(t *testing.T) {
	for _, name := range []string{"closes_stdout", "reopens_stdout", "replaces_both"} {
		t.Run(name, func(t *testing.T) {
			run := harness.Profiled(t, harness.OpenMPI().Case(t, "guest/habits.c", name))
			wantBanners(t, run.Succeeded(), 1)
			if data, err := os.ReadFile(filepath.Join(run.Folder, "result0")); string(data) != "42\n" {
				t.Errorf("the file holds %q, %v", data, err)
			}
		})
	}
}

func TestRunPrintsForChildrenWhoseOutputIsParsed(t *testing.T) {
	const parent = `import subprocess, sys
print("host:", subprocess.check_output(sys.argv[1:], stderr=subprocess.STDOUT))`
	scratch := t.TempDir()
	python := []string{"/usr/bin/python3", "-c", parent}
	run := underGoipmRun(t, append(python, python[0], "-c", "print(42)"), "IPM_REPORT=nonsense", "TMPDIR="+scratch).Succeeded()
	wantSame(t, "output", run.Stdout, "host: b'42\\n'\n")
	wantBanners(t, run, 2)
	wantSame(t, "complaints", strings.Count(run.Stderr, `IPM_REPORT="nonsense"`), 2)
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it left %v", left)
	}

	run = underGoipmRun(t, append(python, harness.MPICH().Case(t, "guest/habits.c", "nothing")...)).Succeeded()
	wantSaid(t, run.Stdout, "host: b''\n", "##IPMv")
}

func TestAJobUnderAnAmpleLimitKeepsItsMemoryAndIsProfiled(t *testing.T) {
	for _, limit := range []string{"-v 4000000", "-d 3300000"} {
		run := sameAnswers(t, habitAfter(t, "ulimit "+limit+"; exec", "fills_memory"))
		wantSame(t, limit, strings.Count(run.Stdout, "host: 1\n"), 2)
		run.Log()
	}
	command := habitAfter(t, "ulimit -s 32768; exec", "shows_size") // libc keeps an ended thread's stack of this size
	if added := largestFigure(t, harness.Profiled(t, command)) - largestFigure(t, harness.Bare(t, command)); added > 64 {
		t.Errorf("the profiler takes %d MB of address space, and promises 64", added)
	}
}

func TestAJobWithFewTasksKeepsThemAll(t *testing.T) {
	// The limit counts all of a user's threads, so it is lowered only in the ranks, and not far.
	run := harness.Profiled(t, habitAfter(t, "ulimit -u 999; exec", "nothing")).Succeeded()
	wantOneMessage(t, run, "ulimit -u is 999", "1000")
	wantSame(t, "logs", len(run.Logs()), 0)
}

func TestALimitThatIsLoweredLaterEndsNeitherJobNorProfile(t *testing.T) {
	for _, name := range []string{"lowers_address_space", "lowers_data", "lowers_tasks"} {
		t.Run(name, func(t *testing.T) {
			run := sameAnswers(t, harness.MPICH().Case(t, "guest/habits.c", name), "UCX_TLS=self,posix") // which works after setuid
			wantSame(t, "refusals", strings.Count(run.Stdout, "host: 0\n"), 2)
			if name == "lowers_tasks" { // the new user cannot write a log
				wantSaid(t, run.Stdout, "##IPMv")
				return
			}
			wantSaid(t, run.Stderr, "a rank has run out of memory")
			harness.Parse(t, run.Logs()...).WantCounts(t, map[string]int64{"MPI_Bcast": 2 * 2 * 200000})
		})
	}
}
