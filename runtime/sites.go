package runtime

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// Object is an executable or library as it lies in memory.
type Object struct {
	Path             string // "" for the executable
	BuildID          string
	Bias, Start, End uint64
}

type notedObject struct {
	Path             []byte
	BuildID          string
	Bias, Start, End uint64
	Size, Modified   int64 `json:",omitempty"`
}

const (
	// A program may load and drop libraries without end.
	mostObjects = 2048
	// longestText cuts the function and file of a named site, which generated code chooses freely.
	longestText = 256
)

type objectNotes struct {
	sync.Mutex
	noted map[Object]bool // true once a later object that was not noted has taken its place
}

// displace notes a nameless twin of each noted object that object lies over, which keeps its addresses from being named.
func (r *Runtime) displace(object Object) {
	r.Warn("too many libraries were loaded; call sites in the later ones, and in those whose place they took, are unknown")
	for old, displaced := range r.objects.noted {
		if !displaced && old.Start < object.End && object.Start < old.End {
			r.objects.noted[old] = true
			r.state.Note(objectNote, notedObject{Start: old.Start, End: old.End})
		}
	}
}

func (r *Runtime) noteObjects() {
	r.objects.Lock()
	defer r.objects.Unlock()
	if r.objects.noted == nil {
		r.objects.noted = map[Object]bool{}
	}
	for _, object := range r.host.Objects() {
		if _, noted := r.objects.noted[object]; noted {
			continue
		}
		if len(r.objects.noted) == mostObjects {
			r.displace(object)
			continue
		}
		r.objects.noted[object] = false
		path := object.Path
		if path == "" {
			path, _ = os.Readlink("/proc/self/exe")
		} else if strings.Contains(path, "/") { // the vDSO has a name, but no file
			path, _ = filepath.Abs(path)
		}
		note := notedObject{Path: []byte(path), BuildID: object.BuildID, Bias: object.Bias, Start: object.Start, End: object.End}
		if object.BuildID == "" {
			if file, err := os.Stat(path); err == nil {
				note.Size, note.Modified = file.Size(), file.ModTime().Unix()
			}
		}
		r.state.Note(objectNote, note)
	}
}

type namedSite struct {
	Number uint64
	Source profile.Source
}

// NameSite returns the site that stands for a place without an address, or 0 if there are too many.
func (r *Runtime) NameSite(source profile.Source) uint64 {
	source.Function, source.File = source.Function[:min(len(source.Function), longestText)], source.File[max(len(source.File)-longestText, 0):]
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sites+1 >= event.NamedSites || !r.state.Note(siteNote, namedSite{r.sites + 1, source}) {
		return 0
	}
	r.sites++
	return r.sites
}

// siteIndex fills a rank's Sites and Objects with those that are asked for.
type siteIndex struct {
	rank    *profile.Rank
	loaded  []notedObject
	named   map[uint64]profile.Source
	sites   map[uint64]int
	objects map[profile.Object]int
}

func newSiteIndex(state *statefile.State, rank *profile.Rank) *siteIndex {
	index := &siteIndex{
		rank: rank, loaded: statefile.Notes[notedObject](state, objectNote),
		named: map[uint64]profile.Source{}, sites: map[uint64]int{0: 0}, objects: map[profile.Object]int{},
	}
	for _, site := range statefile.Notes[namedSite](state, siteNote) {
		index.named[site.Number] = site.Source
	}
	rank.Sites = []profile.Site{{Object: -1}}
	return index
}

func (x *siteIndex) site(address uint64) int {
	number, known := x.sites[address]
	if known {
		return number
	}
	if len(x.sites) >= profile.MaxPlaces {
		x.rank.Warn("there were too many different sites; the rest count as the unknown site")
		return 0
	}
	if site, ok := x.locate(address); ok {
		number = len(x.rank.Sites)
		x.rank.Sites = append(x.rank.Sites, site)
	}
	x.sites[address] = number
	return number
}

func (x *siteIndex) locate(address uint64) (profile.Site, bool) {
	if source, ok := x.named[address]; ok {
		return profile.Site{Object: -1, Source: source}, true
	}
	var home *notedObject
	for i := range x.loaded {
		if object := &x.loaded[i]; object.Start <= address && address < object.End {
			if home != nil {
				return profile.Site{}, false // one library took another's place, and either may be meant
			}
			home = object
		}
	}
	if home == nil {
		return profile.Site{}, false
	}
	object := profile.Object{Path: string(home.Path), BuildID: home.BuildID, Size: home.Size, Modified: home.Modified}
	number, known := x.objects[object]
	if !known {
		number = len(x.rank.Objects)
		x.objects[object] = number
		x.rank.Objects = append(x.rank.Objects, object)
	}
	return profile.Site{Object: number, Address: address - home.Bias}, true
}

// gpuRuntime names the GPU runtime that the process has loaded, if any. The
// driver's own library is no sign, since a GPU-aware MPI loads it in every job.
func (x *siteIndex) gpuRuntime() string {
	runtimes := []struct{ library, name string }{
		{"libcudart.", "CUDA"}, {"libcublas.", "CUDA"}, {"libnvidia-ptxjitcompiler.", "CUDA"}, {"libamdhip64.", "HIP"},
		{"libsycl.", "SYCL"}, {"libomptarget.", "OpenMP offload"}, {"libgomp-plugin-", "OpenMP offload"}, {"libaccdevice.", "OpenACC"},
	}
	for _, object := range x.loaded {
		for _, runtime := range runtimes {
			if strings.HasPrefix(filepath.Base(string(object.Path)), runtime.library) {
				return runtime.name
			}
		}
	}
	return ""
}
