package gather

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"syscall"

	"goipm/internal/atomicfile"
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

// FileWriter writes to a file that is open.
type FileWriter interface {
	// WriteFile returns once the data have reached the file system's server.
	WriteFile(file *os.File, offset int64, data []byte) error
}

type plainWriter struct{}

func (plainWriter) WriteFile(file *os.File, offset int64, data []byte) error {
	_, err := file.WriteAt(data, offset)
	return err
}

// draft is a log that does not have its name yet.
type draft struct {
	*atomicfile.File
	writer FileWriter
	size   int64
}

// createDraft leaves the permissions to the umask.
func createDraft(folder string, shared bool, options *Options) (*draft, error) {
	create := atomicfile.Create
	if shared {
		create = atomicfile.CreateNamed
	}
	file, err := create(folder, 0o666)
	if err != nil {
		return nil, err
	}
	if file.Path() != "" && options.Drafted != nil {
		options.Drafted(file.Path())
	}
	return &draft{File: file, writer: cmp.Or(options.Writer, FileWriter(plainWriter{}))}, nil
}

func (d *draft) writeAt(offset int64, data []byte) error {
	if offset+int64(len(data)) > fileSizeLimit() {
		return errTooLarge
	}
	return d.writer.WriteFile(d.File.File, offset, data)
}

// publish gives the log the first of its names that is free.
func (d *draft) publish(name logName) (string, error) {
	for taken := 0; ; taken++ {
		if err := d.Claim(name.path(taken)); err == nil {
			return name.path(taken), nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}
