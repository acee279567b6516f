package profile

// Counters is one rank's event counts, summed over its threads.
type Counters struct {
	Counts []Count `log:"count"`
}

// Count is one event in one region, without the regions nested in it.
type Count struct {
	Event  string `log:"event"` // perf's name, or PAPI's in a log of IPM
	Region int    `log:"region"`
	Total  int64  `log:"total"`
}

// CountersSummary is the event counts of many ranks.
type CountersSummary struct {
	Totals  map[string]int64            // by event
	Regions map[string]map[string]int64 // by region path, then by event
}

// Useful returns the job's instructions and cycles outside MPI.
func (s *CountersSummary) Useful() (instructions, cycles Value) { return Value{}, Value{} }

// GFlops returns the job's rate of floating-point operations over wall seconds.
func (s *CountersSummary) GFlops(wall Seconds) Value { return Value{} }

func (s *CountersSummary) add(r *Rank) {}

func (s *CountersSummary) merge(other *CountersSummary) {}
