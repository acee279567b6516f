package python

// layout is the offsets of fields in an ordinary 64-bit build, as offsetof gives them for that version's headers.
type layout struct {
	current, inCFrame                  uint64 // from the thread to its frame; in 3.11 and 3.12 by way of a _PyCFrame
	previous, code, instruction, owner uint64 // in a frame
	firstLine, file, name, lines       uint64 // in a code object
	bytecode                           uint64
	asciiText, wideText                uint64 // in a compact str
}

func layoutOf(minor uint64) (l layout, known bool) {
	switch minor {
	case 9, 10:
		l = layout{current: 24, previous: 24, code: 32, instruction: 104, firstLine: 40, file: 104, name: 112, lines: 120, asciiText: 48, wideText: 72}
	case 11:
		l = layout{current: 56, inCFrame: 8, previous: 48, code: 32, instruction: 56, firstLine: 72, file: 112, name: 120, lines: 136, bytecode: 184, asciiText: 48, wideText: 72}
	case 12, 13, 14:
		l = layout{current: 72, previous: 8, instruction: 56, owner: 70, firstLine: 68, file: 112, name: 120, lines: 136, bytecode: 200, asciiText: 40, wideText: 56}
	default:
		return l, false
	}
	switch minor {
	case 10:
		l.instruction = 96
	case 12:
		l.current, l.bytecode = 56, 192
	case 14:
		l.owner, l.bytecode = 74, 208
	}
	return l, true
}
