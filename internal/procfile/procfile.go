// Package procfile reads the small files of /proc and /sys from inside a job.
// os.ReadFile would start Go's poller, whose descriptors the application may close.
package procfile

import (
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Open opens a file or folder for blocking reads.
func Open(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func with[T any](path string, use func(*os.File) (T, error)) (result T, err error) {
	file, err := Open(path)
	if err != nil {
		return result, err
	}
	defer func() { _ = file.Close() }()
	return use(file)
}

// Text returns a file's content without the space around it.
func Text(path string) (string, error) {
	content, err := with(path, func(file *os.File) ([]byte, error) { return io.ReadAll(file) })
	return strings.TrimSpace(string(content)), err
}

// Number returns the one whole number that a file holds.
func Number(path string) (int64, error) {
	text, err := Text(path)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(text, 0, 64)
}

// Names lists a folder, in no order.
func Names(folder string) ([]string, error) {
	return with(folder, func(file *os.File) ([]string, error) { return file.Readdirnames(-1) })
}
