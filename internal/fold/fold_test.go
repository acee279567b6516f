package fold_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goipm/internal/fold"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

const ranks = 5000

func text(r *profile.Rank) []byte { return xmllog.AppendRank(nil, r, false) }

func newRank(sites int) *profile.Rank {
	r := profiletest.Rank(0, ranks, 1e6)
	r.Objects = append(r.Objects, profile.Object{Path: "/bin/app"})
	for site := range sites {
		r.Sites = append(r.Sites, profile.Site{Object: len(r.Objects) - 1, Address: uint64(0x1000 + site)})
	}
	return r
}

func send(r *profile.Rank, site, peer, size int) {
	r.Entries = append(r.Entries, profile.Entry{
		Call: "MPI_Send", Site: site, Peer: peer, Size: int64(size), Flow: profile.Sends, Count: 2, Bytes: 2 * int64(size), Time: 1, Min: 0.5, Max: 0.5,
	})
}

func links(r *profile.Rank) []profile.Link {
	var traffic profile.Traffic
	traffic.Add(r)
	return traffic.Links()
}

func summary(r *profile.Rank) *profile.Summary {
	s := &profile.Summary{}
	s.Add(r)
	return s
}

func TestDefaultLimits(t *testing.T) {
	for size, want := range map[int]int{1: 1e6, 6: 1e6, 32: 200e3, 64: 100e3, 65536: 100e3} {
		if got := fold.RankLimit(0, size); got != want {
			t.Errorf("%d ranks: got %d bytes each, want %d", size, got, want)
		}
	}
}

func TestSizesAreFoldedBeforePeers(t *testing.T) {
	r := newRank(1)
	for i := range 63 * 100 {
		send(r, 1, 1+i%63, 1+i/63)
	}
	r.SumEntries()
	for _, c := range []struct {
		limit          int
		classes, peers bool // are exact
		said           string
	}{
		{5e6, true, true, ""},
		{200e3, true, true, "merged: message sizes within a power of two;"},
		{20e3, false, true, "merged: message sizes across powers of two (calls have their mean size);"},
		{6e3, true, false, "merged: message sizes within a power of two, some peers;"},
	} {
		folded := fold.Rank(r, c.limit)
		classes := cmp.Equal(summary(r).Sizes, summary(folded).Sizes)
		peers, said := slices.Equal(links(r), links(folded)), strings.Join(folded.Warnings, "")
		if len(text(folded)) > c.limit || classes != c.classes || peers != c.peers || !strings.Contains(said, c.said) || c.said == "" && folded != r {
			t.Errorf("limit %d: got %d bytes, exact classes %t and peers %t, and %q", c.limit, len(text(folded)), classes, peers, said)
		}
	}
}

func TestTheTimeOfMixedSizesIsNotedUnlessAllAreSmall(t *testing.T) {
	for largest, want := range map[int]profile.Seconds{1024: 0, 2048: 63 * 3} {
		r := newRank(1)
		for peer := range 63 {
			send(r, 1, peer, largest)
			send(r, 1, peer, 64)
			send(r, 1, peer, 1)
		}
		r.SumEntries()
		if folded := fold.Rank(r, 20e3); len(folded.Entries) != 63 || folded.MixedSizes != want {
			t.Errorf("up to %d bytes: got %d entries and %v s, want 63 and %v s", largest, len(folded.Entries), folded.MixedSizes, want)
		}
	}
}

