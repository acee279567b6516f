package statefile

import (
	"slices"
	"strings"
	"testing"
)

func TestNotesComeBackInOrderAcrossSections(t *testing.T) {
	state := InMemory()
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
	state := InMemory()
	state.Note("number", 1)
	copy(state.notes, "number 23")
	if got := Notes[int](state, "number"); !slices.Equal(got, []int{1}) {
		t.Errorf("got %v, want only 1", got)
	}
}
