package recovery

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"goipm/runtime/gather"
)

// findLog returns the run's log if it has one, or else the first of its names that is free.
func (d *delivery) findLog() (path string, exists bool, err error) {
	if d.settings.OutFile == "" {
		if path = d.namedElsewhere(); path != "" {
			return path, true, nil
		}
	}
	for taken := 0; ; taken++ {
		path = gather.LogPath(&d.job.Job, d.settings, taken)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			return path, false, nil
		} else if err != nil || d.isLog(path) {
			return path, true, err
		}
	}
}

// namedElsewhere looks for a log that another host has named, whose ranks may have started in another second, or have run another program.
func (d *delivery) namedElsewhere() string {
	folder, err := os.OpenFile(d.folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return ""
	}
	defer folder.Close() //nolint:errcheck // it was only read
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(1024) // a site's folder may hold a million logs
		for _, name := range names {
			if _, rest, ok := strings.Cut(name, "."+d.job.Cookie); ok && !strings.Contains(rest, ".rank") && d.isLog(filepath.Join(d.folder, name)) {
				return filepath.Join(d.folder, name)
			}
		}
	}
	return ""
}

// isLog reports whether path is a plain file of this user's with a log of the run.
func (d *delivery) isLog(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && owner(info) == os.Geteuid() && checkOwner(path, d.job.Cookie) == nil
}

// isFinished reports whether the run wrote this log itself, and was killed before it had removed its state.
func (d *delivery) isFinished(log string) bool {
	ranks := 0
	for r, err := range Ranks(log) {
		if err != nil || r.Unfinished || len(r.Pending) > 0 {
			return false
		}
		ranks++
	}
	return ranks >= d.job.Size
}
