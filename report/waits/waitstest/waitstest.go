// Package waitstest runs small MPI programs on a simulated network, for tests.
// It gives the profile that goipm would have recorded, and the true waiting
// that an estimate from that profile should find.
package waitstest

import (
	"math/rand/v2"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// Network gives a message of n bytes the time Latency + n/Bandwidth, stretched
// by a random factor of up to 1 + Noise. The zero Network takes no time.
type Network struct {
	Latency          profile.Seconds
	Bandwidth, Noise float64
}

// EagerLimit is the largest message whose send does not wait for its receive.
const EagerLimit = 4096

// Program says what one rank does, by calling the methods of p.
type Program func(p *Process)

// Result is a simulated run.
type Result struct {
	Ranks []*profile.Rank
	Ideal profile.Seconds            // the runtime on a network that takes no time
	Wait  map[string]profile.Seconds // by function, summed over the ranks
}

// Summary reduces the ranks.
func (r *Result) Summary() *profile.Summary { return profiletest.Summarise(r.Ranks...) }

// Run simulates a program. It panics if the program deadlocks.
func Run(size int, network Network, program Program) *Result {
	result := &Result{Wait: map[string]profile.Seconds{}}
	for _, p := range simulate(size, Network{}, program, map[string]profile.Seconds{}) {
		result.Ideal = max(result.Ideal, p.now)
	}
	for _, p := range simulate(size, network, program, result.Wait) {
		result.Ranks = append(result.Ranks, p.profile())
	}
	return result
}

// world is what the ranks of one simulation share.
type world struct {
	network     Network
	noise       *rand.Rand
	size        int
	channels    map[[2]int][]*meeting // by sender and receiver
	collectives []*meeting
	waited      map[string]profile.Seconds
	posts       int
}

// meeting is a message or a collective, which can begin when all its parties have come.
type meeting struct {
	absent     int
	last, cost profile.Seconds
}

func (w *world) meeting(list *[]*meeting, index, parties int, bytes int64) *meeting {
	if index == len(*list) {
		m := &meeting{absent: parties}
		if w.network.Bandwidth > 0 {
			m.cost = (w.network.Latency + profile.Seconds(float64(bytes)/w.network.Bandwidth)) * profile.Seconds(1+w.network.Noise*w.noise.Float64())
		}
		*list = append(*list, m)
	}
	return (*list)[index]
}

func simulate(size int, network Network, program Program, waited map[string]profile.Seconds) []*Process {
	w := &world{network: network, noise: rand.New(rand.NewPCG(1, 2)), size: size, channels: map[[2]int][]*meeting{}, waited: waited}
	processes := make([]*Process, size)
	for rank := range processes {
		processes[rank] = start(w, rank, program)
	}
	for running := size; running > 0; {
		posts, before := w.posts, running
		running = 0
		for _, p := range processes {
			if _, blocked := p.resume(); blocked {
				running++
			}
		}
		if running == before && w.posts == posts {
			panic("waitstest: the program deadlocks")
		}
	}
	return processes
}
