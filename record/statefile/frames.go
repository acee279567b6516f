package statefile

import (
	"sync/atomic"

	"goipm/record/event"
)

// Frames is the table of the frames of call paths, laid out as goipm_state.h says. It is nil in a run without them.
type Frames []uint64

// AddFrames makes the table, which tells the shim to keep paths of up to depth frames.
func (s *State) AddFrames(depth int) Frames {
	return Slice[uint64](s.Add(event.SectionPaths, depth, event.Frames*SizeOf[uint64]()))
}

// Frames returns the table.
func (s *State) Frames() Frames {
	for _, section := range s.Find(event.SectionPaths) {
		return Slice[uint64](section.Data)
	}
	return nil
}

// IsPath reports whether an event's site stands for a frame and its callers.
func IsPath(site uint64) bool { return site-event.FirstFrame < event.Frames }

// Split returns the innermost site of a path, and the path above that: 0 if there is none, and
// event.Cut if it is not known. A site that is no path is its own innermost.
func (f Frames) Split(site uint64) (innermost, above uint64) {
	if !IsPath(site) {
		return site, event.Cut
	}
	if site-event.FirstFrame >= uint64(len(f)) {
		return 0, event.Cut
	}
	frame := atomic.LoadUint64(&f[site-event.FirstFrame])
	return frame & (1<<event.FrameSiteBits - 1), frame >> event.FrameSiteBits
}

// Innermost returns the site without its path.
func (f Frames) Innermost(site uint64) uint64 {
	innermost, _ := f.Split(site)
	return innermost
}
