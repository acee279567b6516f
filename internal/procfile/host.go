package procfile

import (
	"io/fs"
	"iter"
	"path"
	"strconv"
	"strings"
)

// In returns the content of a file below root, or "" if it cannot be read.
func In(root fs.FS, file string) string {
	content, _ := fs.ReadFile(root, file)
	return string(content)
}

// After returns the number that follows the start of a line; 0 if there is none, as for "unlimited".
func After(text, start string) int64 {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, start); found {
			for word := range strings.FieldsSeq(rest) {
				if number, err := strconv.ParseInt(word, 10, 64); err == nil {
					return number
				}
				break
			}
		}
	}
	return 0
}

// Installed returns the bytes of the host's memory, or 0.
func Installed(root fs.FS) int64 { return After(In(root, "proc/meminfo"), "MemTotal:") << 10 }

// Cgroups yields the process's cgroup under each controller. That of version 2 has the controller "".
func Cgroups(root fs.FS) iter.Seq2[string, string] {
	return func(yield func(controller, group string) bool) {
		for line := range strings.Lines(In(root, "proc/self/cgroup")) {
			fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
			if len(fields) < 3 {
				continue
			}
			for controller := range strings.SplitSeq(fields[1], ",") {
				if !yield(controller, fields[2]) {
					return
				}
			}
		}
	}
}

// CgroupFolder returns where a controller keeps a group's files.
func CgroupFolder(controller, group string) string {
	return path.Join("sys/fs/cgroup", controller, group)
}

// CgroupMemory returns the limit that a group itself sets on memory; 0 if it sets none.
func CgroupMemory(root fs.FS, controller, group string) int64 {
	const unlimited = 1 << 60 // version 1 has no word for it
	file, limits := map[string]string{"": "/memory.max", "memory": "/memory.limit_in_bytes"}[controller]
	if !limits {
		return 0
	}
	if bytes := After(In(root, CgroupFolder(controller, group)+file), ""); bytes < unlimited {
		return bytes
	}
	return 0
}
