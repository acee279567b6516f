package seccomp

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Kills reports whether the calling thread's filter ends a process that makes one of the calls, with arguments that
// are not valid. Only under a filter does it fork, which a job must do before MPI has registered memory.
func Kills(calls ...uintptr) bool {
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err != nil || mode == 0 {
		return false
	}
	child := tryInChild(calls)
	if child <= 0 {
		return false
	}
	var status unix.WaitStatus
	for {
		if _, err := unix.Wait4(child, &status, unix.WCLONE, nil); !errors.Is(err, unix.EINTR) {
			return err == nil && status.Signaled() && status.Signal() == unix.SIGSYS
		}
	}
}

// tryInChild makes a child that sends no SIGCHLD, that the application's wait does not see, and that dumps no core.
// It has none of Go's threads, so it may not grow its stack.
//
//go:nosplit
//go:norace
func tryInChild(calls []uintptr) int {
	const invalid = ^uintptr(0)
	child, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, 0, 0, 0, 0, 0, 0)
	if errno != 0 {
		return -1
	}
	if child != 0 {
		return int(child)
	}
	all := ^uint64(0) // a filter that traps then kills, and runs no handler
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&all)), 0, unsafe.Sizeof(all), 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 0, 0, 0, 0, 0)
	for _, call := range calls {
		_, _, _ = syscall.RawSyscall6(call, invalid, invalid, invalid, invalid, invalid, invalid)
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
}
