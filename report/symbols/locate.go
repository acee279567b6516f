package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/hex"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"goipm/report/profile"
)

const (
	systemDebugFolder = "/usr/lib/debug"
	mostIndexedFiles  = 100_000
	longestNote       = 1 << 16
)

// A binary is what could be learned of one object.
type binary struct {
	functions *functions
	debug     *debugInfo
	path      string // of the file that ran, or a copy; "" if there is none
	changed   bool   // another file has taken its place
}

func (r *Resolver) binary(object profile.Object) *binary {
	b := r.binaries[object]
	if b == nil {
		b = &binary{}
		r.binaries[object] = b
		r.locate(b, object)
	}
	return b
}

// A candidate is a file that may hold an object's symbols.
type candidate struct {
	path string
	crc  uint32 // of a debug file that the object itself names; 0 for any other
}

// locate reads candidates until one has lines.
func (r *Resolver) locate(b *binary, object profile.Object) {
	queue := []candidate{{path: object.Path}}
	for _, folder := range r.folders {
		queue = append(queue, candidate{path: filepath.Join(folder, filepath.Base(object.Path))})
	}
	if id := strings.ToLower(object.BuildID); len(id) > 2 && strings.Trim(id, "0123456789abcdef") == "" {
		for _, folder := range append([]string{systemDebugFolder}, r.folders...) {
			queue = append(queue, candidate{path: filepath.Join(folder, ".build-id", id[:2], id[2:]+".debug")})
		}
		for _, path := range r.indexed(id) {
			queue = append(queue, candidate{path: path})
		}
	}
	found, present := false, false
	if file := r.files[object]; file != nil {
		survives(func() {
			if f, err := elf.NewFile(file); err == nil && strings.EqualFold(buildID(f), object.BuildID) {
				found = true
				b.read(f, r.budget)
			}
		})
	}
	seen := map[string]bool{}
	for i := 0; i < len(queue) && b.debug == nil && !r.budget.spent(); i++ {
		next := queue[i]
		if seen[next.path] {
			continue
		}
		seen[next.path] = true
		withELF(next.path, func(file *os.File, f *elf.File) {
			present = present || i == 0
			if !matches(object, next, file, f) {
				return
			}
			if !found {
				b.path = next.path
			}
			found = true
			b.read(f, r.budget)
			if name, crc := debugLink(f); name != "" && next.crc == 0 {
				folder := filepath.Dir(next.path)
				for _, folder := range append([]string{folder, filepath.Join(folder, ".debug"), filepath.Join(systemDebugFolder, folder)}, r.folders...) {
					queue = append(queue, candidate{filepath.Join(folder, name), crc})
				}
			}
		})
	}
	b.changed = present && !found
}

func (b *binary) read(f *elf.File, budget *budget) {
	if b.functions == nil || !b.functions.complete {
		b.functions = cmp.Or(readFunctions(f, budget), b.functions)
	}
	b.debug = readDebugInfo(f, budget)
}

// withELF does nothing unless path is a plain file in ELF. A log may name a pipe, whose opening would hang.
func withELF(path string, use func(*os.File, *elf.File)) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	survives(func() {
		if f, err := elf.NewFile(file); err == nil {
			use(file, f)
		}
	})
}

func matches(object profile.Object, c candidate, file *os.File, f *elf.File) bool {
	if object.BuildID != "" {
		return strings.EqualFold(buildID(f), object.BuildID)
	}
	if c.crc != 0 {
		sum := crc32.NewIEEE()
		_, err := io.Copy(sum, file)
		return err == nil && sum.Sum32() == c.crc
	}
	info, err := file.Stat()
	if err != nil || object.Modified == 0 || info.Size() != object.Size || info.ModTime().Unix() != object.Modified {
		return false
	}
	nanos := int64(info.ModTime().Nanosecond()) // which a copy may have lost
	return nanos == 0 || object.ModifiedNanos == 0 || nanos == object.ModifiedNanos
}

// indexed finds copies that were renamed, or lie deeper in the folders.
func (r *Resolver) indexed(id string) []string {
	if r.index == nil {
		r.index = map[string][]string{}
		files := 0
		for _, folder := range r.folders {
			// The separator makes WalkDir follow a folder that is a link.
			_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
				if files++; files > mostIndexedFiles || r.budget.spent() {
					return fs.SkipAll
				}
				withELF(path, func(_ *os.File, f *elf.File) {
					id := buildID(f)
					r.index[id] = append(r.index[id], path)
				})
				return nil
			})
		}
	}
	return r.index[id]
}

func smallSection(section *elf.Section) []byte {
	if section == nil || section.Size > longestNote {
		return nil
	}
	data, _ := section.Data()
	return data
}

func buildID(f *elf.File) string {
	const header, gnuBuildID = 12, 3
	for _, section := range f.Sections {
		if section.Type != elf.SHT_NOTE {
			continue
		}
		align := func(n uint64) uint64 {
			unit := min(max(section.Addralign, 4), 8)
			return (n + unit - 1) / unit * unit
		}
		for notes := smallSection(section); len(notes) >= header; {
			nameEnd := header + uint64(f.ByteOrder.Uint32(notes))
			start := align(nameEnd)
			end := start + uint64(f.ByteOrder.Uint32(notes[4:]))
			if end > uint64(len(notes)) {
				break
			}
			if f.ByteOrder.Uint32(notes[8:]) == gnuBuildID && string(notes[header:nameEnd]) == "GNU\x00" {
				return hex.EncodeToString(notes[start:end])
			}
			notes = notes[min(align(end), uint64(len(notes))):]
		}
	}
	return ""
}

func debugLink(f *elf.File) (name string, crc uint32) {
	data := smallSection(f.Section(".gnu_debuglink"))
	end := bytes.IndexByte(data, 0)
	if end <= 0 || len(data) < end+4 {
		return "", 0
	}
	return filepath.Base(string(data[:end])), f.ByteOrder.Uint32(data[len(data)-4:])
}