func TestNeighboursOutlastAnExchangeWithEveryRank(t *testing.T) {
	r := newRank(2)
	for peer := range ranks {
		send(r, 1, peer, 4)
	}
	send(r, 2, 1, 1000)
	send(r, 2, 7, 2000)
	r.SumEntries()
	want := []profile.Link{{To: 1, Messages: 2, Bytes: 2000}, {To: 7, Messages: 2, Bytes: 4000}}
	if got := links(fold.Rank(r, 100e3)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheSitesThatTookLongestAreKept(t *testing.T) {
	r := newRank(2000)
	for site := 1; site <= 2000; site++ {
		send(r, site, 1, 8)
		r.Entries[site-1].Time = profile.Seconds(site)
	}
	r.SumEntries()
	folded := fold.Rank(r, 100e3)
	var kept []uint64
	for _, site := range folded.Sites[1:] {
		kept = append(kept, site.Address)
	}
	if len(kept) < 350 || slices.Min(kept) != uint64(0x1000+2000-len(kept)) {
		t.Errorf("%d sites were kept, from %#x on", len(kept), slices.Min(kept))
	}
}

func TestInnerAndLaterRegionsAreFoldedFirst(t *testing.T) {
	regions := []profile.Region{{}, {}, {Parent: 1}, {Parent: 2}, {}, {Parent: 4}, {}}
	for most, want := range map[int][]int{
		7: {0, 1, 2, 3, 4, 5, 6}, 6: {0, 1, 2, 2, 4, 5, 6}, 4: {0, 1, 1, 1, 4, 4, 6}, 3: {0, 1, 1, 1, 4, 4, 4}, 0: {0, 1, 1, 1, 1, 1, 1},
	} {
		if got := fold.Owners(regions, most); !slices.Equal(got, want) {
			t.Errorf("%d regions kept: got %v, want %v", most, got, want)
		}
	}
}

// randomRank has few or many of everything. Its times are whole numbers, so that sums are exact.
func randomRank(random *rand.Rand) *profile.Rank {
	some := func(most int) int { return 1 + random.IntN([]int{3, most}[random.IntN(2)]) }
	sites, regions, threads := some(800), some(300), some(16)
	r := newRank(sites)
	r.Job.Nested = random.IntN(2) == 0
	r.Counters, r.IO, r.OpenMP, r.Samples = &profile.Counters{}, &profile.IO{}, &profile.OpenMP{Threads: threads}, &profile.Samples{}
	for id := 1; id < regions; id++ {
		r.Regions = append(r.Regions, profile.Region{ID: id, Parent: random.IntN(id) * random.IntN(2), Name: fmt.Sprint("r", id), Exits: 1, Wall: 10, MPI: 3})
		r.Counters.Counts = append(r.Counters.Counts, profile.Count{Event: "cycles", Region: id, Total: 9, Useful: 5, Split: true})
		r.IO.Regions = append(r.IO.Regions, profile.IORegion{IOCall: profile.IOCall{Name: "read", Count: 1, Bytes: 7, Time: 1}, Region: id})
		r.OpenMP.Named = append(r.OpenMP.Named, profile.NamedOpenMP{Region: id, Wall: 2, Idle: 1})
	}
	for range some(2000) {
		send(r, 1+random.IntN(sites), random.IntN(some(ranks)), random.IntN(some(1<<20)))
		e := &r.Entries[len(r.Entries)-1]
		e.Region, e.Thread, e.Call = random.IntN(regions), random.IntN(threads), []string{"MPI_Send", "MPI_Sendrecv"}[random.IntN(2)]
		if e.Call == "MPI_Sendrecv" && random.IntN(2) == 0 {
			e.Part, e.Flow, e.Time, e.Min, e.Max = true, profile.Receives, 0, 0, 0
		}
	}
	for site := 1; site <= min(some(200), sites); site++ {
		r.OpenMP.Regions = append(r.OpenMP.Regions, profile.Parallel{
			Site: site, Caller: 1 + random.IntN(sites), Entries: 1, Wall: profile.Seconds(site), MainMPI: 1, Early: random.IntN(9) == 0,
			Threads: slices.Repeat([]profile.ThreadTimes{{Entries: 1, Useful: 3, Lock: 1}}, 1+random.IntN(threads)),
		})
	}
	for range some(1500) {
		stack := profile.Stack{Thread: random.IntN(threads), Region: random.IntN(regions), Count: 3, Time: profile.Seconds(random.IntN(50))}
		for range 1 + random.IntN(12) {
			stack.Sites = append(stack.Sites, 1+random.IntN(sites))
		}
		r.Samples.Stacks = append(r.Samples.Stacks, stack)
	}
	r.Pending = []profile.Pending{{Call: "MPI_Recv", Site: sites}}
	r.SumEntries()
	return r
}

// totals is what no folding may change.
func totals(r *profile.Rank) map[string]any {
	s := summary(r)
	var top, entries profile.Call
	var topWall profile.Seconds
	var file, named, cycles int64
	for id, calls := range r.InclusiveCalls() {
		if r.Regions[id].Parent == 0 {
			topWall += r.Regions[id].Wall + r.Regions[id].MPI
			for _, call := range calls {
				top.Add(call)
			}
		}
	}
	for i := range r.Entries {
		entries.Add(r.Entries[i].Total())
	}
	for _, region := range r.IO.Regions {
		file += region.Bytes
	}
	for _, region := range r.OpenMP.Named {
		named += int64(region.Wall + region.Idle)
	}
	for _, count := range r.Counters.Counts {
		cycles += count.Total + count.Useful
	}
	return map[string]any{
		"calls": s.Calls, "regions": top, "their times": topWall, "entries": entries, "file bytes": file, "named": named, "cycles": cycles,
		"team": r.OpenMP.Team(), "samples": s.Samples.Total(), "pending": r.Key(r.Pending[0].Site),
	}
}

func TestAnyRankFitsKeepsItsTotalsAndReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 24 {
		r, limit := randomRank(random), []int{35e3, 100e3, 300e3}[round%3]
		before := text(r)
		folded := fold.Rank(r, limit)
		after := text(folded)
		if len(after) > limit || len(after) != xmllog.RankSize(folded, false) || !bytes.Equal(text(r), before) {
			t.Fatalf("round %d: %d bytes became %d, for a limit of %d, or the original was changed", round, len(before), len(after), limit)
		}
		if difference := cmp.Diff(totals(r), totals(folded), cmpopts.EquateEmpty()); difference != "" {
			t.Fatalf("round %d:\n%s", round, difference)
		}
		if len(before) > 2*limit && len(folded.Warnings) != 1 {
			t.Errorf("round %d: got the warnings %q", round, folded.Warnings)
		}
		log := slices.Concat(xmllog.AppendHeader(nil, &r.Job), after, xmllog.AppendFooter(nil, nil))
		read, err := xmllog.NewReader(bytes.NewReader(log)).Next()
		if err != nil || !slices.Equal(read.Warnings, folded.Warnings) || len(read.Regions) != len(folded.Regions) {
			t.Fatalf("round %d: read back with %v and %q", round, err, read.Warnings)
		}
	}
}

func TestEntriesGoLastWhereTheTotalsAloneNearlyFillTheLimit(t *testing.T) {
	r := newRank(1)
	for call := range 400 {
		send(r, 1, 1, 8)
		r.Entries[call].Call = fmt.Sprint("MPI_Function_", call)
	}
	r.SumEntries()
	if folded := fold.Rank(r, 50e3); len(text(folded)) > 50e3 || !slices.Equal(folded.Calls(), r.Calls()) || !strings.Contains(folded.Warnings[0], "all table entries") {
		t.Errorf("got %d bytes and the warnings %q", len(text(folded)), folded.Warnings)
	}
}

func TestTheFooterNamesTheSitesThatTookLongest(t *testing.T) {
	r := newRank(100)
	for site := 1; site <= 100; site++ {
		send(r, site, 1, 8)
		r.Entries[site-1].Time, r.Sites[site].Source.Function = profile.Seconds(site), fmt.Sprintf("f%03d", site)
	}
	footer := string(fold.Footer(summary(r), 1000))
	if len(footer) > 1000 || len(footer) < 900 || !strings.Contains(footer, "f100") || strings.Contains(footer, "f050") {
		t.Errorf("got %d bytes:\n%s", len(footer), footer)
	}
}

// A record that refers to sites or regions must be renumbered with them.
func TestEveryReferenceToASiteOrRegionIsKnown(t *testing.T) {
	var found []string
	var visit func(reflect.Type)
	visit = func(holder reflect.Type) {
		for holder.Kind() == reflect.Pointer || holder.Kind() == reflect.Slice {
			holder = holder.Elem()
		}
		if holder.Kind() != reflect.Struct || holder.PkgPath() != "goipm/report/profile" {
			return
		}
		for field := range holder.Fields() {
			isNumber := field.Type == reflect.TypeFor[int]() || field.Type == reflect.TypeFor[[]int]()
			if isNumber && (strings.Contains(field.Name, "Site") || strings.Contains(field.Name, "Region")) {
				found = append(found, holder.Name()+"."+field.Name)
			}
			visit(field.Type)
		}
	}
	visit(reflect.TypeFor[profile.Rank]())
	known := []string{
		"Caller.Site", "Count.Region", "Entry.Region", "Entry.Site",
		"FlowNodes.Region", "FlowNodes.Site", "GPUCall.Site", "GPURegion.Region", // the former indexes the record's own names
		"IORegion.Region", "NamedOpenMP.Region", "Parallel.Site", "Pending.Site", "Stack.Region", "Stack.Sites",
		"Stretches.Site",
	}
	if slices.Sort(found); !slices.Equal(found, known) {
		t.Errorf("a rank has %q; renumberRegions and dropUnusedSites know %q", found, known)
	}
}
