package load

import (
	"fmt"
	"io"

	"goipm/report/profile"
)

// What a run may take, in the bytes that memory.go estimates. The rest of 512 MB is for the program
// itself and for error in the estimates. BenchmarkMemory of cmd/goipm measures how near they come.
const (
	oneRank = 360 << 20
	// A larger job may take more, in step with what its log really holds.
	eachRank       = 4 << 10
	eachStoredByte = 64

	large = 48 << 20 // see Options.Large
)

// A budget keeps account of a run's memory while it is read.
type budget struct {
	ranks     int // what stays of each rank, and grows with their number
	notes     int // the places and warnings of the files
	summary   int // when it was last looked at
	unchecked int // the most that it has grown since
	large     bool
}

// sum adds a rank to the run, if there is room. read is the memory that reading it took.
func (r *run) sum(rank *profile.Rank, read int) error {
	b, memory := &r.budget, rankMemory(rank, read)
	if memory > oneRank {
		return fmt.Errorf("rank %d has so many regions, calls, sites or samples that summing them takes more than the limit of %d MB of memory", rank.Rank, oneRank>>20)
	}
	b.ranks += keptMemory(rank, r.options.Visit != nil)
	r.expect(b.ranks + b.summary + memory)
	if r.options.Visit != nil {
		r.options.Visit(rank)
	}
	r.summer.add(rank, memory)
	// Looking at the summary takes time in step with its size, so this keeps that to a small part of the reading.
	// It also keeps a large rank from being held while the next is read.
	if b.unchecked += memory; b.unchecked < max(large/2, b.summary/4) {
		return nil
	}
	r.summer.wait()
	return r.checkReport(r.summer.parts...)
}

// checkReport refuses a run whose report would take too much memory. The summer must be at rest.
func (r *run) checkReport(parts ...*profile.Summary) error {
	b := &r.budget
	b.summary, b.unchecked = 0, 0
	for _, part := range parts {
		b.summary += summaryMemory(part)
	}
	return r.within(b.ranks + b.notes + b.summary + r.summer.links*linkMemory)
}

func (r *run) within(memory int) error {
	limit := oneRank
	if len(r.files) > 1 {
		limit += eachRank*len(r.files) + eachStoredByte*int(r.meter.read)
	}
	if memory > limit {
		return fmt.Errorf("the log has so many regions, calls, sites, samples or peers, or so long names, that its report takes more than the limit of %d MB of memory", limit>>20)
	}
	r.expect(memory)
	return nil
}

// expect is told what the run is about to take.
func (r *run) expect(memory int) {
	if memory > large && !r.budget.large && r.options.Large != nil {
		r.budget.large = true
		r.options.Large()
	}
}

// watched calls before ahead of each read.
type watched struct {
	io.Reader
	before func()
}

func (w watched) Read(p []byte) (int, error) {
	w.before()
	return w.Reader.Read(p)
}
