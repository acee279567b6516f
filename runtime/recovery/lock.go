package recovery

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	lockPoll      = 100 * time.Millisecond
	lockHeartbeat = 2 * time.Second
	lockAbandoned = 90 * time.Second // longer than NFS caches a file's times
)

// hash gives side files names of a fixed length, whatever the log is called.
func hash(words ...string) uint64 { return xxhash.Sum64String(strings.Join(words, "\x00")) }

// lock makes a folder, which is atomic on every shared file system, as flock is
// not. The holder keeps touching it, so that others can tell if it was killed.
func lock(path string) (unlock func(), err error) {
	var stamp time.Time
	changed := time.Now()
	for {
		if err = os.Mkdir(path, 0o700); !errors.Is(err, fs.ErrExist) {
			break
		}
		if info, err := os.Lstat(path); err == nil && !info.ModTime().Equal(stamp) {
			stamp, changed = info.ModTime(), time.Now()
		} else if time.Since(changed) > lockAbandoned {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			changed = time.Now()
		}
		time.Sleep(lockPoll)
	}
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		for beats := time.Tick(lockHeartbeat); ; {
			select {
			case <-done:
				return
			case now := <-beats:
				_ = os.Chtimes(path, now, now) // the next beat may get through
			}
		}
	}()
	return func() {
		done <- struct{}{}
		_ = os.Remove(path) // one that stays is taken for abandoned
	}, nil
}
