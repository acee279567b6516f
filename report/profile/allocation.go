package profile

// The schedulers that an Allocation can name.
const (
	Slurm  = "slurm"
	PBS    = "pbs" // PBS Professional and OpenPBS
	Torque = "torque"
	LSF    = "lsf"
	Flux   = "flux"
)

// Allocation is what a scheduler gave the job, as one rank saw it at its start. A number of 0 is not known.
// Cores are counted as the scheduler counts them, which may be by hardware thread.
type Allocation struct {
	Scheduler string `log:"scheduler"`
	Element   int64  `log:"element"` // of an array whose jobs share one ID

	// These are of the whole job.
	Hosts     int64   `log:"hosts"`
	Cores     int64   `log:"cores"`
	TaskCores int64   `log:"task_cores"` // what was asked for each rank
	Tasks     int64   `log:"tasks"`      // the ranks that were asked for, where the scheduler tells them from cores
	Began     int64   `log:"began"`      // Unix seconds
	TimeLimit Seconds `log:"time_limit"`
	Step      int64   `log:"step"` // the number of the rank's step, from 1

	// These are the job's part of the rank's host.
	HostCores  int64   `log:"host_cores"`
	Memory     int64   `log:"memory"`
	CoreMemory int64   `log:"core_memory"` // set where memory was asked for by the core
	GPUs       int64   `log:"gpus"`
	JobTime    Seconds `log:"job_time"` // the CPU time of all its processes there, up to the end of the window

	// These are of the host itself.
	Installed   int64 `log:"installed"`    // bytes of memory
	CoreThreads int64 `log:"core_threads"` // hardware threads of a core

	AtLeast     bool `log:"at_least"`    // the job may have more cores than these
	WholeCores  bool `log:"whole_cores"` // TaskCores and CoreMemory count cores, though Cores counts hardware threads
	Interactive bool `log:"interactive"`
	Nested      bool `log:"nested"` // it is a component of a heterogeneous job, or lies within another allocation
}

// Merge adds what another rank saw. Only some ranks read files, and a launcher passes on only some variables.
func (a *Allocation) Merge(b Allocation) {
	*a = Allocation{
		Scheduler: max(a.Scheduler, b.Scheduler), Element: max(a.Element, b.Element),
		Hosts: max(a.Hosts, b.Hosts), Cores: max(a.Cores, b.Cores), TaskCores: max(a.TaskCores, b.TaskCores),
		Began: max(a.Began, b.Began), TimeLimit: max(a.TimeLimit, b.TimeLimit), Step: max(a.Step, b.Step),
		HostCores: max(a.HostCores, b.HostCores), Tasks: max(a.Tasks, b.Tasks),
		Memory: max(a.Memory, b.Memory), CoreMemory: max(a.CoreMemory, b.CoreMemory), GPUs: max(a.GPUs, b.GPUs), JobTime: max(a.JobTime, b.JobTime),
		Installed: max(a.Installed, b.Installed), CoreThreads: max(a.CoreThreads, b.CoreThreads),
		AtLeast: a.AtLeast || b.AtLeast, WholeCores: a.WholeCores || b.WholeCores,
		Interactive: a.Interactive || b.Interactive, Nested: a.Nested || b.Nested,
	}
}

// Allocations has, by host, what its ranks were given. It is empty outside a scheduler.
type Allocations map[string]Allocation

func (all *Allocations) add(r *Rank) {
	if r.Allocation != nil {
		all.addHost(r.Host, *r.Allocation)
	}
}

func (all *Allocations) merge(other Allocations) {
	for host, given := range other {
		all.addHost(host, given)
	}
}

func (all *Allocations) addHost(host string, given Allocation) {
	if *all == nil {
		*all = Allocations{}
	}
	given.Merge((*all)[host])
	(*all)[host] = given
}
