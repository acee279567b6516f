package allocation

import (
	"fmt"
	"strconv"
	"strings"

	"goipm/report/profile"
)

// Title is a scheduler's name for people; "" for one that is not known.
func Title(scheduler string) string {
	switch scheduler {
	case profile.Slurm:
		return "Slurm"
	case profile.PBS:
		return "PBS"
	case profile.Torque:
		return "Torque"
	case profile.LSF:
		return "LSF"
	case profile.Flux:
		return "Flux"
	}
	return ""
}

const chunkMemory = "mem="

// OfChunks reports whether the request is only the memory in a selection of PBS. It is a host's, which may have several chunks.
func (a Advice) OfChunks() bool { return strings.HasPrefix(a.Request, chunkMemory) }

// request writes the advice in the scheduler's flags.
func (u *Use) request(a Advice) string {
	ranks := u.mostRanks()
	hostCores := u.most(func(h *host) int64 { return h.HostCores })
	if a.Cores > 0 {
		hostCores = ranks * a.Threads * u.coreThreads()
	}
	// Memory that comes with the cores would shrink with them, so a request for fewer names it too.
	memory := a.Memory
	if memory == 0 && u.MemoryUsed.Known {
		memory = min(u.hostNeed(), u.job.Memory)
		// Where none is known the centre may not schedule it, and refuse a request. It is then named only if a default might fall short.
		share := float64(u.job.Installed) * profile.Share(float64(hostCores), float64(u.s.Rows[0].HostCPUs))
		if memory == 0 && share > 0 && u.MemoryUsed.Number > share/2 {
			memory = u.hostNeed()
		}
	}
	var flags []string
	add := func(wanted bool, format string, values ...any) {
		if wanted {
			flags = append(flags, fmt.Sprintf(format, values...))
		}
	}
	// A host's memory is enough only while it gets no more ranks than it had.
	spread := len(u.hosts) > 1 && memory > 0
	switch u.Scheduler {
	case profile.Slurm:
		// Memory by the CPU is a pool for a host's ranks, which is enough only while they stay together.
		pinned := spread || u.job.CoreMemory > 0
		byRank := pinned && len(u.hosts) > 1 && (a.Cores > 0 || u.tasksAreRanks())
		add(pinned, "--nodes=%d", len(u.hosts))
		add(byRank, "--ntasks-per-node=%d", ranks)
		add(a.Cores > 0 || byRank && u.uneven(), "--ntasks=%d", len(u.s.Rows))
		add(a.Cores > 0, "--cpus-per-task=%d", a.Threads)
		add(a.Cores > 0 && u.coreThreads() > 1, "--threads-per-core=1")
		if u.job.CoreMemory > 0 {
			add(true, "--mem-per-cpu=%s", size(u.cpuNeed(a), "M", "G"))
		} else {
			add(memory > 0, "--mem=%s", size(memory, "M", "G"))
		}
	case profile.PBS:
		if a.Withheld != "" || u.HasGPUs() { // the rest of the selection is not known
			return chunkMemory + size(memory, "mb", "gb")
		}
		chunk := fmt.Sprintf("-l select=%d:ncpus=%d:mpiprocs=%d:ompthreads=%d", len(u.hosts), max(hostCores, ranks*a.Threads), ranks, a.Threads)
		add(memory == 0, "%s", chunk)
		add(memory > 0, "%s:mem=%s", chunk, size(memory, "mb", "gb"))
	case profile.Torque:
		add(a.Cores > 0, "-l nodes=%d:ppn=%d", len(u.hosts), hostCores)
		add(memory > 0, "-l mem=%s", size(memory*int64(len(u.hosts)), "mb", "gb"))
	case profile.LSF:
		slots, ofHost := a.Cores, hostCores
		if u.job.Tasks > 0 {
			slots, ofHost = u.job.Tasks, ranks
		}
		add(a.Cores > 0 || spread, "span[ptile=%d]", ofHost)
		add(a.Cores > 0 && u.job.Tasks > 0, "affinity[core(%d)]", a.Threads)
		add(memory > 0, "rusage[mem=%s/host]", size(memory, "MB", "GB"))
		needs := strings.Join(flags, " ")
		flags = nil
		add(a.Cores > 0, "-n %d", slots)
		add(u.job.Memory > 0 && memory > 0, "-hl -M %s", size(memory, "MB", "GB")) // the cgroup's limit for a host; rusage only reserves
		add(true, "-R %q", needs)
	case profile.Flux:
		add(true, "--ntasks=%d --cores-per-task=%d", len(u.s.Rows), a.Threads)
	}
	return strings.Join(flags, " ")
}

func size(bytes int64, mega, giga string) string {
	if bytes%(1<<30) == 0 {
		return strconv.FormatInt(bytes>>30, 10) + giga
	}
	return strconv.FormatInt(roundUp(bytes, 1<<20)>>20, 10) + mega
}
