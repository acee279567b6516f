package workload

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"goipm/internal/atomicfile"
	"goipm/report/safetext"
)

// Options say how a folder is read.
type Options struct {
	Cache    string                  // the cache's file; "" for none
	Workers  int                     // files read at once; 0 for one on each core, and fewer if they are large
	Progress func(done, total int64) // counts files; may be nil
}

// outcome is a file's record, with a Job or with why it has none.
type outcome struct {
	record
	cached bool
	err    error
}

// queued is a file that waits to be summed.
type queued struct {
	outcome
	reading chan outcome // replaces outcome; nil if the file need not be read
	// turn is closed once all earlier files are summed. A log that takes much memory waits for
	// that, so only one is held at a time, however many workers there are.
	turn chan struct{}
}

// await gives the file its turn.
func (q *queued) await() outcome {
	if q.reading == nil {
		return q.outcome
	}
	close(q.turn)
	return <-q.reading
}

// Scan adds the logs in a folder and in those below it. If ctx ends, it keeps
// what it has read in the cache, and returns ctx's error.
func (s *Summary) Scan(ctx context.Context, folder string, options Options) error {
	paths, err := s.list(ctx, folder, options.Cache)
	if err != nil {
		return err
	}
	old, fresh := &oldCache{}, &newCache{err: errors.ErrUnsupported}
	if options.Cache != "" {
		if old, err = openCache(options.Cache); err != nil {
			return err
		}
		fresh = createCache(options.Cache)
	}
	s.grow(len(paths))
	done := int64(0)
	for pending := range read(ctx, folder, paths, old, options.Workers) {
		o := pending.await()
		if path := filepath.Join(folder, o.Path); o.err != nil {
			s.skip(path, o.err)
		} else if o.Job != nil {
			fresh.add(o.record)
			s.add(path, o.Job, o.cached)
		}
		if done++; options.Progress != nil {
			options.Progress(done, int64(len(paths)))
		}
	}
	old.close()
	s.allocate()
	if err := fresh.commit(); err != nil && options.Cache != "" {
		s.Warnings = append(s.Warnings, fmt.Sprintf("cannot write the cache %s: %v; name another file with --cache", options.Cache, atomicfile.Cause(err)))
	}
	s.Folders = append(s.Folders, folder)
	return ctx.Err()
}

// grow makes room for what is kept of each job. Growing by steps would take a tenth of a large scan from the cache.
func (s *Summary) grow(jobs int) {
	s.held = slices.Grow(s.held, jobs)
	for _, a := range s.analyses() {
		a.grow(jobs)
	}
}

// read gives each file's outcome in the order of paths, so that sums come out
// the same each time, while it reads several files at once. It uses paths up.
func read(ctx context.Context, folder string, paths []string, old *oldCache, workers int) <-chan queued {
	var memory *room
	if workers == 0 {
		workers, memory = runtime.GOMAXPROCS(0), newRoom()
	}
	// The queue lets the other workers go on while one has a huge log. Its bound is one on memory, for jobs with many hosts.
	queue := make(chan queued, min(256*workers, 1024))
	go func() {
		defer close(queue)
		var readers errgroup.Group
		readers.SetLimit(workers)
		for i, path := range paths {
			paths[i] = "" // the analyses keep the whole path, and both would be a tenth more memory
			o := examine(folder, path, old)
			if o.cached || o.err != nil || ctx.Err() != nil {
				queue <- queued{outcome: o}
				continue
			}
			pending := queued{reading: make(chan outcome, 1), turn: make(chan struct{})}
			queue <- pending
			leave := memory.enter(o.record)
			readers.Go(func() error {
				defer leave()
				o.Job, o.err = readJob(explicit(filepath.Join(folder, path)), func() { <-pending.turn })
				pending.reading <- o
				return nil
			})
		}
	}()
	return queue
}

// explicit keeps a file named "-" from being taken for the standard input.
func explicit(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return "./" + path
}

func examine(folder, path string, old *oldCache) outcome {
	o := outcome{record: record{Path: path}}
	info, err := os.Stat(filepath.Join(folder, path))
	switch {
	case err != nil:
		o.err = atomicfile.Cause(err)
	case info.IsDir():
		o.err = errors.New("a link to a folder is not followed; name that folder too")
	case !info.Mode().IsRegular():
		o.err = errors.New("it is not a regular file")
	default:
		o.Size, o.Modified = info.Size(), info.ModTime().UnixNano()
		o.record = old.find(o.record)
		o.cached = o.Job != nil
	}
	return o
}

// list returns the files that may be logs. It cannot go by a suffix, since IPM's older logs have none.
func (s *Summary) list(ctx context.Context, folder, cache string) ([]string, error) {
	if info, err := os.Stat(folder); err != nil {
		return nil, fmt.Errorf("%s: %w", folder, atomicfile.Cause(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s: it is not a folder; goipm parse reads a single log", folder)
	}
	var paths []string
	var walk func(within string) error
	walk = func(within string) error {
		entries, err := os.ReadDir(filepath.Join(folder, within))
		for _, entry := range entries {
			switch path := within + entry.Name(); {
			case ctx.Err() != nil, isOurs(entry):
			case entry.IsDir():
				if err := walk(path + "/"); err != nil {
					s.skip(filepath.Join(folder, path), atomicfile.Cause(err))
				}
			case entry.Name() != filepath.Base(cache):
				paths = append(paths, path)
			}
		}
		return err
	}
	if err := walk(""); err != nil {
		return nil, fmt.Errorf("%s: %w", folder, atomicfile.Cause(err))
	}
	return paths, ctx.Err()
}

// isOurs knows what lies beside logs and is none: reports, traces, and hidden files, as a log is until it is whole.
func isOurs(entry fs.DirEntry) bool {
	return strings.HasPrefix(entry.Name(), ".") || slices.ContainsFunc([]string{".ipm.trace", ".html", ".csv", ".json", ".cube", ".pb.gz", ".dot", ".prom"},
		func(suffix string) bool { return strings.HasSuffix(entry.Name(), suffix) })
}

func (s *Summary) skip(path string, err error) {
	s.Skipped = append(s.Skipped, Skipped{path, strings.TrimPrefix(err.Error(), safetext.Line(explicit(path))+": ")})
}
