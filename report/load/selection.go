package load

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"goipm/internal/analysis/phases"
	"goipm/internal/number"
	"goipm/report/analysis"
	"goipm/report/profile"
)

// Selection names a part of a run. The zero value is the whole run.
type Selection struct {
	kind   phases.Kind
	number int // among the phases of that kind, from 1; 0 for the longest
	span   *profile.Span
}

// Phase selects "setup", "loop" or "end". Of several it is the longest, unless a number follows, as in "loop:2".
func Phase(name string) (Selection, error) {
	kind, digits, numbered := strings.Cut(strings.ToLower(strings.TrimSpace(name)), ":")
	s := Selection{kind: phases.Kind(strings.ReplaceAll(kind, "-", ""))}
	if !slices.Contains([]phases.Kind{phases.Setup, phases.Loop, phases.End}, s.kind) {
		return Selection{}, errors.New("the phases are setup, loop and end; loop:2 is the second loop")
	}
	if numbered {
		var err error
		if s.number, err = strconv.Atoi(digits); err != nil || s.number < 1 {
			return Selection{}, fmt.Errorf("phases are counted from 1, as in %s:2", s.kind)
		}
	}
	return s, nil
}

// Range selects the time between two moments, in seconds from the start of the window. to may lie beyond the end.
func Range(from, to profile.Seconds) (Selection, error) {
	if ordered := from >= 0 && to > from; !ordered {
		return Selection{}, errors.New("the range must end after it starts")
	}
	return Selection{span: &profile.Span{From: from, To: to}}, nil
}

// Whole reports whether nothing is selected but the whole run.
func (s Selection) Whole() bool { return s == Selection{} }

// String names the selection in a way that suits a file's name, such as "loop-2" or "1.5s-end".
func (s Selection) String() string {
	switch {
	case s.span != nil && math.IsInf(float64(s.span.To), 1):
		return fmt.Sprintf("%.9gs-end", s.span.From)
	case s.span != nil:
		return fmt.Sprintf("%.9gs-%.9gs", s.span.From, s.span.To)
	case s.number > 0:
		return fmt.Sprintf("%s-%d", s.kind, s.number)
	}
	return string(s.kind)
}

// in finds the part in a run.
func (s Selection) in(whole *analysis.Report) (*profile.Part, error) {
	if reason := whole.Summary.IntervalsAbsent(); reason != "" {
		return nil, errors.New("the run cannot be cut to a part: " + reason)
	}
	part, end := &profile.Part{}, whole.Summary.Intervals.End
	if s.span != nil {
		part.Span = *s.span
	} else if reason := phases.Unknown(whole.Summary); reason != "" {
		return nil, errors.New("the run's phases are not known: " + reason + "; --from and --to cut it by time")
	} else if err := s.phase(whole.Phases, part); err != nil {
		return nil, err
	}
	if part.From >= end {
		return nil, fmt.Errorf("the part starts at %s, and the run ends at %s; times count from the end of MPI_Init", number.Seconds(part.From), number.Seconds(end))
	}
	if part.Span = part.Within(end); part.Length() <= 0 {
		return nil, fmt.Errorf("%s took no time", part.Title())
	}
	return part, nil
}

func (s Selection) phase(all []phases.Phase, part *profile.Part) error {
	if len(all) == 0 {
		return errors.New("no main loop was found, so the run has no phases; --from and --to cut it by time")
	}
	list := slices.DeleteFunc(slices.Clone(all), func(p phases.Phase) bool { return p.Kind != s.kind })
	if len(list) == 0 || s.number > len(list) {
		wanted := string(s.kind)
		if s.number > 0 {
			wanted += ":" + strconv.Itoa(s.number)
		}
		return fmt.Errorf("the run has no phase %s; it has %s", wanted, strings.Join(phases.Selectors(all), ", "))
	}
	at := s.number - 1
	if at < 0 {
		at = slices.Index(list, slices.MaxFunc(list, func(a, b phases.Phase) int { return cmp.Compare(a.Length(), b.Length()) }))
	}
	noun := map[phases.Kind]string{phases.Setup: "set-up", phases.Loop: "main loop", phases.End: "final phase"}[s.kind]
	part.Span, part.Phase, part.Name = list[at].Span, phases.Selectors(list)[at], "the "+noun
	if len(list) > 1 {
		part.Name = fmt.Sprintf("%s %d", noun, at+1)
	}
	return nil
}
