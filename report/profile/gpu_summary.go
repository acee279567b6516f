package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goipm/internal/number"
)

// The bounds of a GPUsSummary. It also has a short total for each device, as a Summary has a row for each rank.
const (
	MaxKernels  = 4096 // names; the half that took least time is folded when there are more
	MaxGPUCalls = 512  // names of functions
	maxGPUName  = 2048 // bytes
)

// GPURow is what a Summary keeps of each rank's GPUs. Without Timed the times are 0.
type GPURow struct {
	Timed         bool
	Runtime, Wait Seconds
	Other         Seconds    // the part of Runtime in calls that neither launch nor wait; it may have other threads' too
	Kernel        Seconds    // K, summed over its devices
	Idle          DeviceIdle // of its device that was idle least
	// Unseen says why waiting for a GPU that the rank may have used is not measured; "" if it is, or if there is no sign of one.
	Unseen string
}

// GPUsSummary is the devices of many ranks.
type GPUsSummary struct {
	Dropped int64
	Devices map[DeviceKey]*DeviceTotal
	Spans   int                      // in all of their Busy
	Kernels map[KernelKey]*CallTotal // Time is over the ranks that launched it
	Copies  map[CopyClass]*CallTotal
	Calls   map[GPUFunction]*CallTotal
	Waits   PathsSummary // the calls that wait for a device
	Gaps    PathsSummary // the calls that ended idle time, with their IdleBefore as Time
}

// KernelKey is a Kernel as the whole job knows it.
type KernelKey struct{ Name, Kind string }

// CopyClass is a DeviceCopy's direction and size.
type CopyClass struct {
	Direction string
	Limit     int64
}

// GPUFunction is a GPUCall's name and kind.
type GPUFunction struct{ Name, Kind string }

// Directions returns those of a DeviceCopy.
func Directions() []string { return []string{ToDevice, ToHost, OnDevice} }

