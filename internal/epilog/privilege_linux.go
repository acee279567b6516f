package epilog

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const mostMemory = 2 << 30

func capabilities() (header *unix.CapUserHeader, sets *[2]unix.CapUserData, err error) {
	header, sets = &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, new([2]unix.CapUserData)
	return header, sets, unix.Capget(header, &sets[0])
}

// startConfined starts a process that inherits no other descriptors than its three streams, keeps no capability past a change
// of user, and can gain none. The last two are a thread's own, so only here can they be set for all of the worker's.
func startConfined(worker *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	for _, entry := range open {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor > unix.Stderr {
			unix.CloseOnExec(descriptor)
		}
	}
	header, sets, err := capabilities()
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // and with them the ambient ones
	if err := cmp.Or(err, unix.Capset(header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return err
	}
	return worker.Start()
}

// become changes the user after the worker's exec. Before it, the user could attach a debugger, and so run code outside the job.
func become(who account) error {
	if os.Geteuid() == 0 {
		// A scheduler's daemon is often spared by the OOM killer, and its children with it.
		_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
		if err := cmp.Or(syscall.Setgroups(who.Groups), syscall.Setgid(who.GID), syscall.Setuid(who.UID), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)); err != nil {
			return err
		}
	}
	if os.Getuid() != who.UID || os.Geteuid() != who.UID {
		return syscall.EPERM
	}
	if _, sets, err := capabilities(); err != nil || *sets != [2]unix.CapUserData{} {
		return cmp.Or(err, errors.New("capabilities would remain"))
	}
	_ = unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: mostMemory, Max: mostMemory}) // it fails if the limit is lower
	// A scheduler that kills the epilog's process group misses the worker. A change of user would clear this.
	return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
}
