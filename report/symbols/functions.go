package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A span is the addresses from low up to, but not including, high.
type span struct{ low, high uint64 }

func (s span) holds(address uint64) bool { return s.low <= address && address < s.high }

// functions are a symbol table's. A job has a few milliseconds for a few
// sites, so unlike File.Symbols this makes no strings, and sorts only when asked often.
type functions struct {
	list     []function
	names    []byte
	complete bool // from .symtab, and not only the exported ones
	lookups  int
}

type function struct {
	span
	name uint32 // an offset into names
}

const (
	// symbolSpeedup is how much faster symbols are read than DWARF.
	symbolSpeedup = 8
	// lookupsUnsorted cost about as much as sorting does.
	lookupsUnsorted = 100
)

func readFunctions(f *elf.File, budget *budget) *functions {
	for _, kind := range []elf.SectionType{elf.SHT_SYMTAB, elf.SHT_DYNSYM} {
		section := f.SectionByType(kind)
		if section == nil || f.Class != elf.ELFCLASS64 || int(section.Link) >= len(f.Sections) {
			continue
		}
		names := f.Sections[section.Link]
		if !budget.allows(section.Size+names.Size, symbolSpeedup, &budget.forSymbols) || !budget.take(2*section.Size+names.Size) { // the list is as long as the table
			continue
		}
		table, _ := budget.read(section)
		t := &functions{list: make([]function, 0, len(table)/elf.Sym64Size), complete: kind == elf.SHT_SYMTAB}
		t.names, _ = budget.read(names)
		for order := f.ByteOrder; len(table) >= elf.Sym64Size; table = table[elf.Sym64Size:] {
			// The layout is elf.Sym64's.
			name, kind, defined := order.Uint32(table), elf.ST_TYPE(table[4]), order.Uint16(table[6:]) != uint16(elf.SHN_UNDEF)
			low, size := order.Uint64(table[8:]), order.Uint64(table[16:])
			// The nearest symbol is no evidence in a stripped file, so one without a size is useless.
			if (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC) && defined && size > 0 && uint64(name) < uint64(len(t.names)) {
				t.list = append(t.list, function{span{low, low + size}, name})
			}
		}
		if len(t.list) > 0 {
			return t
		}
	}
	return nil
}

// at returns, of the names of the function at address, the plainest: write, not __libc_write.
func (t *functions) at(address uint64) string {
	if t == nil {
		return ""
	}
	if t.lookups++; t.lookups == lookupsUnsorted {
		slices.SortFunc(t.list, func(a, b function) int { return cmp.Compare(a.low, b.low) })
	}
	candidates := t.list
	if t.lookups >= lookupsUnsorted {
		end := sort.Search(len(t.list), func(i int) bool { return t.list[i].low > address })
		start := end
		for start > 0 && t.list[start-1].low == t.list[end-1].low {
			start--
		}
		candidates = t.list[start:end]
	}
	var best []byte
	for _, f := range candidates {
		if f.holds(address) {
			name, _, _ := bytes.Cut(t.names[f.name:], []byte{0})
			if best == nil || cmp.Or(cmp.Compare(len(name), len(best)), bytes.Compare(name, best)) < 0 {
				best = name
			}
		}
	}
	return string(best)
}

// longestName is where a name loses its template arguments.
const longestName = 100

// Readable returns a symbol as the source has it: demangled, without
// parameters, and without the marks of the copies that an optimiser makes.
func Readable(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "@")
	for _, mark := range []string{".constprop.", ".isra.", ".part.", ".cold", ".lto_priv.", ".llvm.", ".localalias", ".specialized."} {
		if i := strings.Index(symbol, mark); i > 0 {
			symbol = symbol[:i]
		}
	}
	// What is left of a suffix names an outlined region, as ._omp_fn.0 does.
	suffix := ""
	if i := strings.IndexByte(symbol, '.'); i > 0 {
		symbol, suffix = symbol[:i], symbol[i:]
	}
	if module, procedure, ok := strings.Cut(symbol, "_MOD_"); ok && strings.HasPrefix(module, "__") {
		return module[2:] + "::" + procedure + suffix // gfortran's
	}
	options := []demangle.Option{demangle.NoParams, demangle.NoEnclosingParams, demangle.MaxLength(12)}
	name := demangle.Filter(symbol, options...)
	if len(name) > longestName {
		name = demangle.Filter(symbol, append(options, demangle.NoTemplateParams)...)
	}
	return name + suffix
}
