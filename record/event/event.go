// Package event holds the Go twins of the structures in
// cshim/include/goipm_state.h, where they are documented.
package event

//go:generate sh ../../mk/godefs.sh twins.go twins_gen.go

// Buffered returns the events that wait in the thread's buffer.
func (t *Thread) Buffered() []Event { return t.Events[:min(t.Used, Batch)] }

// InProgress returns the call that the thread is in, or nil.
func (t *Thread) InProgress() *Event {
	if t.Used >= Batch {
		return nil
	}
	if e := &t.Events[t.Used]; e.Start != 0 && e.End == 0 {
		return e
	}
	return nil
}
