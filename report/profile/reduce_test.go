package profile_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func TestSummaryOfAStencilHasItsTotals(t *testing.T) {
	s, _ := profiletest.StencilJob(4)
	want := profile.CallTotal{Count: 400, Bytes: 3200, Min: 0.01, Max: 0.03, Time: profile.Stat{N: 4, Sum: 8, Min: 1, Max: 3, MinRank: 1}}
	if diff := cmp.Diff(&want, s.Calls["MPI_Allreduce"]); diff != "" {
		t.Error(diff)
	}
	if sends := s.Sizes[profile.SizeClass{Call: "MPI_Isend", Limit: 8192}]; sends.Count != 800 || sends.Sent != 800*8192 {
		t.Errorf("sends are %+v", sends)
	}
	if s.Calls["MPI_Waitall"].Bytes != 0 || len(s.Sizes) != 3 {
		t.Errorf("bytes that were only waited for were counted: %v", s.Sizes)
	}
	if solve := s.Regions["solve"]; solve.Count.Sum != 4*600 || solve.MPI.Sum != 12 || solve.Calls["MPI_Isend"].Count != 800 {
		t.Errorf("solve does not include halo: %+v", solve)
	}
	if got := s.Describe(s.SitesByTime()[0].Site); got != "solve app.c:42" {
		t.Errorf("the longest site is %q", got)
	}
	if !s.Complete() || len(s.Notes()) > 0 || !slices.Equal(s.ShownRegions(), []string{profile.NoRegion, "solve"}) {
		t.Errorf("notes %q, regions %q", s.Notes(), s.ShownRegions())
	}
}

func TestSendrecvCountsOnceWithTheBytesSent(t *testing.T) {
	r := profiletest.Rank(0, 2, 1)
	profiletest.Record(r,
		profile.Entry{Call: "MPI_Sendrecv", Flow: profile.Sends, Peer: 1, Size: 10, Count: 3, Time: 0.5},
		profile.Entry{Call: "MPI_Sendrecv", Flow: profile.Receives, Part: true, Peer: 1, Size: 100, Count: 3})
	if got := profiletest.Summarise(r).Calls["MPI_Sendrecv"]; got.Count != 3 || got.Bytes != 30 || got.Sent != 30 || got.Received != 300 {
		t.Errorf("got %+v", got)
	}
}

