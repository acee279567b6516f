package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

// behaviour is a run's exit status and its lines that start with "host:", in any order.
func behaviour(run *harness.Run) string {
	var lines []string
	for line := range strings.Lines(run.Stdout) {
		if strings.HasPrefix(line, "host:") {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("exit status %d\n%s", run.Status, strings.Join(lines, ""))
}

// unharmed runs a command with and without the profiler, and returns the former run.
func unharmed(t *testing.T, command []string, variables ...string) *harness.Run {
	t.Helper()
	run := harness.Profiled(t, command, variables...)
	withoutPreload := append(slices.Clone(variables), "LD_PRELOAD=")
	if got, want := behaviour(run), behaviour(harness.Bare(t, command, withoutPreload...)); got != want {
		t.Errorf("with the profiler: %swithout: %sstderr: %s", got, want, run.Stderr)
	}
	if strings.Contains(run.Stderr, "goroutine") {
		t.Errorf("the job shows a Go traceback:\n%s", run.Stderr)
	}
	return run
}

// underShell returns the command that runs a case of host.c on 2 ranks, each after a line of shell.
func underShell(t *testing.T, line, name string) []string {
	t.Helper()
	mpi := harness.MPICH()
	return mpi.Launch(2, "sh", "-c", line+`; exec "$0" "$1"`, mpi.Build(t, "host.c"), name)
}

// wantOneMessage checks that the profiler said one line, with these words.
func wantOneMessage(t *testing.T, run *harness.Run, words ...string) {
	t.Helper()
	var said []string
	for line := range strings.Lines(run.Stderr) {
		if strings.HasPrefix(line, "goipm:") {
			said = append(said, line)
		}
	}
	if len(said) != 1 || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(said[0], word) }) {
		t.Errorf("stderr: got %q, want one line of goipm's with %q", run.Stderr, words)
	}
}

func largestFigure(t *testing.T, run *harness.Run) int {
	t.Helper()
	var figures []int
	for line := range strings.Lines(run.Succeeded().Stdout) {
		var figure int
		if _, err := fmt.Sscanf(line, "figure: %d", &figure); err == nil {
			figures = append(figures, figure)
		}
	}
	if len(figures) != 2 {
		t.Fatalf("want a figure from each rank in:\n%s", run.Stdout)
	}
	return slices.Max(figures)
}

func TestHostBehavesTheSameAndIsProfiled(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		for _, name := range []string{
			"file_limit", "keeps_errno", "timer_signals", "waits_for_signal", "keeps_handlers", "forks",
			"traps_floating_point", "gets_no_urgent_signal", "calls_from_finalize", "jumps_out_of_a_call",
			"closes_descriptors", "loses_its_reader",
		} {
			if name == "keeps_handlers" && harness.Sanitized() {
				continue // the sanitizer's own handlers are there
			}
			t.Run(name, func(t *testing.T) {
				if calls := unharmed(t, mpi.Case(t, "host.c", name)).Report().Call("MPI_Bcast").Count; calls < 200000 || calls%200000 != 0 {
					t.Errorf("got %d broadcasts, want a multiple of 200000", calls)
				}
			})
		}
	})
}

func TestJobThatNeverFinishesEndsTheSame(t *testing.T) {
	mpi := harness.OpenMPI() // MPICH's exit status depends on which rank ends first
	for _, name := range []string{"crashes", "skips_finalize", "aborts"} {
		t.Run(name, func(t *testing.T) {
			if run := unharmed(t, mpi.Case(t, "host.c", name)); run.Status == 0 {
				t.Error("the job did not fail")
			}
		})
	}
}

func TestSpawnedJobHasItsOwnLog(t *testing.T) {
	run := unharmed(t, harness.OpenMPI().Case(t, "host.c", "spawns"), "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo").Succeeded()
	var ranks []int
	for _, log := range run.Logs() {
		report := harness.Parse(t, log)
		ranks = append(ranks, report.Ranks)
		if len(report.Traffic) != 0 {
			t.Errorf("a message to another world was taken for one between world ranks: %v", report.Traffic)
		}
	}
	if slices.Sort(ranks); !slices.Equal(ranks, []int{1, 2}) {
		t.Errorf("got logs of %v ranks, want of 1 and of 2\n%s", ranks, run.Stderr)
	}
}

