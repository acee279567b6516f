package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"goipm/internal/atomicfile"
	"goipm/internal/fold"
	"goipm/runtime"
	"goipm/runtime/config"
)

const (
	hurriedSymbols = 2 * time.Second
	mostTries      = 10 // at a step that another host can undo
)

// ErrNoLogWanted is Deliver's error for a run with IPM_LOG=none.
var ErrNoLogWanted = errors.New("it had IPM_LOG=none")

// Delivery is what came of Deliver.
type Delivery struct {
	Saved    []File
	Problems []error // each is a rank that is not among the saved
	Log      string  // "" if another host is writing it
	Parts    string  // the folder in which ranks await that
}

// Deliver adds the ranks of a run that is over to the log that it would have written, and removes their state. It sets
// the process's umask to the run's.
//
// All hosts may do so at once, and none waits for another. Each leaves a part in a folder beside the log. One that finds
// that folder unlocked merges the parts, and looks for more once it has unlocked it, so that none is left behind.
func Deliver(job *Job) (result Delivery, err error) {
	origin, _, err := readOrigin(job.Files[0].Path)
	switch {
	case err != nil:
		return result, err
	case origin.Settings == nil || !filepath.IsAbs(origin.Settings.LogDir):
		return result, errors.New("its state does not say where the log belongs; goipm recover can write it")
	case origin.Settings.Log == "none":
		return result, ErrNoLogWanted
	}
	syscall.Umask(origin.Umask)
	d := newDelivery(job, origin)
	if result, err = d.leavePart(); err != nil {
		return result, fmt.Errorf("cannot write in %s: %w; goipm recover can still write the log", d.folder, atomicfile.Cause(err))
	}
	for _, file := range result.Saved {
		if file.removeDraft(); !file.Running {
			_ = os.Remove(file.Path) // the user's next job would
		}
	}
	result.Parts = d.parts
	if result.Log, err = d.mergeAll(); err != nil {
		return result, fmt.Errorf("its ranks stay in %s: %w", d.parts, err)
	}
	return result, nil
}

type delivery struct {
	job           *Job
	settings      config.Config
	folder, parts string
	options       mergeOptions
}

func newDelivery(job *Job, origin runtime.Origin) *delivery {
	for i := range job.Files {
		job.Files[i].doomed = true
	}
	folder, _ := origin.Settings.LogPlace()
	return &delivery{
		job: job, settings: *origin.Settings, folder: folder, parts: filepath.Join(folder, "goipm-"+job.Cookie+".parts"),
		options: mergeOptions{
			limit: fold.LogLimit(job.Files[0].logLimit(), job.Size), symbols: hurriedSymbols,
			terse: origin.Settings.Log == "terse", over: time.Now(),
		},
	}
}

// leavePart starts again if a host that has finished removes the empty folder meanwhile.
func (d *delivery) leavePart() (result Delivery, err error) {
	for range mostTries {
		if err = os.Mkdir(d.parts, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			break
		}
		var info fs.FileInfo
		if info, err = os.Lstat(d.parts); err != nil {
			continue
		}
		if !info.IsDir() || owner(info) != os.Geteuid() {
			return result, fmt.Errorf("%s is not a folder of this user's", filepath.Base(d.parts))
		}
		part := filepath.Join(d.parts, fmt.Sprintf("rank%d-%08x.part", d.job.Files[0].Rank(), rand.Uint32()))
		if result.Saved, result.Problems, err = writePart(d.job, part, time.Time{}); err == nil {
			break
		}
		result.Saved = nil
	}
	return result, err
}

func (d *delivery) waiting() (parts []string) {
	entries, _ := os.ReadDir(d.parts) // it is gone once all are merged
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), "rank") {
			parts = append(parts, filepath.Join(d.parts, entry.Name()))
		}
	}
	return parts
}

// mergeAll returns "" if it has left all the merging to another host.
func (d *delivery) mergeAll() (log string, err error) {
	defer syscall.Rmdir(d.parts) //nolint:errcheck // another host may be using it
	lock := filepath.Join(d.parts, ".lock")
	for len(d.waiting()) > 0 {
		if err := os.Mkdir(lock, 0o700); errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return log, err
		}
		if parts := d.waiting(); len(parts) > 0 {
			log, err = d.merge(parts)
		}
		if err = cmp.Or(err, os.Remove(lock)); err != nil {
			return log, err
		}
	}
	return log, nil
}

func (d *delivery) merge(parts []string) (log string, err error) {
	for range mostTries { // another run may take the name first
		var exists bool
		if log, exists, err = d.findLog(); err != nil {
			return "", err
		}
		if exists && d.isFinished(log) {
			break
		}
		sources, write := parts, create
		if exists {
			sources, write = slices.Concat([]string{log}, parts), replace
		}
		err = write(log, func(out io.Writer) error { return merge(out, sources, d.folder, d.options) })
		if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	if err != nil {
		return "", err
	}
	nameTrace(d.job, log)
	for _, part := range parts {
		err = cmp.Or(err, os.Remove(part))
	}
	return log, err
}
