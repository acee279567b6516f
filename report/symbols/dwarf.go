package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sort"
	"strings"

	"goipm/report/profile"
)

// debugInfo is one file's DWARF. A unit is parsed when an address first falls in it.
type debugInfo struct {
	data  *dwarf.Data
	code  []span // the executable sections
	units []*unit
}

type unit struct {
	entry     *dwarf.Entry
	spans     []span
	parsed    bool
	sequences []sequence
	scopes    []scope // each after the one that it is inlined into
}

// A sequence is the lines of contiguous code, by address.
type sequence struct {
	span
	rows []row
}

type row struct {
	address uint64
	file    *dwarf.LineFile
	line    int
}

// A scope is a function's code, or a copy of it that was inlined.
type scope struct {
	spans  []span
	offset dwarf.Offset
	outer  int // what it is inlined into; -1 if it is not
	call   row // where it was inlined
}

// The bytes that things take once they are parsed, with the room that a growing list leaves.
const (
	abbrevGrowth = 16 // times their size in the file
	unitBytes    = 512
	rowBytes     = 48
	scopeBytes   = 160
)

func readDebugInfo(f *elf.File, budget *budget) *debugInfo {
	d := &debugInfo{}
	sections := map[string]*elf.Section{}
	var size uint64
	for _, section := range f.Sections {
		if section.Flags&elf.SHF_EXECINSTR != 0 {
			d.code = append(d.code, span{section.Addr, section.Addr + section.Size})
		}
		// File.DWARF would also read the locations of variables and the macros, which are often the bulk.
		_, name, _ := strings.Cut(section.Name, "debug_")
		if slices.Contains([]string{"abbrev", "info", "line", "ranges", "str", "addr", "line_str", "str_offsets", "rnglists"}, name) {
			sections[name] = section
			size += section.Size
		}
	}
	if sections["info"] == nil || sections["line"] == nil || sections["abbrev"] == nil ||
		!budget.allows(size, 1, &budget.forLines) || !budget.take(size+abbrevGrowth*sections["abbrev"].Size) {
		return nil
	}
	data := map[string][]byte{}
	var err error
	for name, section := range sections {
		if data[name], err = budget.read(section); err != nil {
			return nil
		}
	}
	if d.data, err = dwarf.New(data["abbrev"], nil, nil, data["info"], data["line"], nil, data["ranges"], data["str"]); err != nil {
		return nil
	}
	for name, content := range data {
		if d.data.AddSection(".debug_"+name, content) != nil {
			return nil
		}
	}
	for reader := d.data.Reader(); !budget.spent() && budget.take(unitBytes); reader.SkipChildren() {
		entry, err := reader.Next()
		if entry == nil || err != nil {
			return d
		}
		if spans := d.spans(entry); len(spans) > 0 {
			d.units = append(d.units, &unit{entry: entry, spans: spans})
		}
	}
	return nil
}

// live is false for code that the linker discarded. That is described as lying
// at or near address 0, and may be long enough to reach real code.
func (d *debugInfo) live(s span) bool { return s.low < s.high && holds(d.code, s.low) }

func holds(spans []span, address uint64) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return s.holds(address) })
}

func (d *debugInfo) spans(entry *dwarf.Entry) []span {
	ranges, _ := d.data.Ranges(entry)
	var spans []span
	for _, r := range ranges {
		if s := (span{r[0], r[1]}); d.live(s) {
			spans = append(spans, s)
		}
	}
	return spans
}

// frames is nil where lines disagree, as they do once a linker has folded identical functions into one.
func (d *debugInfo) frames(address uint64, budget *budget) []profile.Source {
	var at, first row
	var owner *unit
	for _, u := range d.units {
		if !holds(u.spans, address) {
			continue
		}
		if !u.parsed && !d.parse(u, budget) {
			return nil
		}
		for _, s := range u.sequences {
			if !s.holds(address) {
				continue
			}
			next := s.rows[sort.Search(len(s.rows), func(i int) bool { return s.rows[i].address > address })-1]
			if owner != nil && next.source("") != at.source("") {
				return nil
			}
			at, owner = next, u
			first = s.rows[sort.Search(len(s.rows), func(i int) bool { return s.rows[i].address >= next.address })]
		}
	}
	if owner == nil {
		return nil
	}
	// A function's entry, which names a parallel region, stands for its opening line and not for its first statement.
	for _, s := range owner.scopes {
		if s.outer < 0 && s.spans[0].low == address {
			return []profile.Source{first.source(d.name(s.offset))}
		}
	}
	innermost := len(owner.scopes) - 1
	for innermost >= 0 && !holds(owner.scopes[innermost].spans, address) {
		innermost--
	}
	if innermost < 0 {
		return []profile.Source{at.source("")}
	}
	var frames []profile.Source
	for i := innermost; i >= 0; i = owner.scopes[i].outer {
		frames = append(frames, at.source(d.name(owner.scopes[i].offset)))
		at = owner.scopes[i].call
	}
	return frames
}

