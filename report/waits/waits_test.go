package waits_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/waits"
	sim "goipm/report/waits/waitstest"
)

const ms = sim.Millisecond

type scenario struct {
	name    string
	ranks   int
	program sim.Program
}

func exchange(setup float64, milliseconds func(*sim.Process, int) float64) sim.Program {
	return sim.Steps(50, func(p *sim.Process, i int) {
		if i == 0 {
			p.Compute(setup)
		}
		p.Compute(milliseconds(p, i) * ms)
		p.Sendrecv(1, p.Next(), p.Previous(), 64<<20)
	})
}

func byRank(p *sim.Process, _ int) float64 { return 20 * float64(p.Rank+1) }

func jitter(mean, width float64) func(*sim.Process, int) float64 {
	return func(p *sim.Process, _ int) float64 { return mean + width*(p.Random.Float64()-0.5) }
}

func scenarios() []scenario {
	alternating := func(p *sim.Process, i int) float64 { return sim.Alternating(p, i) * ms }
	return []scenario{
		{"balanced", 2, sim.Synchronised(sim.Always(40))},
		{"imbalance", 4, sim.Synchronised(byRank)},
		{"alternating", 2, sim.Synchronised(sim.Alternating)},
		{"one slow rank in turn", 24, sim.Synchronised(sim.Alternating)},
		{"jitter on many ranks", 100, sim.Synchronised(jitter(10, 8))},
		{"jitter of microseconds", 4, sim.Synchronised(jitter(0.02, 0.02))},
		{"pipeline", 2, sim.Pipeline(20*ms, 8)},
		{"long pipeline", 8, sim.Pipeline(20*ms, 8)},
		{"pipeline of microseconds", 2, sim.Pipeline(10e-6, 8)},
		{"pipeline of large messages", 2, sim.Pipeline(20*ms, 64<<20)},
		{"late receiver", 2, sim.LateReceiver()},
		{"transfer", 2, exchange(0, jitter(10, 0.2))},
		{"transfer after a long set-up", 2, exchange(0.2, jitter(10, 0.2))},
		{"transfer and imbalance", 2, exchange(0, byRank)},
		{"transfer and alternating", 2, exchange(0, sim.Alternating)},
		{"halo of large messages", 8, sim.Halo(50, 16<<20, jitter(2*ms, 0.05*ms))},
		{"halo of small messages", 8, sim.Halo(2000, 8, sim.Always(0.5e-6))},
		{"lateness shows in a later call", 2, sim.Halo(50, 16<<20, alternating)},
		{"one site for both directions", 2, sim.Steps(50, func(p *sim.Process, i int) {
			p.Compute(jitter(20, 0.4)(p, i) * ms)
			p.Sendrecv(1, p.Next(), p.Previous(), 64<<20)
			p.Sendrecv(1, p.Previous(), p.Next(), 64<<20)
		})},
		{"ranks at the edge skip a call", 40, sim.Steps(20, func(p *sim.Process, i int) {
			var requests []sim.Request
			p.Compute(jitter(5, 0.1)(p, i) * ms)
			if p.Rank > 0 {
				requests = append(requests, p.Irecv(1, p.Previous(), 16<<20), p.Isend(2, p.Previous(), 16<<20))
			}
			if p.Next() > 0 {
				requests = append(requests, p.Irecv(3, p.Next(), 16<<20), p.Isend(4, p.Next(), 16<<20))
			}
			p.Waitall(5, requests...)
		})},
		{"master and workers", 5, sim.Steps(20, func(p *sim.Process, i int) {
			if p.Rank > 0 {
				p.Recv(1, 0, 64)
				p.Compute(jitter(10, 10)(p, i) * ms)
				p.Send(2, 0, 1<<20)
				return
			}
			p.Compute(4 * ms)
			for worker := 1; worker < p.Size; worker++ {
				p.Send(3, worker, 64)
			}
			for worker := 1; worker < p.Size; worker++ {
				p.Recv(4, worker, 1<<20)
			}
		})},
		{"wavefront", 8, sim.Steps(10, func(p *sim.Process, _ int) {
			for range 8 {
				if p.Rank > 0 {
					p.Recv(1, p.Previous(), 800)
				}
				p.Compute(ms)
				if p.Next() > 0 {
					p.Send(2, p.Next(), 800)
				}
			}
			p.Allreduce(3, 8)
		})},
		{"phases with different slow ranks", 2, sim.Steps(20, func(p *sim.Process, _ int) {
			p.Compute(float64(1+p.Rank) * 10 * ms)
			p.Allreduce(1, 32<<20)
			p.Compute(float64(2-p.Rank) * 10 * ms)
			p.Allreduce(2, 32<<20)
		})},
		{"slow first call", 4, func(p *sim.Process) {
			p.Stall(10, 0.5)
			sim.Synchronised(jitter(10, 0.1))(p)
		}},
		{"two ranks exchange while a third waits", 3, sim.Steps(20, func(p *sim.Process, _ int) {
			p.Compute((10 + 0.1*float64(p.Rank)) * ms)
			if p.Rank < 2 {
				p.Sendrecv(1, 1-p.Rank, 1-p.Rank, 64<<20)
			}
			p.Allreduce(2, 8)
		})},
	}
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %.4g, want %.4g within %.2g", what, got, want, tolerance)
	}
}

