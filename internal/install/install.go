// Package install finds the parts of an installation relative to the goipm
// executable, so that the tree can be moved.
package install

import (
	"fmt"
	"os"
	"path/filepath"
)

// LibraryName is the file that is preloaded.
const LibraryName = "libgoipm.so"

// Library returns the absolute path of the libgoipm.so that belongs to the
// running goipm. The core and the MPI shims are in the folder goipm beside it.
func Library() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find %s, since the path of goipm itself is unknown: %w", LibraryName, err)
	}
	return LibraryOf(executable)
}

// LibraryOf is Library for the goipm at the given path, which may be a link.
func LibraryOf(executable string) (string, error) {
	if resolved, err := filepath.EvalSymlinks(executable); err == nil {
		executable = resolved
	}
	prefix, err := filepath.Abs(filepath.Dir(filepath.Dir(executable)))
	if err != nil {
		return "", err
	}
	for _, folder := range []string{"lib", "lib64"} {
		library := filepath.Join(prefix, folder, LibraryName)
		if info, err := os.Stat(library); err == nil && info.Mode().IsRegular() {
			return library, nil
		}
	}
	return "", fmt.Errorf("there is no %s in %s: build it with make, or install both parts with make install PREFIX=DIR",
		LibraryName, filepath.Join(prefix, "lib"))
}
