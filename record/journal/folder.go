package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"goipm/record/event"
)

const folderExtension = ".ipm.trace"

// foldersOf returns where the trace of a log belongs. The second is for when another run's trace has the first name.
func foldersOf(log string, cookie uint64) [2]string {
	for _, extension := range []string{".gz", ".xml", ".ipm"} {
		log = strings.TrimSuffix(log, extension)
	}
	return [2]string{log + folderExtension, log + "." + FolderName(cookie)}
}

// NameAfter puts a run's trace beside its log, under the log's name. It replaces nothing, and leaves what it cannot move.
// All ranks and hosts may call it at once, whether or not they share the folder.
func NameAfter(log, folder string, cookie uint64) (err error) {
	for _, to := range foldersOf(log, cookie) {
		if err = os.Rename(folder, to); err == nil {
			return nil
		}
		if _, gone := os.Lstat(folder); errors.Is(gone, fs.ErrNotExist) {
			return nil // another rank was first
		}
		if holds(to, cookie) { // ranks that ran in other folders were first
			return join(folder, to)
		}
		if _, absent := os.Lstat(to); absent != nil {
			break
		}
	}
	return err
}

func join(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		failure := fs.ErrExist
		if _, absent := os.Lstat(target); absent != nil {
			failure = os.Rename(source, target)
		}
		if _, gone := os.Lstat(source); failure != nil && gone == nil {
			return fmt.Errorf("moving %s: %w", source, failure)
		}
	}
	_ = os.Remove(from) // only if it is empty
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Find returns the folder of a run's trace. named is what the log calls it, which was its name while the job ran.
// A trace or a log that was renamed since is known by the cookie. If there is none, Find returns where it belongs.
func Find(log, named string, cookie uint64) string {
	beside := filepath.Dir(log)
	asNamed := named
	if !filepath.IsAbs(named) {
		asNamed = filepath.Join(beside, named)
	}
	own := foldersOf(log, cookie)
	for _, folder := range own {
		if holds(folder, cookie) {
			return folder
		}
	}
	if _, err := os.Stat(asNamed); err == nil || named != FolderName(cookie) {
		return asNamed
	}
	entries, _ := os.ReadDir(beside) // as far as it can be read
	for _, entry := range entries {
		if folder := filepath.Join(beside, entry.Name()); strings.HasSuffix(folder, folderExtension) && holds(folder, cookie) {
			return folder
		}
	}
	return own[0]
}

// holds reports whether a folder has journals of the run, going by the first that can be read.
func holds(folder string, cookie uint64) bool {
	const tried = 16
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return false
	}
	list, err := os.Open(folder)
	if err != nil {
		return false
	}
	defer func() { _ = list.Close() }()
	entries, _ := list.ReadDir(tried)
	for _, entry := range entries {
		if found, ok := cookieOf(filepath.Join(folder, entry.Name())); ok {
			return found == cookie
		}
	}
	return false
}

func cookieOf(path string) (uint64, bool) {
	const start = 4 << 10 // holds the first description
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer func() { _ = file.Close() }()
	index, err := Scan(io.NewSectionReader(file, 0, start), func(*event.Event) {})
	if err != nil {
		return 0, false
	}
	return index.Cookie, true
}
