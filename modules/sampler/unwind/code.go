package unwind

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"iter"
	"slices"
	"strconv"
)

// A keptRule lies in the place that its instruction hashes to, until another needs it.
type keptRule struct {
	pc uint64
	Rule
}

const ruleBits = 11

// Code finds the rules of a process's instructions. It is for one goroutine at a time.
type Code struct {
	cache    *cache
	tables   *tables
	maps     iter.Seq[[]byte]
	segments []segment
	rules    [1 << ruleBits]keptRule

	scratch       []segment
	skip, skipped int // callers that lie in no known mapping, between two looks for one
}

// segment is an executable mapping.
type segment struct {
	start, end uint64
	image      uint64 // where its file's first byte is mapped, or 0
	header     uint64 // its .eh_frame_hdr, or 0
	searched   bool
}

// NewCode returns the Code of the process whose memory and /proc/PID/maps the functions read.
func NewCode(memory Memory, maps func() string) *Code {
	return NewCodeOfLines(memory, func(yield func([]byte) bool) { bytes.SplitSeq([]byte(maps()), []byte("\n"))(yield) })
}

// NewCodeOfLines is NewCode for a caller that reads /proc/PID/maps line by line.
func NewCodeOfLines(memory Memory, maps iter.Seq[[]byte]) *Code {
	blocks := &cache{memory: memory}
	return &Code{cache: blocks, tables: newTables(blocks.read), maps: maps}
}

// Meet is told the sampled instruction before Rule is asked for it. It reads
// the mappings anew, and reports true, if that lies in none that it knows.
func (c *Code) Meet(pc uint64) bool {
	if c.segment(pc) != nil {
		return false
	}
	c.segments = parseMaps(c.maps, c.segments[:0])
	clear(c.rules[:]) // a library may have taken another's place
	c.cache.clear()
	if c.segment(pc) == nil {
		const page = 4096 // it has been unmapped since, and further samples in it need not ask again
		c.segments = append(c.segments, segment{start: pc &^ (page - 1), end: pc&^(page-1) + page})
	}
	return true
}

// MeetCaller is Meet for a Sample's Stranger: a library that spends its time in others is met by no sampled
// instruction. That may be no address at all, so each look in vain makes the next rarer.
func (c *Code) MeetCaller(pc uint64) bool {
	if pc == 0 || c.segment(pc) != nil {
		return false
	}
	if c.skipped++; c.skipped <= c.skip {
		return false
	}
	c.scratch, c.skipped = parseMaps(c.maps, c.scratch[:0]), 0
	if !slices.ContainsFunc(c.scratch, func(s segment) bool { return s.holds(pc) }) {
		c.skip = min(2*c.skip+1, 127)
		return false
	}
	return c.Meet(pc)
}

func (s *segment) holds(pc uint64) bool { return s.start <= pc && pc < s.end }

func (c *Code) place(pc uint64) *keptRule { return &c.rules[pc*0x9e3779b97f4a7c15>>(64-ruleBits)] }

// Known reports whether the rule at pc was asked for, and is still kept.
func (c *Code) Known(pc uint64) bool { return pc != 0 && c.place(pc).pc == pc }

// Rule returns the rule at an instruction.
func (c *Code) Rule(pc uint64) Rule {
	kept := c.place(pc)
	if kept.pc == pc {
		return kept.Rule
	}
	var rule Rule
	if s := c.segment(pc); s != nil {
		if !s.searched && s.image != 0 {
			s.header, s.searched = findHeader(c.tables.memory, s.image), true
		}
		if s.header != 0 {
			rule = c.tables.rule(s.header, pc)
		}
	}
	*kept = keptRule{pc, rule}
	return rule
}

func (c *Code) segment(pc uint64) *segment {
	if i := slices.IndexFunc(c.segments, func(s segment) bool { return s.holds(pc) }); i >= 0 {
		return &c.segments[i]
	}
	return nil
}

func parseMaps(lines iter.Seq[[]byte], segments []segment) []segment {
	var image, imageFile uint64
	for line := range lines {
		var fields [6][]byte // start, end, permissions, offset, device, inode
		fields[0], line, _ = bytes.Cut(line, []byte("-"))
		for i := 1; i < len(fields); i++ {
			fields[i], line, _ = bytes.Cut(line, []byte(" "))
		}
		valid := true
		number := func(field, base int) uint64 {
			value, err := strconv.ParseUint(string(fields[field]), base, 64)
			valid = valid && err == nil
			return value
		}
		s, file := segment{start: number(0, 16), end: number(1, 16)}, number(5, 10)
		first, executable := number(3, 16) == 0, bytes.Contains(fields[2], []byte("x"))
		if !valid || !executable && (!first || bytes.HasSuffix(fields[2], []byte("s"))) { // a shared mapping of a library is no image of it
			continue
		}
		if first && (file != imageFile || file == 0) {
			image, imageFile = s.start, file
		}
		if file == imageFile {
			s.image = image
		}
		if executable {
			segments = append(segments, s)
		}
	}
	return segments
}

// findHeader returns the address of the .eh_frame_hdr of the ELF file that is mapped at image, or 0.
func findHeader(memory Memory, image uint64) uint64 {
	decode := func(address uint64, into any) bool {
		buffer := make([]byte, binary.Size(into))
		if !memory(address, buffer) {
			return false
		}
		_, err := binary.Decode(buffer, binary.LittleEndian, into)
		return err == nil
	}
	var file elf.Header64
	if !decode(image, &file) || string(file.Ident[:len(elf.ELFMAG)]) != elf.ELFMAG {
		return 0
	}
	programs := make([]elf.Prog64, file.Phnum)
	find := func(kind elf.ProgType) int {
		return slices.IndexFunc(programs, func(p elf.Prog64) bool { return p.Type == uint32(kind) })
	}
	if !decode(image+file.Phoff, programs) || find(elf.PT_LOAD) < 0 || find(elf.PT_GNU_EH_FRAME) < 0 {
		return 0
	}
	load := programs[find(elf.PT_LOAD)]
	return image - (load.Vaddr - load.Off) + programs[find(elf.PT_GNU_EH_FRAME)].Vaddr
}
