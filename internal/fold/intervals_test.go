package fold_test

import (
	"math"
	"strings"
	"testing"

	"goipm/internal/fold"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

func TestIntervalsMergeToFitALowLimit(t *testing.T) {
	r := profiletest.Rank(0, 1, 256)
	r.Intervals = &profile.Intervals{Width: 1}
	for range profile.MaxIntervals {
		r.Intervals.List = append(r.Intervals.List, profile.Interval{PointToPoint: 0.25, Collective: 0.125, FileIO: 0.5, Sent: 8, Memory: 1e9})
	}
	whole := xmllog.RankSize(r, false)
	if fold.Rank(r, whole) != r {
		t.Error("a rank that fits was folded")
	}
	const limit = 4000
	if whole <= limit {
		t.Fatalf("the rank has only %d bytes", whole)
	}
	folded := fold.Rank(r, limit)
	var sum profile.Interval
	for _, interval := range folded.Intervals.List {
		sum.Add(&interval)
	}
	if size := xmllog.RankSize(folded, false); size > limit || len(r.Intervals.List) != profile.MaxIntervals || len(r.Warnings) != 0 {
		t.Errorf("got %d bytes, and left the original %d intervals and %q", size, len(r.Intervals.List), r.Warnings)
	}
	if v := folded.Intervals; v.Width*profile.Seconds(len(v.List)) != 256 || math.Abs(float64(sum.MPI()-96)) > 0.1 || sum.Sent != 2048 || sum.Memory != 1e9 {
		t.Errorf("%d intervals of %v s sum to %+v", len(v.List), v.Width, sum)
	}
	if !strings.Contains(strings.Join(folded.Warnings, ""), "neighbouring intervals") {
		t.Errorf("got the warnings %q", folded.Warnings)
	}
}
