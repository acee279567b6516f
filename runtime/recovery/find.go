// Package recovery reads the state files of jobs that are running or were
// killed, and writes the log that such a job could not. It changes no state file,
// and only Deliver removes any.
package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"goipm/report/profile"
	"goipm/runtime"
)

// Suffix ends the name of every state file. cshim/loader/statedir.c has it too, and the default folders.
const Suffix = ".goipm-state"

// maxDepth allows for folders that were collected from several hosts.
const maxDepth = 2

// Folders returns where the library keeps this user's state, in the order that it tries them.
func Folders(getenv func(string) string) []string {
	if folder := getenv("IPM_STATEDIR"); folder != "" {
		return []string{folder}
	}
	return DefaultFolders(os.Geteuid())
}

// DefaultFolders returns a user's Folders where IPM_STATEDIR is not set.
func DefaultFolders(uid int) []string {
	name := fmt.Sprintf("goipm-%d", uid)
	return []string{filepath.Join("/dev/shm", name), filepath.Join("/tmp", name)}
}

// Job is the state files of one run.
type Job struct {
	profile.Job        // as its first readable file has it
	Files       []File // in rank order, one for each rank
}

// Running reports whether any of the job's ranks is alive.
func (j *Job) Running() bool {
	return slices.ContainsFunc(j.Files, func(f File) bool { return f.Running })
}

// Is reports whether id is the job's ID with the scheduler, or its cookie. PBS's may lack the name of its server.
func (j *Job) Is(id string) bool {
	return id != "" && (id == j.ID || id == j.Cookie || strings.HasPrefix(j.ID, id+"."))
}

// IsOwn reports whether the run belongs to the scheduler's job that has this environment.
func (j *Job) IsOwn(getenv func(string) string) bool {
	if j.ID == "" || j.ID != runtime.JobID(getenv) {
		return false
	}
	element := j.Files[0].arrayElement()
	return element == "" || element == runtime.ArrayElement(getenv)
}

// Find returns the jobs that have state in the given folders or files, the
// newest first. Each of the problems is a path that had to be left out.
func Find(paths []string) (jobs []*Job, problems []error) {
	var names []string
	for _, path := range paths {
		found, err := list(path, maxDepth)
		if names = append(names, found...); err != nil {
			problems = append(problems, err)
		}
	}
	byCookie := map[uint64]*Job{}
	for _, name := range names {
		file, err := inspect(name)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) { // its job has just ended
				problems = append(problems, err)
			}
			continue
		}
		job := byCookie[file.header.Cookie]
		if job == nil {
			job = &Job{}
			jobs, byCookie[file.header.Cookie] = append(jobs, job), job
		}
		job.Files = append(job.Files, file)
	}
	joinStragglers(jobs)
	jobs = slices.DeleteFunc(jobs, func(job *Job) bool {
		failures := job.describe()
		problems = append(problems, failures...)
		return len(job.Files) == 0
	})
	slices.SortStableFunc(jobs, func(a, b *Job) int { return b.Start.Compare(a.Start) })
	return jobs, problems
}

// joinStragglers moves ranks that never left MPI_Init to the run of those that did. Only these know its cookie.
func joinStragglers(jobs []*Job) {
	stragglers := map[uint64]*Job{}
	for _, job := range jobs {
		if header := &job.Files[0].header; runtime.StartingMPI(header) && header.Size > 1 {
			stragglers[header.Cookie] = job
		}
	}
	for _, job := range slices.Backward(jobs) { // files are named by time, and a launch may run several programs in turn
		if len(stragglers) == 0 {
			return
		}
		if len(job.Files) == 0 || runtime.StartingMPI(&job.Files[0].header) {
			continue
		}
		header := job.Files[0].header
		state, err := job.Files[0].snapshot()
		if err != nil {
			continue
		}
		launch := runtime.LaunchCookie(state)
		late := stragglers[launch]
		if late == nil || late.Files[0].header.Size != header.Size || slices.ContainsFunc(late.Files, job.has) {
			continue
		}
		for _, file := range late.Files {
			file.header.Cookie = header.Cookie
			job.Files = append(job.Files, file)
		}
		late.Files = nil
		delete(stragglers, launch)
	}
}

func (j *Job) has(file File) bool {
	return slices.ContainsFunc(j.Files, func(own File) bool { return own.Rank() == file.Rank() })
}

// describe orders the files, and drops older copies of a rank's and those before the first that can be read.
func (j *Job) describe() (problems []error) {
	slices.SortFunc(j.Files, func(a, b File) int {
		return cmp.Or(cmp.Compare(a.header.Rank, b.header.Rank), cmp.Compare(b.header.Latest.Nanos, a.header.Latest.Nanos))
	})
	j.Files = slices.CompactFunc(j.Files, func(a, b File) bool { return a.header.Rank == b.header.Rank })
	for ; len(j.Files) > 0; j.Files = j.Files[1:] {
		r, err := j.Files[0].Read(time.Time{})
		if err == nil {
			j.Job = r.Job
			break
		}
		if !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
	}
	return problems
}

func list(path string, depth int) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	shared := info.Mode().Perm()&0o002 != 0
	var names []string
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		switch {
		case entry.Type().IsRegular() && strings.HasSuffix(name, Suffix) && (!shared || isOwn(entry)):
			names = append(names, name)
		case entry.IsDir() && depth > 0 && (!shared || isOwn(entry)):
			inner, _ := list(name, depth-1) // a folder that was not asked for may well be closed to us
			names = append(names, inner...)
		}
	}
	return names, err
}

// isOwn keeps what others have put in a shared folder from being taken for this user's job.
func isOwn(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && owner(info) == os.Geteuid()
}

func owner(info fs.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Uid)
	}
	return -1
}
