//go:build unix

package runtime

import (
	"time"

	"golang.org/x/sys/unix"
)

func readUsage() usage {
	var u unix.Rusage
	if unix.Getrusage(unix.RUSAGE_SELF, &u) != nil {
		return usage{}
	}
	return usage{User: time.Duration(u.Utime.Nano()), System: time.Duration(u.Stime.Nano()), Preemptions: u.Nivcsw}
}

func platform() (architecture, system string) {
	var name unix.Utsname
	if unix.Uname(&name) != nil {
		return "unknown", "unknown"
	}
	return unix.ByteSliceToString(name.Machine[:]), unix.ByteSliceToString(name.Sysname[:])
}
