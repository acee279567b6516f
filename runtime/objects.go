package runtime

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"goipm/internal/procfile"
	"goipm/report/profile"
)

// Object is an executable or library as it lies in memory.
type Object struct {
	Path             string // "" for the executable
	BuildID          string
	Bias, Start, End uint64
}

type notedObject struct {
	Path                          []byte
	BuildID                       string
	Bias, Start, End              uint64
	Size, Modified, ModifiedNanos int64 `json:",omitempty"`
}

func (o *notedObject) file() profile.Object {
	return profile.Object{Path: string(o.Path), BuildID: o.BuildID, Size: o.Size, Modified: o.Modified, ModifiedNanos: o.ModifiedNanos}
}

const (
	// A program may load and drop libraries without end.
	mostObjects = 2048
	// ownExecutable leads to the file that runs, also after it has been deleted.
	ownExecutable = "/proc/self/exe"
	// deletedMark is what the kernel adds to the path of a file that is no longer there.
	deletedMark = " (deleted)"
)

type objectNotes struct {
	sync.Mutex
	noted map[Object]presence
	// vacated has the unloaded objects whose place was not kept empty.
	vacated map[Object]bool
	files   keptFiles
}

type presence struct {
	displaced bool // a later object that was not noted has taken its place
	gone      bool
}

func executablePath() string {
	path, _ := os.Readlink(ownExecutable)
	return strings.TrimSuffix(path, deletedMark)
}

// displace notes a nameless twin of each noted object that object lies over, which keeps its addresses from being named.
func (r *Runtime) displace(object Object) {
	r.Warn("too many libraries were loaded; call sites in the later ones, and in those whose place they took, are unknown")
	for old, was := range r.objects.noted {
		if !was.displaced && old.Start < object.End && object.Start < old.End {
			r.objects.noted[old] = presence{displaced: true, gone: true}
			r.state.Note(objectNote, notedObject{Start: old.Start, End: old.End})
		}
	}
}

// NoteObjects records the objects that were loaded since it was last called, so that their addresses can be named later.
func (r *Runtime) NoteObjects() { r.noteObjects(true) }

// noteObjects keeps the new objects' files at hand if they may be the program's own.
func (r *Runtime) noteObjects(own bool) {
	r.objects.Lock()
	defer r.objects.Unlock()
	objects := r.host.Objects()
	if objects == nil {
		return
	}
	if r.objects.noted == nil {
		r.objects.noted, r.objects.vacated = map[Object]presence{}, map[Object]bool{}
	}
	mappings := sync.OnceValue(func() string {
		text, _ := procfile.Text("/proc/self/maps")
		return text
	})
	loaded := make(map[Object]bool, len(objects))
	for _, object := range objects {
		loaded[object] = true
		was, noted := r.objects.noted[object]
		if noted && (!was.gone || object.BuildID != "") { // without one, it may be another file of the same name
			continue
		}
		if !noted && len(r.objects.noted) == mostObjects {
			r.displace(object)
			continue
		}
		note, source := identify(object, mappings)
		if noted && (was.displaced || r.objects.files.identities[object] == note.file()) {
			r.objects.noted[object] = presence{displaced: was.displaced}
			continue
		}
		r.objects.noted[object] = presence{displaced: noted}
		r.state.Note(objectNote, note)
		r.objects.files.add(object, note.file(), source, own)
	}
	for object, was := range r.objects.noted {
		if !loaded[object] && !was.gone {
			if access, _ := mappedAt(mappings(), object.Start); access != "---p" && !r.objects.vacated[object] { // as dlclose leaves it
				r.objects.vacated[object] = true
				r.state.Note(vacatedNote, notedObject{Start: object.Start, End: object.End})
			}
			r.objects.noted[object] = presence{displaced: was.displaced, gone: true}
			r.objects.files.release(object)
		}
	}
}

// identify also returns a path that leads to the object's very file, as far as is known, or "".
func identify(object Object, mappings func() string) (note notedObject, source string) {
	path := object.Path
	switch {
	case path == "":
		path, source = executablePath(), ownExecutable
	case !strings.Contains(path, "/"): // the vDSO has a name, but no file
	case filepath.IsAbs(path) && object.BuildID != "":
		source = path
	default: // since it was loaded, the program may have changed its folder, and the file may have been replaced
		_, mapped := mappedAt(mappings(), object.Start)
		mapped, deleted := strings.CutSuffix(mapped, deletedMark)
		if mapped != "" && !filepath.IsAbs(path) {
			path = mapped
		}
		if path, _ = filepath.Abs(path); !deleted {
			source = mapped
		}
	}
	note = notedObject{Path: []byte(path), BuildID: object.BuildID, Bias: object.Bias, Start: object.Start, End: object.End}
	if object.BuildID == "" {
		if file, err := os.Stat(source); err == nil {
			note.Size, note.Modified, note.ModifiedNanos = file.Size(), file.ModTime().Unix(), int64(file.ModTime().Nanosecond())
		}
	}
	return note, source
}

// mappedAt returns what /proc/PID/maps says of an address: its permissions, and its file or "".
func mappedAt(mappings string, address uint64) (access, path string) {
	for line := range strings.Lines(mappings) {
		from, rest, _ := strings.Cut(line, "-")
		to, rest, _ := strings.Cut(rest, " ")
		start, _ := strconv.ParseUint(from, 16, 64)
		end, _ := strconv.ParseUint(to, 16, 64)
		if start <= address && address < end {
			if slash := strings.IndexByte(rest, '/'); slash >= 0 {
				path = strings.TrimSuffix(rest[slash:], "\n")
			}
			access, _, _ = strings.Cut(rest, " ")
			break
		}
	}
	return access, path
}

// forgetNamesakes leaves no file to be read for objects that only their path names, where two files have had that
// path. A profile would take their sites for the same.
func forgetNamesakes(objects []notedObject) {
	first, twice := map[string]profile.Object{}, map[string]bool{}
	for i := range objects {
		if file := objects[i].file(); file.BuildID == "" {
			if known, ok := first[file.Path]; !ok {
				first[file.Path] = file
			} else if known != file {
				twice[file.Path] = true
			}
		}
	}
	for i := range objects {
		if o := &objects[i]; o.BuildID == "" && twice[string(o.Path)] {
			o.Size, o.Modified, o.ModifiedNanos = 0, 0, 0
		}
	}
}
