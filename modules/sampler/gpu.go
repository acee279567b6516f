package sampler

import (
	"cmp"
	"slices"
	"sort"

	"goipm/internal/record/gpustate"
	"goipm/modules"
	"goipm/record/journal"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// mostHeld samples wait to hear whether a device was at work meanwhile. For older ones it was not.
const mostHeld = 8192

// gpuWatch counts the main thread's samples during which no device was at work, which is known only much later.
type gpuWatch struct {
	queue *gpustate.Queue // nil unless a GPU's runtime is timed
	held  []heldSample    // oldest first
}

type heldSample struct {
	tick uint64
	idle *uint64 // the count of its isDeviceIdle record; nil once it is not among them
}

// idleKey makes the label and stack of a sample's isDeviceIdle record in room.
func idleKey(room []uint64, l label, stack []uint64) []uint64 {
	*statefile.Cast[label](&room[0]) = label{
		Thread: l.Thread, Region: l.Region, Depth: uint8(len(stack)), Flags: l.Flags&(isCut|hasNoSlot) | isRecord | isDeviceIdle,
	}
	return room[:1+copy(room[1:], stack)]
}

func (w *gpuWatch) hold(t *table, l label, stack []uint64, tick uint64) {
	record := t.record(idleKey(t.key[:], l, stack), t.tiers[0].chunks)
	if record == nil {
		return
	}
	if len(w.held) == mostHeld {
		w.held = slices.Delete(w.held, 0, mostHeld/4)
	}
	record[countWord]++
	w.held = append(w.held, heldSample{tick, &record[countWord]})
}

// cover takes back the samples that fell into the devices' work.
func (w *gpuWatch) cover(events []journal.GPUEvent) {
	next := 0
	for i := range events {
		e := &events[i]
		if e.Kind.OnHost() {
			continue
		}
		if next > 0 && w.held[next-1].tick >= e.Start || next < len(w.held) && w.held[next].tick < e.Start {
			next = sort.Search(len(w.held), func(i int) bool { return w.held[i].tick >= e.Start })
		}
		for ; next < len(w.held) && w.held[next].tick < e.End; next++ {
			if s := &w.held[next]; s.idle != nil {
				*s.idle--
				s.idle = nil
			}
		}
	}
}

// gpuSamples reads what a state's samples say of GPUs.
type gpuSamples struct {
	names *gpustate.Names
	idle  map[string]*uint64 // what is left to share out; nil unless idle time was measured
	room  [1 + 255]uint64
}

func newGPUSamples(c *modules.Collection) *gpuSamples {
	g := &gpuSamples{names: gpustate.First[gpustate.Names](c.State, gpustate.SectionNames)}
	if gpus := c.Rank.GPUs; gpus == nil || !slices.ContainsFunc(gpus.Devices, func(d profile.Device) bool { return d.Idle.Total() > 0 }) {
		return g
	}
	g.idle = map[string]*uint64{}
	for l, record := range records(c.State) {
		if l.Flags&isDeviceIdle != 0 {
			count := record[countWord]
			g.idle[asString(record[labelWord:])] = &count
		}
	}
	return g
}

func (g *gpuSamples) callName(number uint16) string {
	return cmp.Or(g.names.Name(number), "GPU runtime")
}

// appendDivided appends a record's stack, as two if a device was at work during only some of its samples.
func (g *gpuSamples) appendDivided(to []profile.Stack, stack profile.Stack, l label, record []uint64) []profile.Stack {
	if len(g.idle) == 0 || stack.Call != "" {
		return append(to, stack)
	}
	if left := g.idle[asString(idleKey(g.room[:], l, record[recordHead:]))]; left != nil && *left > 0 {
		count, idle := min(*left, record[countWord]), stack
		*left -= count
		idle.DeviceIdle, idle.Sites = true, slices.Clone(stack.Sites)
		idle.Count, idle.Time = int64(count), stack.Time*profile.Seconds(count)/profile.Seconds(record[countWord])
		stack.Count, stack.Time = stack.Count-idle.Count, stack.Time-idle.Time
		if to = append(to, idle); stack.Count == 0 {
			return to
		}
	}
	return append(to, stack)
}