func TestLowLimitsSwitchProfilingOffWithOneLine(t *testing.T) {
	for _, limit := range []string{"-v 850000", "-v 1330000", "-d 100000"} {
		t.Run(limit, func(t *testing.T) {
			wantOneMessage(t, unharmed(t, underShell(t, "ulimit "+limit, "keeps_errno")).Succeeded(), "ulimit "+limit[:2])
		})
	}
}

func TestGoSettingsOfTheUserDoNotReachTheCore(t *testing.T) {
	run := unharmed(t, harness.MPICH().Case(t, "host.c", "keeps_errno"), "GOMEMLIMIT=nonsense", "GODEBUG=inittrace=1,gctrace=1", "GOGC=1")
	run.Report().WantCounts(t, map[string]int64{"MPI_Bcast": 200000})
	if run.Stderr != "" {
		t.Errorf("stderr: %s", run.Stderr)
	}
}

func TestGoThreadsDoNotReserveTheStackLimit(t *testing.T) {
	added := func(kilobytes string) int {
		command := underShell(t, "ulimit -s "+kilobytes, "shows_address_space")
		return largestFigure(t, harness.Profiled(t, command)) - largestFigure(t, harness.Bare(t, command))
	}
	if small, large := added("8192"), added("4000000"); large > small+1000000 {
		t.Errorf("the profiler adds %d kB of address space under a large ulimit -s, and %d kB under a small one", large, small)
	}
}

func TestGoThreadsRarelyWake(t *testing.T) {
	command := harness.MPICH().Case(t, "host.c", "shows_wakeups_per_second")
	if more := largestFigure(t, harness.Profiled(t, command)) - largestFigure(t, harness.Bare(t, command)); more > 100 {
		t.Errorf("other threads wake %d times a second more, want at most 100", more)
	}
}

func TestThreadsOfAPinnedRankAllDrain(t *testing.T) {
	mpi := harness.OpenMPI()
	command := append([]string{mpi.Launcher, "--bind-to", "hwthread:overload-allowed"}, mpi.Case(t, "host.c", "busy_threads")[1:]...)
	harness.Profiled(t, command).Report().WantCounts(t, map[string]int64{"MPI_Send": 2 * 8 * 20000})
}

func TestShortLivedThreadsTakeBoundedMemory(t *testing.T) {
	run := harness.Profiled(t, harness.OpenMPI().Case(t, "host.c", "short_lived_threads"))
	run.Report().WantCounts(t, map[string]int64{"MPI_Send": 2 * 3200 * 50})
	// A buffer for each of the last 3,000 threads would take over 30 MB.
	if grown := largestFigure(t, run); grown > 8000 && !harness.Sanitized() {
		t.Errorf("memory grew by %d kB", grown)
	}
}

func TestFaultInGoLeavesTheJobAndTheOtherRanksAlone(t *testing.T) {
	run := harness.Profiled(t, harness.MPICH().Case(t, "host.c", "breaks_the_table"))
	report := run.Report()
	if report.POP.Additive["parallel"] != nil {
		t.Errorf("the efficiency reads %g, though one rank's MPI time is not known", *report.POP.Additive["parallel"])
	}
	if !strings.Contains(strings.Join(report.Warnings, "\n"), "mpi module failed") || strings.Count(run.Stdout, "host: finished") != 2 {
		t.Errorf("want a warning, and both ranks to finish: %q\n%s", report.Warnings, run.Stdout)
	}
}

