package profile

import "cmp"

// Row is what a Summary keeps of each rank. See Rank for the fields.
type Row struct {
	Rank                       int
	Host                       string
	Wall, Startup, MPI, FileIO Seconds
	User, System               Seconds
	PeakMemory                 int64
	MemoryLimit                MemoryLimit
	Calls                      int64 // MPI calls
	Sent, Received             int64
	CPUs                       string
	HostCPUs                   int
	Preemptions                int64
	Queued, MixedSizes         Seconds
	Unseen, GPU                string
	Unfinished                 bool
	MPIOff                     bool
	HasEntries                 bool
	Team                       Team // the zero value without OpenMP
	GPUs                       GPURow
	// Iterations is the most that one of its loops has: 0 without a loop, or Uncounted.
	Iterations int64
}

func (s *Summary) addRow(r *Rank, calls []Call) {
	var all Call
	for _, call := range calls {
		all.Add(call)
	}
	_, iterations := r.Loops.sound(r.Wall)
	s.Rows = insertByRank(s.Rows, Row{
		Rank: r.Rank, Host: r.Host, Wall: r.Wall, Startup: r.Startup, MPI: r.MPI, FileIO: r.FileIO,
		User: r.User, System: r.System, PeakMemory: r.PeakMemory, MemoryLimit: *cmp.Or(r.MemoryLimit, &MemoryLimit{}),
		Calls: all.Count, Sent: all.Sent, Received: all.Received,
		CPUs: r.CPUs, HostCPUs: r.HostCPUs, Preemptions: r.Preemptions, Queued: r.Queued, MixedSizes: r.MixedSizes, Unseen: r.Unseen, GPU: r.GPU,
		Unfinished: r.Unfinished, MPIOff: r.MPIOff, HasEntries: len(r.Entries) > 0, Team: cmp.Or(r.OpenMP.Team(), r.LoggedTeam),
		Iterations: iterations, GPUs: gpuRowOf(r),
	}, rowRank)
}

// LacksEntries reports whether the rank made calls that the log has no table entries for.
func (r *Row) LacksEntries() bool { return !r.HasEntries && r.Calls > 0 }
