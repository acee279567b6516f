package recovery

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"goipm/internal/atomicfile"
	"goipm/internal/fold"
	"goipm/record/journal"
	"goipm/report/xmllog"
)

// Write adds the job's ranks to the log at path, which it makes if there is
// none. Many hosts may do so at once: each leaves a part beside the log, and
// whoever holds the lock merges all parts that are there. A file at path that
// is not this job's log stays as it is. Each of the problems is a rank
// that is not among the saved.
func Write(job *Job, path string, ended time.Time) (saved []File, problems []error, err error) {
	if path, err = followLink(path); err != nil {
		return nil, nil, err
	}
	if err := checkOwner(path, job.Cookie); err != nil {
		return nil, nil, err
	}
	folder, name := filepath.Split(path)
	prefix := fmt.Sprintf(".goipm-%x-", hash(name, job.Cookie))
	part := filepath.Join(folder, fmt.Sprintf("%s%016x.part", prefix, rand.Uint64()))
	saved, problems, err = writePart(job, part, ended)
	if err != nil {
		return nil, problems, fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer os.Remove(part) //nolint:errcheck // a merge has usually removed it
	unlock, err := lock(filepath.Join(folder, fmt.Sprintf(".goipm-%x.lock", hash(name))))
	if err != nil {
		return nil, problems, fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer unlock()
	limit := fold.Unlimited
	if len(saved) > 0 {
		limit = fold.LogLimit(saved[0].logLimit(), job.Size)
	}
	if err = mergeParts(path, prefix, job.Cookie, limit); err == nil {
		for _, file := range saved {
			file.removeDraft()
		}
		nameTrace(job, path)
	}
	return saved, problems, err
}

// writePart writes a log of the job's ranks that are here.
func writePart(job *Job, path string, ended time.Time) (saved []File, problems []error, err error) {
	err = replace(path, func(out io.Writer) error {
		text := xmllog.AppendHeader(nil, &job.Job)
		for _, file := range job.Files {
			if r, err := file.Read(ended); err != nil {
				problems = append(problems, err)
			} else if _, err := out.Write(xmllog.AppendRank(text, r, false)); err != nil {
				return err
			} else {
				text, saved = nil, append(saved, file)
			}
		}
		_, err := out.Write(xmllog.AppendFooter(text, nil))
		return err
	})
	return saved, problems, err
}

// followLink keeps root from being led to a file of another user's choice.
func followLink(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return path, nil //nolint:nilerr // most logs are new
	}
	if os.Geteuid() == 0 && owner(info) != 0 {
		return "", fmt.Errorf("%s is another user's link, which root does not follow: choose another name with -o", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	}
	return path, nil
}

// nameTrace names a trace that lies beside the log after it, unless the job is still writing it.
func nameTrace(job *Job, log string) {
	if cookie, err := strconv.ParseUint(job.Cookie, 16, 64); err == nil && !job.Running() {
		_ = journal.NameAfter(log, filepath.Join(filepath.Dir(log), journal.FolderName(cookie)), cookie) // it is found under its old name too
	}
}

func mergeParts(path, prefix, cookie string, limit int) error {
	if err := checkOwner(path, cookie); err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	var parts []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), ".part") && isOwn(entry) {
			parts = append(parts, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	if err != nil || len(parts) == 0 {
		return err
	}
	sources := parts
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		sources = append(sources, path)
	}
	options := mergeOptions{limit: limit, symbols: symbolBudget}
	if err := replace(path, func(out io.Writer) error { return merge(out, sources, filepath.Dir(path), options) }); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	for _, part := range parts {
		_ = os.Remove(part) // one that stays is merged again, to the same effect
	}
	return nil
}

// checkOwner refuses a path that holds anything but a log of the same run.
func checkOwner(path, cookie string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		for r, err := range Ranks(path) {
			if err == nil && r.Job.Cookie == cookie {
				return nil
			}
			break
		}
	}
	return fmt.Errorf("%s exists, and is not a log of run %s: choose another name with -o, or another job with --job", path, cookie)
}

// replace writes a file whole or not at all, and compresses one that is named so.
func replace(path string, write func(io.Writer) error) error {
	return store(path, write, (*atomicfile.File).Replace)
}

// create is replace for a name that must be free.
func create(path string, write func(io.Writer) error) error {
	return store(path, write, (*atomicfile.File).Claim)
}

// store names a file only once it is on the disk, since what it was made from is removed next.
func store(path string, write func(io.Writer) error, name func(*atomicfile.File, string) error) error {
	file, err := atomicfile.Create(filepath.Dir(path), 0o666)
	if err != nil {
		return err
	}
	defer file.Discard()
	buffer := bufio.NewWriter(file)
	if err := cmp.Or(packed(path, write)(buffer), buffer.Flush()); err != nil {
		return err
	}
	if err := file.Sync(); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return atomicfile.Cause(err)
	}
	return name(file, path)
}

func packed(path string, write func(io.Writer) error) func(io.Writer) error {
	if !strings.HasSuffix(path, ".gz") {
		return write
	}
	return func(out io.Writer) error {
		packer := gzip.NewWriter(out)
		return cmp.Or(write(packer), packer.Close())
	}
}
