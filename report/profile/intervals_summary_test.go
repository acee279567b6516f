package profile_test

import (
	"bytes"
	"encoding/gob"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// erratic returns ranks of unequal length and width. Their times are multiples of 1/64, so that sums are exact in any order.
func erratic(random *rand.Rand, size int) []*profile.Rank {
	ranks := make([]*profile.Rank, size)
	for rank := range ranks {
		width := profile.Seconds(int(1) << random.IntN(3))
		ranks[rank] = profiletest.Rank(rank, size, profile.Seconds(1+random.IntN(50)))
		profiletest.OverTime(ranks[rank], width, func(span profile.Span) profile.Interval {
			return profile.Interval{Collective: span.Length() * profile.Seconds(random.IntN(65)) / 64, Sent: random.Int64N(100), Memory: random.Int64N(4) << 20}
		})
	}
	return ranks
}

func sentUp(t *testing.T, s *profile.Summary) *profile.Summary {
	t.Helper()
	var wire bytes.Buffer
	received := &profile.Summary{}
	if err := gob.NewEncoder(&wire).Encode(s); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&wire).Decode(received); err != nil {
		t.Fatal(err)
	}
	return received
}

// workIn is a rank's time outside MPI in a span whose ends are edges.
func workIn(r *profile.Rank, span profile.Span) (work float64) {
	for i, did := range r.Intervals.List {
		if from := profile.Seconds(i) * r.Intervals.Width; from >= span.From && from < span.To {
			work += float64(min(r.Intervals.Width, r.Wall-from) - did.MPI())
		}
	}
	return work
}

func TestIntervalsDoNotDependOnTheOrderOfMerging(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, size := range []int{3, profile.MaxSeries, profile.MaxSeries + 1, 700} {
		ranks := erratic(random, size)
		want := profiletest.Summarise(ranks...).Intervals
		random.Shuffle(size, func(i, j int) { ranks[i], ranks[j] = ranks[j], ranks[i] })
		var merged func([]*profile.Rank) *profile.Summary
		merged = func(some []*profile.Rank) *profile.Summary {
			if len(some) < 3 || len(some) < 200 && random.IntN(3) == 0 {
				return profiletest.Summarise(some...)
			}
			middle := 1 + random.IntN(len(some)-1)
			s := merged(some[:middle])
			s.Merge(sentUp(t, merged(some[middle:])))
			return s
		}
		got := merged(ranks).Intervals
		if !reflect.DeepEqual(got.Totals(), want.Totals()) || !reflect.DeepEqual(got.Map(size), want.Map(size)) || !reflect.DeepEqual(got.Series, want.Series) {
			t.Errorf("%d ranks: merging in another order gives other intervals", size)
		}
		if len(got.Series) > profile.MaxSeries || len(got.Map(size)) > profile.MaxMapRows || got.Whole() != (size <= profile.MaxSeries) {
			t.Errorf("%d ranks: got %d series and %d rows", size, len(got.Series), len(got.Map(size)))
		}
	}
}

func TestEverySpanHasItsSumAndABoundOnItsBusiestRank(t *testing.T) {
	for _, size := range []int{5, 600} {
		ranks := erratic(rand.New(rand.NewPCG(7, 8)), size)
		intervals := profiletest.Summarise(ranks...).Intervals
		for first, total := range intervals.Totals() {
			for last := first; last < intervals.Len(); last++ {
				span, want := profile.Span{From: total.From, To: intervals.Span(last).To}, profile.Stat{}
				for _, r := range ranks {
					want.Add(r.Rank, workIn(r, span))
				}
				got := intervals.Over(span)
				least, most := got.Busiest.Range()
				if float64(got.Work) != want.Sum || least > want.Max || most < want.Max || got.Busiest.Estimate && size == 5 || got.Doubt != 0 {
					t.Fatalf("%d ranks, %v: got %+v, want %+v", size, span, got, want)
				}
				if first == last && (total.Spread.Max != want.Max || total.Spread.MaxRank != want.MaxRank) {
					t.Fatalf("%d ranks, %v: got %+v, want %+v", size, span, total.Spread, want)
				}
			}
		}
	}
}

func TestRanksThatStandOutOfALargeJobKeepTheirSeries(t *testing.T) {
	const size, setsUp, drifts, stalls, leaks = 2000, 1501, 777, 1999, 1234
	s := &profile.Summary{}
	random := rand.New(rand.NewPCG(1, 1))
	for rank := range size {
		r := profiletest.Rank(rank, size, 64)
		profiletest.OverTime(r, 1, func(span profile.Span) profile.Interval {
			work, memory := 0.5+profile.Seconds(random.Float64())/10, int64(1<<30+rank)
			switch {
			case rank == setsUp && span.From < 2, rank == stalls && int(span.From)%20 == 10:
				work = 1
			case rank == drifts:
				work += (span.From - 32) / 200
			case rank == leaks:
				memory = int64(span.To) << 20
			}
			return profile.Interval{Collective: 1 - work, Memory: memory}
		})
		s.Add(r)
	}
	for _, rank := range []int{setsUp, drifts, stalls, leaks} {
		if s.Intervals.Of(rank) == nil {
			t.Errorf("rank %d has no series", rank)
		}
	}
	rows := s.Intervals.Map(size)
	if last := rows[len(rows)-1]; last.Last != stalls || last.Work[10].MaxRank != stalls || last.Work[10].Max != 1 || last.Work[10].Mean() > 0.7 {
		t.Errorf("the map's last row is of ranks %d to %d, and has %+v at the stall", last.First, last.Last, last.Work[10])
	}
	if got := s.Intervals.Over(profile.Span{To: 2}); got.Busiest != profile.Measured(2) || got.BusiestRank != setsUp {
		t.Errorf("the busiest in the set-up is rank %d with %+v", got.BusiestRank, got.Busiest)
	}
}

func TestASpanThatEndsWithAPhaseTakesNothingFromTheNext(t *testing.T) {
	const change = 4.25 // inside an interval of a second
	r := profiletest.Rank(0, 1, 10)
	profiletest.OverTime(r, 1, func(span profile.Span) profile.Interval {
		return profile.Interval{Collective: min(max(change-span.From, 0), 1)}
	})
	series := profiletest.Summarise(r).Intervals.Of(0)
	for span, want := range map[profile.Span]float64{{To: change}: 0, {From: change, To: 99}: 5.75, {From: 4.1, To: 4.5}: 0.25, {From: 20, To: 30}: 0} {
		if got := series.WorkOver(span); math.Abs(float64(got)-want) > 1e-9 {
			t.Errorf("%v: got %v, want %v", span, got, want)
		}
	}
}

func TestIntervalsThatAreNotThoseOfEveryRankAreAbsent(t *testing.T) {
	for want, change := range map[string]func(*profile.Rank){
		"": func(*profile.Rank) {},
		"the log has no profile over time for 1 rank": func(r *profile.Rank) { r.Intervals.Width = profile.Seconds(math.NaN()) },
		"the ranks' intervals do not line up":         func(r *profile.Rank) { r.Intervals.Width *= 3 },
		"the intervals module failed on rank 1":       func(r *profile.Rank) { r.Failed = []string{profile.ModuleIntervals} },
	} {
		half := func(profile.Seconds) float64 { return 0.5 }
		r := profiletest.Working(1, 2, 10, half)
		change(r)
		if got := profiletest.Summarise(profiletest.Working(0, 2, 10, half), r).IntervalsAbsent(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