func wantWithin(t *testing.T, what string, got profile.Value, want float64) {
	t.Helper()
	if least, most := got.Range(); want < least-0.01 || want > most+0.01 {
		t.Errorf("%s: got %.3f to %.3f, and it is %.3f", what, least, most, want)
	}
}

func TestEstimateMatchesTheSimulatedTruth(t *testing.T) {
	for _, c := range scenarios() {
		t.Run(c.name, func(t *testing.T) {
			run := sim.Run(c.ranks, sim.Memory(), c.program)
			s := run.Summary()
			split := waits.Estimate(s)
			if !split.Ideal.Known || !split.Ideal.Estimate {
				t.Fatalf("got %+v, want an estimate", split.Ideal)
			}
			got, want := pop.Compute(s, split.Ideal), pop.Compute(s, profile.Measured(float64(run.Ideal)))
			for _, key := range []pop.Key{pop.Serialisation, pop.Transfer} {
				wantNear(t, string(key), got.Additive[key].Number, want.Additive[key].Number, 0.07)
				wantWithin(t, string(key), got.Multiplicative[key], want.Multiplicative[key].Number)
			}
			waited, coreTime := map[string]profile.Seconds{}, float64(s.Wall())*float64(c.ranks)
			for key, site := range split.Sites {
				waited[key.Call] += site.Wait
				wantNear(t, "time of "+key.Call, float64(site.Wait+site.Transfer), s.Sites[key].Time.Sum, 1e-9)
			}
			for call, want := range run.Wait {
				wantNear(t, "waiting in "+call, float64(waited[call])/coreTime, float64(want)/coreTime, 0.1)
			}
		})
	}
}

func TestLatencyOfASlowNetworkIsNotWaiting(t *testing.T) {
	run := sim.Run(2, sim.Network{Latency: 80e-6, Bandwidth: 100e6, Noise: 0.3}, sim.Steps(200, func(p *sim.Process, _ int) {
		p.Compute(ms)
		p.Send(1, p.Next(), 4000)
		p.Recv(2, p.Previous(), 4000)
	}))
	run.Ranks[1].Host = "other"
	wantNear(t, "Ti", waits.Estimate(run.Summary()).Ideal.Number, 200*ms, 2*ms)
}

func TestPollingLoopIsWaiting(t *testing.T) {
	split := waits.Estimate(sim.Run(2, sim.Memory(), sim.PollingPipeline()).Summary())
	site := split.Sites[split.ByTime()[0]]
	wantNear(t, "share of MPI_Test that waited for the sender", float64(site.LateSender/(site.Wait+site.Transfer)), 1, 0.01)
}

