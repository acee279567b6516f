package cause

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"goipm/report/hotspots"
	"goipm/report/profile"
)

// Change is one to a function of the application, with all that it calls.
type Change struct {
	Function string
	Speed    float64 // as a multiple of the run's
	Spread   bool    // its work in each step is divided evenly among the ranks
}

// Changed is what some changes do to a run's computing.
type Changed struct {
	// Seconds is the time of the changed functions on the average rank, and Error its relative standard error.
	Seconds profile.Seconds
	Error   float64

	ranks   []*rank
	weights map[int]float64 // how many of the job's ranks each stands for
	classes map[class]*changed
	ofRun   map[*profile.ComputingStretches]*changed
}

// A class is stretches that are alike. Each of its parts may be any, and its end none.
type class struct {
	end                  profile.SiteCall
	rank, length, waited int
}

const anyOne = -1

// changed is what becomes of some stretches. A rank is rid of gone, of which spread goes to all ranks alike.
type changed struct{ count, computing, gone, spread float64 }

func (c *changed) add(other *changed, weight float64) {
	c.count, c.computing = c.count+weight*other.count, c.computing+weight*other.computing
	c.gone, c.spread = c.gone+weight*other.gone, c.spread+weight*other.spread
}

func (c *changed) share() float64 { return min(profile.Share(c.gone, c.computing), 1) }

// Apply finds the functions in the samples of s, whose sites must have been named.
func Apply(s *profile.Summary, changes []Change) (*Changed, error) {
	if reason := hotspots.Absent(s); reason != "" {
		return nil, errors.New("a change to the code needs samples, and " + reason)
	}
	c := &Changed{ranks: ranksOf(s), weights: map[int]float64{}, classes: map[class]*changed{}, ofRun: map[*profile.ComputingStretches]*changed{}}
	for _, change := range changes {
		if err := c.check(change.Function); err != nil {
			return nil, err
		}
	}
	perSecond, busiest := onCPU(c.ranks), len(c.ranks)/2
	var squares float64
	for i, r := range c.ranks {
		weight := 1.0
		if i >= busiest { // in a large job these are drawn by lot
			weight = float64(len(s.Rows)-busiest) / float64(len(c.ranks)-busiest)
		}
		c.weights[r.Rank] = weight
		rest := &changed{count: 1, computing: r.work()} // what lies in no known stretch
		for j := range r.Computing.Stretches {
			one := &r.Computing.Stretches[j]
			c.ofRun[one] = &changed{count: float64(one.Count), computing: float64(one.Computing)}
			rest.computing = max(rest.computing-float64(one.Computing), 0)
		}
		for j := range r.samples {
			one := &r.samples[j]
			left, spread, touched := effect(one, changes)
			if !touched {
				continue
			}
			each, seconds, into := weight/float64(len(s.Rows))/perSecond, one.seconds/perSecond, cmp.Or(c.ofRun[one.stretch], rest)
			c.Seconds, squares = c.Seconds+profile.Seconds(each*one.seconds), squares+each*each*one.squares
			if spread {
				into.add(&changed{gone: seconds, spread: seconds * left}, 1)
			} else {
				into.gone += seconds * (1 - left)
			}
		}
		c.enter(class{rank: r.Rank}, rest)
		for j := range r.Computing.Stretches {
			one := &r.Computing.Stretches[j]
			c.enter(class{one.End, r.Rank, one.Length, one.Waited}, c.ofRun[one])
		}
	}
	c.Error = profile.Share(math.Sqrt(squares), float64(c.Seconds))
	return c, nil
}

func (c *Changed) enter(k class, stretches *changed) {
	weight := c.weights[k.rank]
	profile.At(&c.classes, k).add(stretches, 1)
	k.rank = anyOne
	profile.At(&c.classes, k).add(stretches, weight)
	k.waited = anyOne
	profile.At(&c.classes, k).add(stretches, weight)
}

