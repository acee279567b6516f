package profile

// Samples is one rank's sampled call stacks.
type Samples struct {
	Lost int64 `log:"lost"`
}

// SamplesSummary is the samples of many ranks.
type SamplesSummary struct {
	Lost int64
}

func (s *SamplesSummary) add(r *Rank) {}

func (s *SamplesSummary) merge(other *SamplesSummary) {}
