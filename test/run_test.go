package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"goipm/test/harness"
)

// reportsNamed returns the reports that goipm run named, which must exist and be its last words.
func reportsNamed(t *testing.T, run *harness.Run) (paths []string) {
	t.Helper()
	for line := range strings.Lines(run.Stderr) {
		path, ok := strings.CutPrefix(strings.TrimSpace(line), "goipm: the report is ")
		if !ok {
			paths = nil
			continue
		}
		if page, err := os.ReadFile(path); !strings.Contains(string(page), "</html>") {
			t.Errorf("%s is no report: %v", path, err)
		}
		paths = append(paths, path)
	}
	return paths
}

func TestRunProfilesAnMPIJobAndEndsByNamingItsReport(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		run := underGoipmRun(t, mpi.Launch(2, mpi.Build(t, "files_mpi.c", "-fopenmp")))
		wantSame(t, "ranks", run.Report().Ranks, 2)
		wantSame(t, "banners", [2]int{strings.Count(run.Stdout, "##IPMv"), strings.Count(run.Stderr, "##IPMv")}, [2]int{1, 0})
		wantSame(t, "reports", reportsNamed(t, run), []string{strings.TrimSuffix(run.Log(), ".xml") + ".html"})
	})
}

func TestRunReportsProgramsAndNotWhatRunsThem(t *testing.T) {
	program := strings.Join(filesCase(t, "nothing"), " ")
	for name, c := range map[string]struct {
		command []string
		reports int
	}{
		"wrapped":      {strings.Fields("env A=1 nice timeout 100 " + program), 1},
		"named tool":   {strings.Fields("env dd if=/dev/null of=empty status=none"), 1},
		"script":       {[]string{"bash", "-c", "mkdir a; cd a; date | tr 0 1 >b; grep -c 1 b; " + program + "; " + program + "; ls"}, 2},
		"only tools":   {[]string{"sh", "-c", "hostname; sleep 0.01; cat /dev/null"}, 0},
		"a busy tool":  {[]string{"sh", "-c", `perl -e '1 while times < 1.1'; true`}, 1},
		"Open MPI":     {harness.OpenMPI().Launch(2, strings.Fields(program)...), 2},
		"MPICH":        {harness.MPICH().Launch(2, strings.Fields(program)...), 2},
		"many of them": {[]string{"sh", "-c", "for i in $(seq 12); do " + program + "; done"}, 12},
	} {
		t.Run(name, func(t *testing.T) {
			run := underGoipmRun(t, c.command).Succeeded()
			wantBanners(t, run, c.reports)
			wantSame(t, "reports", len(reportsNamed(t, run)), min(c.reports, 10))
		})
	}
}

func TestRunFindsTheLogWhereverTheSettingsPutIt(t *testing.T) {
	folder := t.TempDir()
	for _, want := range []string{"mine.ipm.html", "mine.1.ipm.html"} {
		run := underGoipmRun(t, filesCase(t, "nothing"), "IPM_LOGDIR="+folder, "IPM_OUTFILE=mine", "IPM_GZIP=1").Succeeded()
		wantSame(t, "reports", reportsNamed(t, run), []string{filepath.Join(folder, want)})
	}
	if run := underGoipmRun(t, filesCase(t, "nothing"), "IPM_LOG=none").Succeeded(); strings.Contains(run.Stderr, "goipm:") {
		t.Errorf("with no log wanted, goipm run says\n%s", run.Stderr)
	}
}

func TestRunPassesOnInputOutputDescriptorsAndStatus(t *testing.T) {
	command := append([]string{"sh", "-c", `echo in | "$@" 3>&1`, "sh"}, goipmRun("sh", "-c", `cat; echo "$1" >&3; exit 42`, "sh", "--help")...)
	run := harness.Bare(t, command, runVariables(t)...)
	wantSame(t, "status and output", []any{run.Status, run.Stdout}, []any{42, "in\n--help\n"})
}

func TestRunKeepsTheUsersPreload(t *testing.T) {
	run := underGoipmRun(t, []string{"sh", "-c", `echo "$LD_PRELOAD"`}, "LD_PRELOAD="+os.Getenv("GOIPM_TEST_PRELOAD")+" libm.so.6").Succeeded()
	if got := strings.TrimSpace(run.Stdout); !strings.Contains(got, "libm.so.6:") || !strings.HasSuffix(got, "/libgoipm.so") {
		t.Errorf("LD_PRELOAD is %q", got)
	}
}

func TestRunSaysWhyACommandCannotStart(t *testing.T) {
	for command, status := range map[string]int{"no-such-program": 127, "./no-such-program": 127, "/dev/null": 126} {
		run := underGoipmRun(t, []string{command})
		if run.Status != status || strings.Count(run.Stderr, "\n") != 1 || !strings.Contains(run.Stderr, command) {
			t.Errorf("%s: got status %d and %q, want %d and one line", command, run.Status, run.Stderr, status)
		}
	}
}

func TestRunPassesOnSignals(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1} {
		command := goipmRun(filesCase(t, "waits_for_signal")...)
		process := exec.CommandContext(t.Context(), command[0], command[1:]...)
		process.Dir, process.Env = t.TempDir(), harness.Environment(runVariables(t)...)
		process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(process.Dir, "ready")); err == nil {
				break
			} else if time.Since(start) > time.Minute {
				t.Fatal("the program did not start")
			}
		}
		if err := process.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		_ = process.Wait() // the status says more
		wantSame(t, "status after "+signal.String(), process.ProcessState.ExitCode(), 128+int(signal))
	}
}

func TestRunWorksInAFolderWithASpace(t *testing.T) {
	tree := filepath.Join(t.TempDir(), "my tools")
	harness.Bare(t, []string{"sh", "-c", `mkdir "$1" && cp -R "$0/bin" "$0/lib" "$1"`, harness.BuildFolder(), tree}).Succeeded()
	run := harness.Bare(t, append([]string{filepath.Join(tree, "bin", "goipm"), "run"}, filesCase(t, "nothing")...), runVariables(t)...)
	wantBanners(t, run.Succeeded(), 1)
}
