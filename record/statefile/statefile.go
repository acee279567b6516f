// Package statefile gives access to a rank's state: the mapped file of a
// running job, the copy of one, or plain memory. It knows the sections and the
// notes, and leaves their meaning to others.
package statefile

import (
	"errors"
	"sync"
	"unsafe"

	"goipm/record/event"
)

// Section is one part of the state. Data is aligned to 8 bytes at least.
type Section struct {
	Kind  uint32
	Index int
	Data  []byte
}

// Store holds the sections.
type Store interface {
	// Add makes a zeroed section and returns its data, or nil without memory.
	Add(kind uint32, index, size int) []byte
	// Sections returns all, in the order of their making.
	Sections() []Section
}

// State is one rank's state.
type State struct {
	Store
	Header *event.Header

	main *uint32 // nil for Header.Main

	mu    sync.Mutex
	notes []byte // the section that the next note goes to
}

// New returns the state in store, which must have its header.
func New(store Store) (*State, error) {
	s := &State{Store: store}
	for _, section := range s.Find(event.SectionHeader) {
		s.Header = As[event.Header](section.Data)
	}
	if s.Header == nil {
		return nil, errors.New("the state has no header")
	}
	return s, nil
}

// Find returns the sections of one kind, in the order of their making.
func (s *State) Find(kind uint32) []Section {
	var found []Section
	for _, section := range s.Sections() {
		if section.Kind == kind {
			found = append(found, section)
		}
	}
	return found
}

// Threads returns the thread slots.
func (s *State) Threads() []*event.Thread {
	var threads []*event.Thread
	for _, section := range s.Find(event.SectionThread) {
		if thread := As[event.Thread](section.Data); thread != nil {
			threads = append(threads, thread)
		}
	}
	return threads
}

// Main returns the slot of the main thread, whose times are the rank's: Header.Main, unless SetMain has named another.
func (s *State) Main() uint32 {
	if s.main != nil {
		return *s.main
	}
	return s.Header.Main
}

// SetMain changes Main for this reader. The sections stay as they are.
func (s *State) SetMain(slot uint32) { s.main = &slot }

// ThreadNumber returns the number that reports give a slot's threads. The main thread's is 0.
func (s *State) ThreadNumber(slot uint32) int {
	switch slot {
	case s.Main():
		return 0
	case 0:
		return int(s.Main())
	}
	return int(slot)
}

// Seconds converts a number of ticks.
func (s *State) Seconds(ticks float64) float64 {
	from, to := s.Header.Loaded, s.Header.Latest
	if to.Ticks <= from.Ticks || to.Nanos <= from.Nanos {
		return 0
	}
	return ticks * float64(to.Nanos-from.Nanos) / float64(to.Ticks-from.Ticks) / 1e9
}

// UnixNanos converts a reading of the tick counter to the time of day.
func (s *State) UnixNanos(ticks uint64) int64 {
	loaded := s.Header.Loaded
	return s.Header.Epoch + loaded.Nanos + int64(s.Seconds(float64(int64(ticks-loaded.Ticks)))*1e9)
}

// As views data as one T, which must hold no pointers. It returns nil if data is too short.
func As[T any](data []byte) *T {
	if all := Slice[T](data); len(all) > 0 {
		return &all[0]
	}
	return nil
}

// Slice views data as so many T as fit. T must hold no pointers.
func Slice[T any](data []byte) []T {
	if len(data) < SizeOf[T]() {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/SizeOf[T]())
}

// SizeOf returns the bytes that a T takes in a section.
func SizeOf[T any]() int {
	var none *T // a large T would be made on the heap
	return int(unsafe.Sizeof(*none))
}

// Cast views a field of a shared structure as a T, which must be no larger and hold no pointers.
func Cast[T, F any](field *F) *T { return (*T)(unsafe.Pointer(field)) }
