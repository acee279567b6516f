// Package iostate holds the Go twins of the structures in
// cshim/include/goipm_io.h, where they are documented.
package iostate

import "bytes"

//go:generate sh ../../mk/godefs.sh twins.go twins_gen.go

// Key is the key of an Entry.
type Key uint32

func (k Key) field(from, to int) int { return int(k >> from & (1<<(to-from) - 1)) }

// Call returns the call's place in State.Names.
func (k Key) Call() int { return k.field(0, KeyUse) }

// Use returns Reads, Writes or Manages.
func (k Key) Use() int { return min(k.field(KeyUse, KeyMain), Manages) }

// Main reports whether the main thread made the calls.
func (k Key) Main() bool { return k.field(KeyMain, KeySize) != 0 }

// SizeLimit returns the most bytes that one of the calls moved: 0 or a power of two.
func (k Key) SizeLimit() int64 { return 1 << k.field(KeySize, KeyRegion) >> 1 & (1<<62 - 1) }

// Region returns the region that the calls were made in.
func (k Key) Region() int { return int(k >> KeyRegion) }

// Add sums other into t.
func (t *Tally) Add(other Tally) {
	t.Count += other.Count
	t.Bytes += other.Bytes
	t.Ticks += other.Ticks
}

// Name returns the name of a key's call.
func (s *State) Name(key Key) string { return text(s.Names[key.Call()][:]) }

// Name returns the file's path.
func (f *File) Name() string { return text(f.Path[:]) }

func text(field []byte) string {
	before, _, _ := bytes.Cut(field, []byte{0})
	return string(before)
}
