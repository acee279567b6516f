package trace

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	// The journals leave this much of a disk, or a tenth of a small one, to the application and the log.
	spareDisk = 1 << 30
	// The description at a journal's end has this much of the limit, or a quarter of a small one.
	spareLimit = 1 << 20
	// When the disk is full all the same, as under a quota, a journal gives back this many of its last writes.
	refund = 64
)

// file is a journal on disk. It holds a bare descriptor: an os.File would close
// the number when it is collected, and by then it may be the application's.
type file struct {
	path          string
	descriptor    int
	device, inode uint64
	size, limit   int64
	ends          []int64 // the size after each of the last writes
	ranks         int64
	allowance     int64 // what may be written before the disk's free space is looked at again
}

var errDiskFull = errors.New("its disk is nearly full; set IPM_LOGDIR to a folder with more room")

func create(path string, limit, ranks int64, start []byte) (*file, error) {
	f := &file{path: path, limit: limit, ranks: max(ranks, 1)}
	folder := filepath.Dir(path)
	err := os.Mkdir(folder, 0o777)
	if err == nil || errors.Is(err, os.ErrExist) {
		err = f.open(unix.O_CREAT | unix.O_EXCL)
	}
	if err != nil {
		if inner := errors.Unwrap(err); inner != nil {
			err = inner
		}
		return nil, fmt.Errorf("cannot write in %s: %w; set IPM_LOGDIR to a folder that can be written", filepath.Dir(folder), err)
	}
	if err := f.append(start); err != nil {
		_, _, _ = unix.Close(f.descriptor), os.Remove(path), os.Remove(folder) // nothing of worth is in them
		return nil, err
	}
	return f, nil
}

func (f *file) open(flags int) error {
	low, err := unix.Open(f.path, flags|unix.O_WRONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0o666)
	if err != nil {
		return err
	}
	f.descriptor = low
	// An application that has closed its stdout must not print into the journal, nor miss the lowest free number.
	const aside = 200
	if high, err := unix.FcntlInt(uintptr(low), unix.F_DUPFD_CLOEXEC, aside); err == nil {
		f.descriptor, _ = high, unix.Close(low)
	}
	f.device, f.inode = f.identity()
	return nil
}

func (f *file) identity() (device, inode uint64) {
	var status unix.Stat_t
	if unix.Fstat(f.descriptor, &status) != nil {
		return 0, 0
	}
	return uint64(status.Dev), status.Ino //nolint:unconvert // narrower on darwin
}

func (f *file) isOurs() bool {
	device, inode := f.identity()
	return inode != 0 && device == f.device && inode == f.inode
}

// room is how many more bytes of events fit under the limit.
func (f *file) room() int64 { return f.limit - min(spareLimit, f.limit/4) - f.size }

// append writes whole chunks, or nothing. Its error says why for a user.
func (f *file) append(chunks []byte) error {
	size := int64(len(chunks))
	if size > f.room() {
		return f.limitReached()
	}
	if most := fileSizeLimit(); f.size+size > most-min(spareLimit, most/4) {
		return errFileSize
	}
	if f.allowance -= size; f.allowance < 0 {
		free := f.freeSpace()
		if free < size {
			return errDiskFull
		}
		f.allowance = free / 4 / f.ranks
	}
	return f.write(chunks)
}

var errFileSize = errors.New("a journal has reached the largest size that a file may have; raise ulimit -f")

func (f *file) limitReached() error {
	return fmt.Errorf("a journal has reached its limit of %d bytes; raise IPM_TRACE_LIMIT, or trace a shorter run", f.limit)
}

// fileSizeLimit is the size past which a write raises SIGXFSZ, which would end the job.
func fileSizeLimit() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) != nil {
		return math.MaxInt64
	}
	return int64(min(limit.Cur, math.MaxInt64))
}

func (f *file) freeSpace() int64 {
	var disk unix.Statfs_t
	if unix.Statfs(filepath.Dir(f.path), &disk) != nil || disk.Blocks == 0 {
		return spareDisk // the write will tell
	}
	block := uint64(disk.Bsize)
	return int64(disk.Bavail*block) - int64(min(spareDisk, disk.Blocks*block/10))
}

func (f *file) write(chunks []byte) error {
	if !f.isOurs() { // the application has closed the descriptor, and may have a file of its own there
		if err := f.open(0); err != nil {
			return fmt.Errorf("the program closed the journal, and it cannot be opened again: %w", err)
		}
	}
	for done := 0; done < len(chunks); {
		n, err := unix.Pwrite(f.descriptor, chunks[done:], f.size+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return f.retreat(err)
		case n == 0:
			return f.retreat(unix.ENOSPC)
		default:
			done += n
		}
	}
	f.size += int64(len(chunks))
	if len(f.ends) > refund {
		f.ends = append(f.ends[:0], f.ends[1:]...)
	}
	f.ends = append(f.ends, f.size)
	return nil
}

func (f *file) retreat(cause error) error {
	full := errors.Is(cause, unix.ENOSPC) || errors.Is(cause, unix.EDQUOT)
	if full && len(f.ends) > 0 {
		f.size, f.ends = f.ends[0], f.ends[:1]
	}
	_ = unix.Ftruncate(f.descriptor, f.size) // a reader stops at a torn chunk in any case
	if full {
		return fmt.Errorf("writing the journal: %w; set IPM_LOGDIR to a folder with more room", cause)
	}
	return fmt.Errorf("writing the journal: %w", cause)
}

// finish writes the journal's last chunk and closes it.
func (f *file) finish(last []byte) (err error) {
	switch size := f.size + int64(len(last)); {
	case size > f.limit:
		err = f.limitReached()
	case size > fileSizeLimit():
		err = errFileSize
	default:
		err = f.write(last)
	}
	if f.isOurs() {
		if closing := unix.Close(f.descriptor); closing != nil && err == nil { // NFS reports a full disk only now
			err = fmt.Errorf("closing the journal: %w", closing)
		}
	}
	return err
}
