package fold_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/internal/fold"
	"goipm/report/profile"
)

// rankWithPaths sends to 4 peers from one site, by way of so many paths of 3 callers. The later a path, the longer it took.
func rankWithPaths(paths, sizes int) *profile.Rank {
	r := newRank(1 + 3*paths)
	r.Callers = []profile.Caller{{}}
	for path := range paths {
		for frame := range 3 {
			r.Callers = append(r.Callers, profile.Caller{Site: len(r.Callers) + 1, Parent: (len(r.Callers) - 1) * min(frame, 1)})
		}
		for i := range 4 * sizes {
			send(r, 1, 1+i%4, 600<<(path%3)+i/4)
			e := &r.Entries[len(r.Entries)-1]
			e.Path, e.Time = len(r.Callers)-1, profile.Seconds(1+path)
		}
	}
	r.SumEntries()
	return r
}

// callsByPath knows a path of rankWithPaths by its number, and the calls without callers as -1.
func callsByPath(t *testing.T, r *profile.Rank) map[int]int64 {
	t.Helper()
	calls := map[int]int64{}
	for _, e := range r.Entries {
		path := -1
		if sites, cut := r.AppendPath(nil, e.Site, e.Path); len(sites) > 1 {
			inner := r.Sites[sites[1]].Address
			if path = int(inner-0x1000)/3 - 1; len(sites) != 4 || cut || r.Sites[sites[3]].Address != inner-2 {
				t.Fatalf("path %d has become %v", path, sites)
			}
		}
		calls[path] += e.Count
	}
	return calls
}

func TestTheShortestPathsGiveWayBeforeAnythingThatReportsHad(t *testing.T) {
	const paths = 3000
	r := rankWithPaths(paths, 1)
	for _, ranks := range []int{2, 65536} {
		limit := fold.RankLimit(0, ranks)
		folded := fold.Rank(r, limit)
		if size := len(text(folded)); size > limit || size < limit*8/10 {
			t.Errorf("%d ranks: got %d bytes of %d", ranks, size, limit)
		}
		if !cmp.Equal(summary(r).Sizes, summary(folded).Sizes) || !cmp.Equal(summary(r).Sites, summary(folded).Sites) || !slices.Equal(links(r), links(folded)) {
			t.Errorf("%d ranks: sizes, sites or traffic have changed", ranks)
		}
		calls := callsByPath(t, folded)
		kept := len(calls) - 1
		for path := paths - kept; path < paths; path++ {
			if calls[path] != 8 {
				t.Fatalf("%d ranks: of %d kept paths, path %d has %d calls", ranks, kept, path, calls[path])
			}
		}
		if len(folded.Warnings) > 0 || folded.MixedSizes != 0 || !summary(folded).Paths.Merged {
			t.Errorf("%d ranks: got the warnings %q and %v s of mixed sizes; want only a note on paths", ranks, folded.Warnings, folded.MixedSizes)
		}
	}
}

func TestPathsCostNoSizeItsExactness(t *testing.T) {
	bySize := func(r *profile.Rank) map[int64]int64 {
		calls := map[int64]int64{}
		for _, e := range r.Entries {
			calls[e.Size] += e.Count
		}
		return calls
	}
	r := rankWithPaths(200, 10)
	folded := fold.Rank(r, 100e3)
	if size := len(text(folded)); size > 100e3 || size < 80e3 || !cmp.Equal(bySize(r), bySize(folded)) || len(folded.Warnings) > 0 {
		t.Errorf("got %d bytes, %d of %d sizes, and the warnings %q", size, len(bySize(folded)), len(bySize(r)), folded.Warnings)
	}
}

func TestALateRankKeepsThePathThatItComputesBefore(t *testing.T) {
	r := rankWithPaths(1000, 1)
	r.Entries[0].Before = 1e4
	if calls := callsByPath(t, fold.Rank(r, 100e3)); calls[0] != 8 {
		t.Errorf("the path has %d calls, want 8", calls[0])
	}
}

func TestPathsOutlastTheSizesThatNoReportShows(t *testing.T) {
	r := rankWithPaths(50, 100)
	folded := fold.Rank(r, 100e3)
	if difference := cmp.Diff(callsByPath(t, r), callsByPath(t, folded)); difference != "" || len(text(folded)) > 100e3 {
		t.Errorf("got %d bytes\n%s", len(text(folded)), difference)
	}
}

func TestAFewDeepPathsGiveWayToo(t *testing.T) {
	r := newRank(100 * 101)
	r.Callers = []profile.Caller{{}}
	for site := 1; site <= 100; site++ {
		for frame := range 100 {
			r.Callers = append(r.Callers, profile.Caller{Site: 100 + len(r.Callers), Parent: (len(r.Callers) - 1) * min(frame, 1)})
		}
		send(r, site, 1, 8)
		r.Entries[site-1].Path = len(r.Callers) - 1
	}
	r.SumEntries()
	if folded := fold.Rank(r, 100e3); len(text(folded)) > 100e3 || len(summary(folded).Sites) != 100 || len(folded.Callers) < 500 {
		t.Errorf("got %d bytes, %d sites and %d callers", len(text(folded)), len(summary(folded).Sites), len(folded.Callers))
	}
}

func TestTheSitesOfManyPathsDoNotCrowdOutAFewSamples(t *testing.T) {
	r := rankWithPaths(3000, 1)
	r.Samples = &profile.Samples{Unasked: true}
	for site := 1; site <= 50; site++ {
		r.Samples.Stacks = append(r.Samples.Stacks, profile.Stack{Sites: []int{site, 1}, Count: 1, Time: 0.01})
	}
	if folded := fold.Rank(r, 100e3); len(text(folded)) > 100e3 || len(folded.Samples.Stacks) != 50 {
		t.Errorf("got %d bytes and %d of 50 stacks", len(text(folded)), len(folded.Samples.Stacks))
	}
}
