package pop_test

import (
	"math"
	"testing"

	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func parallel(r *profile.Rank, function string, line int, wall profile.Seconds, useful ...profile.Seconds) profile.Parallel {
	region := profile.Parallel{Site: profiletest.Site(r, function, line), Entries: 1, Wall: wall}
	for _, time := range useful {
		region.Threads = append(region.Threads, profile.ThreadTimes{Entries: 1, Useful: time, ImplicitBarrier: wall - time})
	}
	return region
}

func regionsOf(ranks ...*profile.Rank) []pop.ParallelRegion {
	var s profile.Summary
	for _, r := range ranks {
		var one profile.Summary
		one.Add(r)
		s.Merge(&one)
	}
	return pop.ParallelRegions(&s, pop.Compute(&s, profile.Value{}))
}

type wantedRegion struct {
	name                    string
	efficiency, share, loss float64
}

func wantRegions(t *testing.T, got []pop.ParallelRegion, want ...wantedRegion) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d regions, want %d", len(got), len(want))
	}
	for i, w := range want {
		g := wantedRegion{got[i].Name, got[i].Efficiency.Number, got[i].Share.Number, got[i].Loss.Number}
		if g.name != w.name || !(math.Abs(g.efficiency-w.efficiency)+math.Abs(g.share-w.share)+math.Abs(g.loss-w.loss) < 1e-9) {
			t.Errorf("region %d: got %+v, want %+v", i, g, w)
		}
	}
}

func TestASmallTeamIsChargedForTheThreadsItLeavesOut(t *testing.T) {
	wide, narrow := profiletest.Rank(0, 2, 10), profiletest.Rank(1, 2, 10)
	wide.OpenMP = &profile.OpenMP{Threads: 4, Regions: []profile.Parallel{
		parallel(wide, "solve._omp_fn.0", 10, 4, 4, 4, 4, 2), parallel(wide, "pack._omp_fn.1", 20, 3, 3, 3),
	}}
	narrow.OpenMP = &profile.OpenMP{Threads: 2, Regions: []profile.Parallel{parallel(narrow, "pack._omp_fn.1", 20, 3, 3, 3)}}
	// Of 60 core seconds, pack loses 2 threads for 3 s on one rank, and solve 1 thread for 2 s.
	wantRegions(t, regionsOf(wide, narrow),
		wantedRegion{"pack app.c:20", 12.0 / 18, 0.75, 6.0 / 60}, wantedRegion{"solve app.c:10", 14.0 / 16, 0.25, 2.0 / 60})
}

func TestCopiesOfOneRegionAreShownAsOne(t *testing.T) {
	r := profiletest.Rank(0, 1, 10)
	r.OpenMP = &profile.OpenMP{Threads: 2, Regions: []profile.Parallel{
		parallel(r, ".omp_outlined.", 10, 4, 4, 2), parallel(r, ".omp_outlined..3", 10, 4, 2, 4),
	}}
	r.Sites[2].Address++
	wantRegions(t, regionsOf(r), wantedRegion{"app.c:10", 0.75, 1, 0.2})
}

func TestRegionsHaveNoShareWhereThreadsRanUnseen(t *testing.T) {
	r := profiletest.Rank(0, 1, 10)
	r.OpenMP = &profile.OpenMP{Threads: 2, Regions: []profile.Parallel{parallel(r, "solve", 10, 4, 4, 2)}}
	r.Unseen = "threads of its own"
	if got := regionsOf(r)[0]; got.Share.Known || got.Loss.Known || got.Efficiency.Reason != r.Unseen || got.Useful != 6 {
		t.Errorf("got %+v", got)
	}
}
