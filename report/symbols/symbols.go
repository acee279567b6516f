// Package symbols turns addresses into functions, files and lines. It reads a
// binary only if it is provably the one that ran, so a site is named rightly
// or left as an address. It runs inside the job too, and starts no program.
package symbols

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"goipm/report/profile"
)

// Options say where to look for binaries, and for how long.
type Options struct {
	Folders []string          // searched by build ID, beside the recorded path and the system's debug folder
	Budget  time.Duration     // objects that would take longer are left; 0 for no limit
	Memory  int               // bytes for one object at a time, under a Budget; 0 for 256 MB
	Only    []profile.SiteKey // nil for every site
	// Effort, under a Budget, is the time that the symbols which are read may be expected to take by their sizes, and
	// the lines as much again; 0 for no limit. Unlike the Budget, it leaves the same tables out however busy the machine is.
	Effort time.Duration
	// Files, unless it is nil, has the only objects to be read, and the files that they were loaded from.
	Files map[profile.Object]io.ReaderAt
}

// Resolve fills in the Source of s.Places. It takes one object at a time, and
// starts with the sites of Only in their order, or else with the MPI calls that
// took longest, so that a Budget is spent on those that matter.
func Resolve(s *profile.Summary, options Options) {
	keys := options.Only
	if keys == nil {
		keys = s.SitesByWeight()
	}
	stacks := s.Samples.Ranks > 0
	if s.Inlined == nil {
		s.Inlined = map[profile.SiteKey][]profile.Source{}
	}
	sampled := map[profile.SiteKey]bool{}
	for _, key := range s.Samples.Frames {
		sampled[key] = true
	}
	resolver := NewResolver(options)
	var objects []profile.Object
	byObject, seen := map[profile.Object][]profile.SiteKey{}, map[profile.SiteKey]bool{}
	for _, key := range keys {
		place := s.Places[key]
		if seen[key] || place == nil || place.Source.Line > 0 && !stacks || place.Object == (profile.Object{}) {
			continue
		}
		if options.Files != nil && options.Files[place.Object] == nil {
			continue
		}
		if byObject[place.Object] == nil {
			objects = append(objects, place.Object)
		}
		seen[key], byObject[place.Object] = true, append(byObject[place.Object], key)
	}
	for _, object := range objects {
		resolver.resolve(s, byObject[object])
		if stacks {
			resolver.divide(s, object, byObject[object], sampled)
		}
		delete(resolver.binaries, object)
		if options.Memory > 0 && resolver.budget.taken > collectFrom {
			runtime.GC() // or the next object would come on top of this one
		}
		resolver.budget.taken = 0
	}
}

func (r *Resolver) resolve(s *profile.Summary, keys []profile.SiteKey) {
	for _, key := range keys {
		place := s.Places[key]
		if frames := r.Frames(place.Object, place.Address); len(frames) > 0 {
			if len(frames) > 1 {
				s.Inlined[key] = frames
			} else if len(s.Inlined[key]) == 1 {
				delete(s.Inlined, key) // it may have been named without its symbols
			}
			if source := applicationFrame(frames); source.Line > 0 || place.Source == (profile.Source{}) {
				place.Source = source
			}
		} else if place.Source == (profile.Source{}) && r.binary(place.Object).changed {
			s.Warn(place.Object.Path + " is not the file that ran, so some sites in it are given as addresses; goipm parse --symbols FOLDER finds a copy")
		}
	}
}

// divide names the sampled functions that have no symbol by where they start, as [pw.x+0x1a2b0]. The sites
// themselves stay without a Source, since an address says more of a call.
func (r *Resolver) divide(s *profile.Summary, object profile.Object, keys []profile.SiteKey, sampled map[profile.SiteKey]bool) {
	keys = slices.DeleteFunc(keys, func(key profile.SiteKey) bool { return !sampled[key] || s.Places[key].Source != (profile.Source{}) })
	if len(keys) == 0 {
		return
	}
	slices.SortFunc(keys, profile.SiteKey.Compare)
	withELF(r.binary(object).path, func(_ *os.File, f *elf.File) {
		table, function := readUnwindTable(f), span{}
		for _, key := range keys {
			if address := s.Places[key].Address; r.budget.spent() {
				return
			} else if !function.holds(address) {
				function = table.functionAt(address)
			}
			if function != (span{}) {
				s.Inlined[key] = []profile.Source{{Function: fmt.Sprintf("[%s+%#x]", filepath.Base(object.Path), function.low)}}
			}
		}
	})
}

