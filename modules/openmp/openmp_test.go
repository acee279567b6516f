package openmp_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goipm/modules"
	"goipm/modules/openmp"
	"goipm/record/event"
	"goipm/record/ompstate"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// collection returns an empty state in which a tick is a second and the window ends at 100.
func collection(t *testing.T) *modules.Collection {
	t.Helper()
	state := statefile.InMemory()
	state.Header.Latest = event.Instant{Ticks: 1, Nanos: 1e9}
	rank := &profile.Rank{
		Wall: 100, Job: profile.Job{Executable: "/app"}, Regions: make([]profile.Region, 1),
		Objects: []profile.Object{{Path: "/app"}, {Path: "/lib/libopenblas.so.0"}, {Path: "/lib/libstdc++.so.6"}},
		Sites:   []profile.Site{{Object: -1}, {Object: 0}, {Object: 1}, {Object: 2}},
	}
	return &modules.Collection{State: state, Rank: rank, End: 100, Site: func(address uint64) int { return int(address >> 20 % 4) }}
}

const inProgram = 1 << 20

func add[T any](c *modules.Collection, kind uint32, values ...T) []T {
	kept := statefile.Slice[T](c.State.Add(kind, 0, len(values)*statefile.SizeOf[T]()))
	copy(kept, values)
	return kept
}

func TestARunningRegionCountsFromTheWindowsStartToItsEnd(t *testing.T) {
	c := collection(t)
	setting := ompstate.Setting{Site: inProgram}
	cells := add(c, ompstate.SectionCells,
		ompstate.Cell{Setting: setting, Size: 2, Entries: 1, Began: 10, Since: 10},
		ompstate.Cell{Setting: setting, Size: 2, Number: 1, Slot: 1, Entries: 1, Since: 15})
	module := &openmp.Module{}
	module.Start(&modules.Process{State: c.State, Ticks: func() uint64 { return 30 }})
	module.Open(nil)
	cells[1].Ticks[ompstate.Useful], cells[1].Since, cells[1].Activity = 45, 60, ompstate.Lock

	openmp.New().Collect(c)
	want := []profile.Parallel{
		{Site: 1, Wall: 70, Threads: []profile.ThreadTimes{{Useful: 70}, {Useful: 30, Lock: 40}}},
		{Site: 1, Early: true, Entries: 1, Wall: 20, Threads: []profile.ThreadTimes{{Entries: 1, Useful: 20}, {Entries: 1, Useful: 15, ImplicitBarrier: 5}}},
	}
	if diff := cmp.Diff(want, c.Rank.OpenMP.Regions); diff != "" {
		t.Error(diff)
	}
}

func TestUnseenTellsComputingThreadsFromHelpers(t *testing.T) {
	const known = ompstate.FactStrayKnown
	for name, test := range map[string]struct {
		counts ompstate.Census
		reason string
	}{
		"an idle pool of a library":   {ompstate.Census{Facts: known, Created: 8, Stray: int64(time.Second)}, ""},
		"a busy pool":                 {ompstate.Census{Facts: known, Created: 8, Stray: int64(time.Minute)}, "computed"},
		"many short-lived workers":    {ompstate.Census{Facts: known, Workers: 1e6, Ended: 1e6, Stray: int64(time.Minute)}, ""},
		"a watchdog":                  {ompstate.Census{Facts: known, Created: 1}, ""},
		"a pool in a killed job":      {ompstate.Census{Created: 8}, "only at the end"},
		"workers in a killed job":     {ompstate.Census{Created: 8, Workers: 8}, ""},
		"another tool, and no region": {ompstate.Census{Facts: known | ompstate.FactOtherTool}, ""},
	} {
		c := collection(t)
		add(c, ompstate.SectionCensus, test.counts)
		if got := openmp.Unseen(c); (got == "") != (test.reason == "") || !strings.Contains(got, test.reason) {
			t.Errorf("%s: got %q, want %q", name, got, test.reason)
		}
	}
}

func TestDamagedCellsGiveNoNegativeTimeAndNoHugeTeam(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		c := collection(t)
		for _, kind := range []uint32{ompstate.SectionCells, ompstate.SectionEarly, ompstate.SectionCensus} {
			words := statefile.Slice[uint32](c.State.Add(kind, 0, random.IntN(2000)))
			for i := range words {
				words[i] = random.Uint32() >> random.IntN(33)
			}
		}
		openmp.New().Collect(c)
		openmp.Unseen(c)
		if team := c.Rank.OpenMP.Team(); team.Threads > event.MaxThreads || min(team.Parallel, team.Useful, team.Idle) < 0 {
			t.Fatalf("got %+v", team)
		}
	}
}
