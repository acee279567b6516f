package journal

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"goipm/record/event"
)

// Index is what one pass over a journal has learned.
type Index struct {
	About
	Threads []int  // the slots that have events, in rising order
	Last    uint64 // the latest tick of the main thread's events
	HasGPU  bool   // it has GPUEvents
	// Damage says why the file is not good to its end; nil if it is.
	Damage error
	Good   int64 // the bytes up to there
}

// ErrNotJournal is returned for a file that does not start as a journal does.
var ErrNotJournal = errors.New("it is not a goipm journal")

// chunks reads a journal's chunks in order.
type chunks struct {
	in      *bufio.Reader
	offset  int64
	head    [chunkHead]byte
	payload []byte
}

func newChunks(file io.ReaderAt, size int64) *chunks {
	const start = int64(len(Magic) + 1)
	return &chunks{in: bufio.NewReader(io.NewSectionReader(file, start, size-start)), offset: start}
}

// next returns io.EOF only at the end of a chunk.
func (c *chunks) next() (kind byte, slot int, err error) {
	if _, err := io.ReadFull(c.in, c.head[:]); err != nil {
		return 0, 0, err
	}
	size := int(binary.LittleEndian.Uint32(c.head[3:]))
	if size > largestChunk {
		return 0, 0, errors.New("a chunk's size is impossible")
	}
	c.payload = slices.Grow(c.payload[:0], size)[:size]
	if _, err := io.ReadFull(c.in, c.payload); errors.Is(err, io.EOF) {
		return 0, 0, io.ErrUnexpectedEOF
	} else if err != nil {
		return 0, 0, err
	}
	if checksum(c.head[:], c.payload) != binary.LittleEndian.Uint32(c.head[7:]) {
		return 0, 0, errors.New("a checksum is wrong")
	}
	c.offset += int64(chunkHead + size)
	return c.head[0], int(binary.LittleEndian.Uint16(c.head[1:])), nil
}

// Scan reads a whole journal, and shows each event to visit. It fails only if nothing of the file can be used.
func Scan(file io.ReaderAt, visit func(*event.Event)) (*Index, error) {
	if err := checkStart(file); err != nil {
		return nil, err
	}
	index, in, threads := &Index{}, newChunks(file, math.MaxInt64), map[int]*decoder{}
	for index.Damage == nil {
		index.Good = in.offset
		kind, slot, err := in.next()
		switch {
		case errors.Is(err, io.EOF):
			return index.finish(threads)
		case err != nil:
			index.Damage = err
		case kind == aboutChunk:
			var about About
			if index.Damage = json.Unmarshal(in.payload, &about); index.Damage == nil {
				index.About = about
			}
		case kind == clockChunk && len(in.payload) >= clockSize:
			word := func(i int) uint64 { return binary.LittleEndian.Uint64(in.payload[8*i:]) }
			index.Opened, index.Latest = word(0), event.Instant{Ticks: word(1), Nanos: int64(word(2))}
		case kind == gpuChunk:
			index.HasGPU = true
		case kind == eventsChunk:
			if threads[slot] == nil {
				threads[slot] = &decoder{}
			}
			index.Damage = threads[slot].each(in.payload, visit)
			if slot == index.Main && index.Damage == nil {
				index.Last = threads[slot].end
			}
		}
	}
	index.Damage = fmt.Errorf("at byte %d: %w", index.Good, index.Damage)
	return index.finish(threads)
}

func checkStart(file io.ReaderAt) error {
	var start [len(Magic) + 1]byte
	n, err := file.ReadAt(start[:], 0)
	switch version := start[len(Magic)]; {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n < len(start) || string(start[:len(Magic)]) != Magic:
		return ErrNotJournal
	case version > Version:
		return fmt.Errorf("its format version is %d, and this goipm reads up to %d: use a newer goipm", version, Version)
	}
	return nil
}

func (d *decoder) each(payload []byte, visit func(*event.Event)) error {
	var e event.Event
	for d.data = payload; len(d.data) > 0; {
		if err := d.decode(&e); err != nil {
			return err
		}
		visit(&e)
	}
	return nil
}

func (x *Index) finish(threads map[int]*decoder) (*Index, error) {
	if x.Size <= 0 {
		return nil, errors.New("it ends before its description does")
	}
	for slot := range threads {
		x.Threads = append(x.Threads, slot)
	}
	slices.Sort(x.Threads)
	// A killed rank has not said which thread communicated. It is one that went on for far longer than the first.
	starter := max(x.Last, x.Opened)
	for _, slot := range x.Threads {
		if end := threads[slot].end; x.Closed == 0 && x.Damage == nil && end > x.Last && end > starter && end-starter > starter-x.Opened {
			x.Main, x.Last = slot, end
		}
	}
	return x, nil
}

// Reader reads the events of one thread. It holds one chunk in memory.
type Reader struct {
	in   *chunks
	slot int
	decoder
}

// Thread returns a reader of the file that x describes.
func (x *Index) Thread(file io.ReaderAt, slot int) *Reader {
	return &Reader{in: newChunks(file, x.Good), slot: slot}
}

// Next reads one event, or returns io.EOF.
func (r *Reader) Next(e *event.Event) error {
	for len(r.data) == 0 {
		kind, slot, err := r.in.next()
		if err != nil {
			return err
		}
		if kind == eventsChunk && slot == r.slot {
			r.data = r.in.payload
		}
	}
	return r.decode(e)
}
