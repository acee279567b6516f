package findings

import (
	"slices"

	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/waits"
)

// certain returns the run with only the waiting and the transfer that are there anywhere in the estimate's range.
func (r *run) certain(split waits.Split) *run {
	c := *r
	_, bestSerialisation := r.pop.Additive[pop.Serialisation].Range()
	_, bestTransfer := r.pop.Additive[pop.Transfer].Range()
	c.lost[serialisation], c.lost[transfer] = min(1-bestSerialisation, r.lost[serialisation]), min(1-bestTransfer, r.lost[transfer])
	c.sites = slices.Clone(r.sites)
	critical := map[profile.SiteCall]waits.States{}
	for i := range c.sites {
		at := &c.sites[i]
		at.Transfer = max(at.Wait+at.Transfer-at.MostWait, 0)
		if at.Wait > 0 {
			share := float64(at.LeastWait / at.Wait)
			at.Wait, at.States, critical[at.SiteCall] = at.LeastWait, at.Times(share), split.Critical[at.SiteCall].Times(share)
		}
	}
	c.apportion(critical)
	return &c
}

// supports reports whether a kind is a finding of the certain run too, with enough of its likely charge.
// likely is the run that the charge is from, whose earlier findings have had their shares of both.
func (r *run) supports(k kind, charge losses, likely *run) bool {
	for a := range r.left {
		if r.left[a] = r.lost[a]; likely.lost[a] > 0 {
			r.left[a] *= likely.left[a] / likely.lost[a]
		}
	}
	_, own := k.find(r)
	sure := own.within(r.left).sum()
	return sure >= Threshold && pop.Supports(sure, charge.sum())
}
