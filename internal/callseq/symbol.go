// Package callseq codes a thread's sequence of MPI calls without loss, in a size that
// does not grow while the sequence repeats itself. It knows nothing of the state file or the log.
//
// The coder is a chain of levels, each of which replaces what it has seen lately with a
// copy, as LZ77 does. A level's copies are symbols to the next, so a pattern of copies, which nested
// loops and loops of varying length leave, becomes one copy too. A copy is written only when it ends.
package callseq

import (
	"encoding/binary"

	"goipm/record/event"
)

// Symbol is a call, a further message of the call before it, or a request that this completed.
// Within the coder it may also be a copy.
type Symbol struct {
	head  uint64 // from the lowest bits up: role 4, flow 4, unused 8, subject 16, and the peer or a copy's distance 32
	value uint64 // the bytes, or a copy's length
}

// firstCopy is the role of a copy of the first level. Those of the other levels follow.
const firstCopy = 8

// Wanted reports whether an event is part of the sequence. The others exist only under IPM_TRACE.
func Wanted(e *event.Event) bool { return e.Role < event.Completes }

// Of returns the symbol of a Wanted event. The subject of a call is its node, and that of any other event its function.
func Of(e *event.Event, subject uint16) Symbol {
	return Symbol{uint64(e.Role) | uint64(e.Flow<<4) | uint64(subject)<<16 | uint64(e.Peer)<<32, e.Bytes}
}

// Subject returns what Of was given.
func (s Symbol) Subject() uint16 { return uint16(s.head >> 16) }

// Event returns the role, flow, peer and bytes.
func (s Symbol) Event() event.Event {
	return event.Event{Role: s.role(), Flow: uint8(s.head) >> 4, Peer: int32(s.head >> 32), Bytes: s.value}
}

func (s Symbol) role() uint8 { return uint8(s.head) & 15 }

func copyOf(level int, distance uint32, length uint64) Symbol {
	return Symbol{firstCopy + uint64(level) | uint64(distance)<<32, length}
}

// Append writes the symbol as it is, which may follow any ended code.
func (s Symbol) Append(code []byte) []byte {
	code = append(code, uint8(s.head))
	if s.role() >= firstCopy {
		code = binary.AppendUvarint(code, s.head>>32)
	} else {
		code = binary.AppendUvarint(code, uint64(s.Subject()))
		code = binary.AppendVarint(code, int64(s.head)>>32)
	}
	return binary.AppendUvarint(code, s.value)
}

// longestSymbol is the most bytes that Append adds.
const longestSymbol = 1 + binary.MaxVarintLen16 + binary.MaxVarintLen32 + binary.MaxVarintLen64

// The windows are how far back a level's copies reach, in symbols. They are part of the log's format. The
// first levels stay in the processor's cache, and the wide one is there for a long period with no loop in it.
const (
	narrow = 1 << 13
	wide   = 1 << 16
	levels = 5
)

// window returns the place of a level's window among those of all levels, and its length.
func window(level int) (first, length int) {
	const wideLevel = 2
	switch {
	case level < wideLevel:
		return level * narrow, narrow
	case level == wideLevel:
		return level * narrow, wide
	}
	return (level-1)*narrow + wide, narrow
}

// windows holds the latest symbols of each level, as rings. They start as zeros, which a copy may read.
type windows [(levels-1)*narrow + wide]Symbol

func (w *windows) of(level int) []Symbol {
	first, length := window(level)
	return w[first : first+length]
}
