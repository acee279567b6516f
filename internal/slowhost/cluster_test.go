package slowhost_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"goipm/internal/slowhost"
)

// cluster is a simulated site. Each user has a program with an imbalance of its own, and runs it at three sizes.
type cluster struct {
	hosts, jobs, users int
	largest            int     // hosts in a job
	noise              float64 // of a host in a job
	heavyTails         bool    // the noise has Student's distribution with 2 degrees of freedom
	firstFit           bool    // a job gets the lowest hosts that are free, and else any
	inputs             bool    // every user changes the input, and so the imbalance, now and then
	// slowdown is that of a host in a user's job, at a time from 0 to 1. It may be nil.
	slowdown func(host, user int, time float64) float64
}

const epoch, jobSeconds = 1_700_000_000, 600

func hostName(host int) string { return fmt.Sprint("node", host) }

func slowBy(slowdown, from, until float64, hosts ...int) func(int, int, float64) float64 {
	return func(host, _ int, time float64) float64 {
		if time >= from && time < until && slices.Contains(hosts, host) {
			return slowdown
		}
		return 0
	}
}

// imbalance overloads the first host, the last, each more than the one before, or any.
func imbalance(user, input, place, places int) float64 {
	own := rand.New(rand.NewPCG(uint64(user<<20+input), uint64(place))).Float64()
	switch {
	case user%4 == 0 && place == 0, user%4 == 1 && place == places-1:
		return 0.2 + 0.3*own
	case user%4 == 2:
		return 0.3 * float64(place) / float64(places)
	case user%4 == 3:
		return 0.15 * own
	}
	return 0
}

func (c cluster) allocate(chance *rand.Rand, size, now int, busyUntil []int) (hosts []int) {
	for host := 0; c.firstFit && host < c.hosts && len(hosts) < size; host++ {
		if busyUntil[host] <= now {
			hosts = append(hosts, host)
		}
	}
	for len(hosts) < size {
		if host := chance.IntN(c.hosts); !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	until := now + 1 + chance.IntN(max(1, 3*c.hosts/c.largest))
	for _, host := range hosts {
		busyUntil[host] = until
	}
	return hosts
}

func (c cluster) each(seed uint64, add func(*slowhost.Job)) {
	chance, busyUntil := rand.New(rand.NewPCG(seed, 19)), make([]int, c.hosts)
	for now := range c.jobs {
		user, time, input := chance.IntN(c.users), float64(now)/float64(c.jobs), 0
		size := max(2, c.largest>>chance.IntN(3))
		if c.inputs {
			input = int(4*time + float64(user)/float64(c.users))
		}
		job := slowhost.Job{
			Log: fmt.Sprint("job", now), Machine: "m", User: fmt.Sprint("user", user), Program: fmt.Sprint("program", user%7),
			Start: int64(epoch + jobSeconds*now), CoreHours: 100, Kind: uint64(user<<20 + size), Wanted: true,
		}
		var logs []float64
		for place, host := range c.allocate(chance, size, now, busyUntil) {
			noise := chance.NormFloat64()
			if c.heavyTails {
				noise /= math.Sqrt(chance.ExpFloat64())
			}
			own := imbalance(user, input+int(seed)<<4, place, size) + c.noise*noise
			if c.slowdown != nil {
				own += math.Log1p(c.slowdown(host, user, time))
			}
			logs, job.Places = append(logs, own), append(job.Places, slowhost.Place{Host: hostName(host), Outer: place == 0 || place == size-1})
		}
		sorted := slices.Sorted(slices.Values(logs))
		for i, own := range logs {
			job.Places[i].Longer = float32(own - slowhost.MedianWithout(sorted, own))
		}
		add(&job)
	}
}

func (c cluster) judge(seed uint64) *slowhost.Verdict {
	var jobs slowhost.Jobs
	c.each(seed, jobs.Add)
	return jobs.Judge()
}

func (c cluster) with(slowdown func(int, int, float64) float64) cluster {
	c.slowdown = slowdown
	return c
}

func names(hosts []slowhost.Host) []string {
	all := []string{}
	for _, h := range hosts {
		all = append(all, h.Name)
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return all
}

// clusters are the kinds that are tested.
func clusters() map[string]cluster {
	return map[string]cluster{
		"small":       {hosts: 16, jobs: 200, users: 4, largest: 8, noise: 0.01},
		"noisy":       {hosts: 100, jobs: 2000, users: 20, largest: 16, noise: 0.05},
		"heavy-tails": {hosts: 100, jobs: 2000, users: 20, largest: 16, noise: 0.02, heavyTails: true},
		"first-fit":   {hosts: 100, jobs: 2000, users: 20, largest: 16, noise: 0.02, firstFit: true, inputs: true},
		"pairs":       {hosts: 32, jobs: 1500, users: 12, largest: 2, noise: 0.02, firstFit: true},
	}
}
