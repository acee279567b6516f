package recovery

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/runtime"
)

// These bound the work that nobody waits for by choice.
const (
	mostUnattendedFiles = 8192
	maxUnattendedSize   = 256 << 20
	// The notes of a process's start lie within so many sections, none of them larger than this.
	mostEarlySections, maxEarlySection = 1024, 1 << 20
)

// FindOf returns the runs of one job of the scheduler, the newest first. It takes only plain files of this user's that
// lie in the folders themselves, and of another job's file it reads a few pages.
func FindOf(folders []string, id, element string) (jobs []*Job, problems []error) {
	var paths []string
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
		entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
			return !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), Suffix) || !isOwn(entry)
		})
		if older := len(entries) - mostUnattendedFiles; older > 0 { // files are named by time
			entries, problems = entries[older:], append(problems, fmt.Errorf("the %d oldest files in %s", older, folder))
		}
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			origin, size, err := readOrigin(path)
			switch {
			case errors.Is(err, fs.ErrNotExist): // its job has just ended
			case err != nil:
				problems = append(problems, err)
			case !sameID(origin.JobID, id) || origin.Element != "" && origin.Element != element:
			case size > maxUnattendedSize:
				problems = append(problems, fmt.Errorf("%s: it has more than %d MB; goipm recover reads it", path, maxUnattendedSize>>20))
			default:
				paths = append(paths, path)
			}
		}
	}
	jobs, failures := Find(paths)
	return jobs, append(problems, failures...)
}

// sameID allows for Flux, which starts an ID with "ƒ" or "f" according to each process's locale.
func sameID(a, b string) bool {
	return strings.Replace(a, "ƒ", "f", 1) == strings.Replace(b, "ƒ", "f", 1)
}

// readOrigin reads only the header and the first notes. A file that a starting process has yet to fill in has no origin.
func readOrigin(path string) (origin runtime.Origin, size int64, err error) {
	file, size, err := open(path)
	if err != nil {
		return origin, 0, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	var content []byte
	raw := make([]byte, statefile.SizeOf[event.Section]())
	head := statefile.As[event.Section](raw)
	for i, offset := 0, int64(0); i < mostEarlySections && head.Kind != event.SectionNotes; i++ {
		if _, err := file.ReadAt(raw, offset); err != nil || head.Magic != event.StateMagic || head.Extent > uint64(size) {
			break
		}
		if (i == 0 || head.Kind == event.SectionNotes) && head.Extent <= maxEarlySection {
			section := make([]byte, head.Extent)
			n, _ := file.ReadAt(section, offset) // Decode knows a short one
			content = append(content, section[:n]...)
		}
		offset += int64(head.Extent)
	}
	state, err := statefile.Decode(content)
	if err != nil {
		if len(content) == 0 && head.Magic == 0 || isRunning(file, &event.Header{}) {
			return origin, size, nil
		}
		return origin, 0, fmt.Errorf("%s: %w", path, err)
	}
	return runtime.RecordedOrigin(state), size, nil
}
