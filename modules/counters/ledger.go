package counters

import (
	"slices"

	"goipm/record/event"
	"goipm/record/readings"
	"goipm/record/statefile"
)

// The module's sections.
const (
	threadSection = event.SectionCounters     // a readings.Counters; the index is the slot
	ledgerSection = event.SectionCounters + 1 // rows; the index is the first region over rowsInChunk
	rowsInChunk   = 32
)

// The stretch between two readings goes to a bin by how much of it the thread
// was in MPI. The first two bins give the rates by which the third is split.
const (
	mostlyUseful = iota
	mostlyOther
	mixed
	neverInMPI // of threads that only compute, whose rates say nothing about the others'
	bins
)

// A row is one region's sums. It starts with these, in ticks, and the bins follow.
const (
	missedTicks   = iota // without working counters
	spreadTicks          // shared with other regions
	minorityTicks        // in each stretch, the lesser of its useful and its other part
	rowHead
)

// A bin starts with these. The sums of the differences between readings follow.
const (
	usefulTicks = iota
	otherTicks
	ownReadings
	binHead
)

type row []float64

func rowSize(words int) int { return rowHead + bins*(binHead+words) }

func (r row) bin(number int) []float64 {
	size := (len(r) - rowHead) / bins
	return r[rowHead+number*size:][:size]
}

// ledger has a row for each region, summed over threads.
type ledger struct {
	words  int
	chunks map[int][]float64
	grow   func(index, size int) []float64 // nil without memory
}

func liveLedger(state *statefile.State, words int) *ledger {
	return &ledger{words, map[int][]float64{}, func(index, size int) []float64 {
		return statefile.Slice[float64](state.Add(ledgerSection, index, size*statefile.SizeOf[float64]()))
	}}
}

func copyLedger(state *statefile.State, words int) *ledger {
	l := &ledger{words, map[int][]float64{}, func(_, size int) []float64 { return make([]float64, size) }}
	for _, section := range state.Find(ledgerSection) {
		if chunk := statefile.Slice[float64](section.Data); len(chunk) >= rowsInChunk*rowSize(words) {
			l.chunks[section.Index] = slices.Clone(chunk)
		}
	}
	return l
}

// row returns nil without memory.
func (l *ledger) row(region int) row {
	size, index := rowSize(l.words), region/rowsInChunk
	if l.chunks[index] == nil {
		if l.chunks[index] = l.grow(index, rowsInChunk*size); l.chunks[index] == nil {
			return nil
		}
	}
	return l.chunks[index][region%rowsInChunk*size:][:size]
}

func (l *ledger) clear() {
	for _, chunk := range l.chunks {
		clear(chunk)
	}
}

// visit is the time that a thread spent in a region which it has left without a reading.
type visit struct {
	region int
	ticks  float64
	hidden bool // no report tells the region from those that the thread was in before and after
}

// enter accounts for a thread's waiting readings, and returns the last of them.
// The visits came first, and share as many stretches as they fill. What is left of them stays in visits.
func (l *ledger) enter(c *readings.Counters, visits []visit, computesOnly bool) (last []uint64) {
	width := readings.Head + l.words
	if int(c.Width) != width || int(c.Used) < width || c.Used > readings.MaxWords {
		return nil
	}
	last = c.Words[:width]
	for at := width; at+width <= int(c.Used); at += width {
		s := newStretch(last, c.Words[at:at+width], computesOnly)
		visited, spread := 0.0, false
		for _, v := range visits {
			visited, spread = visited+v.ticks, spread || v.ticks > 0 && !v.hidden
		}
		rest := 1.0
		for i := range visits {
			if v := &visits[i]; v.ticks > 0 {
				share := v.ticks / max(visited, s.ticks)
				s.addTo(l.row(v.region), share, spread)
				rest, v.ticks = rest-share, v.ticks*max(visited-s.ticks, 0)/visited
			}
		}
		s.addTo(l.row(int(c.Region)), max(rest, 0), spread)
		last = s.to
	}
	return last
}

// stretch is what lies between two readings.
type stretch struct {
	from, to     []uint64
	ticks, other float64
	bin          int
}

func newStretch(from, to []uint64, computesOnly bool) stretch {
	const (
		nearlyAll = 15.0 / 16
		// A stretch of only a few times a reading's own length says more about the reading than about the program.
		telling = 8
	)
	s := stretch{from: from, to: to, ticks: since(from[readings.End], to[readings.Begin]), bin: mixed}
	s.other = min(since(from[readings.Other], to[readings.Other]), s.ticks)
	switch {
	case computesOnly:
		s.bin, s.other = neverInMPI, 0
	case s.ticks < telling*min(since(from[readings.Begin], from[readings.End]), since(to[readings.Begin], to[readings.End])):
	case s.other >= nearlyAll*s.ticks:
		s.bin = mostlyOther
	case s.ticks-s.other >= nearlyAll*s.ticks:
		s.bin = mostlyUseful
	}
	return s
}

func since(from, to uint64) float64 { return float64(max(int64(to-from), 0)) }

func (s *stretch) addTo(r row, share float64, spread bool) {
	if r == nil {
		return
	}
	if s.from[readings.Kind] == readings.Failed || s.to[readings.Kind] == readings.Failed {
		r[missedTicks] += share * s.ticks
		return
	}
	if spread {
		r[spreadTicks] += share * s.ticks
	}
	r[minorityTicks] += share * min(s.other, s.ticks-s.other)
	bin := r.bin(s.bin)
	bin[usefulTicks] += share * (s.ticks - s.other)
	bin[otherTicks] += share * s.other
	if s.to[readings.Kind] == readings.Own {
		bin[ownReadings] += share
	}
	for i := range bin[binHead:] {
		bin[binHead+i] += share * since(s.from[readings.Head+i], s.to[readings.Head+i])
	}
}
