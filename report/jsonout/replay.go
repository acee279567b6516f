package jsonout

import "goipm/report/profile"

// mostCauses is how many of the ranks that a site waited for are listed.
const mostCauses = 16

type rankTime struct {
	Rank    int             `json:"rank"`
	Seconds profile.Seconds `json:"seconds"`
}

type waitStates struct {
	Count        int64           `json:"count"`
	LateSender   profile.Seconds `json:"late_sender"`
	LateReceiver profile.Seconds `json:"late_receiver"`
	AtCollective profile.Seconds `json:"wait_at_collective"`
	Transfer     profile.Seconds `json:"transfer"`
	Stalled      profile.Seconds `json:"stalled"`
	Unmodelled   profile.Seconds `json:"unmodelled"`
	Causes       []rankTime      `json:"caused_by"`
}

func waitStatesOf(w profile.WaitStates) waitStates {
	states := waitStates{w.Calls, w.LateSender, w.LateReceiver, w.AtCollective, w.Transfer, w.Stalled, w.Unmodelled, []rankTime{}}
	for _, rank := range w.Culprits()[:min(len(w.Cause), mostCauses)] {
		states.Causes = append(states.Causes, rankTime{rank, w.Cause[rank]})
	}
	return states
}

func (d *document) replay() {
	if d.r.Replay == nil {
		d.set("replay", nil)
		return
	}
	type site struct {
		Name string  `json:"name"`
		Site *string `json:"site"`
		waitStates
	}
	type unmodelled struct {
		Name    string          `json:"name"`
		Reason  string          `json:"reason"`
		Count   int64           `json:"count"`
		Seconds profile.Seconds `json:"seconds"`
	}
	r := d.r.Replay.ByLine(d.s)
	sites, others := []site{}, []unmodelled{}
	for _, key := range r.SitesByWait() {
		sites = append(sites, site{key.Call, d.site(key.Site), waitStatesOf(r.Sites[key])})
	}
	for _, u := range r.Unmodelled {
		others = append(others, unmodelled{u.Call, u.Reason, u.Count, u.Time})
	}
	d.set("replay", map[string]any{
		"ideal_seconds": number(r.Ideal), "estimated_ideal_seconds": number(d.r.Split.Ideal),
		"complete": r.Ideal.Known, "seconds": r.Span, "calls": r.Calls, "messages": r.Messages, "collectives": r.Collectives,
		"latency": number(r.Network.Latency), "bandwidth": number(r.Network.Bandwidth()),
		"total": waitStatesOf(r.Total()), "sites": sites, "unmodelled": others, "critical_path": d.criticalPath(&r.Path),
	})
}

func (d *document) criticalPath(path *profile.CriticalPath) map[string]any {
	type site struct {
		Name    string          `json:"name"`
		Site    *string         `json:"site"`
		Compute profile.Seconds `json:"compute_before"`
		MPI     profile.Seconds `json:"mpi"`
	}
	ranks, sites := []rankTime{}, []site{}
	for _, rank := range path.Ranks {
		ranks = append(ranks, rankTime{rank.Rank, rank.Time})
	}
	for _, s := range path.Sites {
		sites = append(sites, site{s.Call, d.site(s.Site), s.Compute, s.MPI})
	}
	return map[string]any{"compute": path.Compute, "mpi": path.MPI, "ranks": ranks, "sites": sites}
}
