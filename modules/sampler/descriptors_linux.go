package sampler

import (
	"math"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// leaveDescriptors gives the calling thread an empty table of descriptors, and reports whether it could. What the
// thread then opens takes no number from the application, which in turn cannot close it.
func leaveDescriptors() bool {
	if unix.CloseRange(0, math.MaxUint32, unix.CLOSE_RANGE_UNSHARE) == nil { // since Linux 5.9
		return true
	}
	const folder = "/proc/thread-self/fd"
	if unix.Access(folder, unix.R_OK) != nil || unix.Unshare(unix.CLONE_FILES) != nil {
		return false
	}
	_ = unix.Close(0) // the table may be full
	copies, _ := os.ReadDir(folder)
	for _, entry := range copies {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			_ = unix.Close(fd)
		}
	}
	return true
}
