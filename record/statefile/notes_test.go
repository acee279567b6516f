package statefile

import (
	"slices"
	"strings"
	"testing"

	"goipm/record/event"
)

func emptyState(t *testing.T) *State {
	store := &Memory{}
	store.Add(event.SectionHeader, 0, SizeOf[event.Header]())
	state, err := New(store)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestNotesComeBackInOrderAcrossSections(t *testing.T) {
	state := emptyState(t)
	want := []string{"two\nlines", strings.Repeat("x", 3*notesSection), "last"}
	for _, text := range want {
		state.Note("kind", text)
		state.Note("kindred", "other")
	}
	if got := Notes[string](state, "kind"); !slices.Equal(got, want) {
		t.Errorf("got %d notes, want the %d that were made", len(got), len(want))
	}
}

func TestNoteThatAKillCutShortIsNotRead(t *testing.T) {
	state := emptyState(t)
	state.Note("number", 1)
	copy(state.notes, "number 23")
	if got := Notes[int](state, "number"); !slices.Equal(got, []int{1}) {
		t.Errorf("got %v, want only 1", got)
	}
}