// effect returns the share of a sample's time that is left, and whether that is spread.
func effect(s *sample, changes []Change) (left float64, spread, touched bool) {
	left = 1
	for _, change := range changes {
		if s.has(change.Function) {
			left, spread, touched = left/cmp.Or(change.Speed, 1), spread || change.Spread, true
		}
	}
	return left, spread, touched
}

// check says what a user may have meant by a function that has no samples.
func (c *Changed) check(function string) error {
	all := contrast{}
	for _, r := range c.ranks {
		for i := range r.samples {
			all.terms = append(all.terms, term{sample: &r.samples[i], weight: 1})
		}
	}
	inclusive, own := all.byFunction()
	if inclusive[function] != nil {
		return nil
	}
	others, which := byExcess(inclusive), "similar names are"
	others = slices.DeleteFunc(others, func(name string) bool { return !strings.Contains(strings.ToLower(name), strings.ToLower(function)) })
	if len(others) == 0 {
		others, which = byExcess(own), "the busiest are"
	}
	if len(others) == 0 {
		return errors.New("the samples name no function of the application; give the folder of its binaries with --symbols")
	}
	return fmt.Errorf("no sample lies in a function of the application named %q; %s %q", function, which, others[:min(len(others), 5)])
}

// Factor implements replay.Code.
func (c *Changed) Factor(rank int, end profile.SiteCall, computing, waiting float64) float64 {
	if computing <= 0 {
		return 1
	}
	whole := uint64((computing + waiting) * 1e9)
	k := class{end, rank, bits.Len64(whole), profile.WaitLevel(uint64(waiting*1e9), whole)}
	all := c.classes[class{end, anyOne, k.length, anyOne}]
	if all == nil || end == (profile.SiteCall{}) {
		all = c.classes[class{rank: anyOne}]
		own := cmp.Or(c.classes[class{rank: rank}], all)
		return 1 - own.share() + profile.Share(all.spread/all.count, own.computing/own.count)
	}
	own := cmp.Or(c.classes[k], c.classes[class{end, anyOne, k.length, k.waited}], all)
	return 1 - own.share() + profile.Share(all.spread, all.count)/computing
}

// Saved estimates, without a trace, how much shorter the run becomes. It takes each step to last as long as its slowest rank.
func (c *Changed) Saved() profile.Seconds {
	type key struct {
		call   string
		path   uint64
		length int
	}
	type steps struct {
		stratum
		changes [profile.WaitLevels]changed
		ranks   float64
		last    *rank
	}
	var order []*steps
	strata := map[key]*steps{}
	for _, r := range c.ranks {
		weight := c.weights[r.Rank]
		for i := range r.Computing.Stretches {
			one := &r.Computing.Stretches[i]
			k := key{one.End.Call, one.Path, one.Length}
			if strata[k] == nil {
				order = append(order, profile.At(&strata, k))
			}
			s := strata[k]
			if s.last != r {
				s.last, s.ranks = r, s.ranks+weight
			}
			s.levels[one.Waited].add(side{count: weight * float64(one.Count)})
			s.changes[one.Waited].add(c.ofRun[one], weight)
		}
	}
	var saved float64
	for _, s := range order {
		s.divide(int(s.ranks))
		var all, late, punctual changed
		for level := range s.changes {
			if all.add(&s.changes[level], 1); level <= s.lateUpTo {
				late.add(&s.changes[level], 1)
			} else {
				punctual.add(&s.changes[level], 1)
			}
		}
		saved += shortening([]*changed{&late, &punctual}, &all) * all.count / s.ranks
	}
	var rests []*changed
	for _, r := range c.ranks {
		rests = append(rests, c.classes[class{rank: r.Rank}])
	}
	return profile.Seconds(saved + shortening(rests, c.classes[class{rank: anyOne}]))
}

// shortening is how much the slowest of some kinds of stretch gains on the slowest before the change.
func shortening(kinds []*changed, all *changed) float64 {
	var before, after float64
	for _, kind := range kinds {
		mean := profile.Share(kind.computing, kind.count)
		before, after = max(before, mean), max(after, mean*(1-kind.share()))
	}
	return before - after - profile.Share(all.spread, all.count)
}
