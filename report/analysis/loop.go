package analysis

import (
	"fmt"
	"math"
	"slices"

	"goipm/internal/analysis/phases"
	"goipm/internal/number"
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
)

// inLoop gives the efficiency of the main loop, in brackets, if that of the whole run would mislead about it; otherwise "".
// A longer run tends to the loop's.
func (r *Report) inLoop(whole float64) string {
	loop := phases.Main(r.Phases)
	if loop == nil || r.Summary.Part != nil {
		return ""
	}
	parallel := headline(pop.OfSpan(r.Summary, loop.Span))
	if !parallel.Known || math.Abs(parallel.Number-whole) < findings.Threshold {
		return ""
	}
	about, which := "", "main"
	if parallel.Estimate {
		about = "about "
	}
	if slices.ContainsFunc(r.Phases, func(p phases.Phase) bool { return p.Kind == phases.Loop && p.From != loop.From }) {
		which = "longest"
	}
	return fmt.Sprintf(" (%s%s in its %s loop, which took %s of the run)",
		about, number.WholePercent(parallel.Number), which, number.WholePercent(profile.Share(loop.Length(), r.Summary.Wall())))
}
