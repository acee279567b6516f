// Package hashtable adds up events by signature. Entries hold no pointers and
// never move, so they can lie in a mapped file that outlives the process. It
// knows nothing of MPI, and a Table belongs to one thread at a time.
package hashtable

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// Entry is the total of one signature. Times are in ticks.
type Entry struct {
	Key           Key
	Count         uint64 // 0 in an entry that is not in use
	Total         uint64
	Bytes         uint64
	Before        uint64 // from the end of the thread's previous call
	BeforeSquares float64
	Min, Max      float32
	// BeforeMin and BeforeMax are those of a single call.
	BeforeMin, BeforeMax float32
}

// Merge adds other's calls to e.
func (e *Entry) Merge(other *Entry) {
	if e.Count == 0 || other.Min < e.Min {
		e.Min = other.Min
	}
	if other.Max > e.Max {
		e.Max = other.Max
	}
	if e.Count == 0 || other.BeforeMin < e.BeforeMin {
		e.BeforeMin = other.BeforeMin
	}
	if other.BeforeMax > e.BeforeMax {
		e.BeforeMax = other.BeforeMax
	}
	e.Total += other.Total
	e.Bytes += other.Bytes
	e.Before += other.Before
	e.BeforeSquares += other.BeforeSquares
	e.Count += other.Count
}

// Chunk is the unit in which a table grows.
type Chunk [1024]Entry

// Capacity is the number of exact signatures that a table holds. Past it, a
// new signature is made coarser, in steps that each have room of their own.
const Capacity = 128 * chunkLen

const (
	chunkLen   = len(Chunk{})
	grainRoom  = 16 * chunkLen
	numberBits = 18 // enough for Capacity, the grains' room, and every signature that FoldRegions leaves
	numberMask = 1<<numberBits - 1
)

// GrainAt returns the grain of the signatures that are added to a table of n entries.
func GrainAt(n int) Grain {
	if n < Capacity {
		return Exact
	}
	return min(BucketSizes+Grain((n-Capacity)/grainRoom), FoldRegions)
}

// Table finds entries by key.
type Table struct {
	grow   func() *Chunk
	chunks []*Chunk
	length int
	// index is open-addressed and at most half full. A slot holds some bits of
	// the hash above the entry's number plus one.
	index []uint32
}

// New returns an empty table. grow gives it zeroed chunks, or nil without memory.
func New(grow func() *Chunk) *Table { return &Table{grow: grow, index: make([]uint32, 2*chunkLen)} }

// Len returns the number of entries.
func (t *Table) Len() int { return t.length }

// At returns the entry with the given number. Entries are numbered in the order of their making.
func (t *Table) At(number int) *Entry {
	return &t.chunks[uint(number)/uint(chunkLen)][uint(number)%uint(chunkLen)]
}

func hash(key Key) uint64 {
	var bytes [16]byte
	binary.LittleEndian.PutUint64(bytes[:], key.Context)
	binary.LittleEndian.PutUint64(bytes[8:], key.Resource)
	return xxhash.Sum64(bytes[:])
}

func tag(hash uint64) uint32 { return uint32(hash>>32) &^ numberMask }

// Find returns the number of the entry that takes key's events, which it makes
// if need be. It returns -1 only when there is no memory for one.
func (t *Table) Find(key Key) int {
	h := hash(key)
	mask := uint64(len(t.index) - 1)
	for slot := h & mask; t.index[slot] != 0; slot = (slot + 1) & mask {
		if found := t.index[slot]; found&^numberMask == tag(h) {
			if number := int(found&numberMask) - 1; t.At(number).Key == key {
				return number
			}
		}
	}
	return t.add(key, h)
}

func (t *Table) add(key Key, h uint64) int {
	if coarse := key.Coarsen(GrainAt(t.length)); coarse != key && t.length >= Capacity {
		return t.Find(coarse)
	}
	if t.length == len(t.chunks)*chunkLen {
		if t.length+chunkLen > numberMask {
			return -1
		}
		chunk := t.grow()
		if chunk == nil {
			return -1
		}
		t.chunks = append(t.chunks, chunk)
	}
	number := t.length
	if 2*number >= len(t.index) {
		t.index = make([]uint32, 4*len(t.index))
		for earlier := range number {
			t.link(earlier, hash(t.At(earlier).Key))
		}
	}
	t.At(number).Key = key
	t.link(number, h)
	t.length++
	return number
}

func (t *Table) link(number int, h uint64) {
	mask := uint64(len(t.index) - 1)
	slot := h & mask
	for t.index[slot] != 0 {
		slot = (slot + 1) & mask
	}
	t.index[slot] = tag(h) | uint32(number+1)
}
