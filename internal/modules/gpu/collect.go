package gpu

import (
	"bytes"
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"goipm/internal/record/gpustate"
	"goipm/modules"
	"goipm/record/event"
	"goipm/report/profile"
)

const (
	otherCalls   = "(other calls)"
	otherThreads = "other threads spent longer in the GPU's runtime than the main one; " +
		"the offload efficiency and the causes of idle time leave that out"
)

// Collect implements modules.Module. It runs after the modules of MPI, files and intervals.
func (m *Module) Collect(c *modules.Collection) {
	catalogue := gpustate.First[gpustate.Catalogue](c.State, gpustate.SectionCatalogue)
	if catalogue == nil {
		return
	}
	header := c.State.Header
	g := &profile.GPUs{
		Mode: profile.GPUSummary, Dropped: count(catalogue.Dropped),
		Origin: max(profile.Seconds(c.State.UnixNanos(header.Opened)-header.Epoch)/1e9, 0),
	}
	if catalogue.Mode == gpustate.KernelsMode {
		g.Mode = profile.GPUKernels
	}
	for i := range min(catalogue.Known, gpustate.Devices) {
		g.Devices = append(g.Devices, deviceOf(&catalogue.Devices[i]))
	}
	addRuntimes(c, g, catalogue)
	if l := settled(c); l == nil && g.Timed && gpustate.First[gpustate.Queue](c.State, gpustate.SectionQueue) == nil {
		g.Timed, g.Unseen = false, "there was no memory for its records"
	} else if l != nil && g.Timed {
		r := reader{c, l, g, gpustate.First[gpustate.Names](c.State, gpustate.SectionNames)}
		r.read()
	}
	if g.Unseen != "" || len(g.Calls) > 0 || len(g.Devices) > 0 {
		c.Rank.GPUs = g
	}
}

func text(field []byte) string {
	field, _, _ = bytes.Cut(field, []byte{0})
	return string(field)
}

func count(n uint64) int64 { return int64(min(n, math.MaxInt64>>16)) }

// upTo returns 0 for a figure that is impossible.
func upTo(figure, most float64) float64 {
	if figure >= 0 && figure <= most {
		return figure
	}
	return 0
}

func deviceOf(d *gpustate.Device) profile.Device {
	const huge = 1e15
	return profile.Device{
		ID: text(d.Id[:]), Name: text(d.Name[:]), Index: int(d.Index),
		Allocated: d.Facts&gpustate.Allocated != 0, Used: d.Facts&gpustate.Used != 0, UseUnknown: d.Facts&gpustate.UseUnknown != 0,
		Watched: profile.Seconds(upTo(d.Watched, huge)), Utilisation: upTo(d.Utilisation, 1), Energy: upTo(d.Joules, huge),
		PeakMemory: count(d.Peak), TotalMemory: count(d.Capacity),
	}
}

// addRuntimes calls nothing timed if an adapter has given up on the way, since a part would pass for the whole.
func addRuntimes(c *modules.Collection, g *profile.GPUs, catalogue *gpustate.Catalogue) {
	whole := true
	for i := range catalogue.Runtimes {
		r := &catalogue.Runtimes[i]
		attached, off := r.Facts&gpustate.Attached != 0, r.Facts&gpustate.Off != 0
		g.Timed, whole = g.Timed || attached && !off, whole && (!attached || !off)
		if off || !attached && r.Facts&gpustate.Unseen != 0 {
			c.Rank.GPU, g.Unseen = cmp.Or(c.Rank.GPU, text(r.Name[:])), cmp.Or(g.Unseen, text(r.Reason[:]))
		}
	}
	g.Timed = g.Timed && whole
}

// reader turns a ledger into a rank's record.
type reader struct {
	*modules.Collection
	*ledger
	gpus  *profile.GPUs
	names *gpustate.Names
}

