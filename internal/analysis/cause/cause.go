// Package cause names the routine that a finding's time was lost in, from the samples of the ranks that a
// summary has in detail. It names one only where a test says that chance is unlikely, and else says why not.
package cause

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/internal/analysis/callpath"
	"goipm/internal/number"
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
)

// InCode reports whether code is at fault in a finding, so that it can have a cause.
func InCode(f findings.Finding) bool {
	return hasTimedWork(&f) || slices.Contains([]string{"load_imbalance", "one_rank_io", "late_sender", "late_receiver", "wait_at_collective", "serial_region", "device_idle_host"}, f.Kind)
}

func hasTimedWork(f *findings.Finding) bool { return f.When != nil && f.Extra > 0 && !f.Pervasive }

// Sites returns the sites whose names Explain needs, those of the heaviest samples first.
func Sites(s *profile.Summary) (sites []profile.SiteKey) {
	seen := map[profile.SiteKey]bool{}
	for _, detail := range s.Computings() {
		c := &detail.Computing
		for _, stack := range c.Stacks {
			for _, site := range c.Keys(stack.Sites) {
				if !seen[site] {
					seen[site], sites = true, append(sites, site)
				}
			}
		}
	}
	return sites
}

// run is what every explanation looks at.
type run struct {
	*profile.Summary
	ranks      []*rank
	paths      *callpath.Paths
	imbalanced bool // a finding has the difference between the ranks' totals
	// taken are the stretches of findings with a time, and mixed those findings whose stretches are not known.
	taken selection
	mixed []findings.Finding
}

// Explain gives findings their causes, and fits their gain and advice to them. The sites of s must have been named.
func Explain(s *profile.Summary, found []findings.Finding) []findings.Finding {
	if !slices.ContainsFunc(found, InCode) || len(s.Computings()) == 0 {
		return found
	}
	r := &run{Summary: s, ranks: ranksOf(s), paths: callpath.New(s), taken: selection{}}
	if i := index(found, "device_idle_host"); i >= 0 { // before any samples are taken away
		r.deviceIdle(&found[i])
	}
	// Stalls are known by their number, so they choose before the set-up does.
	for _, kind := range []string{"recurring_stall", "serial_setup", "slow_spell", "growing_imbalance"} {
		if i := index(found, kind); i >= 0 && hasTimedWork(&found[i]) {
			r.timed(&found[i])
		}
	}
	found = r.withFormatting(found)
	work, files := index(found, "load_imbalance") >= 0, index(found, "one_rank_io") >= 0
	r.imbalanced = work || files || index(found, "growing_imbalance") >= 0
	for i := range found {
		switch f := &found[i]; f.Kind {
		case "load_imbalance", "one_rank_io":
			r.imbalance(f, work && files)
		case "late_sender", "late_receiver", "wait_at_collective":
			r.turns(f)
		case "serial_region":
			r.serial(f)
		}
	}
	return found
}

func (r *run) divided(set profile.RankSet) (in, out []*rank) {
	for _, one := range r.ranks {
		if set.Has(one.Rank) {
			in = append(in, one)
		} else {
			out = append(out, one)
		}
	}
	return in, out
}

// heavyRanks returns the contrast of a finding's ranks with the others; nil if the details lack either.
func (r *run) heavyRanks(f *findings.Finding) *contrast {
	if heavy, light := r.divided(f.Ranks); len(heavy) > 0 && len(light) > 0 {
		return betweenRanks(heavy, light)
	}
	return nil
}

