package symbols

import (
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

// functions are a symbol table's, by address.
type functions []function

type function struct {
	span
	name string
}

// readFunctions reports whether it found the full table, and not only that of the exported functions.
func readFunctions(f *elf.File, budget budget) (list functions, complete bool) {
	var table []elf.Symbol
	for _, kind := range []struct {
		section elf.SectionType
		read    func() ([]elf.Symbol, error)
	}{{elf.SHT_SYMTAB, f.Symbols}, {elf.SHT_DYNSYM, f.DynamicSymbols}} {
		// With its name and its Go form, a symbol takes several times its size in the file.
		if section := f.SectionByType(kind.section); len(table) == 0 && section != nil && budget.allows(8*section.Size) {
			table, _ = kind.read()
			complete = kind.section == elf.SHT_SYMTAB
		}
	}
	for i := range table {
		// The nearest symbol is no evidence in a stripped file, so one without a size is useless.
		symbol := &table[i]
		if kind := elf.ST_TYPE(symbol.Info); (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC) && symbol.Size > 0 && symbol.Section != elf.SHN_UNDEF {
			list = append(list, function{span{symbol.Value, symbol.Value + symbol.Size}, symbol.Name})
		}
	}
	// Of several names for one function, keep the plainest: write, not __libc_write.
	slices.SortFunc(list, func(a, b function) int {
		if a.low != b.low {
			return cmp.Compare(a.low, b.low)
		}
		return cmp.Or(cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
	return slices.CompactFunc(list, func(a, b function) bool { return a.low == b.low }), complete
}

func (list functions) at(address uint64) string {
	if i := sort.Search(len(list), func(i int) bool { return list[i].low > address }) - 1; i >= 0 && list[i].holds(address) {
		return list[i].name
	}
	return ""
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
