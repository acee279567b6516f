package runtime

import (
	"maps"
	"testing"
	"testing/fstest"

	"goipm/report/profile"
)

func TestMemoryLimitIsTheLowestThatHolds(t *testing.T) {
	const gib = 1 << 30
	read := func(more map[string]string) profile.MemoryLimit {
		files := map[string]string{
			"proc/meminfo":     "MemTotal:       8388608 kB\nMemFree: 5 kB\n",
			"proc/self/status": "Name:\tapp\nVmSize:\t 2097152 kB\nVmRSS:\t 1048576 kB\nVmData:\t 1048576 kB\n",
			"proc/self/limits": "Max data size             unlimited            unlimited            bytes\n",
		}
		maps.Copy(files, more)
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		return *readMemoryLimit(root)
	}
	if got := read(nil); got != (profile.MemoryLimit{Shared: 8 * gib}) {
		t.Errorf("a bare host: got %+v", got)
	}
	if got := read(map[string]string{"proc/self/cgroup": "4:memory:/a\n0::/\n", "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "9223372036854771712\n"}); got != (profile.MemoryLimit{Shared: 8 * gib}) {
		t.Errorf("a cgroup without a limit: got %+v", got)
	}
	if got := read(map[string]string{"proc/self/cgroup": "4:memory:/docker/a\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "1073741824\n"}); got.Shared != gib || got.Cgroup == 0 {
		t.Errorf("a container: got %+v", got)
	}
	if got := read(map[string]string{"proc/self/cgroup": "4:hugetlb,memory:/a\n", "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "1073741824\n"}); got.Shared != gib {
		t.Errorf("controllers that are mounted together: got %+v", got)
	}
	if got := read(map[string]string{"proc/self/limits": "Max address space         4294967296           unlimited            bytes\n"}); got.Own != 3*gib {
		t.Errorf("4 GiB of addresses, of which 1 is mapped and not resident: got %+v", got)
	}
	task := func(name, own string) profile.MemoryLimit {
		return read(map[string]string{"proc/self/cgroup": "0::/job/" + name + "\n", "sys/fs/cgroup/job/memory.max": "2147483648\n", "sys/fs/cgroup/job/" + name + "/memory.max": own})
	}
	if a, b := task("a", "max\n"), task("b", "2147483648\n"); a != b || a.Shared != 2*gib || a.Cgroup == 0 {
		t.Errorf("tasks that share the job's limit: got %+v and %+v", a, b)
	}
	if a, b := task("a", "1073741824\n"), task("b", "1073741824\n"); a.Cgroup == b.Cgroup || a.Shared != gib {
		t.Errorf("tasks with a limit each: got %+v and %+v", a, b)
	}
	if got := readMemoryLimit(fstest.MapFS{}); got != nil {
		t.Errorf("without /proc: got %+v", got)
	}
}
