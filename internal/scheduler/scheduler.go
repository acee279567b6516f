// Package scheduler reads what a batch system gave the job that a process runs in, from its variables and then from the job's cgroup.
// It keeps only numbers, runs no command and asks no daemon, since every rank calls it as it starts.
package scheduler

import (
	"cmp"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"goipm/internal/procfile"
	"goipm/report/profile"
)

// Process is where the facts come from.
type Process struct {
	Getenv func(string) string
	Root   fs.FS // of the file system
	Host   string
	First  bool // it is the first rank of its launch
}

// Read returns nil outside a scheduler. The cgroup is the zero value on all but a host's first rank, which alone reads files.
func (p Process) Read() (*profile.Allocation, Cgroup) {
	var given profile.Allocation
	id := p.first("SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID")
	if id == "" {
		return nil, Cgroup{}
	}
	var group Cgroup
	if p.firstOnHost() {
		given.Installed = procfile.Installed(p.Root)
		given.CoreThreads = int64(profile.CountCPUs(procfile.In(p.Root, "sys/devices/system/cpu/cpu0/topology/thread_siblings_list")))
		group = findCgroup(p.Root, id)
	}
	switch {
	case p.first("SLURM_JOB_ID", "SLURM_JOBID") != "":
		p.slurm(&given)
	case p.Getenv("PBS_JOBID") != "":
		p.pbs(&given)
	case p.Getenv("LSB_JOBID") != "":
		p.lsf(&given)
	default:
		p.flux(&given)
	}
	given.Nested = given.Nested || given.Scheduler != profile.Flux && p.Getenv("FLUX_JOB_ID") != ""
	if given.HostCores == 0 {
		given.HostCores = group.cpus()
	} else if given.AtLeast && group.cpus() > 0 {
		given.HostCores, given.Cores, given.AtLeast = group.cpus(), 0, false
	}
	if given.Memory == 0 {
		given.Memory = group.memory()
	}
	return &given, group
}

func (p Process) firstOnHost() bool {
	return whole(p.first("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID")) == 0
}

func (p Process) slurm(given *profile.Allocation) {
	const (
		specialSteps = 0xfffffff0 // the numbers of the batch script's step and its like start here
		noTimeLimit  = 365 * 24 * 3600
	)
	given.Scheduler, given.TaskCores = profile.Slurm, p.number("SLURM_CPUS_PER_TASK")
	given.Interactive = p.Getenv("SLURM_JOB_NAME") == "interactive" || p.Getenv("SLURM_PTY_PORT") != ""
	given.WholeCores = p.Getenv("SLURM_THREADS_PER_CORE") == "1" || p.Getenv("SLURM_HINT") == "nomultithread"
	if step := p.number("SLURM_STEP_ID"); p.Getenv("SLURM_STEP_ID") != "" && step < specialSteps {
		given.Step = step + 1
	}
	if given.Began = p.number("SLURM_JOB_START_TIME"); given.Began > 0 {
		if limit := p.number("SLURM_JOB_END_TIME") - given.Began; limit > 0 && limit < noTimeLimit {
			given.TimeLimit = profile.Seconds(limit)
		}
	}
	if given.Nested = p.number("SLURM_HET_SIZE") > 1; given.Nested {
		return // the other variables are those of one component
	}
	// A step numbers only its own hosts.
	given.Hosts = p.number("SLURM_JOB_NUM_NODES")
	place := int64(-1)
	if inStep := p.number("SLURM_STEP_NUM_NODES"); p.Getenv("SLURM_NODEID") != "" && (inStep == 0 || inStep == given.Hosts) {
		place = p.number("SLURM_NODEID")
	}
	var listed int64
	listed, given.Cores, given.HostCores = countList(p.Getenv("SLURM_JOB_CPUS_PER_NODE"), place)
	given.Hosts, given.GPUs = max(given.Hosts, listed), p.number("SLURM_GPUS_ON_NODE")
	if given.CoreMemory = p.number("SLURM_MEM_PER_CPU") << 20; given.CoreMemory > 0 {
		if !given.WholeCores {
			given.Memory = given.CoreMemory * given.HostCores
		} else if given.CoreThreads > 0 {
			given.Memory = given.CoreMemory * (given.HostCores / given.CoreThreads)
		}
	} else if p.Getenv("SLURM_MEM_PER_NODE") == "0" {
		given.Memory = given.Installed
	} else {
		given.Memory = p.number("SLURM_MEM_PER_NODE") << 20
	}
}

// countList reads Slurm's CPUs for each host, such as "8(x2),4". own is those of the host at a place, or of any host if all have as many.
func countList(list string, place int64) (hosts, sum, own int64) {
	var first int64
	alike := true
	for item := range strings.SplitSeq(list, ",") {
		each, times, repeated := strings.Cut(item, "(x")
		cpus, count := whole(each), int64(1)
		if repeated {
			count = whole(strings.TrimSuffix(times, ")"))
		}
		if cpus == 0 || count == 0 || cpus > 1<<20 || count > 1<<20 {
			return 0, 0, 0
		}
		if hosts <= place && place < hosts+count {
			own = cpus
		}
		first = cmp.Or(first, cpus)
		hosts, sum, alike = hosts+count, sum+cpus*count, alike && cpus == first
	}
	if alike {
		own = first
	}
	return hosts, sum, own
}

