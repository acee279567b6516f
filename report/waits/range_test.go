package waits_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/waits"
	sim "goipm/report/waits/waitstest"
)

// randomProgram strings together a few phases of the usual patterns, each with its own sites, sizes and kind of computing.
func randomProgram(random *rand.Rand) sim.Program {
	var phases []func(p *sim.Process, i int)
	for phase := range 1 + random.IntN(3) {
		line, bytes, mean := 10*phase, int64(1)<<random.IntN(25), math.Pow(10, -6+4*random.Float64())
		skew, jitter, inStep := random.Float64()*float64(random.IntN(2)), random.Float64()*float64(random.IntN(2)), float64(random.IntN(2))
		compute := func(p *sim.Process, i int) {
			p.Compute(mean * (1 + skew*float64((p.Rank+phase)%p.Size) + jitter*p.Random.Float64() + inStep*float64(i%3)))
		}
		phases = append(phases, []func(p *sim.Process, i int){
			func(p *sim.Process, i int) { compute(p, i); p.Allreduce(line, bytes) },
			func(p *sim.Process, i int) { compute(p, i); p.Sendrecv(line, p.Next(), p.Previous(), bytes) },
			func(p *sim.Process, i int) {
				compute(p, i)
				p.Waitall(line, p.Irecv(line+1, p.Previous(), bytes), p.Isend(line+2, p.Next(), bytes))
			},
			func(p *sim.Process, i int) { // a sweep
				if p.Rank > 0 {
					p.Recv(line, p.Previous(), bytes)
				}
				if compute(p, i); p.Next() > 0 {
					p.Send(line+1, p.Next(), bytes)
				}
			},
		}[random.IntN(4)])
	}
	return sim.Steps(30, func(p *sim.Process, i int) {
		for _, phase := range phases {
			phase(p, i)
		}
	})
}

// The range takes the transfers of the busiest rank to be on the critical path. In a few sweeps they are not.
func TestRangeHoldsTheTruthOfNearlyAllRandomPrograms(t *testing.T) {
	const programs = 300
	var outside, distance float64
	for seed := range uint64(programs) {
		random := rand.New(rand.NewPCG(seed, 14))
		ranks := 2 + random.IntN(3)*random.IntN(12)
		run := sim.Run(ranks, sim.Memory(), randomProgram(random))
		s := run.Summary()
		got, want := pop.Compute(s, waits.Estimate(s).Ideal), pop.Compute(s, profile.Measured(float64(run.Ideal)))
		estimate, truth := got.Additive[pop.Serialisation], want.Additive[pop.Serialisation].Number
		least, most := estimate.Range()
		if truth > most+0.01 || truth < least-0.03 {
			t.Errorf("seed %d, %d ranks: got %.3f to %.3f, and it is %.3f", seed, ranks, least, most, truth)
		} else if truth < least-0.01 {
			outside++
		}
		distance += math.Abs(estimate.Number - truth)
	}
	wantNear(t, "share outside the range", outside/programs, 0, 0.01)
	wantNear(t, "mean error", distance/programs, 0, 0.02)
}

func TestWaitingForAChainOfTransfersIsNoSerialisation(t *testing.T) {
	s := sim.Run(20, sim.Memory(), sim.Steps(20, func(p *sim.Process, _ int) {
		p.Compute(20 * ms)
		if p.Rank > 0 {
			p.Recv(1, p.Previous(), 8<<20)
		}
		if p.Next() > 0 {
			p.Send(2, p.Next(), 8<<20)
		}
		p.Allreduce(3, 8)
	})).Summary()
	ideal := waits.Estimate(s).Ideal
	wantWithin(t, "Ti", ideal, 400*ms)
	wantNear(t, "Ti", ideal.Number, 400*ms, 0.1*float64(s.Wall()))
}

func TestPollsBetweenPiecesOfWorkKeepTheirTime(t *testing.T) {
	// Both ranks poll all the time, so neither waits for the other's computing.
	ranks := []*profile.Rank{profiletest.Rank(0, 2, 1), profiletest.Rank(1, 2, 1)}
	for _, r := range ranks {
		site := profiletest.Site(r, "update", 7)
		profiletest.Record(r,
			profile.Entry{Call: "MPI_Testany", Site: site, Peer: profile.NoPeer, Flow: profile.FindsNothing, Count: 1e6, Time: 0.9, Min: 0.8e-6, Max: 5e-6, Before: 0.09},
			profile.Entry{Call: "MPI_Testany", Site: site, Peer: 1 - r.Rank, Flow: profile.AwaitsReceive, Size: 8192, Count: 1000, Time: 0.005, Min: 3e-6, Max: 9e-6})
	}
	wantNear(t, "Ti", waits.Estimate(profiletest.Summarise(ranks...)).Ideal.Number, 0.995, 0.02)
}

func TestCompletingManyMessagesAtOnceIsNoWaiting(t *testing.T) {
	run := sim.Run(2, sim.Network{Latency: 1e-3, Bandwidth: 5e9}, sim.Steps(20, func(p *sim.Process, _ int) {
		p.Compute(2 * ms)
		var requests []sim.Request
		for range 500 {
			requests = append(requests, p.Irecv(1, p.Previous(), 8), p.Isend(2, p.Next(), 8))
		}
		p.Waitall(3, requests...)
	}))
	split := waits.Estimate(run.Summary())
	wantNear(t, "certain waiting", float64(split.Total().LeastWait), 0, 0)
}

func TestAPipelineOnBusyCPUsIsStillLikelyWaiting(t *testing.T) {
	run := sim.Run(2, sim.Memory(), sim.Pipeline(20*ms, 8))
	for _, r := range run.Ranks {
		r.Queued, r.User = r.Wall/2, r.Wall/2
		for i := range r.Entries {
			r.Entries[i].Min = 1e-7 // once, the message was there when the rank had its CPU back
		}
	}
	wantNear(t, "Ti", waits.Estimate(run.Summary()).Ideal.Number, float64(run.Ideal), 20*ms)
}
