package journal

import (
	"encoding/binary"
	"errors"
	"slices"

	"goipm/record/event"
)

// An event is written as varints. The first is the number of a shape, which is
// what repeats from one event to the next, and the flags below. Then come the
// shape if it is new, the bytes and the tag if they differ from the shape's
// last, a call's gap and length in ticks, and the step from the previous request.
// Each thread has its own shapes, and their numbers are used in rotation.
const (
	newShape = 1 << iota
	newBytes
	newTag
	flagBits = iota

	maxShapes = 1024
	hashBits  = 12
	// longestEvent is the first varint, a shape, and five more varints.
	longestEvent = 2 + 9*binary.MaxVarintLen64
)

// shape packs the fields into words, which compare quickly.
type shape struct {
	site, what, where uint64
}

const hasRequest = 1 << 48

func shapeOf(e *event.Event) shape {
	what := uint64(e.Call) | uint64(e.Region)<<16 | uint64(e.Role)<<32 | uint64(e.Flow)<<40
	if e.Request != 0 {
		what |= hasRequest
	}
	return shape{e.Site, what, uint64(uint32(e.Peer)) | uint64(e.Comm)<<32}
}

type knownShape struct {
	shape
	bytes uint64
	tag   int32
}

func timed(role uint8) bool { return role == event.Call || role == EntersRegion }

// Encoder writes the events of one thread. It leaves out their reduction and datatype.
type Encoder struct {
	slot    int
	end     uint64
	request uint32
	next    uint16
	numbers [1 << hashBits]uint16
	shapes  [maxShapes]knownShape
	sites   map[uint64]struct{}
}

// NewEncoder returns the encoder of a thread's slot. It adds the sites that it meets to sites.
func NewEncoder(slot int, sites map[uint64]struct{}) *Encoder {
	c := &Encoder{slot: slot, sites: sites}
	for i := range c.shapes {
		c.shapes[i].what = ^uint64(0) // no event has this shape
	}
	return c
}

// Append appends the events as one chunk. Once a chunk is left out of the file, so must be all later ones.
// It runs for every MPI call, so the usual event is written without a function call.
func (c *Encoder) Append(to []byte, events []event.Event) []byte {
	out := beginChunk(to, eventsChunk, c.slot)
	n, end := len(out), c.end
	for i := range events {
		if len(out)-n < longestEvent {
			out = slices.Grow(out[:n], longestEvent)
			out = out[:cap(out)]
		}
		e := &events[i]
		s := shapeOf(e)
		const mix = 0x9e3779b97f4a7c15
		place := &c.numbers[((s.site+s.where*mix)^s.what<<13)*mix>>(64-hashBits)]
		known := &c.shapes[*place%maxShapes]
		if known.site == s.site && known.what == s.what && known.where == s.where && known.bytes == e.Bytes && known.tag == e.Tag {
			n = put(out, n, uint64(*place)<<flagBits)
		} else {
			n = c.putChanged(out, n, e, place)
		}
		if timed(e.Role) {
			n, end = put(out, put(out, n, e.Start-end), e.End-e.Start), e.End
		}
		if e.Request != 0 {
			n, c.request = put(out, n, zigzag(int32(e.Request-c.request))), e.Request
		}
	}
	c.end = end
	return sealChunk(out[:n], len(to))
}

// put writes a varint at out[n], and returns where it ends.
func put(out []byte, n int, number uint64) int {
	for ; number >= 0x80; n, number = n+1, number>>7 {
		out[n] = byte(number) | 0x80
	}
	out[n] = byte(number)
	return n + 1
}

func zigzag(number int32) uint64 { return uint64(uint32(number<<1 ^ number>>31)) }

// putChanged writes the first part of an event whose shape, bytes or tag is new.
func (c *Encoder) putChanged(out []byte, n int, e *event.Event, place *uint16) int {
	s := shapeOf(e)
	known, flags := &c.shapes[*place%maxShapes], uint64(0)
	if known.shape != s {
		*place, c.next = c.next, (c.next+1)%maxShapes
		known, flags = &c.shapes[*place], newShape
		*known = knownShape{shape: s}
		c.sites[e.Site] = struct{}{}
	}
	if known.bytes != e.Bytes {
		known.bytes, flags = e.Bytes, flags|newBytes
	}
	if known.tag != e.Tag {
		known.tag, flags = e.Tag, flags|newTag
	}
	n = put(out, n, uint64(*place)<<flagBits|flags)
	if flags&newShape != 0 {
		for _, number := range [...]uint64{s.site, s.what, zigzag(e.Peer), uint64(e.Comm)} {
			n = put(out, n, number)
		}
	}
	if flags&newBytes != 0 {
		n = put(out, n, e.Bytes)
	}
	if flags&newTag != 0 {
		n = put(out, n, zigzag(e.Tag))
	}
	return n
}

var errGarbled = errors.New("its events are garbled")

// decoder reads the events of one thread from the payloads of its chunks.
type decoder struct {
	data       []byte
	garbled    bool
	start, end uint64
	request    uint32
	shapes     []event.Event
}

func (d *decoder) unsigned() uint64 {
	number, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.garbled = true
		return 0
	}
	d.data = d.data[size:]
	return number
}

func (d *decoder) signed() int32 {
	number := d.unsigned()
	return int32(number>>1) ^ -int32(number&1)
}

func (d *decoder) decode(e *event.Event) error {
	flags := d.unsigned()
	number := flags >> flagBits
	if flags&newShape != 0 && number == uint64(len(d.shapes)) && number < maxShapes {
		d.shapes = append(d.shapes, event.Event{})
	}
	if number >= uint64(len(d.shapes)) {
		return errGarbled
	}
	known := &d.shapes[number]
	if flags&newShape != 0 {
		site, what := d.unsigned(), d.unsigned()
		*known = event.Event{
			Site: site, Call: uint16(what), Region: uint16(what >> 16), Role: uint8(what >> 32), Flow: uint8(what >> 40),
			Request: uint32(what / hasRequest), Peer: d.signed(), Comm: uint32(d.unsigned()),
		}
	}
	if flags&newBytes != 0 {
		known.Bytes = d.unsigned()
	}
	if flags&newTag != 0 {
		known.Tag = d.signed()
	}
	*e = *known
	if timed(e.Role) {
		d.start = d.end + d.unsigned()
		d.end = d.start + d.unsigned()
	}
	e.Start, e.End = d.start, d.end
	if e.Request != 0 {
		d.request += uint32(d.signed())
		e.Request = d.request
	}
	if d.garbled {
		return errGarbled
	}
	return nil
}