// withFormatting takes an imbalance for one rank's I/O if that is its formatting, which no file call shows.
func (r *run) withFormatting(found []findings.Finding) []findings.Finding {
	work, files := index(found, "load_imbalance"), index(found, "one_rank_io")
	if work < 0 {
		return found
	}
	f := &found[work]
	c := r.heavyRanks(f)
	if c == nil || r.blurred(c) || 2*f.Ranks.Len() > len(r.Rows) || files >= 0 && !slices.Equal(f.Ranks, found[files].Ranks) {
		return found
	}
	inFiles := r.Stat(func(row *profile.Row) float64 { return float64(row.FileIO) })
	// What another finding has been charged is no part of this one.
	charged := 0.0
	if files >= 0 {
		charged = inFiles.Max * c.onCPU
	}
	io, rest := c.sum(func(t *term) bool { return t.inIO }), c.sum(func(t *term) bool { return !t.inIO })
	if !f.Ranks.Has(inFiles.MaxRank) || inFiles.Max == 0 || !io.significant(1) || rest.excess > (c.whole-charged)/2 {
		return found
	}
	findings.AsOneRankIO(f)
	if files >= 0 {
		f.Severity, f.Gain.Number, f.Evidence = f.Severity+found[files].Severity, f.Gain.Number+found[files].Gain.Number, f.Evidence+" "+found[files].Evidence
		found = slices.Delete(found, files, files+1)
		slices.SortStableFunc(found, func(a, b findings.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	}
	return found
}

func index(found []findings.Finding, kind string) int {
	return slices.IndexFunc(found, func(f findings.Finding) bool { return f.Kind == kind })
}

// imbalance explains the extra work or I/O of some ranks. both says that each has a finding.
func (r *run) imbalance(f *findings.Finding, both bool) {
	c := r.heavyRanks(f)
	if c == nil {
		return
	}
	if r.blurred(c) {
		f.Cause = r.because(untimed, nil, "")
		return
	}
	subject, them := capital(f.Who().Phrase())+" spends", "it"
	if f.Ranks.Len() > 1 {
		subject, them = capital(f.Who().Phrase())+" each spend", "them"
	}
	heavy, light := r.divided(f.Ranks)
	isIO, inFiles := f.Kind == "one_rank_io", r.meanFileIO(heavy)-r.meanFileIO(light)
	if both && !isIO {
		c.terms, c.whole = slices.DeleteFunc(c.terms, func(t term) bool { return t.inIO }), c.whole-max(inFiles, 0)*c.onCPU
	}
	found := c.culprit()
	if isIO && (both || found == nil || !found.inIO) {
		// File calls sleep, or run in the kernel. What samples they have still show their caller.
		io := &contrast{terms: slices.DeleteFunc(slices.Clone(c.terms), func(t term) bool { return !t.inIO }), onCPU: c.onCPU}
		io.whole = io.sum(func(*term) bool { return true }).excess
		if caller := io.culprit(); caller != nil {
			found, caller.seconds = caller, max(caller.seconds, inFiles*caller.share)
		} else if both {
			found, c = nil, io
		}
	}
	if found == nil {
		before := heaviestPath(r.ranks, c.whole/c.onCPU, func(one *rank, p *profile.ComputingPath) float64 {
			if f.Ranks.Has(one.Rank) {
				return float64(p.Before) / float64(len(heavy))
			}
			return -float64(p.Before) / float64(len(light))
		})
		if both || len(r.taken) > 0 {
			before = nil // the paths do not tell the one from the other
		}
		f.Cause = r.unnamed(c, before, subject+" %s more")
		return
	}
	where, change := "in "+found.place(), "Spreading that work"
	if isIO {
		where, change = "on file I/O and its formatting "+where, "Spreading that I/O"
		f.Advice = fmt.Sprintf("The place to change is %s. %s", found.name(), f.Advice)
	} else {
		f.Gain.Number *= found.share
		f.Advice = fmt.Sprintf("Spread the work of %s evenly over the ranks, or make it cheaper. %s", found.name(), f.Advice)
	}
	f.Cause = found.cause(fmt.Sprintf("%s %s more %s, and the others wait for %s%s.", subject, number.Seconds(found.seconds), where, them, r.in(f)), r.saving(f, change))
}

func (r *run) meanFileIO(ranks []*rank) (mean float64) {
	for _, one := range ranks {
		mean += float64(r.Row(one.Rank).FileIO) / float64(len(ranks))
	}
	return mean
}

// turns explains the waiting that even the busiest rank does.
func (r *run) turns(f *findings.Finding) {
	loss := f.Gain.Number
	c, explained := betweenStretches(r.ranks, r.imbalanced)
	if explained < loss/2 && r.imbalanced {
		c, explained = betweenStretches(r.ranks, false)
	}
	if found := c.culprit(); found != nil && explained >= loss/2 {
		f.Gain.Number *= found.share
		f.Advice = fmt.Sprintf("Give every rank the same work in %s in each step, not only over the whole run. %s", found.name(), f.Advice)
		f.Cause = found.cause(fmt.Sprintf("The ranks take turns to be late: the average rank spends %s more in %s, while the others wait for it%s.",
			number.Seconds(found.seconds), found.place(), r.in(f)), r.saving(f, "Spreading that work in each step"))
		return
	}
	if f.Kind == "late_sender" && explained < loss/2 {
		c = beforeSends(r.ranks)
		// A stage keeps at least one rank waiting, and at most all.
		if found := c.culprit(); found != nil && found.seconds < 2*loss && found.seconds*float64(len(r.Rows)) > loss/2 {
			r.stage(f, found)
			return
		}
	}
	before := heaviestPath(r.ranks, loss, func(_ *rank, p *profile.ComputingPath) float64 { return float64(p.Spread) / float64(len(r.ranks)) })
	const opening = "From step to step, the average rank's time varies by %s in all"
	f.Cause = r.unnamed(c, before, opening)
	if explained < loss/2 && slices.ContainsFunc(r.ranks, func(one *rank) bool { return len(one.Computing.Stretches) > 0 }) {
		f.Cause = r.because("the computing just before the calls does not explain the waiting", before, opening)
	} else if f.Cause != nil && r.mayBeGPU(loss) {
		f.Cause = r.because(onGPU, before, opening)
	}
}

// stage makes a routine that runs before a send the cause of late senders.
func (r *run) stage(f *findings.Finding, found *culprit) {
	numbers, ownWait := senders(r.ranks, found.name(), profile.SiteCall{Site: f.Site, Call: f.Call})
	found.seconds *= float64(len(r.ranks)) / float64(max(len(numbers), 1))
	who, where := "the average rank", r.in(f)
	if len(numbers) == 1 {
		who = profile.RanksOf(numbers...).Phrase()
	} else if len(numbers) < len(r.ranks) {
		who = "the average rank that runs it"
	}
	if ownWait {
		where = ""
	}
	f.Advice = fmt.Sprintf("The messages wait for %s. %s", found.name(), f.Advice)
	f.Cause = found.cause(fmt.Sprintf("Before it sends, %s spends %s in %s, while its receiver waits%s.", who, number.Seconds(found.seconds), found.place(), where),
		r.saving(f, "Running those stages side by side"))
}

func (r *run) serial(f *findings.Finding) {
	ranks, _ := r.divided(f.Ranks)
	var seconds float64
	for _, one := range ranks {
		seconds += float64(pop.RankTimes(r.Row(one.Rank), false).Serial) / float64(len(ranks))
	}
	if len(ranks) == 0 {
		return
	}
	c := serial(ranks, seconds)
	// A stack that was cut below its parallel region passes for serial.
	beyond := c.sum(func(*term) bool { return true })
	if beyond.excess -= seconds; beyond.excess > seconds/3 && beyond.significant(1) {
		f.Cause = r.because("the sampled stacks do not tell the parallel regions from the serial code", nil, "")
		return
	}
	found := c.culprit()
	if found == nil {
		f.Cause = r.unnamed(c, nil, "")
		return
	}
	f.Gain.Number *= found.share
	f.Advice = fmt.Sprintf("Put the loops of %s into parallel regions. Until then, run fewer threads", found.name())
	if !r.Job.NoMPI {
		f.Advice += " and more ranks"
	}
	f.Advice += "."
	f.Cause = found.cause(fmt.Sprintf("One thread spends %s in %s, while the others have no work.", number.Seconds(found.seconds), found.place()),
		r.saving(f, "Running that on all threads"))
}

// unnamed is the cause where a contrast has no culprit. It is nil where nothing was sampled and no path stands out.
func (r *run) unnamed(c *contrast, before *leadUp, opening string) *findings.Cause {
	switch samples := &r.Samples; {
	case r.GPUUnseen() != "":
		return r.because("the time may have been spent waiting for a GPU, which is not measured", before, opening)
	case samples.Ranks > 0 && samples.Absent == "":
		return r.because(c.reason(), before, opening)
	case before == nil:
		return nil
	}
	return r.because(cmp.Or(r.Samples.Absent, "the run was not sampled"), before, opening)
}

// because makes a cause without a routine. opening has a verb for the seconds.
func (r *run) because(reason string, before *leadUp, opening string) *findings.Cause {
	cause := &findings.Cause{Reason: reason, Text: "No routine is named: " + reason + "."}
	if before == nil {
		return cause
	}
	frames, _ := r.paths.Frames(before.sites, false)
	for _, frame := range frames {
		cause.Frames = append(cause.Frames, frame.Source)
	}
	cause.Call, cause.Seconds = before.call, profile.Seconds(before.seconds)
	cause.Text = fmt.Sprintf("%s in the code that leads up to %s in %s. %s",
		fmt.Sprintf(opening, number.Seconds(before.seconds)), before.call, r.paths.Caller(frames), cause.Text)
	return cause
}
