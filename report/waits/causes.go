package waits

import "goipm/report/profile"

// causes are the ranks that others waited for, over the whole job.
type causes struct {
	summary                    *profile.Summary
	senders, receivers, uneven profile.RankSet
	notable                    profile.Seconds // less waiting at a site is given no cause
}

func newCauses(s *profile.Summary) causes {
	senders, receivers, uneven := map[int]profile.Seconds{}, map[int]profile.Seconds{}, map[int]profile.Seconds{}
	for _, rank := range s.Timing.Ranks {
		senders[rank.Sender.Rank] += rank.Sender.Seconds
		receivers[rank.Receiver.Rank] += rank.Receiver.Seconds
		uneven[rank.Rank] = rank.Spread
		// A rank that was itself kept waiting only passed the delay on.
		senders[rank.Rank] -= rank.Sender.Seconds / 2
		receivers[rank.Rank] -= rank.Receiver.Seconds / 2
	}
	return causes{s, worst(senders), worst(receivers), worst(uneven), s.Wall() * profile.Seconds(len(s.Rows)) / 1000}
}

// worst returns the ranks that come near the largest blame.
func worst(blame map[int]profile.Seconds) profile.RankSet {
	var most profile.Seconds
	for _, seconds := range blame {
		most = max(most, seconds)
	}
	var ranks []int
	for rank, seconds := range blame {
		if seconds > 0.6*most {
			ranks = append(ranks, rank)
		}
	}
	return profile.RanksOf(ranks...)
}

func (c *causes) of(site *profile.KeyedTiming, waiting States) profile.RankSet {
	most := max(waiting.LateSender, waiting.LateReceiver, waiting.AtCollective)
	switch {
	case waiting.Sum() <= c.notable:
		return nil
	case most == waiting.LateSender && len(c.senders) > 0:
		return c.senders
	case most == waiting.LateReceiver && len(c.receivers) > 0:
		return c.receivers
	}
	// Ranks that always come last spend little time in the call. If there are
	// none, ranks take turns at it, and their computing varies from step to step.
	var last []int
	for _, rank := range site.Quickest {
		if rank.Seconds < site.Time()/profile.Seconds(site.Ranks)/2 {
			last = append(last, rank.Rank)
		}
	}
	if len(last) > 0 {
		return profile.RanksOf(last...)
	}
	return c.uneven
}
