package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The bounds of a job's devices.
const (
	MaxDevices = 64 // of one rank
	// When the spans of all devices pass both of these, each device keeps its share of half as many.
	jobSpans, spansPerDevice = 1 << 17, 8
	mostUnionSpans           = 4 * MaxBusySpans
)

// DeviceKey is a Device as the whole job knows it.
type DeviceKey struct{ Host, ID string }

// DeviceTotal is one device over the ranks of its host. See Device for the fields.
type DeviceTotal struct {
	DeviceKey
	Name                  string
	Index                 int
	Allocated, UseUnknown bool
	Users                 RankSet
	FirstRank             int // of those that saw it

	Watched                 Seconds
	Utilisation, Energy     float64
	PeakMemory, TotalMemory int64

	// Kernel, Memory and Busy are of the union over the ranks. Busy counts from Origin, the earliest of theirs.
	Kernel, Memory Seconds
	Busy           BusySpans
	Origin         Seconds
	// Guessed says that those are estimates: a rank's own were, or the ranks' work overlapped where their spans are not exact.
	Guessed bool
	// Idle is the own idle time of IdleRank, the user that spent the least of it in MPI: the others wait for that one.
	// OwnBusy is that rank's K + M.
	Idle     DeviceIdle
	IdleRank int
	OwnBusy  Seconds
}

// Used reports whether any rank used the device.
func (d *DeviceTotal) Used() bool { return len(d.Users) > 0 }

// Label is what people call the device on its host: its number, or the start of its ID where no adapter knew that.
func (d *DeviceTotal) Label() string {
	switch {
	case d.Index >= 0:
		return "GPU " + strconv.Itoa(d.Index)
	case strings.HasPrefix(d.ID, "GPU-") || strings.HasPrefix(d.ID, "MIG-"):
		return fmt.Sprintf("%.12s", d.ID)
	}
	return fmt.Sprintf("GPU %.40s", d.ID)
}

// IdleBy divides the device's idle time in a run by the state of IdleRank. It reports false if that is not measured.
// For a shared device it is an estimate: the rank is taken to have waited in the runtime for as much of the others' work as it can have.
func (d *DeviceTotal) IdleBy(runtime Seconds) (DeviceIdle, bool) {
	idle, busy := d.Idle, d.Kernel+d.Memory
	idle.Runtime = max(idle.Runtime-max(busy-d.OwnBusy, 0), 0)
	scale := Seconds(min(Share(max(runtime-busy, 0), idle.Total()), 1))
	return DeviceIdle{idle.MPI * scale, idle.FileIO * scale, idle.Runtime * scale, idle.Computing * scale}, d.Idle.Total() > 0
}

func (d *DeviceIdle) bounded(most Seconds) DeviceIdle {
	return DeviceIdle{bounded(d.MPI, most), bounded(d.FileIO, most), bounded(d.Runtime, most), bounded(d.Computing, most)}
}

// OfJob returns the devices that were allocated or used, in the order of their hosts' ranks.
func (g *GPUsSummary) OfJob() []*DeviceTotal {
	return slices.DeleteFunc(g.All(), func(d *DeviceTotal) bool { return !d.Allocated && !d.Used() })
}

// Energy is the joules of the job's devices.
func (g *GPUsSummary) Energy() Value {
	devices, joules := g.OfJob(), 0.0
	for _, d := range devices {
		joules += d.Energy
	}
	if len(devices) == 0 || slices.ContainsFunc(devices, func(d *DeviceTotal) bool { return d.Energy == 0 }) {
		return NotMeasured("NVML did not give it for every device")
	}
	return Measured(joules)
}

// Estimated reports whether a device's K and M are estimates.
func (g *GPUsSummary) Estimated(d *DeviceTotal) bool { return d.Guessed || g.Dropped > 0 }

// All is OfJob with the other devices of the job's hosts.
func (g *GPUsSummary) All() []*DeviceTotal {
	first := map[string]int{}
	for key, d := range g.Devices {
		if rank, ok := first[key.Host]; !ok || d.FirstRank < rank {
			first[key.Host] = d.FirstRank
		}
	}
	type ranked struct {
		*DeviceTotal
		host int
	}
	list := make([]ranked, 0, len(g.Devices))
	for d := range maps.Values(g.Devices) {
		list = append(list, ranked{d, first[d.Host]})
	}
	slices.SortFunc(list, func(a, b ranked) int {
		if a.host != b.host {
			return cmp.Compare(a.host, b.host)
		}
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Index, b.Index), cmp.Compare(a.FirstRank, b.FirstRank), cmp.Compare(a.ID, b.ID))
	})
	all := make([]*DeviceTotal, len(list))
	for i := range list {
		all[i] = list[i].DeviceTotal
	}
	return all
}

