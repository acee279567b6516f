package cause

import (
	"fmt"
	"math"
	"slices"

	"goipm/internal/analysis/phases"
	"goipm/internal/number"
	"goipm/report/findings"
	"goipm/report/profile"
)

// Samples have no time of their own. Those of a set-up, a stall or a spell are known by their stretches,
// which are rarer than the loop's steps, and whose computing must add up to what the intervals show.

const untimed = "the samples of that time cannot be told from those of the rest of the run"

// selection is some of the ranks' stretches.
type selection map[*profile.ComputingStretches]bool

// selected returns the stretches that no finding has yet, in groups that pass a test. A group is one rank's
// stretches of a call path that have the same class; those of a negative class are in none.
func (r *run) selected(class func(*profile.ComputingStretches) int, test func(count float64) bool) selection {
	type key struct {
		rank, class int
		call        string
		path        uint64
	}
	groups, counts := map[*profile.ComputingStretches]key{}, map[key]float64{}
	for _, one := range r.ranks {
		for i := range one.Computing.Stretches {
			if s := &one.Computing.Stretches[i]; !r.taken[s] && class(s) >= 0 {
				groups[s] = key{one.Rank, class(s), s.End.Call, s.Path}
				counts[groups[s]] += float64(s.Count)
			}
		}
	}
	chosen := selection{}
	for s, group := range groups {
		chosen[s] = test(counts[group])
	}
	return chosen
}

// candidates returns the selections that may be a finding's time, the narrowest first.
func (r *run) candidates(f *findings.Finding) (list []selection) {
	if f.Kind == "growing_imbalance" {
		return nil
	}
	if times := float64(f.Times); f.Kind == "recurring_stall" {
		long := func(s *profile.ComputingStretches) int {
			if each := float64(s.Computing+s.Waiting) / float64(s.Count); each > float64(f.Extra)/times/2 && each < 4*float64(f.Extra)/times {
				return 0
			}
			return -1
		}
		list = append(list, r.selected(long, func(count float64) bool { return math.Abs(count-times) <= times/4 }),
			r.selected(long, func(float64) bool { return true })) // the stalls may end at different calls
	}
	steps := math.Inf(1)
	if main := phases.Main(phases.Of(r.Summary)); main != nil {
		steps = float64(main.Iterations)
	}
	return append(list, r.selected(func(s *profile.ComputingStretches) int { return max(s.Length, 0) }, func(count float64) bool { return count < steps/2 }))
}

// within returns the ranks as they would be with nothing but the chosen stretches, or with all but those.
func within(ranks []*rank, chosen selection, inside bool) (parts []*rank) {
	for _, one := range ranks {
		part := &rank{RankDetail: one.RankDetail, leastOnCPU: one.leastOnCPU}
		var computing float64
		for i := range one.Computing.Stretches {
			if s := &one.Computing.Stretches[i]; chosen[s] {
				computing += float64(s.Computing)
			}
		}
		if part.aside = one.aside + computing; inside {
			part.aside += one.work() - 2*computing
		}
		for _, s := range one.samples {
			if chosen[s.stretch] == inside {
				part.samples, part.sampled = append(part.samples, s), part.sampled+s.seconds
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// contrastOf returns the contrast that is a finding's extra work, and takes its stretches away from later findings.
// It is nil if there is none. exact says that the stretches were found.
func (r *run) contrastOf(f *findings.Finding) (c *contrast, exact bool) {
	heavy, light := r.divided(f.Ranks)
	fits := func(c *contrast) bool {
		share := c.whole / c.onCPU / float64(f.Extra)
		return share > 0.6 && share < 1.5
	}
	for _, chosen := range r.candidates(f) {
		if c = betweenRanks(within(heavy, chosen, true), within(light, chosen, true)); fits(c) {
			for s, in := range chosen {
				r.taken[s] = r.taken[s] || in
			}
			r.ranks = within(r.ranks, chosen, false)
			return c, true
		}
	}
	// The whole run will do where the ranks differ by little else.
	if c = betweenRanks(heavy, light); len(light) > 0 && fits(c) {
		return c, false
	}
	return nil, false
}

// timed explains a finding with a time.
func (r *run) timed(f *findings.Finding) {
	if heavy, _ := r.divided(f.Ranks); len(heavy) == 0 {
		return
	}
	c, exact := r.contrastOf(f)
	// A drift lies in the loop's own routines, as the imbalance that it leaves does.
	if !exact && f.Kind != "growing_imbalance" {
		r.mixed = append(r.mixed, *f)
	}
	if c == nil {
		if r.Samples.Ranks > 0 && r.Samples.Absent == "" {
			f.Cause = r.because(untimed, nil, "")
		}
		return
	}
	found := c.culprit()
	if found == nil {
		if f.Cause = r.unnamed(c, nil, ""); f.Cause != nil && r.mayBeGPU(float64(f.Extra)) {
			f.Cause = r.because(onGPU, nil, "")
		} else if f.Cause != nil && r.slept(f) && r.GPUUnseen() == "" {
			f.Cause = r.because(asleep, nil, "")
		}
		return
	}
	subject := f.Who().Phrase() + " spends"
	if f.Ranks.Len() > 1 {
		subject = f.Who().Phrase() + " each spend"
	}
	opening, more, change := "In the slow spell", " more", "Spreading that work"
	switch f.Kind {
	case "serial_setup":
		opening, more = "In the set-up", ""
	case "recurring_stall":
		opening, more = fmt.Sprintf("In %s, %s apart,", number.Plural(f.Times, "stall"), number.Seconds(f.Period)), ""
	case "growing_imbalance":
		opening, change = "As the run goes on", "Keeping that work even"
	}
	if f.Ranks.Len() == len(r.Rows) {
		change = "Taking that out of the loop"
	}
	if f.Kind == "growing_imbalance" {
		f.Advice = fmt.Sprintf("The work that drifts is that of %s. %s", found.name(), f.Advice)
	} else {
		f.Advice = fmt.Sprintf("The place to change is %s. %s", found.name(), f.Advice)
	}
	// File calls that sleep have no samples, and are the routine's all the same.
	if f.Written == 0 {
		f.Gain.Number *= found.share
	}
	f.Cause = found.cause(fmt.Sprintf("%s %s %s%s in %s.", opening, subject, number.Seconds(min(found.seconds, float64(f.Extra))), more, found.place()), r.saving(f, change))
}

// slept reports whether a finding's ranks had or wanted a CPU for too little time to have run its extra work.
func (r *run) slept(f *findings.Finding) bool {
	return !slices.ContainsFunc(r.Rows, func(row profile.Row) bool { return f.Ranks.Has(row.Rank) && row.User+row.Queued > f.Extra/2 })
}

// blurred reports whether a contrast holds much of a finding with a time, whose samples could not be taken out of it.
func (r *run) blurred(c *contrast) bool {
	return slices.ContainsFunc(r.mixed, func(other findings.Finding) bool { return float64(other.Extra) > c.whole/c.onCPU/3 })
}