// applicationFrame passes over the inline wrappers of libc and of MPI's C++
// bindings, which would be the site of every call.
func applicationFrame(frames []profile.Source) profile.Source {
	for _, frame := range frames[:len(frames)-1] {
		wrapper := strings.Contains(frame.File, "/include/") && strings.Contains(frame.File, "/bits/") ||
			strings.HasPrefix(frame.File, "/usr/include/") || strings.Contains(frame.File, "/mpi/cxx/")
		if !wrapper {
			return frame
		}
	}
	return frames[len(frames)-1]
}

// A Resolver reads each binary once. It is for one goroutine, and keeps no file open.
type Resolver struct {
	folders  []string
	files    map[profile.Object]io.ReaderAt
	budget   *budget
	binaries map[profile.Object]*binary
	index    map[string][]string // the files under the folders, by build ID; nil until needed
}

// NewResolver returns a Resolver whose Budget starts now.
func NewResolver(options Options) *Resolver {
	r := &Resolver{folders: options.Folders, files: options.Files, budget: &budget{memory: uint64(cmp.Or(options.Memory, defaultMemory))}, binaries: map[profile.Object]*binary{}}
	if options.Budget > 0 {
		r.budget.end = time.Now().Add(options.Budget)
		effort := cmp.Or(options.Effort, math.MaxInt64)
		r.budget.forSymbols, r.budget.forLines = effort, effort
	}
	return r
}

// Frames returns what lies at a link-time address: the innermost inlined
// function first, and last the one that holds the code. It is nil if nothing is known.
func (r *Resolver) Frames(object profile.Object, address uint64) (frames []profile.Source) {
	b := r.binary(object)
	if r.budget.spent() {
		return nil
	}
	if b.debug != nil {
		if !survives(func() { frames = b.debug.frames(address, r.budget) }) {
			b.debug = nil
		}
	}
	name := b.functions.at(address)
	if len(frames) == 0 && name != "" {
		return []profile.Source{{Function: Readable(name)}}
	}
	// The symbol has the class and namespace, which DWARF leaves out for a local function.
	if last := len(frames) - 1; last >= 0 && (frames[last].Function == "" || strings.HasPrefix(name, "_Z")) {
		frames[last].Function = Readable(name)
	}
	return frames
}

// survives guards against debug/elf and debug/dwarf, which may panic on a damaged file.
func survives(work func()) (ok bool) {
	defer func() { ok = recover() == nil }()
	work()
	return true
}

// A budget is of time and memory. It has neither bound if its end is zero.
type budget struct {
	end                  time.Time
	forSymbols, forLines time.Duration // what is left of the effort
	memory, taken        uint64
}

const (
	bytesPerSecond = 100 << 20
	defaultMemory  = 256 << 20
	collectFrom    = 1 << 20
)

func (b *budget) spent() bool { return !b.end.IsZero() && time.Now().After(b.end) }

// allows reports whether there is time for bytes that are read speedup times as fast as DWARF, and takes it from effort.
func (b *budget) allows(bytes uint64, speedup float64, effort *time.Duration) bool {
	if b.end.IsZero() {
		return true
	}
	seconds := float64(bytes) / (speedup * bytesPerSecond)
	if seconds >= min(time.Until(b.end), *effort).Seconds() {
		return false
	}
	*effort -= time.Duration(seconds * float64(time.Second))
	return true
}

// take reports whether there is memory for so many more bytes, which then count as taken.
func (b *budget) take(bytes uint64) bool {
	if !b.end.IsZero() && bytes > b.memory-b.taken {
		return false
	}
	b.taken += bytes
	return true
}

// read returns a section's data. Section.Data would grow a large one step by step, in several times its size.
func (b *budget) read(section *elf.Section) ([]byte, error) {
	if b.end.IsZero() { // nothing has bounded a size that the file may lie about
		return section.Data()
	}
	data := make([]byte, section.Size)
	_, err := io.ReadFull(section.Open(), data)
	return data, err
}
