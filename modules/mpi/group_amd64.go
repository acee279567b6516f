package mpi

import (
	"unsafe"

	"goipm/hashtable"
	"goipm/internal/record/batch"
	"goipm/record/event"
)

// The assembler sees the layout only of its own package's types. It also relies on the
// order of the fields within each vector, which the comparison with the Go loop tests.
type (
	asmEvent  event.Event
	asmThread event.Thread
	asmEntry  hashtable.Entry
	asmSum    batch.Sum
)

const (
	asmPlaceBits = batch.PlaceBits
	asmScatter   = batch.Scatter
	asmCompletes = event.Completes
	asmChunkLen  = len(hashtable.Chunk{})
)

// The loops scale by these sizes with shifts. The rest is named here because Go itself has no use for it.
var (
	_ [64]byte   = [unsafe.Sizeof(asmSum{})]byte{}
	_ [72]byte   = [unsafe.Sizeof(asmEntry{})]byte{}
	_ [1024]byte = [asmChunkLen]byte{}

	_ asmEvent
	_ *asmThread
	_ = guess{sum: 0, entry: 0}
)

// guessByVectors makes a guess for each event up to the first that has no sum yet, and returns their number.
//
//go:noescape
func guessByVectors(events []event.Event, guesses *guess, sums *[batch.Places]batch.Sum, hints hashtable.Hints, chunks **hashtable.Chunk) int

// addByVectors adds events to their entries and their sums, as apply would, and returns how many it added.
// It stops at one that was guessed wrong, or whose size or times an entry holds only roughly.
//
//go:noescape
func addByVectors(events []event.Event, guesses *guess, sums *[batch.Places]batch.Sum, t *event.Thread) int