func TestWaitingHasItsStateAndItsCause(t *testing.T) {
	// Rank 5 is slow. In a chain, ranks 6 and 7 are late only because they wait for it.
	slow := func(p *sim.Process) { p.Compute(ms + 10*ms*float64(p.Rank/5*(1-p.Rank/6))) }
	for name, c := range map[string]struct {
		step  func(*sim.Process, int)
		state func(waits.States) profile.Seconds
	}{
		"late sender": {func(p *sim.Process, _ int) {
			if p.Rank > 5 {
				p.Recv(1, p.Previous(), 8)
			}
			if slow(p); p.Rank == 5 || p.Rank == 6 {
				p.Send(2, p.Next(), 8)
			}
		}, func(s waits.States) profile.Seconds { return s.LateSender }},
		"late receiver": {func(p *sim.Process, _ int) {
			if slow(p); p.Rank == 4 {
				p.Send(1, 5, 1<<20)
			} else if p.Rank == 5 {
				p.Recv(2, 4, 1<<20)
			}
		}, func(s waits.States) profile.Seconds { return s.LateReceiver }},
		"collective": {func(p *sim.Process, _ int) {
			slow(p)
			p.Allreduce(1, 8)
		}, func(s waits.States) profile.Seconds { return s.AtCollective }},
	} {
		split := waits.Estimate(sim.Run(8, sim.Memory(), sim.Steps(20, c.step)).Summary())
		site := split.Sites[split.ByTime()[0]]
		wantNear(t, name, float64(c.state(site.States)/(site.Wait+site.Transfer)), 1, 0.1)
		if got := site.Cause.String(); got != "5" {
			t.Errorf("%s: caused by %q, want 5", name, got)
		}
	}
}

func TestModelRecoversTheNetworkAndNamesTheSiteThatFallsShort(t *testing.T) {
	s := sim.Run(2, sim.Network{Latency: 2e-6, Bandwidth: 4e9}, sim.Steps(10, func(p *sim.Process, _ int) {
		for bytes := int64(8); bytes <= 8<<20; bytes *= 4 {
			p.Sendrecv(1, p.Next(), p.Next(), bytes)
		}
		p.Compute(float64(p.Rank) * ms)
		p.Sendrecv(2, p.Next(), p.Next(), 1<<20)
	})).Summary()
	split := waits.Estimate(s)
	model := split.Models[0]
	wantNear(t, "s", model.Latency.Number, 2e-6, 0.05e-6)
	wantNear(t, "bandwidth", model.Bandwidth().Number, 4e9, 0.05e9)
	worst := split.Shortfalls[0]
	if got := s.Describe(worst.Site); got != "main app.c:2" {
		t.Errorf("furthest short: %s", got)
	}
	wantNear(t, "seconds short", float64(worst.Lost()), 10*ms, 0.2*ms)
	largest := split.Sizes[len(split.Sizes)-1]
	wantNear(t, "modelled time of 20 times 8 MiB", float64(largest.Modelled), 20*(2e-6+(8<<20)/4e9), 0.5*ms)
}

func TestOneSizeRevealsOnlyHalfOfTheModel(t *testing.T) {
	small := waits.Estimate(sim.Run(2, sim.Memory(), sim.Synchronised(byRank)).Summary()).Models[0]
	large := waits.Estimate(sim.Run(2, sim.Memory(), exchange(0, byRank)).Summary()).Models[0]
	medium := waits.Estimate(sim.Run(2, sim.Memory(), sim.Steps(20, func(p *sim.Process, i int) { p.Allreduce(1, 8<<(i%10)) })).Summary()).Models[0]
	got := []bool{small.Latency.Known, small.Bandwidth().Known, large.Latency.Known, large.Bandwidth().Known, medium.Bandwidth().Known}
	if diff := cmp.Diff([]bool{true, false, false, true, false}, got); diff != "" {
		t.Error(diff)
	}
}

