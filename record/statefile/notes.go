package statefile

import (
	"bytes"
	"encoding/json"

	"goipm/record/event"
)

const notesSection = 32<<10 - 64

// Note appends a record of the given kind, for what is rare and of no fixed
// size. It reports false if there was no room. Text that may not be UTF-8
// belongs in a []byte.
//
// A note is a line: the kind, a space and JSON. Its newline is written last,
// so a reader never takes half of one.
func (s *State) Note(kind string, value any) bool {
	encoded, err := json.Marshal(value)
	if err != nil {
		return false
	}
	line := append([]byte(kind+" "), encoded...)

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.notes) <= len(line) {
		s.notes = s.Add(event.SectionNotes, 0, max(notesSection, len(line)+1))
		if s.notes == nil {
			return false
		}
	}
	copy(s.notes, line)
	s.notes[len(line)] = '\n'
	s.notes = s.notes[len(line)+1:]
	return true
}

// Notes returns the records of one kind, oldest first.
func Notes[T any](s *State, kind string) []T {
	var notes []T
	prefix := []byte(kind + " ")
	for _, section := range s.Find(event.SectionNotes) {
		for line := range bytes.Lines(section.Data) {
			encoded, ok := bytes.CutPrefix(line, prefix)
			var note T
			if ok && line[len(line)-1] == '\n' && json.Unmarshal(encoded, &note) == nil {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// Latest returns the newest record of one kind.
func Latest[T any](s *State, kind string) (note T, ok bool) {
	if notes := Notes[T](s, kind); len(notes) > 0 {
		return notes[len(notes)-1], true
	}
	return note, false
}
