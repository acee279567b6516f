package python

// longestTable bounds the time that one frame takes. An instruction beyond it counts as its function's first line.
const longestTable = 32 << 10

// lineTable reads a code object's table of lines. Its methods, one for each format, take the function's first line
// and an instruction's offset in bytes. They return the instruction's line, or the first if it has none.
type lineTable struct {
	r        *Reader
	at, left uint64
	piece    []byte
}

func (t *lineTable) more() bool { return !t.r.failed && (len(t.piece) > 0 || t.left > 0) }

func (t *lineTable) next() byte {
	if !t.more() {
		return 0
	}
	if len(t.piece) == 0 {
		size := min(t.left, 256)
		t.piece = t.r.piece[:size]
		t.r.read(t.at, t.piece)
		t.at, t.left = t.at+size, t.left-size
	}
	b := t.piece[0]
	t.piece = t.piece[1:]
	return b
}

// byStarts reads co_lnotab, up to 3.9: pairs of steps, in bytes and in lines.
func (t *lineTable) byStarts(line, offset int) int {
	first, whole := line, t.left < longestTable
	for t.more() {
		if offset -= int(t.next()); offset < 0 {
			return line
		}
		line += int(int8(t.next()))
	}
	if !whole {
		return first
	}
	return line
}

// byLengths reads 3.10's co_linetable: pairs of a range's length and the step to its line.
func (t *lineTable) byLengths(first, offset int) int {
	const noLine = -128
	for line := first; offset >= 0 && t.more(); {
		offset -= int(t.next())
		if step := int(int8(t.next())); step != noLine {
			if line += step; offset < 0 {
				return line
			}
		}
	}
	return first
}

// byLocations reads co_linetable from 3.11 on. Only an entry's first byte has the top bit, and then its form and length.
func (t *lineTable) byLocations(first, offset int) int {
	const sameLine, twoLinesOn, noColumns, long, noLine = 10, 12, 13, 14, 15
	for line := first; offset >= 0 && t.more(); {
		head := int(t.next())
		if head < 0x80 {
			continue
		}
		form := head >> 3 & 15
		if form == noColumns || form == long {
			line += t.signed()
		} else if form > sameLine && form <= twoLinesOn {
			line += form - sameLine
		}
		if offset -= 2 * (head&7 + 1); offset < 0 && form != noLine && line > 0 {
			return line
		}
	}
	return first
}

// signed reads a number in groups of six bits, whose lowest bit is the sign.
func (t *lineTable) signed() int {
	value := 0
	for shift, group := 0, 0x40; group&0x40 != 0 && shift < 36; shift += 6 {
		group = int(t.next())
		value |= group & 0x3f << shift
	}
	if value&1 != 0 {
		return -(value >> 1)
	}
	return value >> 1
}
