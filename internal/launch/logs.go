package launch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Folder returns where the run's logs are looked for.
func (r *Run) Folder() string {
	folder, _ := r.Settings.LogPlace()
	return folder
}

// candidates returns the files that are named as a log of this run would be.
func (r *Run) candidates() (paths []string) {
	folder, stem := r.Settings.LogPlace()
	start := `.*\.` + regexp.QuoteMeta(r.Settings.Run)
	if stem != "" {
		start = regexp.QuoteMeta(strings.ToValidUTF8(stem, "\uFFFD"))
	}
	pattern := regexp.MustCompile(`^(?s)` + start + `(\.rank\d+)?(\.\d+)?\.ipm\.xml(\.gz)?$`)
	files, _ := os.ReadDir(folder) // without the folder there are no logs
	for _, file := range files {
		if pattern.MatchString(file.Name()) {
			paths = append(paths, filepath.Join(folder, file.Name()))
		}
	}
	return paths
}

// Logs returns the logs that have appeared, by job. A job has several where each rank wrote its own.
func (r *Run) Logs() (jobs [][]string) {
	rank := regexp.MustCompile(`(\.\d+(\.[^.]+\.[^.]+))?\.rank\d+(\.\d+)?\.ipm\.xml(\.gz)?$`)
	places := map[string]int{}
	for _, path := range slices.DeleteFunc(r.candidates(), func(path string) bool { return r.earlier[path] }) {
		job := rank.ReplaceAllString(path, "$2$3") // the ranks' clocks may differ, but not the job's cookie
		place, ok := places[job]
		if !ok {
			place, places[job], jobs = len(jobs), len(jobs), append(jobs, nil)
		}
		jobs[place] = append(jobs[place], path)
	}
	return jobs
}
