package gather

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
)

var errTooLarge = errors.New("it is larger than ulimit -f allows")

// fileSizeLimit is asked before writing, since a write past it raises SIGXFSZ, which kills the job.
func fileSizeLimit() int64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) != nil {
		return math.MaxInt64
	}
	return int64(min(limit.Cur, math.MaxInt64))
}

// draft is a log under its temporary name.
type draft struct {
	file *os.File
	path string
	size int64
}

// createNew leaves the permissions to the umask. It does without os.OpenFile,
// which would start Go's poller and leave its descriptors in the job.
func createNew(path string) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, 0o666)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return nil, err
		}
	}
}

func createDraft(name logName) (*draft, error) {
	path := filepath.Join(name.folder, fmt.Sprintf(".goipm-%016x.part", rand.Uint64()))
	file, err := createNew(path)
	if err != nil {
		return nil, err
	}
	return &draft{file: file, path: path}, nil
}

func (d *draft) append(data []byte) error {
	if d.size+int64(len(data)) > fileSizeLimit() {
		return errTooLarge
	}
	n, err := d.file.WriteAt(data, d.size)
	d.size += int64(n)
	return err
}

// publish gives the log the first of its names that is free.
func (d *draft) publish(name logName) (string, error) {
	if err := d.file.Close(); err != nil {
		return "", err
	}
	for taken := 0; ; taken++ {
		if err := claim(d.path, name.path(taken)); err == nil {
			return name.path(taken), nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

// claim gives a file a name unless another has it.
func claim(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Without hard links, an empty file holds the name for a moment.
	holder, err := createNew(to)
	if err != nil {
		return err
	}
	_ = holder.Close() // nothing was written
	if err = os.Rename(from, to); err != nil {
		_ = os.Remove(to)
	}
	return err
}

// discard removes the temporary name, whether or not the log was published.
func (d *draft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.path)
}

// cause strips an error of the temporary name, which means nothing to the user.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