func (r *reader) read() {
	var entries []*entry
	for i := range r.table.entries {
		if e := &r.table.entries[i]; e.count != 0 {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(b.ticks, a.ticks) })
	r.addKernels(entries)
	r.addCopies(entries)
	r.addRegions(entries)
	r.addHeldLaunches()
	for _, number := range r.working {
		if number < len(r.gpus.Devices) {
			r.addBusy(number)
		}
	}
	for number := range r.gpus.Devices {
		r.addIdle(number)
	}
	r.addCalls(entries)
	if g := &r.overTime; g.Sound() && r.State.Main() == r.State.Header.Main && r.gpus.Runtime > 0 {
		times := make([]profile.Seconds, min(uint64(len(g.Rows)), (r.End-min(g.Origin, r.End))/g.Width()+1))
		for i := range times {
			times[i] = r.Seconds(g.Rows[i].Column[0])
		}
		r.Rank.SetGPUOverTime(r.Seconds(g.Width()), times)
	}
}

// merged returns the item for a key, which it adds to the list if it is new.
func merged[K comparable, T any](list *[]T, places map[K]int, key K, fresh T) *T {
	place, ok := places[key]
	if !ok {
		place, *list = len(*list), append(*list, fresh)
		places[key] = place
	}
	return &(*list)[place]
}

func (r *reader) addKernels(entries []*entry) {
	kinds := map[uint8]string{gpustate.Graph: profile.KernelGraph, gpustate.Communication: profile.KernelCollective}
	places, readable := map[profile.Kernel]int{}, map[uint16]string{}
	for _, e := range entries {
		if e.what != ofKernel || int(e.device) >= len(r.gpus.Devices) {
			continue
		}
		if readable[e.name] == "" {
			readable[e.name] = cmp.Or(kernelName(r.names.Name(e.name)), profile.OtherKernels)
		}
		key := profile.Kernel{Name: readable[e.name], Kind: kinds[e.kind], Device: int(e.device)}
		if e.name == 0 && e.kind == gpustate.Graph {
			key.Name = "(graph)"
		}
		k := merged(&r.gpus.Kernels, places, key, key)
		k.Count, k.Time, k.Max = k.Count+count(e.count), k.Time+r.Seconds(e.ticks), max(k.Max, r.Seconds(e.longest))
	}
}

// kernelName keeps a template's arguments, which are all that tells the kernels of Kokkos or PyTorch apart.
func kernelName(symbol string) string {
	const lengthBits = 10
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoEnclosingParams, demangle.MaxLength(lengthBits))
}

func (r *reader) addCopies(entries []*entry) {
	directions := map[uint8]string{gpustate.ToDevice: profile.ToDevice, gpustate.ToHost: profile.ToHost}
	for _, e := range entries {
		if e.what == ofCopy {
			const widest = 63
			r.gpus.Copies = append(r.gpus.Copies, profile.DeviceCopy{
				Direction: cmp.Or(directions[e.kind], profile.OnDevice), Limit: int64(uint64(1) << min(e.size, widest) >> 1),
				Count: count(e.count), Bytes: int64(min(e.bytes, math.MaxInt64>>8)), Time: r.Seconds(e.ticks),
			})
		}
	}
}

// addRegions counts the thread that started MPI together with one that has taken its place, as the MPI module does.
func (r *reader) addRegions(entries []*entry) {
	places, others := map[int]int{}, profile.Seconds(0)
	for _, e := range entries {
		if e.what != ofRegion {
			continue
		}
		if slot := uint32(e.slot); slot != r.State.Main() && slot != r.State.Header.Main {
			others += r.Seconds(e.ticks)
			continue
		}
		time := min(r.Seconds(e.ticks), max(r.Rank.Wall-r.Rank.MPI-r.gpus.Runtime, 0))
		if r.gpus.Runtime += time; e.kind == gpustate.Wait {
			r.gpus.Wait += time
		}
		if region := int(e.name); len(r.Rank.Regions) > 1 && region < len(r.Rank.Regions) {
			merged(&r.gpus.Regions, places, region, profile.GPURegion{Region: region}).Runtime += time
		}
	}
	const leastShare = 0.05
	if others > max(r.gpus.Runtime, leastShare*r.Rank.Wall) {
		r.Warn(otherThreads)
	}
}

// addHeldLaunches counts a long launch as a wait while a device is at work: its queue is full, or it has the host's core.
func (r *reader) addHeldLaunches() {
	var held uint64
	for _, device := range r.working {
		held = max(held, r.devices[device].busy[inLongLaunch])
	}
	r.gpus.Wait = min(r.gpus.Wait+r.Seconds(held), r.gpus.Runtime)
}

