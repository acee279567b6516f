package profiletest

import (
	"fmt"

	"goipm/report/profile"
)

// GPUStep is what a rank does in one step, in this order. Its device works only during Copy and Kernel, for which the host waits.
type GPUStep struct {
	Compute profile.Seconds // in prepare, on the host
	FileIO  profile.Seconds
	Launch  profile.Seconds // in cudaLaunchKernel
	Copy    profile.Seconds // of 1 MB, to the device
	Kernel  profile.Seconds // relax, in so many launches; 0 stands for 1
	Count   int64
	MPI     profile.Seconds // in the MPI_Allreduce that ends the step, once the last rank has arrived
}

func (s *GPUStep) outsideMPI() profile.Seconds {
	return s.Compute + s.FileIO + s.Launch + s.Copy + s.Kernel
}

// Offloading returns the ranks of a job that repeats a step, each with a device of its own, which is GPU 0, 1 and so on of its host.
// A rank's samples are one for each 10 ms.
func Offloading(size, steps int, of func(rank int) GPUStep) []*profile.Rank {
	var period profile.Seconds
	for rank := range size {
		step := of(rank)
		period = max(period, step.outsideMPI()+step.MPI)
	}
	ranks := make([]*profile.Rank, size)
	for rank := range ranks {
		ranks[rank] = offloading(rank, size, steps, period, of(rank))
	}
	return ranks
}

func offloading(rank, size, steps int, period profile.Seconds, step GPUStep) *profile.Rank {
	n, count := profile.Seconds(steps), int64(steps)
	r, inMPI := Rank(rank, size, n*period), period-step.outsideMPI()
	main, reduce := Path(r, Site(r, "main", 5)), Site(r, "step", 42)
	Record(r, profile.Entry{
		Call: "MPI_Allreduce", Site: reduce, Path: main, Peer: profile.NoPeer, Size: 8, Flow: profile.Contributes, Op: "MPI_SUM", Datatype: "MPI_DOUBLE",
		Count: count, Time: n * inMPI, Before: n * step.outsideMPI(), BeforeSquares: float64(n * step.outsideMPI() * step.outsideMPI()),
	})
	if r.FileIO = n * step.FileIO; r.FileIO > 0 {
		r.IO = &profile.IO{Calls: []profile.IOCall{{Name: "write", Count: count, Bytes: count << 24, Time: r.FileIO}}}
	}
	launched := step.Compute + step.FileIO + step.Launch
	// upTo is the time that the steps have spent in one of their parts by then.
	upTo := func(at, from, length profile.Seconds) profile.Seconds {
		whole := profile.Seconds(int(at / period))
		return whole*length + min(max(at-whole*period-from, 0), length)
	}
	OverTime(r, WidthFor(r.Wall), func(span profile.Span) profile.Interval {
		in := func(from, length profile.Seconds) profile.Seconds {
			return max(upTo(span.To, from, length)-upTo(span.From, from, length), 0)
		}
		return profile.Interval{
			FileIO: in(step.Compute, step.FileIO), GPU: in(launched-step.Launch, step.Launch+step.Copy+step.Kernel), Collective: in(step.outsideMPI(), inMPI), Memory: r.PeakMemory,
		}
	})
	r.Loops = &profile.Loops{List: []profile.MainLoop{{To: r.Wall, Iterations: count, Least: period, Typical: period, Greatest: period}}}

	device := profile.Device{
		ID: fmt.Sprint("GPU-", rank%RanksPerHost), Name: "Example 100", Index: rank % RanksPerHost, Allocated: true, Used: true,
		Watched: r.Wall, Utilisation: float64(step.Kernel / period), PeakMemory: 1 << 30, TotalMemory: 16 << 30, Energy: 250 * float64(r.Wall),
		Kernel: n * step.Kernel, Memory: n * step.Copy, Idle: profile.DeviceIdle{MPI: n * inMPI, FileIO: r.FileIO, Runtime: n * step.Launch, Computing: n * step.Compute},
	}
	for i := range steps {
		from := profile.Seconds(i)*period + launched
		if step.Copy > 0 {
			device.Busy = append(device.Busy, profile.BusySpan{Span: profile.Span{From: from, To: from + step.Copy}, Memory: step.Copy})
		}
		if from += step.Copy; step.Kernel > 0 {
			device.Busy = append(device.Busy, profile.BusySpan{Span: profile.Span{From: from, To: from + step.Kernel}, Kernel: step.Kernel})
		}
	}
	device.Busy = device.Busy.Coarsened(profile.MaxBusySpans)
	launches := max(step.Count, 1)
	r.GPUs = &profile.GPUs{
		Mode: profile.GPUKernels, Timed: true, Origin: 5000, Wait: n * (step.Copy + step.Kernel), Runtime: n * (step.Launch + step.Copy + step.Kernel),
		Devices: []profile.Device{device},
		Kernels: []profile.Kernel{{Name: "relax", Count: count * launches, Time: n * step.Kernel, Max: step.Kernel / profile.Seconds(launches)}},
		Calls: []profile.GPUCall{
			{Name: "cudaLaunchKernel", Kind: profile.GPUCallLaunch, Site: Site(r, "step", 30), Path: main, Count: count * launches, Time: n * step.Launch, IdleBefore: n * step.Compute},
			{Name: "cudaDeviceSynchronize", Kind: profile.GPUCallWait, Site: Site(r, "step", 31), Path: main, Count: count, Time: n * (step.Copy + step.Kernel)},
		},
	}
	if step.Copy > 0 {
		r.GPUs.Copies = []profile.DeviceCopy{{Direction: profile.ToDevice, Limit: 1 << 20, Count: count, Bytes: count << 20, Time: n * step.Copy}}
	}
	r.Samples = &profile.Samples{Rate: 100, Event: "cpu-clock", Unasked: true}
	sample := func(stack profile.Stack, time profile.Seconds) {
		if stack.Count, stack.Time = int64(n*time*100), n*time; stack.Count > 0 {
			r.Samples.Stacks = append(r.Samples.Stacks, stack)
		}
	}
	sample(profile.Stack{Sites: []int{Site(r, "prepare", 20), Site(r, "step", 29), Site(r, "main", 5)}, DeviceIdle: true}, step.Compute)
	sample(profile.Stack{Sites: []int{Site(r, "step", 31), Site(r, "main", 5)}, Call: "cudaDeviceSynchronize"}, step.Copy+step.Kernel)
	return r
}

// Untimed leaves a rank of Offloading what IPM_GPU=summary would have seen. Its waits are then samples in the driver's library.
func Untimed(r *profile.Rank) {
	r.GPUs = &profile.GPUs{Mode: profile.GPUSummary, Devices: r.GPUs.Devices}
	for i := range r.GPUs.Devices {
		d := &r.GPUs.Devices[i]
		d.Kernel, d.Memory, d.Busy, d.Idle = 0, 0, nil, profile.DeviceIdle{}
	}
	for i := range r.Intervals.List {
		r.Intervals.List[i].GPU = 0
	}
	r.Objects = append(r.Objects, profile.Object{Path: "/usr/lib/libcuda.so.1"})
	r.Sites = append(r.Sites, profile.Site{Object: len(r.Objects) - 1, Address: 0x4000, Source: profile.Source{Function: "cuCtxSynchronize"}})
	for i := range r.Samples.Stacks {
		s := &r.Samples.Stacks[i]
		if s.DeviceIdle = false; s.Call != "" {
			s.Call, s.Sites = "", append([]int{len(r.Sites) - 1}, s.Sites...)
		}
	}
}
