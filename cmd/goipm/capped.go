package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Go cannot recover from want of memory: it prints every goroutine's stack and exits. So under
// ulimit -v or -d, a command that reads logs runs in a child, and its parent puts that in one line.

// stderrVariable tells the child which descriptor is the user's stderr. Its descriptor 2 is for Go's runtime alone.
const stderrVariable = "GOIPM_CAPPED_STDERR"

// executeCapped is execute for the process's own streams.
func executeCapped(arguments []string) int {
	if descriptor, err := strconv.Atoi(os.Getenv(stderrVariable)); err == nil {
		return execute(arguments, os.Stdin, os.Stdout, os.NewFile(uintptr(descriptor), "stderr"))
	}
	if limit := memoryCap(); limit != "" && len(arguments) > 0 &&
		slices.Contains([]string{"parse", "check", "compare", "scaling", "whatif", "order", "workload"}, arguments[0]) {
		if status, err := inChild(arguments, limit); err == nil {
			return status
		}
	}
	return execute(arguments, os.Stdin, os.Stdout, os.Stderr)
}

// memoryCap returns the limits on memory as a shell sets them; "" if there is none.
func memoryCap() (limits string) {
	const none = 1 << 62 // systems spell infinity differently
	for i, resource := range []int{unix.RLIMIT_AS, unix.RLIMIT_DATA} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur < none {
			limits += fmt.Sprintf(" -%c %d", "vd"[i], limit.Cur>>10)
		}
	}
	return limits
}

// inChild returns an error only if the command has not started.
func inChild(arguments []string, limit string) (status int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	// Unlike one of exec.Cmd's ExtraFiles, this takes no number that the user has given to a log.
	stderr, err := unix.Dup(unix.Stderr)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(stderr) }()
	var crash bytes.Buffer
	child := exec.Command(self, arguments...)
	child.Env = append(os.Environ(), fmt.Sprint(stderrVariable, "=", stderr))
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, &crash
	signals := make(chan os.Signal, 4)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			if s != syscall.SIGINT || !inForeground() { // a terminal has sent it to the child too
				_ = child.Process.Signal(s) // it may have just ended
			}
		}
	}()
	_ = child.Wait() // the state has all that the error says
	if lacksMemory(crash.Bytes()) {
		fmt.Fprintf(os.Stderr, "goipm: this takes more memory than ulimit%s allows; raise the limit, or run it on another machine\n", limit)
		return 1, nil
	}
	_, _ = io.Copy(os.Stderr, &crash)
	if state, _ := child.ProcessState.Sys().(syscall.WaitStatus); state.Signaled() {
		return 128 + int(state.Signal()), nil
	}
	return child.ProcessState.ExitCode(), nil
}

// lacksMemory reads what Go's runtime said as it died. A thread's stack is memory too.
func lacksMemory(crash []byte) bool {
	cause, _, _ := bytes.Cut(crash, []byte("\ngoroutine "))
	return slices.ContainsFunc([]string{"out of memory", "cannot allocate memory", "failed to reserve", "pthread_create failed"},
		func(words string) bool { return bytes.Contains(cause, []byte(words)) })
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
