package runtime

import (
	"slices"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
)

// chooseMain settles which thread's times are the rank's. A thread that has started MPI and then
// computes stays the main one, however long another waits for messages on its behalf.
func chooseMain(c *modules.Collection, all []running) {
	const computingShare = 0.25
	state := c.State
	state.SetMain(state.Header.Main)
	if len(state.Threads()) < 2 || c.HasTeams() {
		return
	}
	used, _ := statefile.Latest[usage](state, usageNote)
	if starter := threadIn(state, state.Header.Main); starter != nil &&
		used.StarterBusy.Seconds()-state.Seconds(float64(starter.Mpi)) > computingShare*float64(c.Rank.Wall) {
		return
	}
	for _, m := range all {
		if follower, ok := m.Module.(modules.Follower); ok && m.on {
			attempt(func() { state.SetMain(follower.Communicator(c)) }) // Collect meets the same damage
		}
	}
	if state.Main() != state.Header.Main {
		c.Rank.Queued = 0 // it is the first thread's
	}
}

func threadIn(state *statefile.State, slot uint32) *event.Thread {
	threads := state.Threads()
	if i := slices.IndexFunc(threads, func(t *event.Thread) bool { return t.Slot == slot }); i >= 0 {
		return threads[i]
	}
	return nil
}
