// Package phases gives the structure of a run: its set-up, main loops and end.
// Each rank has found its own loops; this package settles on one account for the job.
package phases

import (
	"cmp"
	"fmt"
	"strconv"

	"goipm/report/profile"
)

// Kind says what a phase is.
type Kind string

// The kinds. What lies between two loops is the set-up of the second.
const (
	Setup Kind = "setup"
	Loop  Kind = "loop"
	End   Kind = "end"
)

func (k Kind) String() string { return string(k) }

// Title names the kind in a table or a chart.
func (k Kind) Title() string { return map[Kind]string{Setup: "Set-up", Loop: "Loop", End: "End"}[k] }

// Phase is one part of a run.
type Phase struct {
	Kind Kind
	profile.Span
	Iterations int64 // of a loop; 0 if they could not be counted
	// The time of one iteration, as in profile.MainLoop; all are 0 if not measured.
	Least, Typical, Greatest, Spread profile.Seconds
	// Doubt says, in lower case, why Iterations may not be the program's steps, or is 0; "" if there is none.
	Doubt string
}

// Of returns the phases in order of time, or none if no loop was found. They cover the run without a gap.
// The loops are those of the lowest rank among the most that agree on the count.
func Of(s *profile.Summary) []Phase {
	chosen, agree, voters := choose(s)
	if chosen == nil {
		return nil
	}
	var list []Phase
	var at profile.Seconds
	for _, loop := range chosen.List {
		if loop.From > at {
			list = append(list, Phase{Kind: Setup, Span: profile.Span{From: at, To: loop.From}})
		}
		phase := Phase{
			Kind: Loop, Span: profile.Span{From: loop.From, To: loop.To}, Iterations: loop.Iterations,
			Least: loop.Least, Typical: loop.Typical, Greatest: loop.Greatest, Spread: loop.Spread, Doubt: doubtOf(&loop),
		}
		if 2*agree <= voters && s.Complete() { // killed ranks stop an iteration apart
			phase.Doubt = cmp.Or(phase.Doubt, fmt.Sprintf("the ranks count differently, and this is rank %d's count", chosen.Rank))
		}
		if s.Size() == 1 {
			phase.Doubt = cmp.Or(phase.Doubt, "on one rank a program may skip the calls that mark its steps")
		}
		list, at = append(list, phase), loop.To
	}
	if wall := s.Wall(); wall > at {
		list = append(list, Phase{Kind: End, Span: profile.Span{From: at, To: wall}})
	}
	return list
}

// choose returns the loops that most ranks have, how many have them, and how many have any. A count goes before none.
func choose(s *profile.Summary) (chosen *profile.RankLoops, agree, voters int) {
	votes := map[int64]int{}
	for _, variant := range s.Loops.Variants {
		votes[variant.Iterations] = 0
	}
	for i := range s.Rows {
		if n := s.Rows[i].Iterations; n > 0 {
			voters++
			if _, kept := votes[n]; kept {
				votes[n]++
			}
		}
	}
	for i := range s.Loops.Variants {
		if variant := &s.Loops.Variants[i]; chosen == nil || votes[variant.Iterations] > agree {
			chosen, agree = variant, votes[variant.Iterations]
		}
	}
	return chosen, agree, voters
}

func doubtOf(loop *profile.MainLoop) string {
	switch {
	case loop.Doubt == profile.DoubtPaths:
		return "calls lacked their callers, without which steps cannot be told from the calls within them; raise IPM_PATHS"
	case loop.Doubt == profile.DoubtNested && loop.Other > loop.Iterations:
		return fmt.Sprintf("the steps may be the %d of a loop within this one", loop.Other)
	case loop.Doubt == profile.DoubtNested && loop.Other > 0:
		return fmt.Sprintf("this may be a loop within %d longer steps", loop.Other)
	case loop.Doubt == profile.DoubtRoom:
		return "the loop has more call sites than can be followed"
	case loop.Doubt == profile.DoubtInterpreted:
		return "the loop lies in an interpreter or a recursive function, whose call sites do not mark its steps"
	case loop.Doubt == profile.DoubtKilled:
		return "the rank was stopped while its calls were being counted"
	case loop.Doubt == profile.DoubtUneven || loop.Iterations == 0:
		return "the calls recur too unevenly to mark the steps"
	case loop.Doubt != profile.Certain:
		return "the log gives a reason for doubt that this goipm does not know"
	}
	return ""
}

// Names calls each phase by its kind and, if there are several of that, by its number among them after a separator.
func Names(list []Phase, kind func(Kind) string, separator string) []string {
	total, seen := map[Kind]int{}, map[Kind]int{}
	for _, p := range list {
		total[p.Kind]++
	}
	names := make([]string, len(list))
	for i, p := range list {
		seen[p.Kind]++
		if names[i] = kind(p.Kind); total[p.Kind] > 1 {
			names[i] += separator + strconv.Itoa(seen[p.Kind])
		}
	}
	return names
}

// Selectors returns the name by which --phase selects each phase.
func Selectors(list []Phase) []string { return Names(list, Kind.String, ":") }

// Main returns the longest loop, or nil.
func Main(list []Phase) *Phase {
	var main *Phase
	for i := range list {
		if p := &list[i]; p.Kind == Loop && (main == nil || p.Length() > main.Length()) {
			main = p
		}
	}
	return main
}

// Unknown says why it is not known whether the run has loops; "" if some were found, or its calls show none.
func Unknown(s *profile.Summary) string {
	switch {
	case len(s.Loops.Variants) > 0:
		return ""
	case s.Loops.Measured == 0:
		return cmp.Or(s.Failure(profile.ModuleLoops), "the log does not hold them")
	}
	return s.Loops.Unseen
}
