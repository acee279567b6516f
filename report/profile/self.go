package profile

// Self is what the profiler cost one rank.
type Self struct {
	Dropped int64 `log:"dropped"`
}

// SelfSummary is what the profiler cost many ranks.
type SelfSummary struct {
	Dropped int64
}

func (s *SelfSummary) add(r *Rank) {}

func (s *SelfSummary) merge(other *SelfSummary) {}
