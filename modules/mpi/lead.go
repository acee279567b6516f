package mpi

import (
	"goipm/hashtable"
	"goipm/internal/record/batch"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// activity is what one thread has done in MPI.
type activity struct {
	calls, ticks uint64
	silence      uint64 // the longest stretch without a call
}

// Communicator implements modules.Follower. Another thread takes the place of the one that started MPI
// if that made no call for half of the window, and the other has made more calls or spent longer in them.
func (m *Module) Communicator(c *modules.Collection) uint32 {
	starter, threads := c.State.Header.Main, c.State.Threads()
	var own, other *event.Thread
	for _, t := range threads {
		if t.Slot == starter {
			own = t
		} else if ticksInMPI(t, c.End) > ticksInMPI(other, c.End) {
			other = t
		}
	}
	if own == nil || other == nil {
		return starter
	}
	a, b := activityOf(c, own), activityOf(c, other)
	if a.silence >= batch.Elapsed(c.State.Header.Opened, c.End)/2 && (b.calls > a.calls || b.ticks > a.ticks) {
		return other.Slot
	}
	return starter
}

func ticksInMPI(t *event.Thread, end uint64) uint64 {
	if t == nil {
		return 0
	}
	if call := t.InProgress(); call != nil && t.Live != 0 {
		return t.Mpi + batch.Elapsed(call.Start, end)
	}
	return t.Mpi
}

func activityOf(c *modules.Collection, t *event.Thread) activity {
	var chunks []*hashtable.Chunk
	for _, section := range c.State.Find(event.SectionTable) {
		if chunk := statefile.As[hashtable.Chunk](section.Data); chunk != nil && section.Index == int(t.Slot) {
			chunks = append(chunks, chunk)
		}
	}
	last, next := t.Previous, c.End
	if events := t.Buffered(); len(events) > 0 {
		last = events[len(events)-1].End
	}
	if call := t.InProgress(); call != nil {
		next = call.Start
	}
	a := activity{ticks: ticksInMPI(t, c.End), silence: batch.Elapsed(last, next)}
	for entry := range threadEntries(t, chunks) {
		if s := entry.Key.Signature(); entry.Count != 0 && s.Role == event.Call {
			entry = countPolls(entry)
			a.silence = max(a.silence, entry.BeforeMax.Ticks())
			if entry.Total != 0 { // the life cycle's calls take none
				a.calls += entry.Count
			}
		}
	}
	return a
}

// isMain reports whether a thread's time is the rank's. The thread that started MPI
// takes turns with one that communicates in its place, as in a last barrier.
func isMain(state *statefile.State, thread int) bool {
	return thread == 0 || thread == state.ThreadNumber(state.Header.Main)
}

// warnOfOtherThreads speaks up if most of a rank's time in MPI is missing from its total.
// OpenMP's threads are left to that module, which counts their calls as a loss.
func warnOfOtherThreads(c *modules.Collection, tables *tables) {
	const leastShare = 0.05
	var ticks uint64
	if c.HasTeams() {
		return
	}
	if c.State.Main() != c.State.Header.Main && c.Rank.MPI > (1-leastShare)*c.Rank.Wall {
		c.Warn("a rank's MPI time is that of a thread that did little else; if that thread only listens while others work, the efficiencies are too low")
	}
	for thread, entry := range tables.all {
		if !isMain(c.State, thread) && mpicall.ID(entry.Key.Signature().Call).Info().Kind != mpicall.File {
			ticks += entry.Total
		}
	}
	if c.Seconds(ticks) > max(c.Rank.MPI, profile.Seconds(leastShare)*c.Rank.Wall) {
		c.Warn("other threads spent longer in MPI than the main one; the rank's MPI time and the efficiencies leave that out")
	}
}
