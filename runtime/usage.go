package runtime

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// usage is what a process has used, from its start or over a span.
type usage struct {
	User, System time.Duration
	Preemptions  int64
	// These two are read only for the whole window.
	Queued     time.Duration // the first thread was ready to run, but had no CPU
	PeakMemory int64
}

func (u usage) since(earlier usage) usage {
	return usage{
		User: u.User - earlier.User, System: u.System - earlier.System,
		Preemptions: u.Preemptions - earlier.Preemptions, Queued: u.Queued - earlier.Queued,
	}
}

func readWindowUsage() usage {
	used := readUsage()
	text, _ := os.ReadFile("/proc/self/schedstat")
	if fields := strings.Fields(string(text)); len(fields) > 1 {
		nanoseconds, _ := strconv.ParseInt(fields[1], 10, 64)
		used.Queued = time.Duration(nanoseconds)
	}
	return used
}

// peakMemory does not use getrusage, whose figure may be that of the launcher before it called exec.
func peakMemory() int64 {
	kilobytes, _ := strconv.ParseInt(strings.TrimSuffix(procStatus("VmHWM"), " kB"), 10, 64)
	return kilobytes << 10
}
