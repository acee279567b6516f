package runtime

import (
	"fmt"
	"slices"
	"time"

	"goipm/internal/fold"
	"goipm/internal/moduletable"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

const bypassed = "a library that was opened with RTLD_DEEPBIND or dlmopen calls MPI past the profiler; open it with plain dlopen"

// Collect makes a rank's profile from its state alone, which may be that of a
// running or killed process. The window of such a one ends at its last sign of
// life: the latest of Header.Latest, the newest event and the newest border of a region.
func Collect(state *statefile.State) *profile.Rank {
	return collect(state, makeModules(moduletable.Rows(), state.Header.Modules))
}

func collect(state *statefile.State, all []running) *profile.Rank {
	rank := &profile.Rank{}
	sites := newSiteIndex(state, rank)
	c := &modules.Collection{State: state, Rank: rank, End: windowEnd(state, all), Site: sites.site}
	describe(c)
	if StartingMPI(state.Header) {
		endInInit(state, rank, c.End)
		return rank
	}
	rank.GPU, _ = statefile.Latest[string](state, gpuNote)
	chooseMain(c, all)
	renamed := collectRegions(c)

	failed := func(module string, cause any) {
		rank.Failed = append(rank.Failed, module)
		c.Warn(fmt.Sprintf("the %s module failed: %v", module, cause))
	}
	for _, note := range statefile.Notes[moduleFailure](state, failedNote) {
		failed(note.Module, note.Cause)
	}
	if state.Header.Flags&event.FlagBypassed != 0 {
		failed(profile.ModuleMPI, bypassed)
	}
	try := func(m running, step func(*modules.Collection)) {
		if slices.Contains(rank.Failed, m.name) {
			return
		}
		if m.failed.Load() {
			failed(m.name, "there was no room to note why")
		} else if failure := attempt(func() { step(c) }); failure != nil {
			failed(m.name, failure)
		}
	}
	for _, m := range all {
		if m.on {
			try(m, m.Collect)
		}
	}
	for _, m := range all {
		if observer, ok := m.Module.(modules.Observer); ok {
			try(m, observer.Observe)
		}
	}
	if state.Header.Flags&event.FlagBypassed != 0 && rank.Job.NoMPI {
		rank.Unseen = bypassed
	}
	rank.DropFailed()
	if renamed {
		fold.JoinNamesakes(rank)
	}
	return rank
}

func windowEnd(state *statefile.State, all []running) uint64 {
	header := state.Header
	if header.Closed != 0 {
		return header.Closed
	}
	end := max(header.Opened, header.Latest.Ticks, lastBorder(state))
	for _, m := range all {
		if observer, ok := m.Module.(modules.Observer); ok {
			attempt(func() { end = max(end, observer.LastTick(state)) }) // Collect meets the same damage
		}
	}
	for _, t := range state.Threads() {
		if events := t.Buffered(); len(events) > 0 {
			end = max(end, events[len(events)-1].End)
		}
		if call := t.InProgress(); call != nil {
			end = max(end, call.Start)
		}
	}
	return end
}

// describe fills in what is not any module's.
func describe(c *modules.Collection) {
	state, header := c.State, c.State.Header
	facts, _ := statefile.Latest[facts](state, factsNote)
	library, _ := statefile.Latest[string](state, libraryNote)
	used, _ := statefile.Latest[usage](state, usageNote)
	start, end := time.Unix(0, state.UnixNanos(header.Opened)), time.Unix(0, state.UnixNanos(c.End))
	withMPI := header.Flags&event.FlagMPI != 0

	rank := c.Rank
	rank.Job = profile.Job{
		Format: profile.Format, Version: facts.Version, Cookie: fmt.Sprintf("%016x", header.Cookie),
		ID: facts.JobID, Account: facts.Account, User: facts.User, Machine: facts.Machine, System: facts.System,
		Command: string(facts.Command), Executable: string(facts.Executable), MPILibrary: library, NoMPI: !withMPI,
		Size: max(int(header.Size), 1), Hosts: 1, Start: start, End: end, Nested: facts.Nested,
	}
	rank.Rank, rank.Host, rank.PID, rank.Start, rank.End = int(header.Rank), facts.Host, int(header.Pid), start, end
	rank.Wall = c.Seconds(c.End - min(header.Opened, c.End))
	if withMPI && header.Opened > header.Loaded.Ticks {
		rank.Startup = c.Seconds(header.Opened - header.Loaded.Ticks)
	}
	rank.User, rank.System = profile.Seconds(used.User.Seconds()), profile.Seconds(used.System.Seconds())
	rank.PeakMemory, rank.Preemptions = used.PeakMemory, used.Preemptions
	if withMPI { // otherwise it began before the window
		rank.Queued = min(profile.Seconds(used.Queued.Seconds()), rank.Wall)
	}
	rank.CPUs, rank.HostCPUs, rank.MemoryLimit = facts.CPUs, facts.HostCPUs, facts.MemoryLimit
	rank.Allocation = allocationIn(state, used)
	rank.MPIOff = withMPI && header.Modules&event.ModuleMPI == 0
	rank.Unfinished = header.Closed == 0
	rank.Warnings = statefile.Notes[string](state, warningNote)
}
