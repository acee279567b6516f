package profile

import (
	"cmp"

	"goipm/internal/number"
)

// Part says that a Summary is of a part of a run. Its Rows, Calls and so on are then of the part, or empty where the log
// cannot tell. Its Intervals and GPUs alone stay those of the whole run, on the same axis as Span.
type Part struct {
	Span
	Phase   string  // as the user can name it, such as "loop" or "loop:2"; "" for a range of time
	Name    string  // of the phase within a sentence, such as "the main loop"
	Traced  bool    // the calls come from a trace; without one there are none
	Doubt   Seconds // as in SpanTotal, for the times that come from intervals
	HasFile bool    // the run's file calls were recorded, so that a part without any spent no time in them
}

// Why a part lacks a figure.
const (
	PartNeedsTrace = "a part of a run has it only with a trace (IPM_TRACE=1)"
	OnlyOfWholeRun = "it is recorded only for the whole run"
)

// Title names the part within a sentence.
func (p *Part) Title() string { return cmp.Or(p.Name, "the part "+p.Times()) }

// Times says from when to when the part ran.
func (p *Part) Times() string {
	return "from " + number.Seconds(p.From) + " to " + number.Seconds(p.To)
}

// Focus is the time that the summary is of: the part, or else the whole run.
func (s *Summary) Focus() Span {
	if s.Part != nil {
		return s.Part.Span
	}
	return Span{To: s.Wall()}
}

// PartLacksCalls says why the summary has no calls although the run's were recorded; "" if it has.
func (s *Summary) PartLacksCalls() string {
	if s.Part != nil && !s.Part.Traced && !s.Job.NoMPI {
		return PartNeedsTrace
	}
	return ""
}

// AboutParts says in sentences what several runs were cut to, each of which has a part or nil. It is empty if none was cut.
func AboutParts(parts []*Part) []string {
	if len(parts) == 0 || parts[0] == nil {
		return nil
	}
	first := parts[0]
	if first.Phase == "" {
		longest := first
		for _, p := range parts {
			if p != nil && p.To > longest.To {
				longest = p
			}
		}
		return []string{"All figures are of each run's time " + longest.Times() + ", or to its end if that is earlier. The runs may have done different work in it."}
	}
	for _, p := range parts {
		if p == nil || p.Phase != first.Phase {
			return []string{"All figures are of one phase of each run, but the runs differ in their phases; goipm parse shows them."}
		}
	}
	return []string{"All figures are of " + first.Name + " of each run."}
}