func (r *reader) addBusy(number int) {
	d, opened := &r.gpus.Devices[number], r.State.Header.Opened
	spans := r.tracks[hostStates+number].sound(nil, opened, r.End)
	d.Busy = make(profile.BusySpans, len(spans))
	for i, s := range spans {
		b := &d.Busy[i]
		b.From, b.To = r.Seconds(s.from-opened), r.Seconds(s.to-opened)
		share := func(part int) profile.Seconds {
			return b.Length() * profile.Seconds(float64(s.parts[part])/float64(s.length()))
		}
		b.Kernel, b.Memory = share(kernelPart), share(memoryPart)
		d.Kernel, d.Memory = d.Kernel+b.Kernel, d.Memory+b.Memory
	}
	d.Busy, d.Used = d.Busy.Coarsened(profile.MaxBusySpans), d.Used || len(spans) > 0
	d.Estimated = r.Seconds(r.doubt.ticks) > r.Rank.Wall/100
}

func (r *reader) addIdle(number int) {
	d, rank := &r.gpus.Devices[number], r.Rank
	if !d.Used || rank.MPIOff || slices.Contains(rank.Failed, profile.ModuleMPI) || r.State.Main() != r.State.Header.Main {
		return
	}
	left, busy := max(rank.Wall-d.Kernel-d.Memory, 0), &r.devices[number].busy
	take := func(all profile.Seconds, busy uint64) profile.Seconds {
		idle := min(max(all-r.Seconds(busy), 0), left)
		left -= idle
		return idle
	}
	d.Idle.MPI = take(rank.MPI, busy[inMPI])
	d.Idle.FileIO = take(rank.FileIO, busy[inMPIFiles]+busy[inFiles])
	d.Idle.Runtime = take(r.gpus.Runtime, busy[inRuntime])
	d.Idle.Computing = left
}

func (r *reader) addCalls(entries []*entry) {
	var devices, computing, before profile.Seconds
	for _, d := range r.gpus.Devices {
		if d.Idle.Total() > 0 {
			devices, computing = devices+1, computing+d.Idle.Computing
		}
	}
	kinds := map[uint8]string{gpustate.Launch: profile.GPUCallLaunch, gpustate.Wait: profile.GPUCallWait, gpustate.Collective: profile.GPUCallCollective}
	places := map[profile.GPUCall]int{}
	for _, e := range entries {
		if e.what != ofCall {
			continue
		}
		key := profile.GPUCall{Name: cmp.Or(r.names.Name(e.name), otherCalls), Kind: kinds[e.kind]}
		key.Site, key.Path = r.CallPath(r.outsideRuntime(e.site))
		call := merged(&r.gpus.Calls, places, key, key)
		call.Count, call.Time = call.Count+count(e.count), call.Time+r.Seconds(e.ticks)
		call.Bytes = profile.AddBytes(call.Bytes, int64(min(e.bytes, math.MaxInt64>>8)))
		if devices > 0 {
			idle := max(r.Seconds(e.before)-r.Seconds(e.busy)/devices, 0)
			call.IdleBefore, before = call.IdleBefore+idle, before+idle
		}
	}
	for i := range r.gpus.Calls { // work that came later than the gaps were kept has not been taken off
		if before*devices > computing {
			r.gpus.Calls[i].IdleBefore *= computing / devices / before
		}
	}
}

// outsideRuntime returns a path from the frame that called the runtime; 0 if the path does not reach that far.
func (r *reader) outsideRuntime(path uint64) uint64 {
	frames := r.State.Frames()
	for range event.DeepestPath {
		if path <= event.Cut {
			break
		}
		if site := r.CallSite(path); site == 0 || !isRuntime(r.Rank.Objects, r.Rank.Sites[site]) {
			return path
		}
		_, path = frames.Split(path)
	}
	return 0
}

// isRuntime reports whether a site lies in a GPU's runtime or in one of our adapters.
func isRuntime(objects []profile.Object, site profile.Site) bool {
	if site.Address == 0 || site.Object < 0 || site.Object >= len(objects) {
		return false
	}
	path := objects[site.Object].Path
	name := filepath.Base(path)
	return filepath.Base(filepath.Dir(path)) == "goipm" && strings.HasSuffix(name, ".so") ||
		slices.ContainsFunc([]string{"libgoipm.", "libcuda.", "libcudart", "libcupti", "libnccl.", "libOpenCL"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
