// Package analysis draws every conclusion from a Summary, once, so that the
// banner in the job and each format of goipm parse say the same.
package analysis

import (
	"slices"

	"goipm/internal/analysis/cause"
	"goipm/internal/analysis/order"
	"goipm/internal/analysis/phases"
	"goipm/report/clusters"
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/waits"
)

// Report is what every output format takes.
type Report struct {
	Summary *profile.Summary
	POP     pop.Efficiencies
	Split   waits.Split // always the estimate from the profile
	// Waits is what POP and Findings rest on: the replay's split if it covered the run, or else Split.
	Waits    waits.Split
	Findings []findings.Finding // by falling severity
	Phases   []phases.Phase     // in order of time; none where no loop was found
	Clusters []clusters.Cluster
	LogPath  string           // "" if there is no log
	Traffic  *profile.Traffic // nil in the job
	Order    *order.Plan      // nil unless SuggestOrder has found a better order of ranks
	Journal  string           // the folder of the trace; "" without one
	Replay   *profile.Replay  // nil without a trace
	// Whole is the report of the whole run if Summary.Part is set, and otherwise nil. It has the tables that cannot follow a part.
	Whole *Report
}

// Analyse draws the conclusions. replay may be nil. Only the findings' causes name
// sites, so for all else symbols may be resolved before or after.
func Analyse(s *profile.Summary, replay *profile.Replay) *Report { return analyse(s, s, replay) }

// analyse is Analyse for s, which is the whole run or a part of it.
func analyse(s, whole *profile.Summary, replay *profile.Replay) *Report {
	r := &Report{Summary: s, Split: waits.Estimate(s), Clusters: clusters.Of(s), Replay: replay, Phases: phases.Of(s)}
	r.Waits = waits.Replayed(s, replay, r.Split)
	r.POP = pop.Compute(s, r.Waits.Ideal)
	if !waits.Stuck(s) { // the losses of a job that hangs are the hang's
		r.Findings = findings.FindInPart(s, whole, *r.POP.OfPresentRanks(), r.Waits)
	}
	if r.POP.Part != "" {
		r.Findings = slices.DeleteFunc(r.Findings, func(f findings.Finding) bool { return !f.Local() })
		for i := range r.Findings {
			r.Findings[i].Estimate = true
		}
		for key, site := range r.Split.Sites { // the late rank may be among the missing
			site.Cause, site.Blame = nil, nil
			r.Split.Sites[key] = site
		}
	}
	r.Findings = cause.Explain(s, r.Findings)
	return r
}

// SuggestOrder looks in Traffic for an order of ranks that is worth using. The findings about transfer then name it.
func (r *Report) SuggestOrder() {
	if r.Order = order.Suggest(r.Summary, r.Traffic, r.Waits); r.Order == nil {
		return
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Kind == "transfer_bound" || f.Kind == "communication" {
			f.Advice += " " + r.Order.Advice()
		}
	}
}

// EstimatedPOP returns the efficiencies from the profile alone, to set beside those of a replay.
func (r *Report) EstimatedPOP() pop.Efficiencies { return pop.Compute(r.Summary, r.Split.Ideal) }
