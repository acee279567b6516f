package symbols

import (
	"debug/elf"
	"io"
	"slices"
	"sort"
)

// An unwindTable is a file's .eh_frame_hdr, which tells where its functions lie even when their names are gone.
type unwindTable struct {
	file   *elf.File
	header uint64
	rows   int
}

const unwindHeaderSize, unwindRowSize = 12, 8

// readUnwindTable returns a table without rows if there is none in the encodings that linkers use.
func readUnwindTable(f *elf.File) unwindTable {
	t := unwindTable{file: f}
	if i := slices.IndexFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_EH_FRAME }); i >= 0 {
		var header [unwindHeaderSize]byte
		if _, err := f.Progs[i].ReadAt(header[:], 0); err == nil && string(header[:4]) == "\x01\x1b\x03\x3b" {
			t.header, t.rows = f.Progs[i].Vaddr, int(f.ByteOrder.Uint32(header[8:]))
		}
	}
	return t
}

// offsetAt reads a signed number of 4 bytes at a link-time address; 0 if it cannot.
func (t unwindTable) offsetAt(address uint64) uint64 {
	var word [4]byte
	for _, p := range t.file.Progs {
		if p.Type == elf.PT_LOAD && address-p.Vaddr < p.Filesz {
			if _, err := io.ReadFull(io.NewSectionReader(p, int64(address-p.Vaddr), 4), word[:]); err != nil {
				return 0
			}
		}
	}
	return uint64(int32(t.file.ByteOrder.Uint32(word[:])))
}

// functionAt returns the function that holds an address; an empty one if none does.
func (t unwindTable) functionAt(address uint64) span {
	field := func(row int, half uint64) uint64 {
		return t.header + t.offsetAt(t.header+unwindHeaderSize+unwindRowSize*uint64(row)+4*half)
	}
	row := sort.Search(t.rows, func(row int) bool { return field(row, 0) > address }) - 1
	if row < 0 {
		return span{}
	}
	// After its length and its CIE, an FDE has the function's start and size. That the start agrees proves their encoding.
	start, fde := field(row, 0), field(row, 1)
	if function := (span{start, start + t.offsetAt(fde+12)}); fde+8+t.offsetAt(fde+8) == start && function.holds(address) {
		return function
	}
	return span{}
}
