package scheduler

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"goipm/internal/procfile"
	"goipm/report/profile"
)

// Cgroup is the one that holds all of a job's processes on a host, and no others. The zero value tells nothing.
type Cgroup struct {
	root   fs.FS
	groups map[string]string // by controller; that of version 2 is under ""
}

func findCgroup(root fs.FS, id string) Cgroup {
	found := Cgroup{root, map[string]string{}}
	for controller, own := range procfile.Cgroups(root) {
		if group := jobFolder(own, id); group != "" {
			found.groups[controller] = group
		}
	}
	return found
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

func (c Cgroup) read(controller, file string) string {
	group, found := c.groups[controller]
	if !found {
		return ""
	}
	return procfile.In(c.root, procfile.CgroupFolder(controller, group)+"/"+file)
}

func (c Cgroup) cpus() int64 {
	return int64(profile.CountCPUs(c.read("cpuset", "cpuset.cpus"), c.read("", "cpuset.cpus")))
}

func (c Cgroup) memory() (bytes int64) {
	for controller, group := range c.groups {
		bytes = max(bytes, procfile.CgroupMemory(c.root, controller, group))
	}
	return bytes
}

// CPUTime is what all of the job's processes on this host have used so far; 0 if that is not known.
func (c Cgroup) CPUTime() profile.Seconds {
	if nanos := leading(c.read("cpuacct", "cpuacct.usage")); nanos > 0 {
		return profile.Seconds(nanos) / 1e9
	}
	return profile.Seconds(procfile.After(c.read("", "cpu.stat"), "usage_usec")) / 1e6
}
