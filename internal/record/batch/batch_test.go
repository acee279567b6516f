package batch

import (
	"math/rand/v2"
	"testing"

	"goipm/record/event"
)

func TestTimesAndStepsOfEveryPeriodthEvent(t *testing.T) {
	// Event i starts at 10 i² and takes i.
	events := make([]event.Event, 20)
	for i := range uint64(len(events)) {
		events[i] = event.Event{Start: 10 * i * i, End: 10*i*i + i}
	}
	for _, loops := range []Loops{Plain, Fastest()} {
		// Events 1, 5, 9, 13 and 17 come 19 i - 9 after the one before.
		want := Times{Took: Span{45, 1, 17}, Before: Span{810, 10, 314}, BeforeSquares: 10*10 + 86*86 + 162*162 + 238*238 + 314*314}
		if got := loops.Times(events, 4); got != want {
			t.Errorf("loops %d: got the times %+v, want %+v", loops, got, want)
		}
		// Events 4, 8, 12 and 16 start 80 i - 160 after the last such.
		want = Times{Took: Span{40, 4, 16}, Before: Span{2560, 160, 1120}, BeforeSquares: 160*160 + 480*480 + 800*800 + 1120*1120}
		if got := loops.Steps(events, 4); got != want {
			t.Errorf("loops %d: got the steps %+v, want %+v", loops, got, want)
		}
	}
}

func TestCountsStopAtTheFirstEventThatDiffersInAFieldOfTheirs(t *testing.T) {
	const length = 11
	for field, c := range map[string]struct {
		change          func(e *event.Event)
		alike, sameCall bool
	}{
		"times, tag and request": {func(e *event.Event) { e.Start, e.End, e.Tag, e.Request = 1, 2, -1, 3 }, true, true},
		"site":                   {func(e *event.Event) { e.Site = 1 << 47 }, false, false},
		"call":                   {func(e *event.Event) { e.Call = 1 }, false, false},
		"datatype":               {func(e *event.Event) { e.Datatype = 1 }, false, false},
		"bytes":                  {func(e *event.Event) { e.Bytes = 1 << 40 }, false, true},
		"peer":                   {func(e *event.Event) { e.Peer = 1 << 20 }, false, true},
		"communicator":           {func(e *event.Event) { e.Comm = 1 << 31 }, false, true},
	} {
		for at := range length {
			a, b := make([]event.Event, length), make([]event.Event, length)
			c.change(&b[at])
			want := map[bool]int{false: at, true: length}
			for _, loops := range []Loops{Plain, Fastest()} {
				if alike, same := loops.CountAlike(a, b), loops.CountSameCalls(a, b); alike != want[c.alike] || same != want[c.sameCall] {
					t.Errorf("loops %d, another %s at %d: got %d alike and %d of the same call", loops, field, at, alike, same)
				}
			}
		}
	}
}

func TestSumsAreGivenOnlyForTheWholeOfTheirBatch(t *testing.T) {
	random, thread, s := rand.New(rand.NewPCG(1, 2)), new(event.Thread), NewSums()
	for _, kinds := range []int{1, Places / 2, Places/2 + 1, 3} {
		events, count := thread.Events[:500], uint64(0)
		s.Begin(thread, events)
		for i, n := range random.Perm(len(events)) {
			events[i] = event.Event{Call: uint16(n % kinds / 2), Comm: uint32(n % kinds % 2)}
			sum, _ := s.Find(&events[i])
			sum.Add(1, 0, 0)
		}
		s.End(events)
		for sum := range s.All {
			count += sum.Count
		}
		if given := s.Of(thread, events) != nil; given != (kinds <= Places/2) || given && count != uint64(len(events)) {
			t.Errorf("%d kinds: given %t, with %d events", kinds, given, count)
		}
		if s.Of(thread, events[1:]) != nil || s.Of(thread, events[:499]) != nil {
			t.Errorf("%d kinds: they are given for a part of the batch", kinds)
		}
		if thread.Drains += 2; s.Of(thread, events) != nil {
			t.Errorf("%d kinds: they are given for the next batch", kinds)
		}
	}
}
