package runtime

import (
	"strconv"
	"strings"
	"time"
)

// usage is what a process has used, from its start or over a span.
type usage struct {
	User, System time.Duration
	Preemptions  int64
	PeakMemory   int64 // only in the note of the whole window
}

func (u usage) since(earlier usage) usage {
	return usage{User: u.User - earlier.User, System: u.System - earlier.System, Preemptions: u.Preemptions - earlier.Preemptions}
}

// peakMemory does not use getrusage, whose figure may be that of the launcher before it called exec.
func peakMemory() int64 {
	kilobytes, _ := strconv.ParseInt(strings.TrimSuffix(procStatus("VmHWM"), " kB"), 10, 64)
	return kilobytes << 10
}
