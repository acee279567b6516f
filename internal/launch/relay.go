package launch

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// OutputVariable names a folder with the files 1 and 2, to which cshim/base/say.c appends
// what it would have written to those descriptors.
const OutputVariable = "IPM_RUN_OUTPUT"

// relay prints for the command's processes, whose own streams may be what their parents parse.
type relay struct {
	folder         string
	stdout, stderr *os.File
	stop, stopped  chan struct{}
}

func startRelay() (*relay, error) {
	folder, err := os.MkdirTemp("", "goipm-run-")
	if err != nil {
		return nil, err
	}
	r := &relay{stop: make(chan struct{}), stopped: make(chan struct{})}
	var failures [3]error
	r.folder, failures[0] = filepath.Abs(folder)
	r.stdout, failures[1] = os.Create(filepath.Join(folder, "1"))
	r.stderr, failures[2] = os.Create(filepath.Join(folder, "2"))
	if err := errors.Join(failures[:]...); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	// A reader that has gone must not end us before the command. Ignoring the signal would be inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go r.follow()
	return r, nil
}

// follow passes on stderr as it comes, since a message may be about a run of hours.
func (r *relay) follow() {
	defer close(r.stopped)
	for {
		select {
		case <-r.stop:
			return
		case <-time.After(200 * time.Millisecond):
			pass(os.Stderr, r.stderr)
		}
	}
}

// finish prints stdout's banners after all that the launchers have passed on. A process
// that outlives the command finds no folder, and prints for itself.
func (r *relay) finish() {
	close(r.stop)
	<-r.stopped
	_ = os.RemoveAll(r.folder) // it is our own, and private
	pass(os.Stderr, r.stderr)
	pass(os.Stdout, r.stdout)
	_ = errors.Join(r.stdout.Close(), r.stderr.Close())
}

// pass copies what is new. It hides that to is a file, since copy_file_range does not keep
// up with the command's own writes to that.
func pass(to io.Writer, from io.Reader) {
	_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from}) // nobody may be reading
}
