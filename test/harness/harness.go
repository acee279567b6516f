// Package harness builds test programs and runs them under real launchers,
// with and without the profiler. It uses the product as a user does, from the
// build folder: run make first.
package harness

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const timeLimit = 3 * time.Minute

// Root returns the project's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	if filepath.IsAbs(file) {
		return filepath.Join(filepath.Dir(file), "..", "..")
	}
	folder, _ := os.Getwd() // built with -trimpath
	for ; folder != "/"; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
	}
	return folder
}

// BuildFolder returns the folder that make filled: GOIPM_TEST_BUILD, or build.
func BuildFolder() string {
	if folder := os.Getenv("GOIPM_TEST_BUILD"); folder != "" {
		return folder
	}
	return filepath.Join(Root(), "build")
}

// Library returns the path of libgoipm.so.
func Library() string { return filepath.Join(BuildFolder(), "lib", "libgoipm.so") }

// Preload returns the value of LD_PRELOAD that switches the profiler on.
func Preload() string {
	return strings.TrimSpace(os.Getenv("GOIPM_TEST_PRELOAD") + " " + Library()) // a sanitizer's runtime must come first
}

// Missing ends a test that lacks something: a failure in CI, and a skip elsewhere.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing; make deps installs the packages", what)
	}
	t.Skipf("%s is missing; make deps installs the packages", what)
}

// Need returns the path of a program, or ends the test through Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Environment returns the variables of a run: the test's own without IPM_
// settings, what keeps MPI on this machine, and the given NAME=VALUE pairs.
func Environment(variables ...string) []string {
	var environment []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "IPM_") {
			environment = append(environment, variable)
		}
	}
	environment = append(environment,
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
		"OMPI_MCA_btl=self,vader", "OMPI_MCA_pml=ob1", "OMPI_MCA_oob_tcp_if_include=lo",
		"HYDRA_IFACE=lo", "UCX_TLS=self,sm", "OMP_WAIT_POLICY=passive",
		"OCL_ICD_VENDORS=/nonexistent") // or hwloc loads whatever GPU drivers are installed into each rank
	return append(environment, variables...)
}

// Run is a command that has ended.
type Run struct {
	t              testing.TB
	Folder         string // where it ran
	Status         int    // 128 plus the number of a signal that ended it
	Stdout, Stderr string
}

// Bare runs a command in a new folder, without the profiler.
func Bare(t testing.TB, command []string, variables ...string) *Run {
	t.Helper()
	return In(t, t.TempDir(), command, variables...)
}

// Profiled runs a command in a new folder, with the profiler preloaded.
func Profiled(t testing.TB, command []string, variables ...string) *Run {
	t.Helper()
	return In(t, t.TempDir(), command, Profiling(t, variables...)...)
}

// Profiling returns the variables that switch the profiler on, followed by the given ones.
func Profiling(t testing.TB, variables ...string) []string {
	t.Helper()
	if _, err := os.Stat(Library()); err != nil {
		t.Fatalf("%v: run make", err)
	}
	return append([]string{"LD_PRELOAD=" + Preload(), "IPM_STATEDIR=" + t.TempDir()}, variables...)
}

// In runs a command in the given folder.
func In(t testing.TB, folder string, command []string, variables ...string) *Run {
	t.Helper()
	limit, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	process := exec.CommandContext(limit, Need(t, command[0]), command[1:]...)
	var stdout, stderr bytes.Buffer
	process.Dir, process.Env, process.Stdout, process.Stderr = folder, Environment(variables...), &stdout, &stderr
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) } // a launcher passes it on
	process.WaitDelay = 10 * time.Second
	err := process.Run()
	if limit.Err() != nil {
		t.Fatalf("%v was still running after %v\n%s%s", command, timeLimit, &stdout, &stderr)
	}
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) && !errors.Is(err, exec.ErrWaitDelay) {
		t.Fatalf("%v: %v", command, err)
	}
	run := &Run{t: t, Folder: folder, Status: process.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
	if status, ok := process.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		run.Status = 128 + int(status.Signal())
	}
	return run
}

// Goipm runs the goipm command.
func Goipm(t testing.TB, arguments ...string) *Run {
	t.Helper()
	return Bare(t, append([]string{filepath.Join(BuildFolder(), "bin", "goipm")}, arguments...))
}

// Succeeded ends the test unless the exit status was 0.
func (r *Run) Succeeded() *Run {
	r.t.Helper()
	if r.Status != 0 {
		r.t.Fatalf("exit status %d\n%s%s", r.Status, r.Stdout, r.Stderr)
	}
	return r
}

// Logs returns the logs in the run's folder.
func (r *Run) Logs() []string {
	plain, _ := filepath.Glob(filepath.Join(r.Folder, "*.ipm.xml"))
	compressed, _ := filepath.Glob(filepath.Join(r.Folder, "*.ipm.xml.gz"))
	return append(plain, compressed...)
}

// Log returns the one log of a run that succeeded.
func (r *Run) Log() string {
	r.t.Helper()
	logs := r.Succeeded().Logs()
	if len(logs) != 1 {
		r.t.Fatalf("got %d logs, want 1\n%s%s", len(logs), r.Stdout, r.Stderr)
	}
	return logs[0]
}

// Report returns what goipm parse makes of the run's log.
func (r *Run) Report() *Report {
	r.t.Helper()
	return Parse(r.t, r.Log())
}

// Sanitized reports whether the library under test was built with a sanitizer.
func Sanitized() bool { return os.Getenv("GOIPM_TEST_PRELOAD") != "" }
