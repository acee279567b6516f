package profile

// Self is what the profiler cost one rank. Writing the log comes after it was taken, and is not in it.
type Self struct {
	// Setup is the profiler's start, which lies outside the window. Core is
	// the time that the rank's threads spent adding up events and changing
	// regions. Both are measured.
	Setup Seconds `log:"setup"`
	Core  Seconds `log:"core"`
	// Beside is the part of Core on other threads than the main one. It runs beside the window, and includes their waiting for a CPU.
	Beside Seconds `log:"core_beside"`
	// Wrappers estimates the time that timing each MPI and file call added: two readings of the clock for each.
	Wrappers Seconds `log:"wrappers"`

	State   int64 `log:"state_bytes"`   // buffers and tables; measured
	Runtime int64 `log:"runtime_bytes"` // what Go holds, not all of it resident; 0 if not measured

	// Entries is the number of signatures in all tables. Each thread has a
	// table that keeps Capacity of them exact, and Fullest is the most in one.
	Entries  int64 `log:"entries"`
	Fullest  int64 `log:"fullest"`
	Capacity int64 `log:"capacity"`

	Dropped int64 `log:"dropped"` // calls that were not recorded
}

// SelfSummary is what the profiler cost many ranks. See Self for the fields.
type SelfSummary struct {
	Setup, Core, Wrappers Stat // seconds
	Beside                Stat // seconds
	Share                 Stat // the main thread's Core, and Wrappers, as a part of the rank's window; an estimate
	State, Runtime        Stat // bytes
	Entries               Stat
	Fill                  Stat // Fullest as a part of Capacity
	Dropped               int64
}

// Measured reports whether any rank ran the module.
func (s *SelfSummary) Measured() bool { return s.Setup.N > 0 }

func (s *SelfSummary) add(r *Rank) {
	self := r.Self
	if self == nil {
		return
	}
	s.Setup.Add(r.Rank, float64(self.Setup))
	s.Core.Add(r.Rank, float64(self.Core))
	s.Beside.Add(r.Rank, float64(min(self.Beside, self.Core)))
	s.Wrappers.Add(r.Rank, float64(self.Wrappers))
	if r.Wall > 0 {
		s.Share.Add(r.Rank, float64((max(self.Core-self.Beside, 0)+self.Wrappers)/r.Wall))
	}
	s.State.Add(r.Rank, float64(self.State))
	if self.Runtime > 0 {
		s.Runtime.Add(r.Rank, float64(self.Runtime))
	}
	s.Entries.Add(r.Rank, float64(self.Entries))
	if self.Capacity > 0 {
		s.Fill.Add(r.Rank, float64(self.Fullest)/float64(self.Capacity))
	}
	s.Dropped += self.Dropped
}

func (s *SelfSummary) merge(other *SelfSummary) {
	s.Setup.Merge(other.Setup)
	s.Core.Merge(other.Core)
	s.Beside.Merge(other.Beside)
	s.Wrappers.Merge(other.Wrappers)
	s.Share.Merge(other.Share)
	s.State.Merge(other.State)
	s.Runtime.Merge(other.Runtime)
	s.Entries.Merge(other.Entries)
	s.Fill.Merge(other.Fill)
	s.Dropped += other.Dropped
}
