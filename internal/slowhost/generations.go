package slowhost

import (
	"math"
	"slices"
)

// An older generation of hosts is slower too. What tells it from a fault is that it has many members.
func many(alike, hosts int) bool { return alike >= 3 && alike*alike >= hosts }

// level is how much longer a host computed over all its jobs.
type level struct {
	jobs   int
	longer float64
}

// enoughJobs make a level more than noise.
const enoughJobs = 10

// findLevels also goes by the plain times of jobs' inner hosts: where hosts are handed out in
// order, what is usual in a place has the generation that usually takes it.
func (c *court) findLevels() {
	plain := make([][]float32, len(c.trials))
	for i := range c.jobs {
		for _, p := range c.jobs[i].places {
			if p.host != noHost && !slices.Contains(c.jobs[i].outer[:], p.host) {
				plain[c.same[p.host]] = append(plain[c.same[p.host]], p.longer)
			}
		}
	}
	for host, trials := range c.trials {
		if len(trials) == 0 {
			continue
		}
		l, machine := level{len(trials), quantile(trials, 0.5)}, c.hosts.values[host].machine
		if own := plain[host]; len(own) >= enoughJobs {
			slices.Sort(own)
			// These have the programs' imbalance in them, so take the median's lower bound, at two standard deviations.
			l.longer = max(l.longer, float64(own[len(own)/2-int(math.Sqrt(float64(len(own))))]))
		}
		c.levels[machine] = append(c.levels[machine], l)
	}
}

// manyAreAsSlow finds a generation whose members share jobs with others: hosts that are at least half as slow all the time.
func (c *court) manyAreAsSlow(machine string, spell *Spell) bool {
	if len(c.levels) == 0 {
		c.findLevels()
	}
	hosts, alike, half := 0, 0, math.Log1p(spell.Slowdown)/2
	for _, l := range c.levels[machine] {
		if l.jobs >= min(spell.Jobs/2, enoughJobs) {
			if hosts++; l.longer >= half {
				alike++
			}
		}
	}
	return many(alike, hosts)
}

// manyKeepPace finds a generation that is a block, of which only the border stands out: the hosts that share
// jobs with this one and are then about as slow.
func (c *court) manyKeepPace(host int32, spell *Spell) bool {
	trials := slices.DeleteFunc(slices.Clone(c.trials[host]), func(t trial) bool {
		return c.jobs[t.job].start < spell.First || c.jobs[t.job].start > spell.Last
	})
	// The gap between generations shows only in those jobs that are mostly on the newer one.
	half := float32(quantile(trials, 0.75) / 2)
	type score struct{ jobs, lead int } // lead is the jobs in which it kept pace, less the others
	scores := map[int32]score{}
	for _, t := range trials {
		j := &c.jobs[t.job]
		own := j.places[slices.IndexFunc(j.places, func(p place) bool { return p.host != noHost && c.same[p.host] == host })]
		for _, p := range j.places {
			if p.host == noHost {
				continue
			}
			s := scores[c.same[p.host]]
			if s.jobs, s.lead = s.jobs+1, s.lead-1; own.longer-p.longer < half {
				s.lead += 2
			}
			scores[c.same[p.host]] = s
		}
	}
	// A lead of two standard deviations takes four jobs.
	hosts, alike := 0, 0
	for _, s := range scores {
		if s.jobs >= 4 {
			if hosts++; s.lead > 0 && s.lead*s.lead >= 4*s.jobs {
				alike++
			}
		}
	}
	return many(alike, hosts)
}
