// Package journal writes and reads the trace: a folder with a file for each
// rank, which holds every MPI event. It keeps events and gives them no meaning.
//
// A file is Magic, the format version as one byte, and chunks. A chunk is its
// kind (1 byte), a thread's slot (2), the payload's size (4), a CRC-32C of these
// and the payload (4), and the payload; numbers are little-endian. A file that
// ends in the middle of a chunk is good up to there.
package journal

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"

	"goipm/record/event"
)

// The start of every journal.
const (
	Magic   = "goipm journal\n"
	Version = 1
)

// EntersRegion is the role of an event that is no call: at Start, the thread moved to Region.
const EntersRegion = 0x7f

// The kinds of chunk. A reader passes over those that it does not know.
const (
	aboutChunk  = 'A' // an About as JSON; a later one replaces an earlier one
	clockChunk  = 'C' // About.Opened and About.Latest as they were by then
	eventsChunk = 'E'
	gpuChunk    = 'G'
)

const (
	chunkHead    = 11
	clockSize    = 24
	largestChunk = 64 << 20
)

// About describes a rank's journal. It stands at the start, again as sites are added, and complete at the end.
type About struct {
	Cookie  uint64        `json:"cookie"`
	Rank    int           `json:"rank"`
	Size    int           `json:"size"`
	Host    string        `json:"host"`
	Main    int           `json:"main"`   // the slot of the thread that started MPI
	Epoch   int64         `json:"epoch"`  // CLOCK_REALTIME less CLOCK_MONOTONIC
	Loaded  event.Instant `json:"loaded"` // with Latest, the calibration of the ticks
	Latest  event.Instant `json:"latest"`
	Opened  uint64        `json:"opened"` // the window, in ticks
	Closed  uint64        `json:"closed"`
	Offsets []Offset      `json:"offsets,omitempty"`

	Cut     string   `json:"cut,omitempty"`     // why the events end before the window does
	Dropped uint64   `json:"dropped,omitempty"` // calls that the profiler did not record
	Sites   []Site   `json:"sites,omitempty"`
	Regions []Region `json:"regions,omitempty"` // by an event's Region
}

// Offset is one comparison of the rank's CLOCK_MONOTONIC with that of the job's first rank, in nanoseconds.
type Offset struct {
	At    int64 `json:"at"`    // on the rank's own clock
	Ahead int64 `json:"ahead"` // of the first rank's
	Error int64 `json:"error"` // Ahead is off by no more than this
}

// Site gives an event's site the name that it has on every rank.
type Site struct {
	Runtime  uint64 `json:"runtime"`
	Object   string `json:"object,omitempty"`
	Address  uint64 `json:"address,omitempty"`
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Region is a part of the run that the program named.
type Region struct {
	Name   string `json:"name"`
	Parent int    `json:"parent"`
}

// FolderName returns the name of a job's trace until it has a log to be named after.
func FolderName(cookie uint64) string { return fmt.Sprintf("%016x", cookie) + folderExtension }

// FileName returns the name of a rank's journal within the trace.
func FileName(rank int) string { return fmt.Sprintf("%d.journal", rank) }

// AppendStart appends what a journal begins with.
func AppendStart(to []byte, about *About) []byte {
	return AppendAbout(append(append(to, Magic...), Version), about)
}

// AppendAbout appends a description, which replaces the earlier ones.
func AppendAbout(to []byte, about *About) []byte {
	text, _ := json.Marshal(about) // it has only numbers and strings
	return sealChunk(append(beginChunk(to, aboutChunk, 0), text...), len(to))
}

// AppendClock appends what is needed to date the events of a journal that never gets its end.
func AppendClock(to []byte, opened uint64, latest event.Instant) []byte {
	chunk := beginChunk(to, clockChunk, 0)
	for _, number := range [...]uint64{opened, latest.Ticks, uint64(latest.Nanos)} {
		chunk = binary.LittleEndian.AppendUint64(chunk, number)
	}
	return sealChunk(chunk, len(to))
}

func beginChunk(to []byte, kind byte, slot int) []byte {
	return append(to, kind, byte(slot), byte(slot>>8), 0, 0, 0, 0, 0, 0, 0, 0)
}

func sealChunk(data []byte, start int) []byte {
	head, payload := data[start:start+chunkHead], data[start+chunkHead:]
	binary.LittleEndian.PutUint32(head[3:], uint32(len(payload)))
	binary.LittleEndian.PutUint32(head[7:], checksum(head, payload))
	return data
}

func checksum(head, payload []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli) // made once, by the package
	return crc32.Update(crc32.Checksum(head[:7], table), table, payload)
}
