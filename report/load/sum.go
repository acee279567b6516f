package load

import (
	"slices"

	"goipm/report/profile"
)

// batchSize, in the bytes of rankMemory, makes the hand-over cheap and holds little memory.
const batchSize = 4 << 20

// A summer adds up ranks on a goroutine of its own, while the next are read.
// A log too small to fill a batch starts none.
type summer struct {
	traffic *profile.Traffic // may be nil
	links   int              // the most that it has
	// parts each hold ranks that came in rising order; the last is being added to.
	parts []*profile.Summary

	batch   []*profile.Rank
	size    int
	batches chan []*profile.Rank
	done    chan struct{}
}

func (s *summer) add(rank *profile.Rank, memory int) {
	s.batch = append(s.batch, rank)
	if s.size += memory; s.size < batchSize {
		return
	}
	if s.batches == nil {
		s.batches, s.done = make(chan []*profile.Rank, 1), make(chan struct{})
		go func() {
			defer close(s.done)
			for batch := range s.batches {
				s.sum(batch)
			}
		}()
	}
	s.batches <- s.batch
	s.batch, s.size = nil, 0
}

// wait ends the goroutine, and returns once parts hold every rank that was added.
func (s *summer) wait() {
	if s.batches != nil {
		close(s.batches)
		<-s.done
	}
	s.sum(s.batch)
	s.batches, s.batch, s.size = nil, nil, 0
}

// finish returns the summary, which is nil if there was no rank.
func (s *summer) finish() *profile.Summary {
	if s.wait(); len(s.parts) == 0 {
		return nil
	}
	for len(s.parts) > 1 {
		s.mergeLast()
	}
	return s.parts[0]
}

func (s *summer) sum(batch []*profile.Rank) {
	for _, rank := range batch {
		if s.traffic != nil {
			s.traffic.Add(rank)
			s.links = min(s.links+peers(rank), profile.MaxLinks)
		}
		s.partFor(rank.Rank).Add(rank)
	}
}

// partFor returns a summary that rank can be appended to. Inserting into one
// summary would be quadratic for files in the order of a shell's glob; merging
// parts of like size is not.
func (s *summer) partFor(rank int) *profile.Summary {
	if n := len(s.parts); n > 0 {
		if rows := s.parts[n-1].Rows; rows[len(rows)-1].Rank < rank {
			return s.parts[n-1]
		}
	}
	for n := len(s.parts); n > 1 && 2*len(s.parts[n-1].Rows) >= len(s.parts[n-2].Rows); n-- {
		s.mergeLast()
	}
	s.parts = append(s.parts, &profile.Summary{})
	return s.parts[len(s.parts)-1]
}

func (s *summer) mergeLast() {
	n := len(s.parts)
	s.parts[n-2].Merge(s.parts[n-1])
	s.parts = slices.Delete(s.parts, n-1, n)
}
