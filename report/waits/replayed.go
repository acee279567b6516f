package waits

import "goipm/report/profile"

// Replayed returns the split that a replay found, or the estimate if there is
// no replay or it did not cover the whole run.
func Replayed(s *profile.Summary, replay *profile.Replay, estimate Split) Split {
	if replay == nil || !replay.Ideal.Known {
		return estimate
	}
	split := Split{Ideal: replay.Ideal, Sites: map[profile.SiteCall]SiteSplit{}, Replayed: true, Deficiency: estimate.Deficiency}
	for key, site := range replay.Sites {
		if !Communicates(key.Call) {
			continue
		}
		states := States{site.LateSender, site.LateReceiver, site.AtCollective}
		split.Sites[key] = SiteSplit{
			Wait: states.Sum(), Transfer: site.Transfer, Stalled: site.Stalled, States: states, Cause: worst(site.Cause).ranks, Blame: site.Cause,
			LeastWait: states.Sum(), MostWait: states.Sum(), Polling: site.Polling,
		}
	}
	if len(s.Timing.Details) == 0 {
		return split
	}
	// A replay sums over the ranks. The busiest one waited for what its calls took beyond their transfer.
	split.Critical = map[profile.SiteCall]States{}
	for _, own := range s.Timing.Details[0].Sites {
		if site, whole := split.Sites[own.Key], s.Timing.Sites[own.Key]; site.Wait > 0 && whole != nil {
			wait := min(max(own.Time()-site.Transfer/profile.Seconds(whole.Ranks), 0), site.Wait)
			split.Critical[own.Key] = site.Times(float64(wait / site.Wait))
		}
	}
	return split
}
