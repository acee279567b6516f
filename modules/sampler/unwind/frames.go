package unwind

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"slices"
	"sort"
	"strings"
)

// Memory reads a process's memory. It fills all of into, or reports false.
type Memory func(address uint64, into []byte) bool

// tables reads .eh_frame_hdr and .eh_frame. It allocates nothing, since the job collects no garbage.
type tables struct {
	memory        Memory
	word          [12]byte
	common, entry []byte
}

func newTables(memory Memory) *tables {
	return &tables{memory: memory, common: make([]byte, 256), entry: make([]byte, 16<<10)}
}

func (t *tables) int32At(address uint64) (int64, bool) {
	ok := t.memory(address, t.word[:4])
	return int64(int32(binary.LittleEndian.Uint32(t.word[:]))), ok
}

// rule looks pc up in the .eh_frame_hdr at header.
func (t *tables) rule(header, pc uint64) Rule {
	// Version 1, with the encodings that linkers use: 4 bytes for the pointer, the count and each half of a row.
	const usual = "\x01\x1b\x03\x3b"
	if !t.memory(header, t.word[:]) || string(t.word[:4]) != usual {
		return Rule{}
	}
	rows, count := header+12, int(binary.LittleEndian.Uint32(t.word[8:]))
	field := func(row, half int) uint64 {
		offset, _ := t.int32At(rows + uint64(8*row+4*half))
		return header + uint64(offset)
	}
	row := sort.Search(count, func(row int) bool { return field(row, 0) > pc }) - 1
	if row < 0 {
		return Rule{}
	}
	return t.interpret(field(row, 1), field(row, 0), pc)
}

// record returns the body of a CIE or an FDE, which has failed if it does not fit into buffer.
func (t *tables) record(address uint64, buffer []byte) cursor {
	size, ok := t.int32At(address)
	if !ok || size <= 0 || size > int64(len(buffer)) || !t.memory(address+4, buffer[:size]) {
		return cursor{failed: true}
	}
	return cursor{rest: buffer[:size]}
}

func (t *tables) interpret(address, function, pc uint64) Rule {
	entry := t.record(address, t.entry)
	common := t.record(address+4-entry.fixed(4), t.common)
	m := machine{location: function, pc: pc}
	pointerSize, augmented := m.readCommon(&common)
	entry.skip(pointerSize)
	if size := entry.fixed(pointerSize); pc-function >= size || entry.failed || common.failed {
		return Rule{}
	}
	if augmented {
		entry.skip(entry.unsigned())
	}
	m.run(&common)
	m.initial = m.Rule
	bare := !slices.ContainsFunc(entry.rest, func(op byte) bool { return op != 0 })
	m.run(&entry)
	if common.failed || entry.failed {
		return Rule{Function: function}
	}
	m.Function, m.outermost, m.bare = function, m.ra.how == undefined, bare
	return m.Rule
}

// machine runs DWARF's call frame instructions, for the frame address and two registers.
type machine struct {
	Rule
	initial        Rule
	remembered     [8]Rule
	depth          int
	location, pc   uint64
	codeAlign      uint64
	dataAlign      int64
	returnRegister uint64
}

// DWARF's numbers of the stack and frame pointers.
func registers() (sp, fp uint64) {
	if runtime.GOARCH == "arm64" {
		return 31, 29
	}
	return 7, 6
}

// readCommon reads a CIE up to its instructions.
func (m *machine) readCommon(c *cursor) (pointerSize uint64, augmented bool) {
	c.skip(4 + 1) // ID and version
	letters := c.skip(uint64(bytes.IndexByte(c.rest, 0) + 1))
	m.codeAlign, m.dataAlign, m.returnRegister = c.unsigned(), c.signed(), c.unsigned()
	if len(letters) <= 1 {
		return 8, false
	}
	data := cursor{rest: c.skip(c.unsigned())}
	pointerSize = 8
	for _, letter := range letters[1 : len(letters)-1] {
		switch letter {
		case 'R':
			pointerSize = data.pointerSize()
		case 'P':
			data.skip(data.pointerSize())
		case 'L':
			data.skip(1)
		default:
			data.failed = data.failed || strings.IndexByte("SBG", letter) < 0
		}
	}
	c.failed = c.failed || data.failed || letters[0] != 'z'
	return pointerSize, true
}

func (m *machine) run(c *cursor) {
	for len(c.rest) > 0 && m.location <= m.pc && !c.failed {
		op := c.fixed(1)
		switch operand := op & 0x3f; op >> 6 {
		case 1: // advance_loc
			m.location += operand * m.codeAlign
		case 2: // offset
			m.save(operand, saved{onStack, int64(c.unsigned()) * m.dataAlign})
		case 3: // restore
			m.reset(operand)
		default:
			m.extended(op, c)
		}
	}
}

