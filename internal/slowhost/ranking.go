package slowhost

import (
	"cmp"
	"math"
	"slices"
)

// A trial is one host in one job, beside the other hosts that have had that place in that kind of job.
type trial struct {
	job   int32 // index into Jobs.jobs
	place int32 // the same number for the same place in the same kind of job
	// odds is an e-value: for a host like any other its mean is at most 1, whatever the noise and the program's imbalance.
	odds   float32
	longer float32 // as in Place, less what is usual in that place
}

// MedianWithout returns the median of at least two sorted values, after one that equals own is taken out.
func MedianWithout(sorted []float64, own float64) float64 {
	at := func(i int) float64 {
		if sorted[i] >= own {
			i++
		}
		return sorted[i]
	}
	return (at((len(sorted)-2)/2) + at((len(sorted)-1)/2)) / 2
}

// oddsOfRank compares two accounts of a rank that lies between two fractions, 0 being the slowest: that its
// density is 1/(3 x^(2/3)), and that it is uniform. The slowest of 16 has odds of 6.3, and the fastest of 0.34.
func oddsOfRank(from, to float64) float64 {
	a, b := math.Cbrt(from), math.Cbrt(to)
	return 1 / (a*a + a*b + b*b) // (b-a)/(to-from)
}

// trials returns those of each host, in the order of time.
func (s *Jobs) trials(same []int32) [][]trial {
	counts := make([]int, len(same))
	order := make([]int32, len(s.jobs))
	for i := range s.jobs {
		order[i] = int32(i)
		for _, p := range s.jobs[i].places {
			if p.host != noHost {
				counts[same[p.host]]++
			}
		}
	}
	r := ranking{trials: make([][]trial, len(same)), tallies: make([]tally, len(same))}
	for host, n := range counts {
		r.trials[host] = make([]trial, 0, n)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(s.jobs[a].kind, s.jobs[b].kind) })
	for len(order) > 0 {
		first, n := &s.jobs[order[0]], 1
		for n < len(order) && s.jobs[order[n]].kind == first.kind {
			n++
		}
		for at := range first.places {
			r.entries = r.entries[:0]
			for _, i := range order[:n] {
				if places := s.jobs[i].places; at < len(places) && places[at].host != noHost {
					r.entries = append(r.entries, entry{i, same[places[at].host], places[at].longer})
				}
			}
			r.rank()
		}
		order = order[n:]
	}
	for _, trials := range r.trials {
		slices.SortFunc(trials, func(a, b trial) int { return cmp.Compare(a.job, b.job) })
	}
	return r.trials
}

// ranking turns one place after another into trials.
type ranking struct {
	trials  [][]trial // by host
	tallies []tally   // by host; zero between places
	place   int32
	entries []entry
	hosts   []int32
	means   []float64
}

type entry struct {
	job, host int32
	longer    float32
}

// tally is one host's entries in a place. Together they weigh 1, so that a host that is handed out
// again and again counts no more than another, and is never compared with itself.
type tally struct {
	n            int
	sum          float64
	above, sofar float64 // the weight of its entries that are slower than the one in hand, and no faster
}

func (r *ranking) rank() {
	r.place, r.hosts, r.means = r.place+1, r.hosts[:0], r.means[:0]
	for _, e := range r.entries {
		t := &r.tallies[e.host]
		if t.n, t.sum = t.n+1, t.sum+float64(e.longer); t.n == 1 {
			r.hosts = append(r.hosts, e.host)
		}
	}
	if len(r.hosts) > 1 {
		for _, host := range r.hosts {
			r.means = append(r.means, r.tallies[host].mean())
		}
		slices.Sort(r.means)
		slices.SortFunc(r.entries, func(a, b entry) int { return cmp.Compare(b.longer, a.longer) })
		r.addTrials()
	}
	for _, host := range r.hosts {
		r.tallies[host] = tally{}
	}
}

func (t *tally) mean() float64 { return t.sum / float64(t.n) }

func (r *ranking) addTrials() {
	hosts, above, sofar := float64(len(r.hosts)), 0.0, 0.0
	for rest := r.entries; len(rest) > 0; above = sofar {
		tied := 1
		for tied < len(rest) && rest[tied].longer == rest[0].longer {
			tied++
		}
		for _, e := range rest[:tied] {
			t := &r.tallies[e.host]
			t.sofar, sofar = t.sofar+1/float64(t.n), sofar+1/float64(t.n)
		}
		for _, e := range rest[:tied] {
			t := &r.tallies[e.host]
			odds := oddsOfRank(max(above-t.above, 0)/hosts, (sofar-t.sofar+1)/hosts)
			r.trials[e.host] = append(r.trials[e.host], trial{e.job, r.place, float32(odds), e.longer - float32(MedianWithout(r.means, t.mean()))})
		}
		for _, e := range rest[:tied] {
			r.tallies[e.host].above = r.tallies[e.host].sofar
		}
		rest = rest[tied:]
	}
}
