package recovery

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"goipm/internal/atomicfile"
	"goipm/internal/fold"
	"goipm/internal/record/grid"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
	"goipm/runtime"
)

const (
	headerExtent = 64 << 10 // the largest page
	maxFileSize  = 16 << 30
	steadyTries  = 3
	endUnknown   = "the time of the kill is not recorded, so each rank's times end at its last sign of life"
)

// File is one rank's state file.
type File struct {
	Path    string
	Running bool
	// LogLimit, unless it is 0, takes the place of the job's own IPM_LOG_LIMIT.
	LogLimit int
	header   event.Header
	doomed   bool // it is removed once it is read, so nobody can be told to read it again
}

// Rank returns the rank that the file belongs to.
func (f *File) Rank() int { return int(f.header.Rank) }

func open(path string) (file *os.File, size int64, err error) {
	if file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0); err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		err = fmt.Errorf("%s: %w", path, statefile.ErrNotState)
	}
	if err != nil {
		_ = file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

func decode(file *os.File, size int64) (*statefile.State, error) {
	content := make([]byte, size)
	n, err := file.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	state, err := statefile.Decode(content[:n])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	runtime.PlaceByLauncher(state)
	return state, nil
}

func inspect(path string) (File, error) {
	file, size, err := open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	state, err := decode(file, min(size, headerExtent))
	if err == nil && runtime.StartingMPI(state.Header) {
		state, err = decode(file, size) // its place in the job is in a note
	}
	if err != nil {
		return File{}, err
	}
	return File{Path: path, Running: isRunning(file, state.Header), header: *state.Header}, nil
}

// isRunning looks for the lock that a rank holds through its mapping. The
// process ID is second best, since it may have been given out again.
func isRunning(file *os.File, header *event.Header) bool {
	for tries := 1; ; tries++ {
		switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
		case err == nil:
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // closing does it too
			return false
		case !errors.Is(err, syscall.EWOULDBLOCK):
			return header.Pid > 0 && syscall.Kill(int(header.Pid), 0) == nil
		case syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil || tries == 1000:
			// Only a rank's lock is a shared one. Ours must not pass for one.
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
			return true
		}
		time.Sleep(time.Millisecond) // another reader is looking
	}
}

// Read returns the rank's profile so far. ended, unless it is the zero time,
// is when a rank that no longer runs was killed.
func (f *File) Read(ended time.Time) (r *profile.Rank, err error) {
	state, err := f.snapshot()
	if err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			r, err = nil, fmt.Errorf("%s: it is damaged (%v)", f.Path, cause)
		}
	}()
	if f.Running {
		ended = time.Now()
	}
	if !ended.IsZero() {
		extend(state, ended)
	}
	r = runtime.CollectWithin(state, runtime.LogLimit(state, f.LogLimit))
	switch {
	case r.Rank < 0 || r.Rank >= max(r.Job.Size, 1):
		return nil, fmt.Errorf("%s: it is damaged (it claims to be rank %d of %d)", f.Path, r.Rank, r.Job.Size)
	case !r.Unfinished:
		if !r.Job.NoMPI && len(r.Pending) == 0 {
			r.Pending = []profile.Pending{{Call: "MPI_Finalize"}}
		}
	case f.Running:
		r.Warnings = append(r.Warnings, "the job was still running when its state was read")
	case f.doomed:
		r.Warnings = append(r.Warnings, endUnknown)
	case ended.IsZero():
		r.Warnings = append(r.Warnings, endUnknown+"; goipm recover --ended counts the rest")
	}
	return r, nil
}

// logLimit returns the bytes that the job's log may have for each rank.
func (f *File) logLimit() int {
	state, err := f.snapshot()
	if err != nil {
		return fold.Unlimited
	}
	return runtime.LogLimit(state, f.LogLimit)
}

func (f *File) arrayElement() string {
	state, err := f.snapshot()
	if err != nil {
		return ""
	}
	return runtime.RecordedElement(state)
}

// removeDraft removes the unfinished log of a rank that was killed while it wrote.
func (f *File) removeDraft() {
	if state, err := f.snapshot(); err == nil && !f.Running && runtime.Draft(state) != "" {
		atomicfile.RemoveAbandoned(runtime.Draft(state))
	}
}

// snapshot reads a running rank's file until no drain or merge of intervals fell within the reading.
// If one always does, its figures may be off by that one batch of calls.
func (f *File) snapshot() (*statefile.State, error) {
	file, size, err := open(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	state, err := decode(file, size)
	for tries := 0; f.Running && err == nil && tries < steadyTries; tries++ {
		again, err := decode(file, size)
		if err != nil || grid.Steady(state, again) && slices.EqualFunc(state.Threads(), again.Threads(), func(a, b *event.Thread) bool {
			return a.Drains == b.Drains && a.Drains%2 == 0
		}) {
			break
		}
		state = again
	}
	if err == nil && runtime.StartingMPI(state.Header) {
		state.Header.Cookie = f.header.Cookie // which may be that of ranks that got further
	}
	return state, err
}

// extend moves the last sign of life on to a later time, at the measured rate of the ticks.
func extend(state *statefile.State, to time.Time) {
	latest := &state.Header.Latest
	nanos, tick := to.UnixNano()-state.Header.Epoch, state.Seconds(1)*1e9
	if nanos > latest.Nanos && tick > 0 {
		*latest = event.Instant{Ticks: latest.Ticks + uint64(float64(nanos-latest.Nanos)/tick), Nanos: nanos}
	}
}
