// Package sampler samples the call stacks of a process's threads through
// perf_event_open's ring buffers. It uses no signal and holds no descriptor;
// one thread of its own empties the rings into a table of bounded size.
package sampler

import (
	"slices"

	"goipm/modules"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// Module is the sampler module.
type Module struct {
	recorder // all that is needed only in a job
}

// New returns the module.
func New() modules.Module { return &Module{} }

const settingsNote = "sampler.settings"

type settings struct {
	Rate     int
	Event    string
	UserOnly bool
	Absent   string
	Unasked  bool `json:",omitempty"`
}

// Collect adds the samples to the rank.
func (m *Module) Collect(c *modules.Collection) {
	s, ok := statefile.Latest[settings](c.State, settingsNote)
	if !ok {
		return
	}
	samples := &profile.Samples{Rate: s.Rate, Event: s.Event, UserOnly: s.UserOnly, Absent: s.Absent, Unasked: s.Unasked}
	c.Rank.Samples, samples.Stretches = samples, collectStretches(c)
	for _, section := range c.State.Find(totalsSection) {
		if sums := statefile.As[totals](section.Data); sums != nil {
			samples.Lost = int64(sums.Lost)
		}
	}
	slots, length := len(c.State.Threads()), 0
	for range records(c.State) {
		length++
	}
	samples.Stacks = slices.Grow(samples.Stacks, length) // a list that grows leaves holes in the heap that no later one fits
	gpu := newGPUSamples(c)
	for l, record := range records(c.State) {
		if l.Flags&isDeviceIdle != 0 {
			continue
		}
		stack := profile.Stack{
			Cut: l.Flags&isCut != 0, Thread: c.State.ThreadNumber(uint32(l.Thread)),
			Count: int64(record[countWord]), Time: profile.Seconds(record[nanosWord]) / 1e9,
		}
		if l.Flags&hasNoSlot != 0 {
			stack.Thread = slots + int(l.Thread)
		}
		if int(l.Region) < len(c.Rank.Regions) {
			stack.Region = int(l.Region)
		}
		if l.Flags&isInMPI != 0 {
			stack.Call = mpicall.ID(l.Call).Info().Name
		} else if l.Flags&isInGPUCall != 0 {
			stack.Call = gpu.callName(l.Call)
		} else if int(l.Call) <= len(samples.Stretches) {
			stack.Stretch, stack.BeforeSend = int(l.Call), l.Flags&isBeforeSend != 0
		}
		stack.Sites = slices.Grow(stack.Sites, len(record)-recordHead)
		for _, address := range record[recordHead:] {
			stack.Sites = append(stack.Sites, c.Site(address))
		}
		samples.Stacks = gpu.appendDivided(samples.Stacks, stack, l, record)
	}
}
