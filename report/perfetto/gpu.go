package perfetto

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"goipm/record/journal"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay"
	"goipm/report/replay/trace"
	"goipm/report/symbols"
)

// The bounds of what is kept of a rank's GPUs. Beyond them tracks are shared, and names are demangled anew.
const (
	mostGPUTracks = 1024
	mostLanes     = 16 // of one stream
	mostNames     = 4096
)

// Devices has the number on its host of each rank's devices, which only the log knows.
type Devices struct{ byRank map[int][]int }

// Add notes a rank's devices.
func (d *Devices) Add(r *profile.Rank) {
	if r.GPUs == nil || len(r.GPUs.Devices) == 0 {
		return
	}
	if d.byRank == nil {
		d.byRank = map[int][]int{}
	}
	d.byRank[r.Rank] = nil
	for _, device := range r.GPUs.Devices[:min(len(r.GPUs.Devices), profile.MaxDevices)] {
		d.byRank[r.Rank] = append(d.byRank[r.Rank], device.Index)
	}
}

// Write is the package's, with the devices named as the report names them.
func (d *Devices) Write(w io.Writer, r *analysis.Report) error { return write(w, r, d) }

// source is a stream of a device, or a thread that calls the runtime.
type source struct {
	host                 bool
	device, stream, slot int
}

// lane is a track of a source. Slices of a track may not overlap, as the work of an out-of-order queue does.
type lane struct {
	track
	end int64
}

func (p *writer) sourceName(r *trace.Rank, from source) string {
	if thread := slices.Index(r.Threads, from.slot); from.host && thread == 0 {
		return "GPU calls of main thread"
	} else if from.host && thread > 0 {
		return fmt.Sprintf("GPU calls of thread %d", thread)
	} else if from.host {
		return "GPU calls of another thread"
	}
	if numbers := p.devices.byRank[r.Rank]; from.device >= 0 && from.device < len(numbers) && numbers[from.device] >= 0 {
		return fmt.Sprintf("GPU %d, stream %d", numbers[from.device], from.stream)
	}
	return fmt.Sprintf("the rank's device %d, stream %d", from.device, from.stream)
}

// describe returns an event's category, and its name if it has none of its own.
func describe(kind journal.GPUKind) (category, name string) {
	switch kind {
	case journal.GPUKernel, journal.GPUCommunication:
		return "kernel", "kernel"
	case journal.GPUGraph:
		return "kernel", "graph"
	case journal.GPUToDevice:
		return "copy", "copy to device"
	case journal.GPUToHost:
		return "copy", "copy to host"
	case journal.GPUOnDevice:
		return "copy", "copy on device"
	case journal.GPUToPeer:
		return "copy", "copy to another device"
	case journal.GPUSet:
		return "copy", "fill"
	case journal.GPUWait:
		return "gpu_wait", "wait"
	default:
		return "gpu_call", "call"
	}
}

// gpus draws a rank's calls of the GPU's runtime and its devices' work, on tracks below its threads.
func (p *writer) gpus(r *trace.Rank) error {
	lanes, names, tracks := map[source][]lane{}, map[string]string{}, 0
	var last source
	return p.trace.GPUEvents(r, func(e *journal.GPUEvent, from, to float64) {
		start, end, key := nanos(from), nanos(to), source{device: e.Device, stream: e.Stream}
		if e.Kind.OnHost() {
			key = source{host: true, slot: e.Slot}
		}
		if tracks == mostGPUTracks && lanes[key] == nil {
			key = last
		}
		i := slices.IndexFunc(lanes[key], func(l lane) bool { return l.end <= start })
		if i < 0 && len(lanes[key]) < mostLanes && tracks < mostGPUTracks {
			on := p.trackOf(replay.Thread{Rank: r.Rank, Index: len(r.Threads) + tracks}, true)
			order := 2 * len(r.Threads)
			if !key.host {
				order += 1 + key.device
			}
			p.label("thread", on, p.sourceName(r, key), order)
			i, lanes[key], last = len(lanes[key]), append(lanes[key], lane{track: on}), key
			tracks++
		}
		on := &lanes[key][max(i, 0)]
		on.end = max(on.end, end)
		category, name := describe(e.Kind)
		if name = cmp.Or(e.Name, name); names[name] == "" {
			if len(names) == mostNames {
				clear(names)
			}
			names[name] = quote(symbols.Readable(name))
		}
		p.slice(on.track, category, names[name], start, end)
		if e.Bytes == 0 {
			p.end("")
			return
		}
		p.number(`,"args":{"bytes":`, int64(min(e.Bytes, 1<<62)))
		p.end("}")
	})
}
