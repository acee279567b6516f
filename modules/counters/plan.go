package counters

import (
	"goipm/record/readings"
	"goipm/report/profile"
)

const planNote = "counters.plan"

// plan says what every thread counts, and so what the words of a reading mean.
// Places in a reading are counted from the end of its head.
type plan struct {
	Events []plannedEvent
	Absent []profile.AbsentEvent
	Words  int       // the last is the context switches
	Cost   []float64 // what taking a reading adds to each word
	Width  int       // of the processor
}

type plannedEvent struct {
	Name     string
	Terms    []plannedTerm
	UserOnly bool
}

type plannedTerm struct {
	Group  int // the place of its group, or noGroup
	Word   int
	Weight float64
}

const noGroup = -1

// valid reports whether a plan from a file is safe to use.
func (p *plan) valid() bool {
	if p.Words < 1 || 2*(readings.Head+p.Words) > readings.MaxWords || len(p.Cost) != p.Words {
		return false
	}
	for _, event := range p.Events {
		for _, term := range event.Terms {
			if term.Word < 0 || term.Word >= p.Words || term.Group < noGroup || term.Group >= p.Words-runningWord && term.Group != noGroup {
				return false
			}
		}
	}
	return true
}
