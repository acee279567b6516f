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

func TestASampleJustAfterUntimedPollsMayBeInTheLast(t *testing.T) {
	s := &stream{slot: &event.Thread{Used: 2}}
	polls := &s.slot.Events[0]
	*polls = event.Event{Start: 10, End: 20, Flow: event.FindsNothing, Bytes: 5}
	s.slot.Events[1] = event.Event{Start: 30, End: 40}
	for tick, want := range map[uint64]*event.Event{5: polls, 15: polls, 25: polls, 35: nil, 45: nil} {
		if got := s.untimedPollsAt(tick, s.callAt(tick)); got != want {
			t.Errorf("at %d: got %v, want %v", tick, got, want)
		}
	}
}
