package slowhost

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
)

const (
	// falseAlarm bounds the chance that any host of a healthy site is named, by Markov's inequality over all hosts and periods.
	falseAlarm = 0.01
	// LeastSlowdown is the least that is reported. Healthy processors of one model differ by less.
	LeastSlowdown = 0.03
	shownLogs     = 3
)

// Verdict is what the jobs say of their hosts.
type Verdict struct {
	Jobs, Hosts, Machines int // that could be compared with others
	Slow                  []Host
	// Common has the hosts that are slower than others, but no more so than many are: older hardware, and no fault.
	Common []Host

	byName map[hostName]int
}

// Host is a slow one.
type Host struct {
	Machine, Name string
	Spells        []Spell // at least one, the latest last
	Wanted        bool    // see Job
}

// Spell is a period in which a host was slow.
type Spell struct {
	First, Last int64 // the starts of its first and last job
	// Before and After are the starts of the jobs on either side of it, in which the host was not slow; 0 without one.
	Before, After   int64
	Jobs            int
	Users, Programs []string // the one with the most jobs first
	Slowdown        float64  // 0.25 if it computed 25% longer; the median over the users of the median over their jobs
	Cost            float64  // core hours that these jobs waited for it
	Logs            []string // recent ones in which it shows, each of another user
}

// Latest returns the last spell.
func (h *Host) Latest() *Spell { return &h.Spells[len(h.Spells)-1] }

// SlowAt returns the spell that a host was in when a job started, or nil.
func (v *Verdict) SlowAt(machine, host string, start int64) *Spell {
	if i, slow := v.byName[hostName{machine, host}]; slow {
		for k := range v.Slow[i].Spells {
			if spell := &v.Slow[i].Spells[k]; start >= spell.First && (start <= spell.Last || spell.After == 0) {
				return spell
			}
		}
	}
	return nil
}

// Judge names the slow hosts, the costliest first.
func (s *Jobs) Judge() *Verdict {
	slices.SortFunc(s.jobs, func(a, b job) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Compare(a.log, b.log)
	})
	same := s.sameHosts()
	c := court{Jobs: s, same: same, trials: s.trials(same), levels: map[string][]level{}}
	v := &Verdict{byName: map[hostName]int{}}
	compared := make([]bool, len(s.jobs))
	machines := map[string]bool{}
	for host, trials := range c.trials {
		if len(trials) > 0 {
			machines[s.hosts.values[host].machine] = true
			v.Hosts, v.Machines = v.Hosts+1, len(machines)
		}
		for _, t := range trials {
			if !compared[t.job] {
				v.Jobs, compared[t.job] = v.Jobs+1, true
			}
		}
	}
	c.needed = math.Log(float64(v.Hosts) / falseAlarm)
	for host, name := range s.hosts.values {
		switch h := c.judge(int32(host)); {
		case len(h.Spells) == 0:
		case c.manyAreAsSlow(name.machine, h.Latest()) || c.manyKeepPace(int32(host), h.Latest()):
			v.Common = append(v.Common, h)
		default:
			v.Slow = append(v.Slow, h)
		}
	}
	slices.SortStableFunc(v.Slow, func(a, b Host) int { return cmp.Compare(b.Latest().Cost, a.Latest().Cost) })
	for i, h := range v.Slow {
		name := hostName{h.Machine, h.Name}
		v.byName[name] = i
		short := hostName{h.Machine, shortName(h.Name)}
		if alias, known := s.hosts.indices[short]; known && same[alias] == s.hosts.indices[name] {
			v.byName[short] = i
		}
	}
	return v
}

// court is the state of one Judge.
type court struct {
	*Jobs
	same   []int32
	trials [][]trial
	needed float64            // the logarithm of the odds that name a host
	levels map[string][]level // by machine, once asked for
}

// span is some consecutive trials of a host.
type span struct{ from, to int }

// judge finds a host's clearest spell, and then any later one, since that says whether it is slow now.
func (c *court) judge(host int32) Host {
	h := Host{Machine: c.hosts.values[host].machine, Name: c.hosts.values[host].name}
	all := c.trials[host]
	for done := 0; done < len(all); {
		trials := all[done:]
		found, price := likeliestSpan(trials)
		if !c.convicts(host, trials[found.from:found.to], price) {
			break
		}
		if found = dated(trials, found); !c.matters(trials[found.from:found.to]) {
			break
		}
		spell, wanted := c.describe(host, all, span{done + found.from, done + found.to})
		h.Spells, h.Wanted, done = append(h.Spells, spell), h.Wanted || wanted, done+found.to
	}
	return h
}

// likeliestSpan returns the span with the highest odds after its price, which pays for the choice among spans. A third
// of the chance of a false alarm goes to the whole, a third to the spans with one free end, and a third to the rest.
// The span is empty if none has odds above its price.
func likeliestSpan(trials []trial) (best span, price float64) {
	n := float64(len(trials))
	prices := [3]float64{math.Log(3), math.Log(3 * 2 * n), math.Log(3 * n * n / 2)}
	most := 0.0
	try := func(s span, odds float64, freeEnds int) {
		if odds-prices[freeEnds] > most {
			best, price, most = s, prices[freeEnds], odds-prices[freeEnds]
		}
	}
	sum, lowest, lowestAt := 0.0, math.Inf(1), 0
	for i, t := range trials {
		sum += math.Log(float64(t.odds))
		freeEnds := min(len(trials)-1-i, 1)
		try(span{0, i + 1}, sum, freeEnds)
		try(span{lowestAt, i + 1}, sum-lowest, freeEnds+1)
		if sum < lowest {
			lowest, lowestAt = sum, i+1
		}
	}
	return best, price
}

