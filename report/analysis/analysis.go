// Package analysis draws every conclusion from a Summary, once, so that the
// banner in the job and each format of goipm parse say the same.
package analysis

import (
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/waits"
)

// Report is what every output format takes.
type Report struct {
	Summary  *profile.Summary
	POP      pop.Efficiencies
	Split    waits.Split
	Findings []findings.Finding // by falling severity
	LogPath  string             // "" if there is no log
	Traffic  *profile.Traffic   // nil in the job
	Journal  string             // the folder of the trace; "" without one
	Replay   *profile.Replay    // nil without a trace
}

// Analyse draws the conclusions. replay may be nil.
func Analyse(s *profile.Summary, replay *profile.Replay) *Report {
	split := waits.Estimate(s)
	return &Report{Summary: s, Split: split, POP: pop.Compute(s, split.Ideal), Replay: replay}
}

// Verdict says in one sentence how well the job ran and what cost the most.
func (r *Report) Verdict() string { return "" }
