package analysis

import (
	"slices"
	"strings"

	"goipm/report/findings"
	"goipm/report/profile"
)

// OfPart is Analyse for a summary whose Part is set. whole is the report of the whole run.
func OfPart(s *profile.Summary, replay *profile.Replay, whole *Report) *Report {
	r := analyse(s, whole.Summary, replay)
	r.Whole, r.Phases, r.LogPath = whole, whole.Phases, whole.LogPath
	for i := range r.Findings {
		r.Findings[i].Cause = nil // it rests on samples, which a part has none of
		r.borrowPlace(&r.Findings[i])
	}
	// These show only in what is recorded for the whole run, such as CPU time and samples. In a part they would pass for a fault of the code.
	for _, f := range whole.Findings {
		if f.Pervasive && f.When == nil && !slices.ContainsFunc(r.Findings, func(own findings.Finding) bool { return own.Kind == f.Kind }) {
			for i := range r.Findings {
				r.Findings[i].Advice = "First rule out " + f.Phrase + ", which the whole run's report finds and a part cannot show. " + r.Findings[i].Advice
			}
			break
		}
	}
	return r
}

// borrowPlace gives a finding the place and the cause that only the whole run's records can name, if its loss is mostly that of the
// whole run's finding of the same kind and ranks.
func (r *Report) borrowPlace(f *findings.Finding) {
	const mostly = 0.75
	for _, same := range r.Whole.Findings {
		own, all := f.Severity*float64(r.POP.Runtime), same.Severity*float64(r.Whole.POP.Runtime)
		if same.Kind != f.Kind || !slices.Equal(same.Ranks, f.Ranks) || min(own, all) < mostly*max(own, all) {
			continue
		}
		if f.Call == "" && f.Site == (profile.SiteKey{}) {
			f.Call, f.Site, f.AtCall, f.Region = same.Call, same.Site, same.AtCall, same.Region
		}
		if same.Cause.Named() {
			cause := *same.Cause
			cause.Text = "Over the whole run: " + cause.Text
			f.Cause = &cause
		}
	}
}

// subject opens a sentence about what the report is of.
func (r *Report) subject() string {
	if r.Summary.Part == nil {
		return "The job"
	}
	title := r.Summary.Part.Title()
	return strings.ToUpper(title[:1]) + title[1:]
}