func TestLogThatCannotBeWrittenGetsOneLineAndTheBannerStillPrints(t *testing.T) {
	mpi := harness.MPICH()
	inFolder := func(options string) []string {
		return append([]string{"unshare", "--map-root-user", "--mount", "sh", "-c",
			`mkdir -p logs && mount -t tmpfs -o ` + options + ` none logs && exec "$@"`, "sh"}, mpi.Case(t, "host.c", "keeps_errno")...)
	}
	for cause, command := range map[string][]string{
		"no space left":         inFolder("size=4k"),
		"read-only file system": inFolder("ro"),
		"ulimit -f":             underShell(t, "mkdir -p logs", "limits_file_size"),
	} {
		t.Run(cause, func(t *testing.T) {
			run := unharmed(t, command, "IPM_LOGDIR=logs").Succeeded()
			if !strings.Contains(run.Stdout, "##IPM") || strings.Count(run.Stderr, filepath.Join(run.Folder, "logs")) == 0 ||
				!strings.Contains(run.Stderr, cause) {
				t.Errorf("want the banner, and the folder and the cause on stderr:\n%s%s", run.Stdout, run.Stderr)
			}
		})
	}
}

func TestUnknownMPIIsPassedThrough(t *testing.T) {
	for name, flags := range map[string][]string{"unknown": nil, "serial": {"-DSERIAL"}} {
		t.Run(name, func(t *testing.T) {
			library := harness.Build(t, "gcc", "strange_mpi.c", append(flags, "-DLIBRARY", "-shared", "-fPIC")...)
			run := unharmed(t, []string{harness.Build(t, "gcc", "strange_mpi.c", library)})
			if run.Status != 7 || run.Stdout != "host: 1 3 506 3\n" || len(run.Logs()) != 0 {
				t.Errorf("got status %d, stdout %q and logs %v", run.Status, run.Stdout, run.Logs())
			}
			if name == "unknown" {
				wantOneMessage(t, run, "ABI", library)
			} else if run.Stderr != "" {
				t.Errorf("a serial program got a message: %s", run.Stderr)
			}
		})
	}
}

func TestMissingPartSwitchesProfilingOffWithOneLine(t *testing.T) {
	for _, part := range []string{"mpi-mpich.so", "core.so"} {
		t.Run(part, func(t *testing.T) {
			lib := t.TempDir()
			if err := os.CopyFS(lib, os.DirFS(filepath.Dir(harness.Library()))); err != nil {
				t.Fatal(err)
			}
			if err := os.Remove(filepath.Join(lib, "goipm", part)); err != nil {
				t.Fatal(err)
			}
			state := t.TempDir()
			preload := strings.Replace(harness.Preload(), filepath.Dir(harness.Library()), lib, 1)
			run := unharmed(t, harness.MPICH().Case(t, "host.c", "keeps_errno"), "LD_PRELOAD="+preload, "IPM_STATEDIR="+state).Succeeded()
			wantOneMessage(t, run, part)
			if left, _ := filepath.Glob(filepath.Join(state, "*", "*")); len(left) != 0 {
				t.Errorf("state was left: %v", left)
			}
		})
	}
}

func TestAnotherToolSeesEveryCallAndSoDoWe(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		tool := mpi.Build(t, "other_tool.c", "-shared", "-fPIC")
		for order, preload := range map[string]string{
			"after":  harness.Preload() + " " + tool,
			"before": strings.Replace(harness.Preload(), harness.Library(), tool+" "+harness.Library(), 1),
		} {
			t.Run(order, func(t *testing.T) {
				run := harness.Profiled(t, mpi.Case(t, "host.c", "keeps_errno"), "LD_PRELOAD="+preload)
				run.Report().WantCounts(t, map[string]int64{"MPI_Bcast": 200000, "MPI_Init_thread": 2, "MPI_Finalize": 2})
				if strings.Count(run.Stdout, "the tool saw 200000 broadcasts") != 2 {
					t.Errorf("the tool missed calls:\n%s", run.Stdout)
				}
			})
		}
	})
}

func TestProcessWithoutMPIGetsNoThreadOutputOrFile(t *testing.T) {
	state := t.TempDir()
	run := harness.Profiled(t, []string{"grep", "Threads:", "/proc/self/status"}, "IPM_STATEDIR="+state, "IPM_REPORT=nonsense").Succeeded()
	made, _ := filepath.Glob(filepath.Join(filepath.Dir(state), "*", "*"))
	if run.Stdout != "Threads:\t1\n" || run.Stderr != "" || len(made) != 0 {
		t.Errorf("got stdout %q, stderr %q and files %v", run.Stdout, run.Stderr, made)
	}
}
