package scheduler

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"goipm/report/profile"
)

// Cgroup is the one that holds all of a job's processes on a host, and no others. The zero value tells nothing.
type Cgroup struct {
	root fs.FS
	// These are folders, or "". A controller of version 1 has its own.
	unified, cpuset, memoryV1, cpuacct string
}

func findCgroup(root fs.FS, id string) Cgroup {
	const mounts = "sys/fs/cgroup"
	group := Cgroup{root: root}
	for line := range strings.Lines(text(root, "proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		folder := jobFolder(fields[2], id)
		if folder == "" {
			continue
		}
		for controller := range strings.SplitSeq(fields[1], ",") {
			switch at := path.Join(mounts, controller, folder); controller {
			case "":
				group.unified = at
			case "cpuset":
				group.cpuset = at
			case "memory":
				group.memoryV1 = at
			case "cpuacct":
				group.cpuacct = at
			}
		}
	}
	return group
}

// jobFolder cuts the path of a process's cgroup after the job's part; "" if it has none.
// A limit on anything else, such as a container or a user, is not what the job was given.
func jobFolder(own, id string) string {
	parts, number := strings.Split(own, "/"), leading(id)
	for i, part := range parts {
		named := number > 0 && slices.ContainsFunc([]string{"", "job_", "job.", "pbspro-"}, func(prefix string) bool {
			rest, found := strings.CutPrefix(part, prefix+strconv.FormatInt(number, 10))
			return found && (rest == "" || strings.ContainsAny(rest[:1], `.[\-_`))
		})
		if named || i > 0 && i+1 < len(parts) && parts[i-1] == "slurmstepd.scope" && strings.HasPrefix(parts[i+1], "step_") {
			return strings.Join(parts[:i+1], "/")
		}
	}
	return ""
}

func (c Cgroup) read(folder, file string) string {
	if folder == "" {
		return ""
	}
	return text(c.root, folder+"/"+file)
}

func (c Cgroup) cpus() int64 {
	return int64(profile.CountCPUs(c.read(c.cpuset, "cpuset.cpus"), c.read(c.unified, "cpuset.cpus")))
}

func (c Cgroup) memory() int64 {
	const unlimited = 1 << 60 // version 1 has no word for it
	if bytes := max(leading(c.read(c.memoryV1, "memory.limit_in_bytes")), leading(c.read(c.unified, "memory.max"))); bytes < unlimited {
		return bytes
	}
	return 0
}

// CPUTime is what all of the job's processes on this host have used so far; 0 if that is not known.
func (c Cgroup) CPUTime() profile.Seconds {
	if nanos := leading(c.read(c.cpuacct, "cpuacct.usage")); nanos > 0 {
		return profile.Seconds(nanos) / 1e9
	}
	_, micros, _ := strings.Cut(c.read(c.unified, "cpu.stat"), "usage_usec")
	return profile.Seconds(leading(micros)) / 1e6
}

// text is empty for a file that cannot be read.
func text(root fs.FS, file string) string {
	content, _ := fs.ReadFile(root, cleaned(file))
	return string(content)
}

func cleaned(file string) string { return strings.TrimPrefix(path.Clean(file), "/") }
