package statefile

import (
	"slices"
	"sync"
	"unsafe"

	"goipm/record/event"
)

// Memory is a Store on the Go heap, for copies and for simulated ranks. The zero value is empty.
type Memory struct {
	mu       sync.Mutex
	sections []Section
}

// InMemory returns a state on the Go heap that has only a zeroed header.
func InMemory() *State {
	store := &Memory{}
	return &State{Store: store, Header: As[event.Header](store.Add(event.SectionHeader, 0, SizeOf[event.Header]()))}
}

// Add makes a zeroed section and returns its data.
func (m *Memory) Add(kind uint32, index, size int) []byte {
	words := make([]uint64, size/8+1)
	data := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sections = append(m.sections, Section{Kind: kind, Index: index, Data: data})
	return data
}

// Sections returns all sections, in the order of their making.
func (m *Memory) Sections() []Section {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.sections)
}
