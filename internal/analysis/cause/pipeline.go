package cause

import (
	"fmt"
	"slices"

	"goipm/internal/number"
	"goipm/record/mpicall"
	"goipm/report/findings"
	"goipm/report/profile"
)

// pipeline explains late senders where every rank waits in every step, and reports whether it names a routine.
func (r *run) pipeline(f *findings.Finding, loss float64) bool {
	at := receive(r.ranks, profile.SiteCall{Site: f.Site, Call: f.Call})
	found := beforeSends(r.ranks, at).culprit()
	// A stage keeps at least one rank waiting, and at most all.
	if found == nil || found.seconds >= 2*loss || found.seconds*float64(len(r.Rows)) <= loss/2 {
		return false
	}
	senders := 0
	for _, one := range r.ranks {
		if slices.ContainsFunc(one.samples, func(s sample) bool { return s.waited() && s.beforeSend && s.has(found.name()) }) {
			senders++
		}
	}
	found.seconds *= float64(len(r.ranks)) / float64(senders)
	receiver := *f
	receiver.Site, receiver.Call = at.Site, at.Call
	f.Advice = fmt.Sprintf("The messages wait for %s. %s", found.name(), f.Advice)
	f.Cause = found.cause(fmt.Sprintf("Before it sends, a rank spends %s in %s, while its receiver waits%s.",
		number.Seconds(found.seconds), found.place(), r.in(&receiver)), r.saving(f, "Running those stages side by side"))
	return true
}

func (s *sample) waited() bool { return s.stretch != nil && s.stretch.Waited > 0 }

// receive returns the call in which ranks wait longest for a message without having sent one. The finding's own call may
// be the one in which the first rank then waits for the last; it is returned only if there is no other.
func receive(ranks []*rank, at profile.SiteCall) profile.SiteCall {
	waiting, most := map[profile.SiteCall]float64{}, 0.0
	for _, r := range ranks {
		for i := range r.samples {
			s := &r.samples[i]
			if !s.waited() || s.beforeSend || mpicall.Lookup(s.stretch.End.Call).Kind.Collective() {
				continue
			}
			// Each sample stands for its share of the stretches' waiting.
			waiting[s.stretch.End] += s.seconds * profile.Share(s.stretch.Waiting, s.stretch.Computing)
			if waiting[s.stretch.End] > most {
				at, most = s.stretch.End, waiting[s.stretch.End]
			}
		}
	}
	return at
}

// beforeSends sets what the average rank computes before it sends,
// and then waits itself, against what it computes before it waits at the call.
func beforeSends(ranks []*rank, at profile.SiteCall) *contrast {
	c, each := &contrast{onCPU: onCPU(ranks)}, 1/float64(len(ranks))
	for _, r := range ranks {
		for i := range r.samples {
			switch s := &r.samples[i]; {
			case !s.waited():
			case s.beforeSend:
				c.terms = append(c.terms, term{s, each, each})
			case s.stretch.End == at:
				c.terms = append(c.terms, term{s, -each, each})
			}
		}
	}
	_, own := c.byFunction()
	for _, function := range byExcess(own) {
		c.whole += max(own[function].excess, 0)
	}
	return c
}
