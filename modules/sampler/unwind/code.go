package unwind

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// mostRules bounds the rules that are kept.
const mostRules = 8192

// Code finds the rules of a process's instructions. It is for one goroutine at a time.
type Code struct {
	cache    *cache
	tables   *tables
	maps     func() string
	segments []segment
	rules    map[uint64]Rule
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
	blocks := &cache{memory: memory}
	return &Code{cache: blocks, tables: newTables(blocks.read), maps: maps, rules: map[uint64]Rule{}}
}

// Meet is told the sampled instruction before Rule is asked for it. It reads
// the mappings anew, and reports true, if that lies in none that it knows.
func (c *Code) Meet(pc uint64) bool {
	if c.segment(pc) != nil {
		return false
	}
	c.segments = parseMaps(c.maps())
	clear(c.rules) // a library may have taken another's place
	c.cache.clear()
	if c.segment(pc) == nil {
		const page = 4096 // it has been unmapped since, and further samples in it need not ask again
		c.segments = append(c.segments, segment{start: pc &^ (page - 1), end: pc&^(page-1) + page})
	}
	return true
}

// Known reports whether pc is among the first several thousand instructions that were asked for.
func (c *Code) Known(pc uint64) bool {
	_, known := c.rules[pc]
	return known
}

// Rule returns the rule at an instruction.
func (c *Code) Rule(pc uint64) Rule {
	rule, known := c.rules[pc]
	if known {
		return rule
	}
	if s := c.segment(pc); s != nil {
		if !s.searched && s.image != 0 {
			s.header, s.searched = findHeader(c.tables.memory, s.image), true
		}
		if s.header != 0 {
			rule = c.tables.rule(s.header, pc)
		}
	}
	if len(c.rules) < mostRules {
		c.rules[pc] = rule
	}
	return rule
}

func (c *Code) segment(pc uint64) *segment {
	if i := slices.IndexFunc(c.segments, func(s segment) bool { return s.start <= pc && pc < s.end }); i >= 0 {
		return &c.segments[i]
	}
	return nil
}

func parseMaps(text string) (segments []segment) {
	var image uint64
	var imageFile string
	for line := range strings.Lines(text) {
		var s segment
		fields := strings.Fields(line) // addresses, permissions, offset, device, inode, path
		if len(fields) < 5 {
			continue
		}
		file, first, executable := fields[4], strings.Trim(fields[2], "0") == "", strings.Contains(fields[1], "x")
		if !executable && (!first || strings.HasSuffix(fields[1], "s")) { // a shared mapping of a library is no image of it
			continue
		}
		if _, err := fmt.Sscanf(fields[0], "%x-%x", &s.start, &s.end); err != nil {
			continue
		}
		if first && (file != imageFile || file == "0") {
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
