package counters

import (
	"goipm/internal/perfevent"
	"goipm/record/readings"
)

// source is where counts come from: the kernel, or a model of a PMU in tests.
type source interface {
	// open starts counting a group of events for a thread; 0 is the calling one.
	open(codes []perfevent.Code, tid int) (group, error)
	// read fills into with the number of events, the time enabled, the time running and the counts.
	read(g group, into []uint64) bool
	close(g group)
	// switches returns the process's context switches so far.
	switches() uint64
}

type group struct {
	readings.Group
	members [][]byte // the mappings that keep all but the leader alive
}

// The words of a group's reading.
const (
	enabledWord = 1 + iota
	runningWord
	firstCountWord
)
