package runtime

import (
	"hash/crc32"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"goipm/report/profile"
)

// readMemoryLimit returns the limits that hold for this process; nil if none can be read. root is the file system's.
func readMemoryLimit(root fs.FS) *profile.MemoryLimit {
	limit := profile.MemoryLimit{Shared: numberAfter(textOf(root, "proc/meminfo"), "MemTotal:") << 10}
	if bytes, group := cgroupMemory(root); bytes > 0 && (bytes < limit.Shared || limit.Shared == 0) {
		limit.Shared, limit.Cgroup = bytes, int64(crc32.ChecksumIEEE([]byte(group)))+1
	}
	// These limits count what is mapped, so whatever is mapped and not resident is lost to them.
	status, limits := textOf(root, "proc/self/status"), textOf(root, "proc/self/limits")
	resident := numberAfter(status, "VmRSS:") << 10
	for name, mapped := range map[string]string{"Max address space": "VmSize:", "Max data size": "VmData:"} {
		most := numberAfter(limits, name)
		if own := most - numberAfter(status, mapped)<<10 + resident; most > 0 && own > 0 && (own < limit.Own || limit.Own == 0) {
			limit.Own = own
		}
	}
	if limit == (profile.MemoryLimit{}) {
		return nil
	}
	return &limit
}

// cgroupMemory returns the lowest limit from the process's cgroup up to the root, and the group that sets it.
// In a container the lower folders may be missing, and the root's limit is the container's.
func cgroupMemory(root fs.FS) (lowest int64, holder string) {
	for line := range strings.Lines(textOf(root, "proc/self/cgroup")) {
		mount, file := "sys/fs/cgroup", "memory.max"
		group, found := strings.CutPrefix(line, "0::")
		if !found {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
			_, group, found = strings.Cut(line, ":memory:")
		}
		for group = path.Clean("/" + strings.TrimSpace(group)); found; group = path.Dir(group) {
			if bytes := numberAfter(textOf(root, path.Join(mount, group, file)), ""); bytes > 0 && (bytes <= lowest || lowest == 0) {
				lowest, holder = bytes, group
			}
			found = group != "/"
		}
	}
	return lowest, holder
}

// textOf is empty for a file that cannot be read.
func textOf(root fs.FS, file string) string {
	text, _ := fs.ReadFile(root, file)
	return string(text)
}

// numberAfter returns the number that follows the start of a line; 0 if there is none, as for "unlimited".
func numberAfter(text, start string) int64 {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, start); found {
			word, _, _ := strings.Cut(firstLine(rest), " ")
			if number, err := strconv.ParseInt(word, 10, 64); err == nil {
				return number
			}
		}
	}
	return 0
}
