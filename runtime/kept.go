package runtime

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"goipm/report/profile"
)

// mostKeptBytes is of address space. No page is read unless its file is deleted.
const mostKeptBytes = 256 << 20

// keptFiles lets the end of the job read binaries that were deleted or rebuilt while it ran. A library is kept as a
// mapping, since applications close the descriptors that they do not know.
type keptFiles struct {
	wanted     bool // this rank is likely to name the job's sites
	identities map[Object]profile.Object
	executable profile.Object
	libraries  map[Object]keptFile
	bytes      int64
}

type keptFile struct {
	info    os.FileInfo
	content []byte
}

// worthKeeping leaves out the system's libraries and our own, which nobody rebuilds under a job.
func worthKeeping(path string) bool {
	return filepath.IsAbs(path) && !strings.HasPrefix(path, "/usr/lib") && !strings.HasPrefix(path, "/lib") &&
		filepath.Base(filepath.Dir(path)) != "goipm" && !strings.HasPrefix(filepath.Base(path), "libgoipm.")
}

func (k *keptFiles) add(object Object, identity profile.Object, source string, own bool) {
	if k.identities == nil {
		k.identities, k.libraries = map[Object]profile.Object{}, map[Object]keptFile{}
	}
	if k.identities[object] = identity; source == ownExecutable {
		k.executable = identity
		return
	}
	var limit unix.Rlimit
	if !k.wanted || !own || !worthKeeping(source) || unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur != unix.RLIM_INFINITY {
		return
	}
	file, err := os.OpenFile(source, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close() //nolint:errcheck // it was only read
	info, err := file.Stat()
	if err != nil || k.bytes+info.Size() > mostKeptBytes {
		return
	}
	// Without access it is no part of the program's image, and mlockall does not read it in.
	if content, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_NONE, unix.MAP_SHARED); err == nil {
		k.libraries[object], k.bytes = keptFile{info, content}, k.bytes+info.Size()
	}
}

// release lets go of a library that was unloaded. On NFS its folder could not be removed otherwise.
func (k *keptFiles) release(object Object) {
	if kept, ok := k.libraries[object]; ok {
		_ = unix.Munmap(kept.content)
		delete(k.libraries, object)
		k.bytes -= kept.info.Size()
	}
}

// lost calls use with the kept files of those objects among the places whose paths no longer lead to them.
func (k *keptFiles) lost(places map[profile.SiteKey]*profile.Place, use func(map[profile.Object]io.ReaderAt)) {
	named := map[profile.Object]bool{}
	for _, place := range places {
		named[place.Object] = true
	}
	isLost := func(object profile.Object, kept os.FileInfo) bool {
		now, err := os.Stat(object.Path)
		return err != nil || !os.SameFile(now, kept)
	}
	files := map[profile.Object]io.ReaderAt{}
	if info, err := os.Stat(ownExecutable); err == nil && named[k.executable] && isLost(k.executable, info) {
		if file, err := os.Open(ownExecutable); err == nil {
			defer file.Close() //nolint:errcheck // it was only read
			files[k.executable] = file
		}
	}
	for object, kept := range k.libraries {
		if identity := k.identities[object]; named[identity] && isLost(identity, kept.info) && unix.Mprotect(kept.content, unix.PROT_READ) == nil {
			files[identity] = bytes.NewReader(kept.content)
		}
	}
	if len(files) > 0 {
		use(files)
	}
}
