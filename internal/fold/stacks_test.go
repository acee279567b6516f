package fold

import (
	"reflect"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func TestUnaskedSamplesGiveWayFirstAndInSilence(t *testing.T) {
	r := profiletest.Counted()
	r.Samples = nil
	without := measure(r)
	r.Samples = &profile.Samples{Unasked: true}
	for i := range 2000 {
		r.Samples.Stacks = append(r.Samples.Stacks, profile.Stack{Sites: []int{1, 2, 1}, Thread: i, Count: 1, Time: 0.01})
	}
	for room, wantStacks := range map[int]bool{20_000: true, 150: false} {
		folded := Rank(r, without+room)
		if measure(folded) > without+room || len(folded.Entries) != len(r.Entries) || !reflect.DeepEqual(folded.Warnings, r.Warnings) {
			t.Errorf("with room for %d bytes: got %d more, %d entries and %q", room, measure(folded)-without, len(folded.Entries), folded.Warnings)
		}
		if wantStacks && len(folded.Samples.Stacks) < 50 {
			t.Errorf("with room for %d bytes: got %d stacks", room, len(folded.Samples.Stacks))
		}
	}
}
