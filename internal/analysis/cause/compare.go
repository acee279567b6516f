package cause

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

// onCPU is the largest share of any rank's computing that its samples stand for.
func onCPU(ranks []*rank) (share float64) {
	for _, r := range ranks {
		share = max(share, profile.Share(r.sampled, r.work()), r.leastOnCPU)
	}
	if share == 0 {
		return 1
	}
	return min(share, 1)
}

func meanWork(ranks []*rank) (mean float64) {
	for _, r := range ranks {
		mean += r.work() / float64(len(ranks))
	}
	return mean
}

// betweenRanks sets the average heavy rank against the average light one.
func betweenRanks(heavy, light []*rank) *contrast {
	c := &contrast{onCPU: onCPU(slices.Concat(heavy, light))}
	c.whole = (meanWork(heavy) - meanWork(light)) * c.onCPU
	add := func(ranks []*rank, weight, other float64) {
		for _, r := range ranks {
			for i := range r.samples {
				c.terms = append(c.terms, term{&r.samples[i], weight, other})
			}
		}
	}
	h, l := 1/float64(len(heavy)), profile.Share(1, float64(len(light)))
	c.oneSided = len(light) == 0
	add(heavy, h, l)
	add(light, -l, h)
	return c
}

// serial has the average rank's samples outside parallel regions, with nothing to set against them.
func serial(ranks []*rank, seconds float64) *contrast {
	c := &contrast{onCPU: onCPU(ranks), oneSided: true}
	c.whole = seconds * c.onCPU
	for _, r := range ranks {
		for i := range r.samples {
			if s := &r.samples[i]; !s.parallel {
				c.terms = append(c.terms, term{sample: s, weight: 1 / float64(len(ranks))})
			}
		}
	}
	return c
}

// A stratum is stretches that may be compared: they end in the same call and are about as long.
type stratum struct {
	levels [profile.WaitLevels]side
	// The stretches up to lateUpTo are the late ones.
	lateUpTo       int
	late, punctual side
	chosen         bool
}

type side struct{ count, computing, waiting float64 }

func (s *side) add(other side) {
	*s = side{s.count + other.count, s.computing + other.computing, s.waiting + other.waiting}
}

// divide takes for late the stretches that waited least. In each step some rank must have been.
func (s *stratum) divide(ranks int) {
	var all side
	for _, level := range s.levels {
		all.add(level)
	}
	for level, stretches := range s.levels {
		if s.late.count < all.count/float64(4*ranks) {
			s.lateUpTo = level
			s.late.add(stretches)
		} else {
			s.punctual.add(stretches)
		}
	}
}

// lateness is how much longer a late stretch computed.
func (s *stratum) lateness() float64 {
	if s.late.count == 0 || s.punctual.count == 0 {
		return 0
	}
	return max(s.late.computing/s.late.count-s.punctual.computing/s.punctual.count, 0)
}

func (s *stratum) waited() float64 { return s.lateness() * s.punctual.count }

// betweenStretches sets the stretches that others waited for against the same ones where the rank itself waited, for the
// average rank. With sameRank, a rank is compared only with itself. explained is the waiting that the difference can cause.
func betweenStretches(ranks []*rank, sameRank bool) (c *contrast, explained float64) {
	type key struct {
		call         string
		path         uint64
		length, rank int
	}
	var order []*stratum
	strata, of := map[key]*stratum{}, map[*profile.ComputingStretches]*stratum{}
	for _, r := range ranks {
		for i := range r.Computing.Stretches {
			s := &r.Computing.Stretches[i]
			k := key{call: s.End.Call, path: s.Path, length: s.Length}
			if sameRank {
				k.rank = r.Rank
			}
			if strata[k] == nil {
				order = append(order, profile.At(&strata, k))
			}
			of[s] = strata[k]
			of[s].levels[s.Waited].add(side{float64(s.Count), float64(s.Computing), float64(s.Waiting)})
		}
	}
	var left float64
	for _, s := range order {
		s.divide(len(ranks))
		left += s.waited()
	}
	// The strata with the last of the waiting would add more noise than difference.
	slices.SortStableFunc(order, func(a, b *stratum) int { return cmp.Compare(b.waited(), a.waited()) })
	c, each, negligible := &contrast{onCPU: onCPU(ranks)}, 1/float64(len(ranks)), left/10
	for _, s := range order {
		if s.chosen = left > negligible && s.waited() > 0; s.chosen {
			left -= s.waited()
			c.whole += s.lateness() * s.late.count * each * c.onCPU
			explained += s.lateness() * max(s.late.count, s.punctual.count) * each
		}
	}
	for _, r := range ranks {
		for i := range r.samples {
			one := &r.samples[i]
			if s := of[one.stretch]; s == nil || !s.chosen {
				continue
			} else if scaled := each * s.late.count / s.punctual.count; one.stretch.Waited <= s.lateUpTo {
				c.terms = append(c.terms, term{one, each, scaled})
			} else {
				c.terms = append(c.terms, term{one, -scaled, each})
			}
		}
	}
	return c, explained
}

// beforeSends is for a pipeline, where every rank waits in every step. It sets what the average rank computes
// before it sends, and then waits itself, against what it computes before it waits without having sent.
func beforeSends(ranks []*rank) *contrast {
	c, each := &contrast{onCPU: onCPU(ranks)}, 1/float64(len(ranks))
	for _, r := range ranks {
		for i := range r.samples {
			switch s := &r.samples[i]; {
			case s.stretch == nil || s.stretch.Waited == 0:
			case s.beforeSend:
				c.terms = append(c.terms, term{s, each, each})
			default:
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

// senders returns the ranks that run a routine before they send and wait. ownWait says that most of the
// waiting at the given call is theirs, so that it is not where their receivers wait.
func senders(ranks []*rank, routine string, at profile.SiteCall) (numbers []int, ownWait bool) {
	var byThem, byOthers profile.Seconds
	for _, r := range ranks {
		var waited profile.Seconds
		for _, s := range r.Computing.Stretches {
			if s.End == at {
				waited += s.Waiting
			}
		}
		if slices.ContainsFunc(r.samples, func(s sample) bool { return s.beforeSend && s.stretch != nil && s.stretch.Waited > 0 && s.has(routine) }) {
			numbers, byThem = append(numbers, r.Rank), byThem+waited
		} else {
			byOthers += waited
		}
	}
	return numbers, len(numbers) < len(ranks) && byThem > byOthers
}
