package runtime

import (
	"os"

	"goipm/internal/scheduler"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// noteAllocation keeps what the scheduler gave in the state, where it outlives a kill.
func (r *Runtime) noteAllocation(first bool) {
	given, group := scheduler.Process{Getenv: r.host.Getenv, Root: os.DirFS("/"), Host: r.host.Hostname(), First: first}.Read()
	if r.cgroup = group; given != nil {
		r.state.Note(allocationNote, given)
	}
}

func allocationIn(state *statefile.State, used usage) *profile.Allocation {
	given, _ := statefile.Latest[profile.Allocation](state, allocationNote)
	if given.Scheduler == "" {
		return nil
	}
	given.JobTime = used.JobTime
	return &given
}
