package profile

import "slices"

// ModuleGPU is the name of the module that sees devices.
const ModuleGPU = "gpu"

// The values of IPM_GPU under which a rank has a record.
const (
	GPUSummary = "summary"
	GPUKernels = "kernels"
)

// GPUs is what one rank did with devices. It is nil for a rank that had no sign of any.
// All times lie within the window, and all indices named Device are into Devices.
type GPUs struct {
	Mode string `log:"mode"` // GPUSummary or GPUKernels
	// Timed says that an adapter recorded the rank's kernels, copies and calls. Without it there are only NVML's figures.
	Timed bool `log:"timed"`
	// Unseen says why the rank used a GPU that no adapter timed, and the remedy if there is one; "" if it did not, or if IPM_GPU=kernels is all that it takes.
	Unseen  string `log:"unseen"`
	Dropped int64  `log:"dropped"` // records that were lost, so that counts and times are too low
	// Origin is the start of the rank's window on a clock that all ranks of the host share.
	Origin Seconds `log:"origin"`

	// Runtime is the main thread's time in the GPU's runtime, outside MPI and file calls. Wait is the part of it in calls that wait for a device.
	Runtime Seconds `log:"runtime"`
	Wait    Seconds `log:"wait"`

	Devices []Device     `log:"device"`
	Kernels []Kernel     `log:"kernel"`
	Copies  []DeviceCopy `log:"copy"`
	Calls   []GPUCall    `log:"call"`
	Regions []GPURegion  `log:"region"`
}

// Device is one GPU as one rank saw it.
type Device struct {
	// ID is the same on all ranks of a host, whichever adapter saw the device: its UUID where it has one.
	ID    string `log:"id"`
	Name  string `log:"name"`  // of the model
	Index int    `log:"index"` // on the host, as nvidia-smi counts; negative if not known

	Allocated bool `log:"allocated"` // it was given to the job. One that is neither allocated nor used by any rank is not reported
	Used      bool `log:"used"`      // by this rank
	// UseUnknown says that the rank may have used it although Used is false, as where a container hides the processes of a device.
	UseUnknown bool `log:"use_unknown"`

	// These are NVML's, and of the whole device whoever used it. One rank of a host is enough to have them.
	Watched     Seconds `log:"watched"`      // the time that Utilisation is the mean of; 0 if that is not measured
	Utilisation float64 `log:"utilisation"`  // the share of the time in which some kernel ran, from 0 to 1
	PeakMemory  int64   `log:"peak_memory"`  // bytes; 0 if not measured
	TotalMemory int64   `log:"total_memory"` // bytes; 0 if not measured
	Energy      float64 `log:"energy"`       // joules within the window; 0 if not measured

	// Kernel is K, the union of this rank's kernels. Memory is M, the union of its copies and NCCL's kernels less K.
	Kernel Seconds `log:"kernel"`
	Memory Seconds `log:"memory"`
	// Busy has the same over time. It gives the device's row in the map, and the union with other ranks.
	Busy BusySpans `log:"busy"`
	// Idle divides the rest of the window by what the main thread did meanwhile. It is all 0 if not measured.
	Idle DeviceIdle `log:"idle"`
	// Estimated says that records came so late that Kernel, Memory or Idle may be off by over 1% of the window.
	Estimated bool `log:"estimated"`
}

// DeviceIdle is the time in which a device ran nothing of a rank's, by the state of that rank's main thread.
// The samples with Stack.DeviceIdle say in which routines it was Computing.
type DeviceIdle struct {
	MPI       Seconds `log:"mpi"`
	FileIO    Seconds `log:"file_io"` // MPI-IO included
	Runtime   Seconds `log:"runtime"` // in the GPU's runtime: launching, allocating, compiling, or waiting for another device
	Computing Seconds `log:"computing"`
}

// Total is the time of all states.
func (d *DeviceIdle) Total() Seconds { return d.MPI + d.FileIO + d.Runtime + d.Computing }

// The kinds of Kernel other than a plain one, whose Kind is "".
const (
	KernelGraph      = "graph"      // a CUDA graph that was timed as a whole; it counts in K
	KernelCollective = "collective" // NCCL's; it counts in M
)

// OtherKernels is the name of the kernels that there was no room for.
const OtherKernels = "(other kernels)"

// Kernel is a rank's launches of one kernel on one device.
type Kernel struct {
	Name   string  `log:"name"` // demangled
	Kind   string  `log:"kind"`
	Device int     `log:"device"`
	Count  int64   `log:"count"`
	Time   Seconds `log:"time"` // on the device, summed over the launches even where they overlap
	Max    Seconds `log:"max"`  // of one launch
}

// The directions of a DeviceCopy.
const (
	ToDevice = "to_device"
	ToHost   = "to_host"
	OnDevice = "on_device" // also between devices, and fills
)

// DeviceCopy is a rank's copies in one direction that moved more than Limit/2 and at most Limit bytes each.
type DeviceCopy struct {
	Direction string  `log:"direction"`
	Limit     int64   `log:"limit"` // as SizeLimit gives it
	Count     int64   `log:"count"`
	Bytes     int64   `log:"bytes"`
	Time      Seconds `log:"time"` // on the device
}

// The kinds of GPUCall other than those that allocate, compile, query and so on, whose Kind is "".
const (
	GPUCallLaunch     = "launch"     // it hands a device work, and does not wait for that
	GPUCallWait       = "wait"       // it waits for a device: a synchronisation, or a blocking copy
	GPUCallCollective = "collective" // NCCL's
)

// GPUCall is the host's calls of one function of a GPU's runtime, or of NCCL, by one call path, on all threads.
type GPUCall struct {
	Name  string  `log:"name"`
	Kind  string  `log:"kind"`
	Site  int     `log:"site"` // index into Rank.Sites; 0 if not known
	Path  int     `log:"path"` // as in Entry
	Count int64   `log:"count"`
	Bytes int64   `log:"bytes"` // of NCCL's calls
	Time  Seconds `log:"time"`  // on the host
	// IdleBefore is the main thread's computing since its previous call of the runtime, while its devices were idle.
	IdleBefore Seconds `log:"idle_before"`
}

// GPURegion is the part of GPUs.Runtime in one region, without the regions nested in it.
type GPURegion struct {
	Region  int     `log:"region"` // index into Rank.Regions
	Runtime Seconds `log:"runtime"`
}

// SetGPUOverTime enters GPUs.Runtime in the rank's intervals, if it has any: times[i] is the part of it from i to i+1 times width.
func (r *Rank) SetGPUOverTime(width Seconds, times []Seconds) {
	v := r.Intervals
	if v == nil || len(v.List) == 0 || !(width > 0 && v.Width > 0) {
		return
	}
	v = &Intervals{Width: v.Width, List: slices.Clone(v.List), Recent: v.Recent}
	for i, time := range times {
		span := spanOf(i, width, r.Wall)
		first, last := covered(span, v.Width, len(v.List))
		for n := first; n <= last; n++ {
			v.List[n].GPU += time * span.overlap(spanOf(n, v.Width, r.Wall)) / span.Length()
		}
	}
	r.Intervals = v.Rounded()
}

func (s Span) overlap(other Span) Seconds { return max(min(s.To, other.To)-max(s.From, other.From), 0) }