// KernelsByTime returns the keys of Kernels, the one that took longest first.
func (g *GPUsSummary) KernelsByTime() []KernelKey {
	return slices.SortedFunc(maps.Keys(g.Kernels), func(a, b KernelKey) int {
		return cmp.Or(cmp.Compare(g.Kernels[b].Time.Sum, g.Kernels[a].Time.Sum), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}

// CallsByTime returns the keys of Calls, the one that took longest first.
func (g *GPUsSummary) CallsByTime() []GPUFunction {
	return slices.SortedFunc(maps.Keys(g.Calls), func(a, b GPUFunction) int {
		return cmp.Or(cmp.Compare(g.Calls[b].Time.Sum, g.Calls[a].Time.Sum), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}

// CopyClasses returns the keys of Copies by direction, then by size.
func (g *GPUsSummary) CopyClasses() []CopyClass {
	order := Directions()
	return slices.SortedFunc(maps.Keys(g.Copies), func(a, b CopyClass) int {
		return cmp.Or(slices.Index(order, a.Direction)-slices.Index(order, b.Direction), cmp.Compare(a.Limit, b.Limit))
	})
}

// CopiesIn sums the copies of one direction.
func (g *GPUsSummary) CopiesIn(direction string) (sum Call) {
	for _, class := range g.CopyClasses() {
		if total := g.Copies[class]; class.Direction == direction {
			sum.Add(Call{Count: total.Count, Bytes: total.Bytes, Time: Seconds(total.Time.Sum)})
		}
	}
	return sum
}

// FromCallers returns GPUs.Waits or Gaps without the frames of a CUDA runtime that was linked statically.
// The job cannot tell those from the program's own, so the sites must have been named.
func (s *Summary) FromCallers(paths *PathsSummary) (trimmed PathsSummary) {
	for key, total := range paths.Totals {
		sites, first := paths.Sites(key), 0
		for depth, site := range sites {
			if place := s.Places[site]; place != nil && inRuntime(place.Source.Function, key.Call) {
				first = depth + 1
			}
		}
		key.Frames = key.Frames[first*frameSize:]
		trimmed.at(key, func(depth int) SiteKey { return sites[first+depth] }).Add(*total)
	}
	return trimmed
}

func inRuntime(function, call string) bool {
	suffix, own := strings.CutPrefix(function, call)
	return own && (suffix == "" || strings.HasPrefix(suffix, "_v") || strings.HasPrefix(suffix, "_pt") || suffix[0] == '<') ||
		strings.HasPrefix(function, "__cudart") || strings.HasPrefix(function, "libcudart_static_") || strings.HasPrefix(function, "__device_stub__")
}

// GPUTimed reports whether the kernels and waits of any rank were recorded.
func (s *Summary) GPUTimed() bool {
	return slices.ContainsFunc(s.Rows, func(row Row) bool { return row.GPUs.Timed })
}

// GPUUnseen says why some rank's waiting for a GPU passes for computing; "" if none's does.
func (s *Summary) GPUUnseen() string {
	for i := range s.Rows {
		if reason := s.Rows[i].GPUs.Unseen; reason != "" {
			return reason
		}
	}
	return ""
}

// NoGPUs is why a job without GPUs has none of their figures.
const NoGPUs = "no rank had or used a GPU"

// HasGPUs reports whether there is anything to say of GPUs, if only that they were not measured.
func (s *Summary) HasGPUs() bool {
	for _, d := range s.GPUs.Devices {
		if d.Allocated || d.Used() {
			return true
		}
	}
	return s.Failure(ModuleGPU) != "" || slices.ContainsFunc(s.Rows, func(row Row) bool { return row.GPUs.Runtime > 0 || row.GPUs.Unseen != "" })
}

// KernelsAbsent says why the job has no kernels, copies and waits; "" if some rank's were recorded.
func (s *Summary) KernelsAbsent() string {
	if reason := s.Failure(ModuleGPU); reason != "" || s.GPUTimed() {
		return reason
	}
	return cmp.Or(s.GPUUnseen(), "no rank is known to have used a GPU")
}

// gpuNotes returns what a reader must know of the GPUs.
func (s *Summary) gpuNotes() (notes []string) {
	if i := slices.IndexFunc(s.Rows, func(row Row) bool { return row.GPUs.Unseen != "" }); i >= 0 {
		sign := "a GPU was used"
		if runtime := s.Rows[i].GPU; runtime != "" {
			sign = fmt.Sprintf("a GPU runtime (%s) was loaded", runtime)
		}
		notes = append(notes, sign+"; waiting for the device counts as useful time, since it is not measured: "+s.Rows[i].GPUs.Unseen)
	}
	if n := s.GPUs.Dropped; n > 0 {
		notes = append(notes, "the counts and times of the GPUs are too low, since "+number.Plural(n, "record")+" of theirs got lost")
	}
	return notes
}

func gpuRowOf(r *Rank) (row GPURow) {
	g := cmp.Or(r.GPUs, &GPUs{})
	row.Timed, row.Unseen = g.Timed, shortened(g.Unseen)
	if g.Timed {
		row.Runtime = bounded(g.Runtime, max(r.Wall-r.MPI, 0))
		row.Wait = bounded(g.Wait, row.Runtime)
		for i := range g.Calls {
			if g.Calls[i].Kind == "" {
				row.Other += bounded(g.Calls[i].Time, max(row.Runtime-row.Wait-row.Other, 0))
			}
		}
		for i := range g.Devices[:min(len(g.Devices), MaxDevices)] {
			row.Kernel += bounded(g.Devices[i].Kernel, r.Wall)
			if idle := g.Devices[i].Idle.bounded(r.Wall); idle.Total() > 0 && (row.Idle.Total() == 0 || idle.Total() < row.Idle.Total()) {
				row.Idle = idle
			}
		}
		return row
	}
	used := slices.ContainsFunc(g.Devices, func(d Device) bool { return d.Used })
	switch {
	case row.Unseen != "" || r.GPU == "" && !used:
	case slices.Contains(r.Failed, ModuleGPU):
		row.Unseen = "the gpu module failed"
	case !used && (r.GPU == "HIP" || r.GPU == "Level Zero"):
		row.Unseen = "goipm cannot time the kernels of " + r.GPU
	case g.Mode == GPUKernels:
		row.Unseen = "neither the CUDA nor the OpenCL adapter saw the rank's kernels; goipm doctor checks them"
	default:
		row.Unseen = "run with IPM_GPU=kernels to time the kernels and waits of CUDA and OpenCL"
	}
	return row
}

func shortened(name string) string {
	if len(name) <= maxGPUName {
		return name
	}
	return strings.ToValidUTF8(name[:maxGPUName], "") + "..."
}

// known returns a kind, or "" for one of a later release.
func known(kind string, kinds ...string) string {
	if slices.Contains(kinds, kind) {
		return kind
	}
	return ""
}

// ownTotals sums a rank's items by key, since a CallTotal takes each rank once.
type ownTotals[K comparable] struct {
	keys []K
	sums map[K]*share
}

func (o *ownTotals[K]) add(r *Rank, key K, call Call, longest Seconds) bool {
	if !r.Possible(call) {
		return false
	}
	if o.sums[key] == nil {
		o.keys = append(o.keys, key)
	}
	sum := At(&o.sums, key)
	sum.call.Add(call)
	sum.call.Count, sum.span.Max = min(sum.call.Count, mostCalls), max(sum.span.Max, bounded(longest, call.Time))
	return true
}

func (o *ownTotals[K]) addTo(rank int, at func(K) *CallTotal) {
	for _, key := range o.keys {
		o.sums[key].addTo(at(key), rank)
	}
}

func (g *GPUsSummary) add(r *Rank) {
	own := r.GPUs
	if own == nil {
		return
	}
	g.Dropped = saturated(g.Dropped, own.Dropped)
	for i := range own.Devices[:min(len(own.Devices), MaxDevices)] {
		g.addDevice(totalOf(r, &own.Devices[i]))
	}
	g.fitSpans()

	var kernels ownTotals[KernelKey]
	for _, k := range own.Kernels {
		kernels.add(r, KernelKey{shortened(k.Name), known(k.Kind, KernelGraph, KernelCollective)}, Call{Count: k.Count, Time: k.Time}, k.Max)
	}
	kernels.addTo(r.Rank, func(key KernelKey) *CallTotal { return At(&g.Kernels, key) })
	g.foldKernels()

	var copies ownTotals[CopyClass]
	for _, c := range own.Copies {
		class := CopyClass{cmp.Or(known(c.Direction, ToDevice, ToHost), OnDevice), SizeLimit(c.Limit)}
		copies.add(r, class, Call{Count: c.Count, Bytes: max(c.Bytes, Unknown), Time: c.Time}, 0)
	}
	copies.addTo(r.Rank, func(class CopyClass) *CallTotal { return At(&g.Copies, class) })

	var calls ownTotals[GPUFunction]
	var waits, gaps []Entry
	for _, c := range own.Calls {
		function := GPUFunction{shortened(c.Name), known(c.Kind, GPUCallLaunch, GPUCallWait, GPUCallCollective)}
		if !calls.add(r, function, Call{Count: c.Count, Bytes: max(c.Bytes, Unknown), Time: c.Time}, 0) {
			continue
		}
		e := Entry{Call: function.Name, Site: c.Site, Path: c.Path, Count: c.Count, Time: c.Time}
		if c.Kind == GPUCallWait {
			waits = append(waits, e)
		}
		if e.Time = bounded(c.IdleBefore, r.Wall); e.Time > 0 {
			gaps = append(gaps, e)
		}
	}
	calls.addTo(r.Rank, g.call)
	name := func(name string) string {
		if slices.ContainsFunc([]string{"", GPUCallLaunch, GPUCallWait, GPUCallCollective}, func(kind string) bool { return g.Calls[GPUFunction{name, kind}] != nil }) {
			return name
		}
		return OtherCalls
	}
	g.Waits.add(r, waits, name)
	g.Gaps.add(r, gaps, name)
}

func (g *GPUsSummary) merge(other *GPUsSummary) {
	g.Dropped = saturated(g.Dropped, other.Dropped)
	for _, d := range other.Devices {
		g.addDevice(d)
	}
	g.fitSpans()
	MergeTotals(&g.Kernels, other.Kernels)
	g.foldKernels()
	MergeTotals(&g.Copies, other.Copies)
	for _, function := range other.CallsByTime() {
		g.call(function).Merge(other.Calls[function])
	}
	g.Waits.merge(&other.Waits)
	g.Gaps.merge(&other.Gaps)
}

func (g *GPUsSummary) call(function GPUFunction) *CallTotal {
	if len(g.Calls) >= MaxGPUCalls && g.Calls[function] == nil {
		function.Name = OtherCalls
	}
	return At(&g.Calls, function)
}

func (g *GPUsSummary) foldKernels() {
	if len(g.Kernels) <= MaxKernels {
		return
	}
	for _, key := range g.KernelsByTime()[MaxKernels/2:] {
		if key.Name != OtherKernels {
			At(&g.Kernels, KernelKey{OtherKernels, key.Kind}).Merge(g.Kernels[key])
			delete(g.Kernels, key)
		}
	}
}

// gpuByRegion returns the time in the GPU's runtime in each region, with those nested in it; nil if that is not measured.
func (r *Rank) gpuByRegion() []Seconds {
	g := r.GPUs
	if g == nil || !g.Timed || len(r.Regions) == 0 || len(g.Regions) == 0 && g.Runtime > 0 && len(r.Regions) > 1 {
		return nil
	}
	times := make([]Seconds, len(r.Regions))
	if len(r.Regions) == 1 {
		times[0] = bounded(g.Runtime, r.Wall)
		return times
	}
	for _, in := range g.Regions {
		if in.Region >= 0 && in.Region < len(times) {
			for _, id := range append(r.Outer(in.Region), in.Region) {
				times[id] += bounded(in.Runtime, r.Wall)
			}
		}
	}
	return times
}