// asIPM removes what IPM does not record.
func asIPM(run *sim.Result) {
	for _, r := range run.Ranks {
		r.Job.Format = 0
		for i := range r.Entries {
			e := &r.Entries[i]
			e.Site, e.Before, e.BeforeSquares, e.BeforeMin, e.BeforeMax = 0, 0, 0, 0, 0
		}
	}
}

func TestLogOfIPMIsDividedWhereItIsPlain(t *testing.T) {
	run := sim.Run(2, sim.Memory(), sim.Synchronised(sim.Alternating))
	asIPM(run)
	wantNear(t, "Ti", waits.Estimate(run.Summary()).Ideal.Number, float64(run.Ideal), 5*ms)
}

func TestWhatCannotBeKnownIsNotMeasured(t *testing.T) {
	for reason, spoil := range map[string]func(*sim.Result){
		"IPM's logs lack": asIPM,
		"IPM_LOG=full":    func(r *sim.Result) { r.Ranks[0].Entries, r.Ranks[1].Entries = nil, nil },
		"only some":       func(r *sim.Result) { r.Ranks[1].Entries = nil },
		"missing":         func(r *sim.Result) { r.Ranks = r.Ranks[:1] },
		"ended while":     func(r *sim.Result) { r.Ranks[0].Pending = []profile.Pending{{Call: "MPI_Recv", For: 1}} },
		"not use MPI":     func(r *sim.Result) { r.Ranks[0].Job.NoMPI = true },
	} {
		run := sim.Run(2, sim.Memory(), exchange(0, sim.Alternating))
		spoil(run)
		if got := waits.Estimate(run.Summary()).Ideal; got.Known || !strings.Contains(got.Reason, reason) {
			t.Errorf("got %+v, want no value and %q", got, reason)
		}
	}
}

func TestReplayIsUsedOnlyIfItCoveredTheRun(t *testing.T) {
	s := sim.Run(2, sim.Memory(), sim.Pipeline(20*ms, 8)).Summary()
	estimate := waits.Estimate(s)
	key := estimate.ByTime()[0]
	replay := &profile.Replay{Sites: map[profile.SiteCall]profile.WaitStates{
		key: {LateSender: 0.5, Transfer: 0.25, Cause: map[int]profile.Seconds{0: 0.05, 1: 0.45}},
	}}
	if diff := cmp.Diff(estimate, waits.Replayed(s, replay, estimate)); diff != "" {
		t.Errorf("a replay that was cut short was used:\n%s", diff)
	}
	replay.Ideal = profile.Measured(0.7)
	got := waits.Replayed(s, replay, estimate)
	want := waits.SiteSplit{Wait: 0.5, LeastWait: 0.5, MostWait: 0.5, Transfer: 0.25, States: waits.States{LateSender: 0.5}, Cause: profile.RanksOf(1), Blame: map[int]profile.Seconds{0: 0.05, 1: 0.45}}
	if diff := cmp.Diff(want, got.Sites[key]); diff != "" || got.Ideal != replay.Ideal {
		t.Errorf("Ti %+v\n%s", got.Ideal, diff)
	}
}

func TestRankOffItsCPUInsideACallIsNotWaitingForAnother(t *testing.T) {
	// Every other call lasts 4 ms longer on both ranks, though they compute in step.
	run := sim.Run(2, sim.Memory(), sim.Steps(50, func(p *sim.Process, _ int) {
		p.Compute(5 * ms)
		p.Allreduce(1, 8)
		p.Compute(5 * ms)
		p.Stall(1, 4*ms)
	}))
	for _, r := range run.Ranks {
		r.Queued, r.User, r.Preemptions = r.Wall/2, r.Wall/2, 100
	}
	wantNear(t, "Ti", waits.Estimate(run.Summary()).Ideal.Number, 500*ms, 5*ms)
}