func TestAnyOrderOfMergingGivesTheSameSummary(t *testing.T) {
	const size = 23
	rank := func(n int) *profile.Rank {
		r := profiletest.Stencil(n, size)
		r.Job.Command = fmt.Sprint("./app ", n)
		r.Warnings = []string{fmt.Sprint("warning ", n%3)}
		r.Pending = []profile.Pending{{Call: "MPI_Recv", Site: 1, Peers: []int{0}}}
		return r
	}
	want := &profile.Summary{}
	for n := range size {
		want.Add(rank(n))
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		parts := []*profile.Summary{{}}
		for _, n := range random.Perm(size) {
			if random.IntN(2) == 0 {
				parts = append(parts, &profile.Summary{})
			}
			parts[len(parts)-1].Add(rank(n))
		}
		for len(parts) > 1 {
			i := random.IntN(len(parts) - 1)
			var wire bytes.Buffer
			var received profile.Summary
			if err := gob.NewEncoder(&wire).Encode(parts[i+1]); err != nil {
				t.Fatal(err)
			}
			if err := gob.NewDecoder(&wire).Decode(&received); err != nil {
				t.Fatal(err)
			}
			parts[i].Merge(&received)
			parts = slices.Delete(parts, i+1, i+2)
		}
		near := cmp.Comparer(func(a, b profile.Seconds) bool { return math.Abs(float64(a-b)) < 1e-9 })
		if diff := cmp.Diff(want, parts[0], cmpopts.EquateEmpty(), cmpopts.EquateApprox(1e-12, 0), near); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestOverflowIsFoldedAndLosesNoCall(t *testing.T) {
	const n = profile.MaxPlaces + 100
	r := profiletest.Rank(0, 1, 10)
	entries := make([]profile.Entry, n)
	for i := range entries {
		if i < profile.MaxRegions+10 {
			profiletest.Region(r, 0, fmt.Sprint("step ", i), 0)
		}
		r.Sites = append(r.Sites, profile.Site{Address: uint64(1 + i)})
		entries[i] = profile.Entry{Call: "MPI_Barrier", Site: 1 + i, Region: len(r.Regions) - 1, Count: 1}
	}
	profiletest.Record(r, entries...)
	s := profiletest.Summarise(r)
	var bySite, byRegion int64
	for _, total := range s.Sites {
		bySite += total.Count
	}
	for _, region := range s.Regions {
		if total := region.Calls["MPI_Barrier"]; total != nil {
			byRegion += total.Count
		}
	}
	if bySite != n || byRegion != n || len(s.Warnings) != 2 {
		t.Errorf("of %d calls, sites have %d and regions %d; warnings %v", n, bySite, byRegion, s.Warnings)
	}
	if len(s.Sites) > profile.MaxSites+1 || len(s.Regions) > profile.MaxRegions+1 || len(s.Places) > profile.MaxPlaces {
		t.Errorf("%d sites, %d regions and %d places", len(s.Sites), len(s.Regions), len(s.Places))
	}
}

func TestNotesSayWhatIsMissing(t *testing.T) {
	terse := profiletest.Stencil(2, 6)
	terse.Entries, terse.Unfinished, terse.GPU = nil, true, "CUDA"
	s := profiletest.Summarise(profiletest.Stencil(1, 6), terse)
	notes := strings.Join(s.Notes(), "\n")
	for _, want := range []string{"2 of the job's 6 ranks", "ranks 0, 3-5", "(rank 2)", "only for rank 1", "CUDA"} {
		if !strings.Contains(notes, want) || s.Complete() {
			t.Errorf("no %q in\n%s", want, notes)
		}
	}
}

func TestTrafficHasEachMessageOnce(t *testing.T) {
	var traffic profile.Traffic
	for rank, entries := range [][]profile.Entry{
		{{Flow: profile.Sends, Peer: 1, Size: 8, Count: 2}, {Flow: profile.Sends, Peer: 1, Size: 4, Count: 1}, {Flow: profile.AwaitsSend, Peer: 1, Size: 8, Count: 2},
			{Flow: profile.Sends, Peer: profile.NoPeer, Count: 5}, {Flow: profile.Sends, Peer: profile.ManyPeers, Size: 1, Count: 7}},
		{{Flow: profile.Receives, Peer: 0, Size: 8, Count: 2}, {Flow: profile.Gets, Peer: 0, Size: 100, Count: 1}, {Flow: profile.Puts, Peer: 0, Size: 3, Count: 1}},
	} {
		r := profiletest.Rank(rank, 2, 1)
		profiletest.Record(r, entries...)
		traffic.Add(r)
	}
	want := []profile.Link{{From: 0, To: 1, Messages: 4, Bytes: 120}, {From: 1, To: 0, Messages: 1, Bytes: 3}}
	if !slices.Equal(traffic.Links(), want) || traffic.Unplaced != 7 {
		t.Errorf("got %v and %d unplaced", traffic.Links(), traffic.Unplaced)
	}
}

func TestRankSetAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		var sets [2]profile.RankSet
		members := map[int]bool{}
		for range random.IntN(30) {
			rank, side := random.IntN(30), random.IntN(2)
			sets[side], members[rank] = sets[side].With(rank), true
		}
		union := sets[0].Union(sets[1])
		for rank := range 30 {
			if union.Has(rank) != members[rank] || union.Len() != len(members) || !slices.Equal(union, profile.RanksOf(slices.Collect(union.All())...)) {
				t.Fatalf("%v is not %v", union, members)
			}
		}
	}
	if got := profile.RanksOf(8, 0, 1, 2, 3, 10, 12, 14, 16, 18, 20, 22, 23).String(); got != "0-3, 8, 10, 12, 14, 16, 18, 20 and 2 more" {
		t.Error(got)
	}
}

func TestSizeClassesEndAtPowersOfTwo(t *testing.T) {
	for size, want := range map[int64]int64{0: 0, 1: 1, 2: 2, 3: 4, 1024: 1024, 1025: 2048, math.MaxInt64: 1 << 62} {
		if got := profile.SizeLimit(size); got != want {
			t.Errorf("SizeLimit(%d) = %d, want %d", size, got, want)
		}
	}
}
