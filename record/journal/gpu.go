package journal

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
)

// GPUKind says what a GPUEvent is.
type GPUKind uint8

// What a device does.
const (
	GPUKernel GPUKind = iota
	GPUGraph
	GPUCommunication // a kernel of NCCL's
	GPUToDevice
	GPUToHost
	GPUOnDevice
	GPUToPeer
	GPUSet
)

// A thread's calls of a GPU's runtime.
const (
	GPUCall GPUKind = 16 + iota // none of the others
	GPULaunch
	GPUWait
	GPUCollective
)

// OnHost reports whether it is a thread's call, and not a device's work.
func (k GPUKind) OnHost() bool { return k >= GPUCall }

// GPUEvent is a piece of a device's work, or a call of its runtime.
type GPUEvent struct {
	Start, End uint64 // ticks
	Bytes      uint64
	Name       string // as mangled as the runtime gave it; "" if there is none
	Kind       GPUKind
	Device     int // of work: an index into the devices of the rank's profile
	Stream     int // of work
	Slot       int // of a call
}

// AppendGPUEvents appends the events as one chunk, which needs no other to be read. An event is varints: its kind,
// its start less the last one's, its length, bytes, device, stream, slot, and the number of its name within the
// chunk. A number that is new is followed by the name's length and text.
func AppendGPUEvents(to []byte, events []GPUEvent) []byte {
	out, names, start := beginChunk(to, gpuChunk, 0), map[string]int{}, uint64(0)
	for i := range events {
		e := &events[i]
		name, known := names[e.Name]
		if !known {
			name = len(names)
			names[e.Name] = name
		}
		out = binary.AppendVarint(binary.AppendUvarint(out, uint64(e.Kind)), int64(e.Start-start))
		for _, number := range [...]uint64{e.End - e.Start, e.Bytes, uint64(e.Device), uint64(e.Stream), uint64(e.Slot), uint64(name)} {
			out = binary.AppendUvarint(out, number)
		}
		if start = e.Start; !known {
			out = append(binary.AppendUvarint(out, uint64(len(e.Name))), e.Name...)
		}
	}
	return sealChunk(out, len(to))
}

// GPUEvents yields those of the file that x describes, in the order in which they came, which is not that of time.
// An error is the last thing that it yields.
func (x *Index) GPUEvents(file io.ReaderAt) iter.Seq2[GPUEvent, error] {
	return func(yield func(GPUEvent, error) bool) {
		for in := newChunks(file, x.Good); ; {
			kind, _, err := in.next()
			if err != nil && !errors.Is(err, io.EOF) {
				yield(GPUEvent{}, err)
			}
			if err != nil || kind == gpuChunk && !eachGPUEvent(in.payload, yield) {
				return
			}
		}
	}
}

func eachGPUEvent(payload []byte, yield func(GPUEvent, error) bool) bool {
	var (
		e     GPUEvent
		names []string
	)
	for d := (decoder{data: payload}); len(d.data) > 0; {
		e.Kind = GPUKind(d.unsigned())
		step := d.unsigned()
		e.Start += step>>1 ^ -(step & 1)
		e.End, e.Bytes = e.Start+d.unsigned(), d.unsigned()
		e.Device, e.Stream, e.Slot = int(uint8(d.unsigned())), int(uint32(d.unsigned())), int(uint16(d.unsigned()))
		name := d.unsigned()
		if name == uint64(len(names)) {
			if size := d.unsigned(); size <= uint64(len(d.data)) {
				names, d.data = append(names, string(d.data[:size])), d.data[size:]
			}
		}
		if d.garbled || name >= uint64(len(names)) {
			yield(GPUEvent{}, errGarbled)
			return false
		}
		if e.Name = names[name]; !yield(e, nil) {
			return false
		}
	}
	return true
}
