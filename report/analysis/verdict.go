package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/internal/analysis/callpath"
	"goipm/internal/number"
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/waits"
)

// Verdict says in one sentence how well the job ran and what cost the most. Where that was a routine, its cause follows.
func (r *Report) Verdict() string {
	if last := len(r.Findings) - 1; last >= 0 && r.Findings[last].Warns() {
		losses := *r
		losses.Findings = r.Findings[:last]
		return losses.Verdict() + " " + r.Findings[last].Warning()
	}
	if waits.Stuck(r.Summary) {
		return r.stuck()
	}
	if reason := r.Unjudged(); reason != "" {
		if len(r.Summary.Pending) > 0 {
			return fmt.Sprintf("%s, and is not judged: %s.", r.stopped(), reason)
		}
		return fmt.Sprintf("%s is not judged: %s.", r.subject(), reason)
	}
	parallel := r.Headline()
	if !parallel.Known && len(r.Findings) == 0 {
		return fmt.Sprintf("The job's efficiency is not measured: %s.", parallel.Reason)
	}
	opening := "The job's efficiency is not measured"
	if parallel.Known {
		subject, measure := r.subject(), "its core time on useful work"
		if len(r.Summary.Pending) > 0 {
			subject = r.stopped() + "; until then it"
		} else if !r.Summary.Complete() && r.Summary.Part == nil {
			subject = "The recorded part of the job"
		}
		if r.POP.MPIOnly {
			measure = "its time outside MPI"
		}
		switch {
		case r.POP.GPU[pop.Parallel].Known:
			measure = "its GPU time in kernels"
		case r.Summary.GPUUnseen() != "":
			measure = "its core time on useful work or waiting for a GPU"
		case len(r.Findings) > 0 && r.Findings[0].InUseful >= findings.Threshold:
			measure = "its core time outside MPI and not idle, but some of that was wasted too"
		}
		opening = fmt.Sprintf("%s spent %s of %s", subject, number.WholePercent(parallel.Number), measure) + r.inLoop(parallel.Number)
	}
	if len(r.Findings) == 0 && r.POP.Runtime*findings.Threshold < findings.LeastLoss && 1-parallel.Number >= findings.Threshold {
		return opening + ", and ran too briefly for a cause to be named."
	}
	if len(r.Findings) == 0 {
		return fmt.Sprintf("%s, and no single cause cost as much as %s.", opening, number.WholePercent(findings.Threshold))
	}
	first := &r.Findings[0]
	about, cause := "", ""
	if first.Estimate {
		about = "about "
	}
	if n := first.Ranks.Len(); n > 0 && n < len(r.Summary.Rows) {
		cause = " (" + first.Who().Phrase() + ")"
	}
	named := ""
	if first.Cause.Named() {
		named = " " + first.Cause.Text
	} else if where := r.briefly(*first); where != "" && !first.Pervasive {
		cause += ", seen in " + where
	}
	loss := number.WholePercent(first.Severity)
	if first.OfDevices != r.POP.GPU[pop.Parallel].Known {
		loss += " of the " + first.Resource()
	}
	return fmt.Sprintf("%s; the largest loss, %s%s, is %s%s.%s", opening, about, loss, first.Phrase, cause, named)
}

// Headline is the efficiency that the job is judged by: the parallel efficiency of its GPUs if that is known, and else that of its cores.
func (r *Report) Headline() profile.Value { return headline(r.POP) }

func headline(e pop.Efficiencies) profile.Value {
	if devices := e.GPU[pop.Parallel]; devices.Known {
		return devices
	}
	return e.Additive[pop.Parallel]
}

// Unjudged says why the efficiencies earn the job neither praise nor blame; "" if they do.
func (r *Report) Unjudged() string {
	switch parallel := r.POP.Additive[pop.Parallel]; {
	case r.POP.Part != "":
		return "the profile covers only " + r.POP.Part + ", and the others may differ"
	case r.POP.Runtime >= pop.Instant:
		return ""
	case !parallel.Known && !r.Summary.Complete():
		return parallel.Reason
	}
	return "it ran for only " + number.Seconds(r.POP.Runtime)
}

// briefly says where a finding lies, without the address of a site whose function is known.
func (r *Report) briefly(f findings.Finding) string {
	if origin, ok := f.Origin(callpath.New(r.Summary)); ok {
		return f.WhereAt(origin.Brief())
	}
	if place := r.Summary.Places[f.Site]; f.Call != "" && place != nil && place.Source.Function != "" && place.Source.Line == 0 {
		f.Site = profile.SiteKey{Source: profile.Source{Function: place.Source.Function}}
	}
	return f.WhereAt(f.SiteName(r.Summary))
}

// stopped says which ranks were in MPI when the job ended, and in which call if it was the same on all.
func (r *Report) stopped() string {
	var ranks []int
	call := r.Summary.Pending[0].Call
	for _, p := range r.Summary.Pending {
		if ranks = append(ranks, p.Rank); p.Call != call {
			call = "MPI"
		}
	}
	return fmt.Sprintf("The job stopped with %s inside %s", profile.RanksOf(ranks...).Phrase(), call)
}

func (r *Report) stuck() string {
	longest := slices.MaxFunc(r.Summary.Pending, func(a, b profile.RankPending) int { return cmp.Compare(a.For, b.For) })
	return fmt.Sprintf("%s; rank %d had been waiting for %s.", r.stopped(), longest.Rank, number.Seconds(longest.For))
}
