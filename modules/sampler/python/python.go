// Package python reads the stack of a CPython thread from memory. It calls nothing in the interpreter and writes
// nothing, so it cannot disturb it. It trusts no pointer, and the thread must stand still while it reads.
package python

import (
	"encoding/binary"
	"unicode/utf8"
)

// Interpreter is what the process's C side has found out, in the order of cshim/mpi/python_samples.c.
type Interpreter struct {
	Minor                         uint64 // of version 3
	Thread                        uint64 // its PyThreadState
	CodeType, TextType, BytesType uint64
	Start, End                    uint64 // of the file that holds its code
}

// Holds reports whether an instruction is the interpreter's own.
func (i *Interpreter) Holds(pc uint64) bool { return i.Start <= pc && pc < i.End }

// Frame is a call in progress. Its texts are valid until the next is read.
type Frame struct {
	Function, File  []byte
	Line, FirstLine int
}

// Reader reads one thread.
type Reader struct {
	Interpreter
	layout
	memory func(address uint64, into []byte) bool
	failed bool
	frame  Frame
	word   [8]byte
	piece  [4 * longestText]byte
}

const (
	longestText = 256
	// In every version of an ordinary 64-bit build. A free-threaded one has no type there, so nothing is read from it.
	typeAt, lengthAt, textStateAt, bytesAt = 8, 16, 32, 32
	// Frames of this owner and higher ones are the interpreter's own marks.
	firstHiddenOwner = 3
)

// NewReader returns nil for a version whose structures are not known.
func NewReader(i Interpreter, memory func(address uint64, into []byte) bool) *Reader {
	l, known := layoutOf(i.Minor)
	if !known {
		return nil
	}
	return &Reader{Interpreter: i, layout: l, memory: memory}
}

// Walk shows visit the frames, the innermost first, but at most so many. It reports whether further ones remain, and
// whether all that it showed is to be believed: every object was of its type, and visit always returned true.
func (r *Reader) Walk(most int, visit func(*Frame) bool) (cut, ok bool) {
	r.failed = false
	frame := r.number(r.Thread+r.current, 8)
	if r.Minor == 11 || r.Minor == 12 {
		frame = r.number(frame+r.inCFrame, 8)
	}
	for ; frame != 0 && !r.failed && most > 0; frame = r.number(frame+r.previous, 8) {
		most--
		if r.Minor >= 12 && r.number(frame+r.owner, 1) >= firstHiddenOwner {
			continue
		}
		if r.readFrame(frame) && !r.failed && !visit(&r.frame) {
			return false, false
		}
	}
	return frame != 0, !r.failed
}

// readFrame reports false for a trampoline, which has no source.
func (r *Reader) readFrame(frame uint64) bool {
	const tags = 3
	f, code := &r.frame, r.number(frame+r.code, 8)&^tags
	r.expect(code, r.CodeType)
	if f.FirstLine = int(int32(r.number(code+r.firstLine, 4))); f.FirstLine == 0 {
		return false
	}
	f.Function = r.text(r.number(code+r.name, 8), f.Function[:0], false)
	f.File = r.text(r.number(code+r.file, 8), f.File[:0], true)
	table := r.number(code+r.lines, 8)
	r.expect(table, r.BytesType)
	lines := lineTable{r: r, at: table + bytesAt, left: min(r.number(table+lengthAt, 8), longestTable)}
	switch r.Minor {
	case 9:
		f.Line = lines.byStarts(f.FirstLine, int(int32(r.number(frame+r.instruction, 4))))
	case 10:
		f.Line = lines.byLengths(f.FirstLine, 2*int(int32(r.number(frame+r.instruction, 4))))
	default:
		f.Line = lines.byLocations(f.FirstLine, int(r.number(frame+r.instruction, 8)-code-r.bytecode))
	}
	return true
}

func (r *Reader) read(address uint64, into []byte) {
	if r.failed = r.failed || !r.memory(address, into); r.failed {
		clear(into)
	}
}

func (r *Reader) number(address uint64, size int) uint64 {
	clear(r.word[:])
	r.read(address, r.word[:size])
	return binary.LittleEndian.Uint64(r.word[:])
}

func (r *Reader) expect(object, kind uint64) {
	r.failed = r.number(object+typeAt, 8) != kind || r.failed
}

// text appends a str as UTF-8: the start of a long one, or else its end.
func (r *Reader) text(object uint64, to []byte, end bool) []byte {
	const compact, ascii = 1 << 5, 1 << 6
	r.expect(object, r.TextType)
	state, length := r.number(object+textStateAt, 1), r.number(object+lengthAt, 8)
	width, start := state>>2&7, object+r.wideText
	if r.failed = r.failed || state&compact == 0 || width != 1 && width != 2 && width != 4; r.failed {
		return to
	}
	if state&ascii != 0 {
		start = object + r.asciiText
	}
	kept := min(length, longestText)
	if end {
		start += (length - kept) * width
	}
	piece := r.piece[:kept*width]
	if r.read(start, piece); state&ascii != 0 {
		return append(to, piece...)
	}
	for ; len(piece) > 0; piece = piece[width:] {
		var letter [4]byte
		copy(letter[:], piece[:width])
		to = utf8.AppendRune(to, rune(binary.LittleEndian.Uint32(letter[:])))
	}
	return to
}
