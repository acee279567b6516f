package profile_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func TestPathsLeaveTheTimingOfSitesAlone(t *testing.T) {
	whole, split := profiletest.Rank(0, 1, 1000), profiletest.Rank(0, 1, 1000)
	calls := func(r *profile.Rank, before profile.Seconds) profile.Entry {
		return profile.Entry{
			Call: "MPI_Barrier", Site: profiletest.Site(r, "sync", 1), Peer: profile.NoPeer, Count: 100, Time: 25,
			Before: 100 * before, BeforeSquares: 100 * float64(before*before), BeforeMin: before, BeforeMax: before,
		}
	}
	sum := calls(whole, 1)
	sum.Count, sum.Time, sum.Before, sum.BeforeSquares, sum.BeforeMax = 200, 50, 400, 1000, 3
	profiletest.Record(whole, sum)
	for _, before := range []profile.Seconds{1, 3} {
		e := calls(split, before)
		e.Path = profiletest.Path(split, profiletest.Site(split, "main", 10+int(before)))
		profiletest.Record(split, e)
	}
	if difference := cmp.Diff(profiletest.Summarise(whole).Timing.Sites, profiletest.Summarise(split).Timing.Sites); difference != "" {
		t.Error(difference)
	}
}
