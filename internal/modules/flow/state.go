package flow

import (
	"math"

	"goipm/internal/callseq"
	"goipm/record/event"
	"goipm/report/profile"
)

// The sections of the state. The index of each is the thread's slot.
const (
	sectionHead  = event.SectionFlow
	sectionSteps = event.SectionFlow + 1
	sectionCode  = event.SectionFlow + 2
)

const (
	stepsPerChunk = 512
	mostSteps     = profile.MaxFlowSteps
	codeChunk     = 32 << 10
)

// A place is a node as the job knows it.
type place struct {
	origin uint64 // the event's site << 16 | its call
	region uint16
}

// outside is where a thread is before its first call.
var outside = place{origin: math.MaxUint64}

func placeOf(e *event.Event) place { return place{e.Site<<16 | uint64(e.Call), e.Region} }

// A step is an edge of the graph, with the totals of the calls that it led to. Nodes have no record of their own, so a
// call touches one line of the cache. A step is valid once it has a count.
type step struct {
	From, To       uint64 // origins
	Regions        uint32 // From's << 16 | To's
	Node           uint16 // the number that the sequence has for To
	Count          uint64
	Before, Inside uint64 // ticks
	Bytes          uint64
	_              uint64
}

func (s *step) from() place { return place{s.From, uint16(s.Regions >> 16)} }

func (s *step) to() place { return place{s.To, uint16(s.Regions)} }

type chunk [stepsPerChunk]step

// refusal is why a sequence has ended.
type refusal uint16

const (
	kept refusal = iota
	graphFull
	codeFull
	noMemory
)

// A mark is how far a thread had come at the end of a batch. Steps are changed in place and
// code is only appended, so with the thread's buffer it tells a reader the rest, at any instant.
type mark struct {
	Drains  uint64 // the thread's, during that batch
	Calls   uint64 // in steps
	Missed  uint64 // in none
	Origin  uint64 // of the last call
	End     uint64 // its tick; 0 before the first
	Region  uint16
	Refused refusal
	Code    uint32 // bytes
	Tail    callseq.Tail
}

func (m *mark) last() place {
	if m.Calls+m.Missed == 0 {
		return outside
	}
	return place{m.Origin, m.Region}
}

// head has two marks, so that one is always whole.
type head struct {
	Latest uint64
	Marks  [2]mark
}

func moved(e *event.Event) uint64 {
	if profile.Flow(e.Flow).Moves() {
		return e.Bytes
	}
	return 0
}
