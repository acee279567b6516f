package analysis

import (
	"cmp"
	"slices"
	"strings"

	"goipm/report/findings"
	"goipm/report/profile"
)

// OfPart is Analyse for a summary whose Part is set. whole is the report of the whole run.
func OfPart(s *profile.Summary, replay *profile.Replay, whole *Report) *Report {
	r := analyse(s, whole.Summary, replay)
	r.Whole, r.Phases, r.LogPath = whole, whole.Phases, whole.LogPath
	r.inheritKinds()
	for i := range r.Findings {
		r.Findings[i].Cause = nil // it rests on samples, which a part has none of
		r.borrowPlace(&r.Findings[i])
	}
	r.inheritPervasive()
	return r
}

// inheritKinds keeps a narrow view from giving wrong advice: one stall of many, or a piece of a drift, looks like plain imbalance
// or a passing spell. Such a finding takes the kind and the advice of the whole run's, if that names its ranks at its time.
func (r *Report) inheritKinds() {
	var kept []findings.Finding
	for _, f := range r.Findings {
		when := *cmp.Or(f.When, &r.Summary.Part.Span)
		i := slices.IndexFunc(r.Whole.Findings, func(all findings.Finding) bool {
			return all.When != nil && !all.Warns() && slices.Equal(all.Ranks, f.Ranks) && min(all.When.To, when.To)-max(all.When.From, when.From) > when.Length()/2
		})
		if i >= 0 && (f.Kind == "load_imbalance" || f.Kind == "slow_spell") && !hasKind(r.Whole.Findings, f.Kind) {
			all := &r.Whole.Findings[i]
			f.Kind, f.Title, f.Phrase, f.Advice = all.Kind, all.Title, all.Phrase, all.Advice
			f.When = &profile.Span{From: max(all.When.From, when.From), To: min(all.When.To, when.To)}
			f.Evidence += " The whole run shows what this is a piece of."
		}
		same := slices.IndexFunc(kept, func(other findings.Finding) bool { return other.Kind == f.Kind })
		if same < 0 {
			kept = append(kept, f)
			continue
		}
		kept[same].Severity += f.Severity
		if kept[same].Gain.Known && f.Gain.Known {
			kept[same].Gain = profile.Estimated(kept[same].Gain.Number + f.Gain.Number)
		}
	}
	r.Findings = kept
}

func hasKind(list []findings.Finding, kind string) bool {
	return slices.ContainsFunc(list, func(f findings.Finding) bool { return f.Kind == kind })
}

// inheritPervasive deals with causes that slow the whole program, and show only in what is recorded for the whole run, such as CPU time.
// In a part their losses would pass for faults of the code. The part has such a finding if the rest of the run is too short to hold its loss.
func (r *Report) inheritPervasive() {
	share := profile.Share(r.POP.Runtime, r.Whole.POP.Runtime)
	atLeast := func(loss float64) float64 { return max(loss-(1-share), 0) / share }
	var inherited []findings.Finding
	possible := ""
	for _, f := range r.Whole.Findings {
		switch {
		case !f.Pervasive || f.When != nil || f.Warns() || hasKind(r.Findings, f.Kind):
		case atLeast(f.Severity) >= findings.Threshold:
			f.Severity, f.InUseful, f.Estimate = atLeast(f.Severity), atLeast(f.InUseful), true
			f.Evidence, f.Gain = "Over the whole run: "+f.Evidence, profile.NotMeasured(profile.OnlyOfWholeRun)
			inherited = append(inherited, f)
		default:
			possible = cmp.Or(possible, f.Phrase)
		}
	}
	if inherited != nil {
		r.Findings = slices.DeleteFunc(r.Findings, func(f findings.Finding) bool { return !hasKind(r.Whole.Findings, f.Kind) })
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; possible != "" && !f.Warns() {
			f.Advice = "First rule out " + possible + ", which the whole run's report finds and a part cannot show. " + f.Advice
		}
	}
	r.Findings = append(r.Findings, inherited...)
	slices.SortStableFunc(r.Findings, func(a, b findings.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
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
			f.Call, f.Site, f.AtCall, f.Region, f.RegionOfWork = same.Call, same.Site, same.AtCall, same.Region, same.RegionOfWork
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
