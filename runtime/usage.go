package runtime

import (
	"os"
	"strconv"
	"strings"
	"time"

	"goipm/record/statefile"
	"goipm/report/profile"
)

// usage is what a process has used, from its start or over a span.
type usage struct {
	User, System time.Duration
	Preemptions  int64
	// These are read only for the whole window.
	Queued      time.Duration // the first thread was ready to run, but had no CPU
	PeakMemory  int64
	StarterBusy time.Duration   // the thread that started MPI ran, or was ready to
	JobTime     profile.Seconds `json:",omitempty"` // as in profile.Allocation
}

func (u usage) since(earlier usage) usage {
	return usage{
		User: u.User - earlier.User, System: u.System - earlier.System,
		Preemptions: u.Preemptions - earlier.Preemptions, Queued: u.Queued - earlier.Queued, StarterBusy: u.StarterBusy - earlier.StarterBusy,
	}
}

func readWindowUsage(state *statefile.State) usage {
	used := readUsage()
	_, used.Queued = readSchedule("/proc/self")
	if starter := threadIn(state, state.Header.Main); starter != nil {
		ran, queued := readSchedule("/proc/self/task/" + strconv.Itoa(int(starter.Tid)))
		used.StarterBusy = ran + queued
	}
	return used
}

func readSchedule(task string) (ran, queued time.Duration) {
	text, _ := os.ReadFile(task + "/schedstat")
	if fields := strings.Fields(string(text)); len(fields) > 1 {
		first, _ := strconv.ParseInt(fields[0], 10, 64)
		second, _ := strconv.ParseInt(fields[1], 10, 64)
		return time.Duration(first), time.Duration(second)
	}
	return 0, 0
}

// peakMemory does not use getrusage, whose figure may be that of the launcher before it called exec.
func peakMemory() int64 {
	kilobytes, _ := strconv.ParseInt(strings.TrimSuffix(procStatus("VmHWM"), " kB"), 10, 64)
	return kilobytes << 10
}
