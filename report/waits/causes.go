package waits

import "goipm/report/profile"

// cause is some ranks that others waited for, and how much for each.
type cause struct {
	ranks profile.RankSet
	blame map[int]profile.Seconds
}

// causes are the ranks that others waited for, over the whole job.
type causes struct {
	summary                    *profile.Summary
	senders, receivers, uneven cause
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
func worst(blame map[int]profile.Seconds) cause {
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
	return cause{profile.RanksOf(ranks...), blame}
}

func (c *causes) of(site *profile.KeyedTiming, waiting States) cause {
	most := max(waiting.LateSender, waiting.LateReceiver, waiting.AtCollective)
	switch {
	case waiting.Sum() <= c.notable:
		return cause{}
	case most == waiting.LateSender && len(c.senders.ranks) > 0:
		return c.senders
	case most == waiting.LateReceiver && len(c.receivers.ranks) > 0:
		return c.receivers
	}
	// Ranks that always come last spend little time in the call. If there are
	// none, ranks take turns at it, and their computing varies from step to step.
	var last []int
	blame, mean := map[int]profile.Seconds{}, site.Time()/profile.Seconds(site.Ranks)
	for _, rank := range site.Quickest {
		if rank.Seconds < mean/2 {
			last, blame[rank.Rank] = append(last, rank.Rank), mean-rank.Seconds
		}
	}
	if len(last) > 0 {
		return cause{profile.RanksOf(last...), blame}
	}
	return c.uneven
}