// totalOf takes out of a rank's device what cannot be true.
func totalOf(r *Rank, d *Device) *DeviceTotal {
	const mostWatts = 1e6
	t := &DeviceTotal{
		DeviceKey: DeviceKey{r.Host, shortened(d.ID)}, Name: shortened(d.Name), Index: max(d.Index, -1), Allocated: d.Allocated, UseUnknown: d.UseUnknown, FirstRank: r.Rank,
		PeakMemory: max(d.PeakMemory, 0), TotalMemory: max(d.TotalMemory, 0),
	}
	if within(d.Watched, longestRun) && within(Seconds(d.Utilisation), 1) {
		t.Watched, t.Utilisation = d.Watched, d.Utilisation
	}
	if within(Seconds(d.Energy), mostWatts*(r.Wall+1)) {
		t.Energy = d.Energy
	}
	if r.GPUs.Timed {
		t.Kernel, t.Guessed = bounded(d.Kernel, r.Wall), d.Estimated
		t.Memory = bounded(d.Memory, r.Wall-t.Kernel)
		t.Busy, t.Origin = d.Busy.agreeing(t.Kernel, t.Memory, r.Wall), bounded(r.GPUs.Origin, 4*longestRun)
	}
	if d.Used || t.Kernel+t.Memory > 0 {
		t.Users, t.Idle, t.IdleRank, t.OwnBusy = RanksOf(r.Rank), d.Idle.bounded(r.Wall), r.Rank, t.Kernel+t.Memory
	}
	return t
}

// merge may change other.
func (d *DeviceTotal) merge(other *DeviceTotal) {
	d.Name, d.Index, d.FirstRank = max(d.Name, other.Name), max(d.Index, other.Index), min(d.FirstRank, other.FirstRank)
	d.Allocated, d.UseUnknown, d.Users = d.Allocated || other.Allocated, d.UseUnknown || other.UseUnknown, d.Users.Union(other.Users)
	if cmp.Or(cmp.Compare(other.Watched, d.Watched), cmp.Compare(other.Utilisation, d.Utilisation)) > 0 {
		d.Watched, d.Utilisation = other.Watched, other.Utilisation
	}
	d.Energy, d.PeakMemory, d.TotalMemory = max(d.Energy, other.Energy), max(d.PeakMemory, other.PeakMemory), max(d.TotalMemory, other.TotalMemory)
	if other.Idle.Total() > 0 && (d.Idle.Total() == 0 || cmp.Or(cmp.Compare(other.Idle.MPI, d.Idle.MPI), other.IdleRank-d.IdleRank) < 0) {
		d.Idle, d.IdleRank, d.OwnBusy = other.Idle, other.IdleRank, other.OwnBusy
	}
	d.Guessed = d.Guessed || other.Guessed
	switch {
	case len(other.Busy) == 0:
	case len(d.Busy) == 0:
		d.Kernel, d.Memory, d.Busy, d.Origin = other.Kernel, other.Memory, other.Busy, other.Origin
	default:
		origin := min(d.Origin, other.Origin)
		d.Busy.shift(d.Origin - origin)
		other.Busy.shift(other.Origin - origin)
		union, guessed := d.Busy.union(other.Busy)
		d.Kernel, d.Memory = union.sums()
		d.Busy, d.Origin, d.Guessed = union.Coarsened(mostUnionSpans), origin, d.Guessed || guessed
	}
}

func (g *GPUsSummary) addDevice(d *DeviceTotal) {
	if g.Devices == nil {
		g.Devices = map[DeviceKey]*DeviceTotal{}
	}
	known := g.Devices[d.DeviceKey]
	if known == nil {
		g.Devices[d.DeviceKey], g.Spans = d, g.Spans+len(d.Busy)
		return
	}
	g.Spans -= len(known.Busy)
	known.merge(d)
	g.Spans += len(known.Busy)
}

// fitSpans waits until there are far too many, so that the ranks of a host, which tend to come together, mostly meet in full detail.
func (g *GPUsSummary) fitSpans() {
	most := max(jobSpans, spansPerDevice*len(g.Devices))
	if g.Spans <= most {
		return
	}
	g.Spans = 0
	for _, d := range g.Devices {
		d.Busy = d.Busy.Coarsened(most / 2 / len(g.Devices))
		g.Spans += len(d.Busy)
	}
}
