package profile

// OpenMP is one rank's parallel regions.
type OpenMP struct {
	Runtime string `log:"runtime"`
}

// Team is a rank's threads in POP's terms.
type Team struct {
	Threads  int     // n: the largest team
	Parallel Seconds // O: the main thread's time in parallel regions, less its MPI time there
	Useful   Seconds // Uo, summed over the threads
	Idle     Seconds // summed over the threads, within parallel regions
}

// Team returns the rank's threads in POP's terms. o may be nil.
func (o *OpenMP) Team() Team { return Team{} }

// OpenMPSummary is the parallel regions of many ranks.
type OpenMPSummary struct {
	Regions map[SiteKey]*ParallelTotal
}

// ParallelTotal is one parallel region over the ranks that ran it.
type ParallelTotal struct {
	Entries int64
	Threads int  // the largest team
	Wall    Stat // seconds of each rank
	// These are sums over ranks and threads.
	Useful, MPI                                                Seconds
	ImplicitBarrier, ExplicitBarrier, Critical, Lock, Taskwait Seconds
}

func (s *OpenMPSummary) add(r *Rank) {}

func (s *OpenMPSummary) merge(other *OpenMPSummary) {}
