package top

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/table"
	"goipm/report/waitfor"
)

// pending is the call that each rank is in.
type pending struct {
	summary *profile.Summary
	calls   map[int]*profile.RankPending // each rank's longest
	absent  map[string]profile.RankSet   // for each collective, the ranks that are not in it
}

func newPending(s *profile.Summary) *pending {
	w := &pending{summary: s, calls: map[int]*profile.RankPending{}, absent: map[string]profile.RankSet{}}
	for i := range s.Pending {
		if p := &s.Pending[i]; w.calls[p.Rank] == nil || p.For > w.calls[p.Rank].For {
			w.calls[p.Rank] = p
		}
	}
	for _, p := range w.calls {
		if _, known := w.absent[p.Call]; !known && waitfor.IsJoint(p.Call) {
			w.absent[p.Call] = s.Ranks(func(row *profile.Row) bool { return w.calls[row.Rank] == nil || w.calls[row.Rank].Call != p.Call })
		}
	}
	return w
}

// describe returns the call, its time, whom it waits for and its site.
func (w *pending) describe(rank int) []string {
	p := w.calls[rank]
	if p == nil {
		if row := w.summary.Row(rank); row != nil && row.GPUs.Runtime > 0 {
			return []string{"(computing or GPU)", "", "", ""}
		}
		return []string{"(computing)", "", "", ""}
	}
	call, time, whom, site := p.Call, "", "", ""
	if p.Thread != 0 {
		call += fmt.Sprintf(" (thread %d)", p.Thread)
	}
	if p.For > 0 {
		time = table.Seconds(p.For).Text
	}
	if p.Site != (profile.SiteKey{}) {
		site = w.summary.Describe(p.Site)
	}
	switch info := mpicall.Lookup(p.Call); {
	case len(p.Peers) > 0:
		whom = profile.RanksOf(p.Peers...).Phrase()
	case len(w.absent[p.Call]) == 1 && w.absent[p.Call].Len() == 1:
		whom = w.absent[p.Call].Phrase()
	case len(w.absent[p.Call]) > 0: // the communicator is not known
		whom = "some of " + w.absent[p.Call].Phrase()
	case info.Mode == mpicall.Blocking && (info.Kind == mpicall.Receive || info.Kind == mpicall.Probe):
		whom = "any rank"
	}
	return []string{call, time, whom, site}
}

// mostTelling returns, in rank order, the members of the cycle, then the ranks
// that keep others waiting for the longest, then those that wait the longest.
func (w *pending) mostTelling(cycle *waitfor.Cycle, limit int) []profile.Row {
	weight := map[int]profile.Seconds{}
	var longest profile.Seconds
	for rank, p := range w.calls {
		weight[rank], longest = max(weight[rank], p.For), max(longest, p.For)
		for _, peer := range p.Peers {
			if w.calls[peer] == nil {
				weight[peer] = max(weight[peer], 2*p.For)
			}
		}
	}
	// While most ranks wait, the few that compute are the ones to look at.
	if 2*len(w.calls) > len(w.summary.Rows) {
		for _, row := range w.summary.Rows {
			if w.calls[row.Rank] == nil {
				weight[row.Rank] = max(weight[row.Rank], 1.5*longest)
			}
		}
	}
	if cycle != nil {
		for _, rank := range cycle.Ranks {
			weight[rank] = 3 * longest
		}
	}
	rows := slices.Clone(w.summary.Rows)
	slices.SortStableFunc(rows, func(a, b profile.Row) int { return cmp.Compare(weight[b.Rank], weight[a.Rank]) })
	rows = rows[:min(len(rows), limit)]
	slices.SortFunc(rows, func(a, b profile.Row) int { return cmp.Compare(a.Rank, b.Rank) })
	return rows
}
