// Package atomicfile writes files that appear whole or not at all, and that
// leave nothing behind for good when their writer is killed.
//
// A file has no name while it is written. Where the file system cannot do that,
// or other processes must open it, it has a hidden one, which a later writer
// in the same folder removes once it is a day old. Errors name no path, since
// the hidden one means nothing to the user.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	prefix, suffix = ".goipm-", ".part"
	abandonedAfter = 24 * time.Hour
	mostListed     = 4096 // a site's folder may hold a million logs
)

// File is a file that is still being written. Discard must follow its making.
type File struct {
	*os.File
	hidden string // its path; "" if it has none
}

// Create starts a file in folder, with perm less the umask.
func Create(folder string, perm fs.FileMode) (*File, error) {
	if file := createUnnamed(folder, perm); file != nil {
		return &File{File: file}, nil
	}
	return CreateNamed(folder, perm)
}

// CreateNamed starts a file that other processes can open by its Path.
func CreateNamed(folder string, perm fs.FileMode) (*File, error) {
	sweep(folder)
	path := hiddenPath(folder)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, Cause(err)
	}
	return &File{file, path}, nil
}

func hiddenPath(folder string) string {
	return filepath.Join(folder, fmt.Sprintf("%s%016x%s", prefix, rand.Uint64(), suffix))
}

// Path returns the file's hidden path, or "" if it has none.
func (f *File) Path() string { return f.hidden }

// Replace gives the file its name, in the place of any file that has it.
func (f *File) Replace(path string) error {
	if f.hidden == "" { // a link replaces nothing
		hidden := hiddenPath(filepath.Dir(path))
		if err := linkUnnamed(f.File, hidden); err != nil {
			return err
		}
		f.hidden = hidden
	}
	if err := f.close(); err != nil {
		return err
	}
	return Cause(os.Rename(f.hidden, path))
}

// Claim gives the file its name unless another has it. After fs.ErrExist it can be tried with another name.
func (f *File) Claim(path string) error {
	if f.hidden == "" {
		return linkUnnamed(f.File, path)
	}
	if err := f.close(); err != nil {
		return err
	}
	if err := os.Link(f.hidden, path); err == nil || errors.Is(err, fs.ErrExist) {
		return Cause(err)
	}
	// Without hard links, an empty file holds the name for a moment.
	holder, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Cause(err)
	}
	_ = holder.Close() // nothing was written
	if err = os.Rename(f.hidden, path); err != nil {
		_ = os.Remove(path)
	}
	return Cause(err)
}

// close comes before a file gets its name, since NFS reports a full disk only then.
func (f *File) close() error {
	if err := f.Close(); !errors.Is(err, fs.ErrClosed) {
		return Cause(err)
	}
	return nil
}

// Discard closes the file, and removes it unless it has been given its name.
func (f *File) Discard() {
	_ = f.Close()
	if f.hidden != "" {
		_ = os.Remove(f.hidden)
	}
}

// Write makes or replaces the file at path with what write writes. An error of write's own is returned as it is.
func Write(path string, perm fs.FileMode, write func(io.Writer) error) error {
	file, err := Create(filepath.Dir(path), perm)
	if err != nil {
		return err
	}
	defer file.Discard()
	buffer := bufio.NewWriter(file)
	if err := write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return file.Replace(path)
}

// Write implements io.Writer.
func (f *File) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	return n, Cause(err)
}

// Cause strips an error of the file system of its operation and its paths.
func Cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// RemoveAbandoned removes what was a File's Path, once its writer is known to be dead. Any other path stays.
func RemoveAbandoned(path string) { removeOlder(path, 0) }

func removeOlder(path string, age time.Duration) {
	if name := filepath.Base(path); !strings.HasPrefix(name, prefix) || !strings.HasSuffix(name, suffix) {
		return
	}
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || age > 0 && time.Since(info.ModTime()) < age {
		return
	}
	if status, ok := info.Sys().(*syscall.Stat_t); ok && int(status.Uid) == os.Geteuid() {
		_ = os.Remove(path) // another writer may have been first
	}
}

func sweep(folder string) {
	list, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer list.Close()
	names, _ := list.Readdirnames(mostListed)
	for _, name := range names {
		removeOlder(filepath.Join(folder, name), abandonedAfter)
	}
}
