package sampler

import (
	"testing"

	"goipm/record/event"
)

func TestTheStackSaysWhetherASampleWasInAnUntimedPoll(t *testing.T) {
	const site, inMPI, inProgram, outer = 0x401000, 0x7f0000, 0x402000, 0x403000
	polls := &event.Event{Site: site, Flow: event.FindsNothing, Bytes: 30}
	for name, c := range map[string]struct {
		stack        []uint64
		cut          bool
		byTime, want *event.Event
	}{
		"in a poll":                {[]uint64{inMPI, site - 1, outer}, false, nil, polls},
		"between two":              {[]uint64{inProgram, outer}, false, polls, nil},
		"about to call":            {[]uint64{site - 1, outer}, false, polls, nil},
		"cut before it could tell": {[]uint64{inMPI}, true, polls, polls},
	} {
		if got := pollOnStack(polls, nil, c.stack, c.cut, c.byTime); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
