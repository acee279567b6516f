package profile_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// branching returns a rank that makes n calls, each along a random path of 12 frames.
func branching(number, n int) *profile.Rank {
	r, random := profiletest.Rank(number, 4, 1e6), rand.New(rand.NewPCG(1, uint64(number)))
	r.Callers = []profile.Caller{{}}
	sites := []int{profiletest.Site(r, "a", 1), profiletest.Site(r, "b", 2), profiletest.Site(r, "c", 3)}
	for range n {
		path := 0
		for range 11 {
			r.Callers, path = append(r.Callers, profile.Caller{Site: sites[random.IntN(3)], Parent: path}), len(r.Callers)
		}
		r.Entries = append(r.Entries, profile.Entry{Call: "MPI_Bcast", Site: sites[0], Path: path, Flow: profile.Contributes, Count: 2, Size: 4, Bytes: 8, Time: 0.5})
	}
	r.SumEntries()
	return r
}

func TestPathsAreBoundedExactAndTheSameInAnyOrder(t *testing.T) {
	for _, n := range []int{10, 6000} {
		ranks := []*profile.Rank{branching(0, n), branching(1, n), branching(2, n), branching(3, n)}
		inTurn, tree := profiletest.Summarise(ranks...), profiletest.Summarise(ranks[3], ranks[1])
		tree.Merge(profiletest.Summarise(ranks[2], ranks[0]))
		p := &inTurn.Paths
		if !reflect.DeepEqual(p, &tree.Paths) {
			t.Errorf("%d calls: the order of merging shows", n)
		}
		var sum profile.PathTotal
		for _, total := range p.Totals {
			sum.Add(*total)
		}
		if want := (profile.PathTotal{Count: int64(8 * n), Bytes: int64(32 * n), Time: profile.Seconds(2 * n)}); sum != want {
			t.Errorf("the paths sum to %+v, want %+v", sum, want)
		}
		first := p.ByTime()[0]
		if many := n > 10; len(p.Totals) > profile.MaxPaths || p.Shortened != many || first.Cut != many || len(p.Sites(first)) < 9 {
			t.Errorf("%d calls: %d paths, the first of %d frames, cut: %v", n, len(p.Totals), len(p.Sites(first)), first.Cut)
		}
	}
}
