package runtime

import (
	"hash/crc32"
	"io/fs"
	"path"

	"goipm/internal/procfile"
	"goipm/report/profile"
)

// readMemoryLimit returns the limits that hold for this process; nil if none can be read. root is the file system's.
func readMemoryLimit(root fs.FS) *profile.MemoryLimit {
	limit := profile.MemoryLimit{Shared: procfile.Installed(root)}
	if bytes, group := cgroupMemory(root); bytes > 0 && (bytes < limit.Shared || limit.Shared == 0) {
		limit.Shared, limit.Cgroup = bytes, int64(crc32.ChecksumIEEE([]byte(group)))+1
	}
	// These limits count what is mapped, so whatever is mapped and not resident is lost to them.
	status, limits := procfile.In(root, "proc/self/status"), procfile.In(root, "proc/self/limits")
	resident := procfile.After(status, "VmRSS:") << 10
	for name, mapped := range map[string]string{"Max address space": "VmSize:", "Max data size": "VmData:"} {
		most := procfile.After(limits, name)
		if own := most - procfile.After(status, mapped)<<10 + resident; most > 0 && own > 0 && (own < limit.Own || limit.Own == 0) {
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
	for controller, own := range procfile.Cgroups(root) {
		for group := path.Clean("/" + own); ; group = path.Dir(group) {
			if bytes := procfile.CgroupMemory(root, controller, group); bytes > 0 && (bytes <= lowest || lowest == 0) {
				lowest, holder = bytes, group
			}
			if group == "/" {
				break
			}
		}
	}
	return lowest, holder
}