// source has no file for line 0, which marks code that belongs to no line.
func (r row) source(function string) profile.Source {
	if r.file == nil || r.line <= 0 {
		return profile.Source{Function: function}
	}
	return profile.Source{Function: function, File: r.file.Name, Line: r.line}
}

// parse keeps nothing of a unit that it cannot read to the end.
func (d *debugInfo) parse(u *unit, budget *budget) bool {
	u.parsed = true
	lines, err := d.data.LineReader(u.entry)
	if lines == nil || err != nil {
		return true
	}
	sequences, ok := d.sequences(lines, budget)
	if !ok {
		return false
	}
	scopes, ok := d.scopes(u.entry, lines.Files(), budget)
	if ok {
		u.sequences, u.scopes = sequences, scopes
	}
	return ok
}

func (d *debugInfo) sequences(lines *dwarf.LineReader, budget *budget) ([]sequence, bool) {
	var sequences []sequence
	var rows []row
	for entry := (dwarf.LineEntry{}); lines.Next(&entry) == nil; {
		if !budget.take(rowBytes) {
			return nil, false
		}
		if !entry.EndSequence {
			rows = append(rows, row{entry.Address, entry.File, entry.Line})
			continue
		}
		if len(rows) > 0 && d.live(span{rows[0].address, entry.Address}) {
			sequences = append(sequences, sequence{span{rows[0].address, entry.Address}, rows})
		}
		rows = nil
	}
	return sequences, true
}

func (d *debugInfo) scopes(root *dwarf.Entry, files []*dwarf.LineFile, budget *budget) ([]scope, bool) {
	const entriesPerClock = 4096
	var scopes []scope
	reader := d.data.Reader()
	reader.Seek(root.Offset)
	var around []int // for each open entry, the innermost scope
	for n := 1; n%entriesPerClock != 0 || !budget.spent(); n++ {
		entry, err := reader.Next()
		if entry == nil || err != nil {
			break
		}
		current := -1
		if len(around) > 0 {
			current = around[len(around)-1]
		}
		if entry.Tag == dwarf.TagSubprogram || entry.Tag == dwarf.TagInlinedSubroutine {
			s := scope{spans: d.spans(entry), offset: entry.Offset, outer: -1}
			if entry.Tag == dwarf.TagInlinedSubroutine {
				line, _ := entry.Val(dwarf.AttrCallLine).(int64)
				s.outer, s.call.line = current, int(line)
				if file, ok := entry.Val(dwarf.AttrCallFile).(int64); ok && file >= 0 && file < int64(len(files)) {
					s.call.file = files[file]
				}
			}
			if len(s.spans) > 0 {
				if !budget.take(scopeBytes) {
					break
				}
				current, scopes = len(scopes), append(scopes, s)
			}
		}
		if entry.Children {
			around = append(around, current)
		} else if entry.Tag == 0 && len(around) > 0 {
			around = around[:len(around)-1]
		}
		if len(around) == 0 {
			return scopes, true
		}
	}
	return nil, false
}

// name follows a copy of a function to its definition, and that to its declaration.
func (d *debugInfo) name(offset dwarf.Offset) string {
	const mostLinks, mipsLinkageName = 8, 0x2007
	plain := ""
	reader := d.data.Reader()
	for range mostLinks {
		reader.Seek(offset)
		entry, err := reader.Next()
		if entry == nil || err != nil {
			break
		}
		for _, attribute := range []dwarf.Attr{dwarf.AttrLinkageName, mipsLinkageName} {
			if name, _ := entry.Val(attribute).(string); strings.HasPrefix(name, "_Z") || strings.Contains(name, "_MOD_") {
				return Readable(name)
			}
		}
		if name, ok := entry.Val(dwarf.AttrName).(string); ok && plain == "" {
			plain = name
		}
		var ok bool
		if offset, ok = entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); !ok {
			if offset, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				break
			}
		}
	}
	return Readable(plain)
}