func (m *machine) extended(op uint64, c *cursor) {
	switch op {
	case 0x00, 0x2d: // nop, and aarch64's negate_ra_state
	case 0x02, 0x03, 0x04: // advance_loc1, 2 and 4
		m.location += c.fixed(1<<(op-2)) * m.codeAlign
	case 0x05: // offset_extended
		m.save(c.unsigned(), saved{onStack, int64(c.unsigned()) * m.dataAlign})
	case 0x11: // offset_extended_sf
		m.save(c.unsigned(), saved{onStack, c.signed() * m.dataAlign})
	case 0x06: // restore_extended
		m.reset(c.unsigned())
	case 0x07: // undefined
		m.save(c.unsigned(), saved{how: undefined})
	case 0x08: // same_value
		m.save(c.unsigned(), saved{how: unchanged})
	case 0x09, 0x14, 0x15: // register, val_offset and val_offset_sf
		m.save(c.unsigned(), saved{how: elsewhere})
		c.unsigned()
	case 0x10, 0x16: // expression and val_expression
		register, how := c.unsigned(), elsewhere
		const framePointerItself = "\x76\x00" // breg6 0
		if string(c.skip(c.unsigned())) == framePointerItself && op == 0x10 {
			how = atFramePointer
		}
		m.save(register, saved{how: how})
	case 0x0a: // remember_state
		if c.failed = m.depth == len(m.remembered); !c.failed {
			m.remembered[m.depth] = m.Rule
			m.depth++
		}
	case 0x0b: // restore_state
		if c.failed = m.depth == 0; !c.failed {
			m.depth--
			m.Rule = m.remembered[m.depth]
		}
	case 0x2e: // GNU_args_size
		c.unsigned()
	default:
		m.defineFrame(op, c)
	}
}

func (m *machine) defineFrame(op uint64, c *cursor) {
	switch op {
	case 0x0c: // def_cfa
		m.base, m.offset = baseOf(c.unsigned()), int64(c.unsigned())
	case 0x12: // def_cfa_sf
		m.base, m.offset = baseOf(c.unsigned()), c.signed()*m.dataAlign
	case 0x0d: // def_cfa_register
		m.base = baseOf(c.unsigned())
	case 0x0e: // def_cfa_offset
		m.offset = int64(c.unsigned())
	case 0x13: // def_cfa_offset_sf
		m.offset = c.signed() * m.dataAlign
	case 0x0f: // def_cfa_expression
		m.base = unknownBase
		if e := c.skip(c.unsigned()); len(e) > 2 && e[0] == 0x76 && e[len(e)-1] == 0x06 { // breg6 N, deref
			operand := cursor{rest: e[1 : len(e)-1]}
			if offset := operand.signed(); !operand.failed && len(operand.rest) == 0 {
				m.base, m.offset = realigned, offset
			}
		}
	default:
		c.failed = true
	}
}

func baseOf(register uint64) base {
	switch sp, fp := registers(); register {
	case sp:
		return stackPointer
	case fp:
		return framePointer
	}
	return unknownBase
}

func (m *machine) save(register uint64, where saved) {
	switch _, fp := registers(); register {
	case fp:
		m.fp = where
	case m.returnRegister:
		m.ra = where
	}
}

func (m *machine) reset(register uint64) {
	if register == m.returnRegister {
		m.ra = m.initial.ra
	} else {
		m.save(register, m.initial.fp)
	}
}

// cursor reads DWARF's numbers. Past the end it fails, and gives zeros.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) skip(size uint64) (skipped []byte) {
	if size > uint64(len(c.rest)) {
		c.rest, c.failed = nil, true
		return nil
	}
	skipped, c.rest = c.rest[:size], c.rest[size:]
	return skipped
}

func (c *cursor) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.skip(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) leb128() (value uint64, bits int) {
	value, size := binary.Uvarint(c.rest)
	if size <= 0 {
		c.rest, c.failed = nil, true
		return 0, 64
	}
	c.rest = c.rest[size:]
	return value, min(7*size, 64)
}

func (c *cursor) unsigned() uint64 {
	value, _ := c.leb128()
	return value
}

func (c *cursor) signed() int64 {
	value, bits := c.leb128()
	return int64(value<<(64-bits)) >> (64 - bits)
}

// pointerSize reads the encoding of a pointer.
func (c *cursor) pointerSize() uint64 {
	size := [8]uint64{0: 8, 2: 2, 3: 4, 4: 8}[c.fixed(1)&7]
	c.failed = c.failed || size == 0
	return size
}