// convicts reports whether the odds are high enough, and do not rest on one witness.
func (c *court) convicts(host int32, trials []trial, price float64) bool {
	odds := logOdds(trials)
	if odds-price < c.needed {
		return false
	}
	// One user may have an odd input, and the one partner of a host may be fast.
	byUser, byPartner := map[int32][]trial{}, map[int32][]trial{}
	for _, t := range trials {
		j := &c.jobs[t.job]
		byUser[j.user] = append(byUser[j.user], t)
		for _, p := range j.places {
			if j.pair && p.host != noHost && c.same[p.host] != host {
				byPartner[c.same[p.host]] = append(byPartner[c.same[p.host]], t)
			}
		}
	}
	for _, witnesses := range []map[int32][]trial{byUser, byPartner} {
		for _, own := range witnesses {
			if odds-logOdds(own) < math.Log(1/falseAlarm) {
				return false
			}
		}
	}
	return true
}

// matters reports whether a slowdown is large enough, and shows in most jobs, as a fault does.
func (c *court) matters(trials []trial) bool {
	longer := c.overUsers(trials)
	return math.Expm1(longer) >= LeastSlowdown && quantile(trials, 0.25) >= longer/4
}

// logOdds combines trials. Those in one place may be one input run again and again, so they count as one, with their mean.
func logOdds(trials []trial) float64 {
	trials = slices.Clone(trials)
	slices.SortFunc(trials, func(a, b trial) int { return cmp.Compare(a.place, b.place) })
	total, sum, n := 0.0, 0.0, 0.0
	for i, t := range trials {
		if sum, n = sum+float64(t.odds), n+1; i+1 == len(trials) || trials[i+1].place != t.place {
			total, sum, n = total+math.Log(sum/n), 0, 0
		}
	}
	return total
}

// quantile is of the trials' longer. Between two it takes the lower, in the host's favour.
func quantile(trials []trial, q float64) float64 {
	values := make([]float32, len(trials))
	for i, t := range trials {
		values[i] = t.longer
	}
	slices.Sort(values)
	return float64(values[int(q*float64(len(values)-1))])
}

// overUsers returns the median of the users' medians.
func (c *court) overUsers(trials []trial) float64 {
	byUser := map[int32][]trial{}
	for _, t := range trials {
		byUser[c.jobs[t.job].user] = append(byUser[c.jobs[t.job].user], t)
	}
	var medians []float64
	for _, own := range byUser {
		medians = append(medians, quantile(own, 0.5))
	}
	slices.Sort(medians)
	return medians[(len(medians)-1)/2]
}

// dated corrects a span's ends by the size of the slowdown, which ranks do not know. A free end moves inward past
// trials that are nearer to health than to the span, and is given up if those beyond it are not.
func dated(trials []trial, s span) span {
	half := max(quantile(trials[s.from:s.to], 0.5)/2, 0)
	healthy := func(order iter.Seq2[int, trial]) (n int) {
		seen, sum, most := 0, 0.0, 0.0
		for _, t := range order {
			if seen, sum = seen+1, sum+min(max(half-float64(t.longer), -half), half); sum > most {
				n, most = seen, sum
			}
		}
		return n
	}
	if s.from > 0 {
		if s.from += healthy(slices.All(trials[s.from : s.to-1])); quantile(trials[:s.from], 0.5) >= half {
			s.from = 0
		}
	}
	if s.to < len(trials) {
		if s.to -= healthy(slices.Backward(trials[s.from+1 : s.to])); quantile(trials[s.to:], 0.5) >= half {
			s.to = len(trials)
		}
	}
	return s
}

func (c *court) describe(host int32, all []trial, s span) (spell Spell, wanted bool) {
	trials := all[s.from:s.to]
	start := func(i int) int64 {
		if i < 0 || i >= len(all) {
			return 0
		}
		return c.jobs[all[i].job].start
	}
	longer := c.overUsers(trials)
	spell = Spell{First: start(s.from), Last: start(s.to - 1), Before: start(s.from - 1), After: start(s.to), Jobs: len(trials), Slowdown: math.Expm1(longer)}
	users, programs, shown := map[string]int{}, map[string]int{}, map[int32]bool{}
	for _, t := range slices.Backward(trials) {
		j := &c.jobs[t.job]
		users[c.users.values[j.user]]++
		programs[c.programs.values[j.program]]++
		wanted = wanted || j.wanted
		if j.slowest != noHost && c.same[j.slowest] == host {
			spell.Cost += float64(j.coreHours) * min(float64(j.lead), float64(j.busy)*-math.Expm1(-longer))
		}
		if len(shown) < shownLogs && !shown[j.user] && float64(t.longer) >= longer/2 {
			spell.Logs, shown[j.user] = append(spell.Logs, j.log), true
		}
	}
	spell.Users, spell.Programs = mostFirst(users), mostFirst(programs)
	return spell, wanted
}

func mostFirst(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}