func (p Process) pbs(given *profile.Allocation) {
	given.Interactive = p.Getenv("PBS_ENVIRONMENT") == "PBS_INTERACTIVE"
	given.TimeLimit = profile.Seconds(p.number("PBS_WALLTIME"))
	if given.Cores = p.number("PBS_NP"); given.Cores > 0 {
		given.Scheduler, given.TaskCores = profile.Torque, p.threads()
		if each := p.number("PBS_NUM_PPN"); each*p.number("PBS_NUM_NODES") == given.Cores {
			given.HostCores = each
		}
		// Torque may put several of the nodes that were asked for on one host.
		if slots := p.nodeFile(); len(slots) > 0 {
			given.Hosts, given.HostCores = int64(len(slots)), max(given.HostCores, slots[short(p.Host)])
		} else if p.First {
			given.Hosts = p.number("PBS_NUM_NODES")
		}
		return
	}
	if given.Scheduler = profile.PBS; !p.firstOnHost() {
		return
	}
	// NCPUS is a chunk's ompthreads, and its ncpus only where that is not set. The node file has a line for each rank.
	given.HostCores, given.AtLeast = max(p.number("NCPUS"), 1), true
	slots := p.nodeFile()
	for _, ranks := range slots {
		given.Hosts, given.Tasks, given.Cores = given.Hosts+1, given.Tasks+ranks, given.Cores+max(ranks, given.HostCores)
	}
	given.HostCores = max(given.HostCores, slots[short(p.Host)])
}

// nodeFile counts the lines for each host. Only the first rank reads it, since it grows with the job.
func (p Process) nodeFile() map[string]int64 {
	file, absolute := strings.CutPrefix(path.Clean(p.Getenv("PBS_NODEFILE")), "/")
	if !p.First || !absolute {
		return nil
	}
	if info, err := fs.Stat(p.Root, file); err != nil || !info.Mode().IsRegular() || info.Size() > largestNodeFile {
		return nil
	}
	slots := map[string]int64{}
	for name := range strings.FieldsSeq(procfile.In(p.Root, file)) {
		slots[short(name)]++
	}
	return slots
}

const largestNodeFile = 4 << 20

func (p Process) lsf(given *profile.Allocation) {
	given.Scheduler, given.Element, given.Interactive = profile.LSF, p.number("LSB_JOBINDEX"), p.Getenv("LSB_INTERACTIVE") == "Y"
	seen := map[string]bool{}
	for pairs := strings.Fields(p.Getenv("LSB_MCPU_HOSTS")); len(pairs) > 1; pairs = pairs[2:] {
		host, slots := short(pairs[0]), whole(pairs[1])
		if seen[host], given.Cores = true, given.Cores+slots; host == short(p.Host) {
			given.HostCores += slots
		}
	}
	given.Hosts, given.Cores, given.TaskCores = int64(len(seen)), cmp.Or(given.Cores, p.number("LSB_DJOB_NUMPROC")), p.threads()
	// With this request the list counts tasks, each of which has so many whole cores.
	if _, rest, found := strings.Cut(p.Getenv("LSB_EFFECTIVE_RSRCREQ"), "affinity[core("); found {
		if given.CoreThreads = 0; leading(rest) > 1 {
			given.Tasks, given.TaskCores = given.Cores, leading(rest)
			given.Cores, given.HostCores = given.Cores*given.TaskCores, given.HostCores*given.TaskCores
		}
	}
}

// flux has no variable for cores or the time limit, and schedules no memory.
func (p Process) flux(given *profile.Allocation) {
	given.Scheduler, given.Hosts, given.Tasks, given.Step = profile.Flux, p.number("FLUX_JOB_NNODES"), p.number("FLUX_JOB_SIZE"), 1
	if path := p.Getenv("FLUX_JOB_ID_PATH"); strings.Count(path, "/") > 1 {
		given.Nested = true
	} else { // only the system's own instance listens there
		given.Nested = !strings.HasPrefix(p.Getenv("FLUX_URI"), "local:///run/flux/")
	}
}

// threads stands for the cores of a rank where a scheduler counts only slots.
func (p Process) threads() int64 { return leading(p.Getenv("OMP_NUM_THREADS")) }

func (p Process) first(names ...string) string {
	for _, name := range names {
		if value := p.Getenv(name); value != "" {
			return value
		}
	}
	return ""
}

func (p Process) number(name string) int64 { return whole(p.Getenv(name)) }

// whole is 0 for all but a number that is small enough to be multiplied.
func whole(digits string) int64 {
	n, err := strconv.ParseUint(digits, 10, 40)
	if err != nil {
		return 0
	}
	return int64(n)
}

// leading is the number at the start of a text, after any space; 0 if there is none.
func leading(text string) int64 {
	text = strings.TrimSpace(text)
	n, err := strconv.ParseInt(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))], 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// short is a host's name without its domain. An address stays whole.
func short(host string) string {
	if name, _, _ := strings.Cut(host, "."); whole(name) == 0 {
		return name
	}
	return host
}
