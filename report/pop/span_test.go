package pop_test

import (
	"math"
	"testing"

	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func expectSpan(t *testing.T, e pop.Efficiencies, estimate bool, want map[pop.Key]float64) {
	t.Helper()
	for key, number := range want {
		if got := e.Multiplicative[key]; !got.Known || math.Abs(got.Number-number) > 1e-6 || got.Estimate != estimate {
			t.Errorf("%s: got %+v, want %v", key, got, number)
		}
	}
}

func TestASpansLoadBalanceIsThatOfEachRanksSum(t *testing.T) {
	// For 4 s rank 0 works alone. Then the two take turns of a second.
	s := profiletest.WorkingJob(2, 8, func(rank int, at profile.Seconds) float64 {
		if at < 4 {
			return float64(1 - rank)
		}
		return float64((int(at) + rank) % 2)
	})
	expectSpan(t, pop.OfSpan(s, profile.Span{To: 4}), false, map[pop.Key]float64{pop.Parallel: 0.5, pop.LoadBalance: 0.5, pop.Communication: 1})
	expectSpan(t, pop.OfSpan(s, profile.Span{From: 4, To: 8}), false, map[pop.Key]float64{pop.Parallel: 0.5, pop.LoadBalance: 1, pop.Communication: 0.5})
	expectSpan(t, pop.OfSpan(s, profile.Span{From: 1.01, To: 1.1}), true, map[pop.Key]float64{pop.Parallel: 0.5})
	for _, scrap := range []profile.Span{{From: 1.01, To: 1.02}, {From: 7.999, To: 8}} {
		if got := pop.OfSpan(s, scrap).Additive[pop.Parallel]; got.Known || got.Reason == "" {
			t.Errorf("%v has the efficiency %+v of its neighbours", scrap, got)
		}
	}
}

func TestTheSpanOfAWholeHybridRunHasItsEfficiencies(t *testing.T) {
	s := &profile.Summary{}
	for rank, wall := range []profile.Seconds{10, 7} { // the second ends early, and has more threads
		r := profiletest.Working(rank, 2, wall, func(profile.Seconds) float64 { return 0.8 })
		r.OpenMP = &profile.OpenMP{Threads: 2 + 2*rank, Regions: []profile.Parallel{{Wall: wall / 2, Threads: []profile.ThreadTimes{{Useful: 0.75 * wall}}}}}
		profiletest.OverTime(r, 0.25, func(span profile.Span) profile.Interval {
			return profile.Interval{Collective: 0.2 * span.Length(), Parallel: span.Length() / 2, Useful: 0.75 * span.Length()}
		})
		s.Add(r)
	}
	want := map[pop.Key]float64{pop.Parallel: 1.05 * 17 / 60}
	for key, value := range pop.Compute(s, profile.Value{}).Multiplicative {
		if value.Known && key != pop.Parallel {
			want[key] = value.Number
		}
	}
	expectSpan(t, pop.OfSpan(s, s.Focus()), false, want)
}

func TestASpanOfAnOldLogIsNotMeasured(t *testing.T) {
	s, _ := profiletest.StencilJob(2)
	if got := pop.OfSpan(s, profile.Span{To: 5}).Additive[pop.Parallel]; got.Known || got.Reason != s.IntervalsAbsent() {
		t.Errorf("got %+v", got)
	}
}
