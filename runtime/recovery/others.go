package recovery

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// mostGlanced bounds the names that Others reads of one folder.
const mostGlanced = 4096

// Other is a folder in which another user has state.
type Other struct {
	Folder string
	User   int
}

// Others returns the state of other users that Find passes over in the given folders. If none is given, it looks in
// this user's Folders and in those that are named alike for other users. It opens nothing but folders.
func Others(folders []string, getenv func(string) string) (others []Other) {
	var theirs []string
	if len(folders) == 0 {
		folders = Folders(getenv)
		words := strconv.Itoa(os.Geteuid())
		if name := getenv("USER"); name != "" {
			words += "|" + regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
		}
		own := regexp.MustCompile(`(^|[^[:alnum:]])(` + words + `)($|[^[:alnum:]])`)
		for _, folder := range folders {
			alike, _ := filepath.Glob(own.ReplaceAllString(folder, "$1*$3")) // a path that is no pattern has none
			theirs = append(theirs, slices.DeleteFunc(alike, func(path string) bool { return path == folder })...)
		}
	}
	for _, folder := range folders {
		if info, err := os.Stat(folder); err == nil && info.Mode().Perm()&0o002 != 0 {
			theirs = append(theirs, folder+"/")
		}
	}
	for _, folder := range theirs {
		others = glance(others, folder, 1)
	}
	return others
}

func glance(others []Other, folder string, depth int) []Other {
	list, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return others
	}
	defer list.Close() //nolint:errcheck // it was only read
	entries, _ := list.ReadDir(mostGlanced)
	for _, entry := range entries {
		if entry.IsDir() && depth > 0 {
			others = glance(others, filepath.Join(folder, entry.Name()), depth-1)
		} else if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), Suffix) {
			if info, err := entry.Info(); err == nil && owner(info) != os.Geteuid() {
				if other := (Other{filepath.Clean(folder), owner(info)}); !slices.Contains(others, other) {
					others = append(others, other)
				}
			}
		}
	}
	return others
}
