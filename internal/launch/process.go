package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Ending is how a command ended.
type Ending struct {
	Status int            // as a shell gives it: 128 plus the number of a signal that ended the command
	Signal syscall.Signal // 0 if it exited
}

// Wait runs the command to its end on this process's own stdin, stdout and
// stderr, passes signals on to it, and prints what the profiler has to say in its
// processes. An error means that it could not start.
func (r *Run) Wait() (Ending, error) {
	// Without a folder for their text, the descendants print it themselves.
	if relay, err := startRelay(); err == nil {
		defer relay.finish()
		r.set(OutputVariable, relay.folder)
	}
	process := exec.Command(r.Command[0], r.Command[1:]...)
	if errors.Is(process.Err, exec.ErrDot) { // the user's own PATH, as a shell would take it
		process.Err = nil
	}
	process.Env, process.Stdin, process.Stdout, process.Stderr = r.Environment, os.Stdin, os.Stdout, os.Stderr

	signals := make(chan os.Signal, 16)
	for _, number := range []syscall.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGXCPU, unix.SIGABRT,
	} {
		if !signal.Ignored(number) { // under nohup the command must go on ignoring it
			signal.Notify(signals, number)
		}
	}
	defer signal.Stop(signals)
	if err := process.Start(); err != nil {
		return Ending{}, err
	}
	ended := make(chan error)
	go func() { ended <- process.Wait() }()
	for {
		select {
		case received := <-signals:
			if !cameFromKeyboard(received) {
				_ = process.Process.Signal(received) // it may just have ended
			}
		case err := <-ended:
			if process.ProcessState == nil {
				return Ending{}, err
			}
			if status, ok := process.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return Ending{128 + int(status.Signal()), status.Signal()}, nil
			}
			return Ending{Status: process.ProcessState.ExitCode()}, nil
		}
	}
}

// cameFromKeyboard guesses whether the terminal has sent the command the signal
// too. mpirun takes a second Ctrl-C as the order to leave without cleaning up.
func cameFromKeyboard(received os.Signal) bool {
	if received != unix.SIGINT && received != unix.SIGQUIT {
		return false
	}
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(terminal) }()
	foreground, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp()
}
