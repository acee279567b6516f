// Package comms says what the numbers of communicators in events stand for. The shim writes that; see struct goipm_labels.
package comms

import (
	"sync/atomic"

	"goipm/record/event"
	"goipm/record/statefile"
)

// Directory is a view of a state.
type Directory struct {
	Labels   *event.Labels // nil if the state has none
	numbered *[event.Numbered]uint64
}

// Of finds what the shim has made before it opens the window.
func Of(state *statefile.State) (d Directory) {
	for _, section := range state.Find(event.SectionLabels) {
		if section.Index == 0 {
			d.Labels = statefile.As[event.Labels](section.Data)
		} else {
			d.numbered = statefile.As[[event.Numbered]uint64](section.Data)
		}
	}
	return d
}

// Place returns where in Labels a communicator's is; 0 for a number that has none, such as a window's.
func (d Directory) Place(number uint32) uint32 {
	if d.Labels.Traced == 0 {
		return number % event.MaxLabels
	}
	for probe := uint32(0); d.numbered != nil && probe < event.Numbered; probe++ {
		if word := atomic.LoadUint64(&d.numbered[(number+probe)%event.Numbered]); word == 0 || uint32(word>>32) == number {
			return uint32(word) % event.MaxLabels
		}
	}
	return 0
}

// Size returns the number of a communicator's ranks, or 0 if that is not known.
func (d Directory) Size(number uint32) int32 {
	if d.Labels == nil {
		return 0
	}
	return atomic.LoadInt32(&d.Labels.List[d.Place(number)].Size)
}
