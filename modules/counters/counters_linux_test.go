package counters

import (
	"math/rand/v2"
	"strings"
	"testing"

	"goipm/internal/rapl/rapltest"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// The computation has an IPC of 0.5, and the spinning one of 3.
func computing() work { return work{"instructions": 1, "cycles": 2, "task-clock": 1} }
func spinning() work  { return work{"instructions": 6, "cycles": 2, "task-clock": 1} }

func TestLongCallsAreSplitExactly(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4}, "", "")
	j.enter(1)
	for range 10 {
		j.compute(30*millisecond, computing())
		j.call(70*millisecond, spinning())
	}
	j.enter(0)
	j.compute(50*millisecond, computing())
	s := j.finish()
	total, useful := s.Counters.Count("a", "instructions")
	wantValue(t, "instructions in a", total, 300e6+6*700e6, 0, false)
	wantValue(t, "useful instructions in a", useful, 300e6, 0, false)
	instructions, cycles := s.Counters.Useful()
	wantValue(t, "useful instructions", instructions, 350e6, 0, false)
	wantValue(t, "useful cycles", cycles, 700e6, 0, false)
	if len(j.layout.groups) != 2 || len(j.said) != 0 {
		t.Errorf("got %d groups and the messages %q, want two and none", len(j.layout.groups), j.said)
	}
}

// A split by time alone would be more than twice too high here.
func TestShortCallsAreSplitByTheirOwnRate(t *testing.T) {
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 1))
		j := startJob(t, &fakePMU{counters: 4}, "", "")
		var computed uint64
		for range 10_000 {
			ticks := random.Uint64N(400 * microsecond)
			j.compute(ticks, computing())
			computed += ticks
			j.call(random.Uint64N(200*microsecond), spinning())
		}
		instructions, _ := j.finish().Counters.Useful()
		wantValue(t, "useful instructions", instructions, float64(computed), 0.01, true)
	}
}

func TestTheCostOfReadingIsTakenOut(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4, readCost: work{"instructions": 1}}, "", "")
	for range 1000 {
		j.enter(1)
		j.compute(microsecond, computing())
		j.enter(0)
	}
	total, _ := j.finish().Counters.Count("a", "instructions")
	wantValue(t, "instructions", total, 1000*microsecond, 0, false)
}

func TestEventsThatTakeTurnsAreScaledAndMarked(t *testing.T) {
	for _, watchdog := range []int{0, 1} {
		j := startJob(t, &fakePMU{counters: 4, watchdog: watchdog}, "cache,branch,page-faults", "")
		w := work{"instructions": 1, "cycles": 2, "branch-misses": 0.01, "page-faults": 1e-5}
		j.enter(1)
		j.compute(1000*millisecond, w)
		j.enter(2) // too short for every group to have a turn
		j.compute(100*microsecond, w)
		j.enter(0)
		s := j.finish()
		for name, rate := range w {
			total, _ := s.Counters.Count("a", name)
			wantValue(t, name, total, rate*1e9, 0.001, name != "page-faults")
		}
		first, _ := s.Counters.Count("b", "instructions")
		last, _ := s.Counters.Count("b", "branch-misses")
		if first.Known && last.Known {
			t.Errorf("both groups have a count in a region that only one saw: %+v, %+v", first, last)
		}
	}
}

func TestFlopsWeighTheirVectors(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 8}, "flops", "")
	j.compute(1000*millisecond, work{"r3c7": 0.5, "r60c7": 0.25, "r80c7": 0.125})
	wantValue(t, "GFlop/s", j.finish().Counters.GFlops(1), 0.5+8*0.25+16*0.125, 0, false)
}

func TestWithoutAPMUSoftwareEventsGoOn(t *testing.T) {
	for hpm, lines := range map[string]int{"": 0, "cycles,instructions,task-clock": 1} {
		j := startJob(t, &fakePMU{}, hpm, "")
		j.compute(10*millisecond, computing())
		s := j.finish()
		clock, _ := s.Counters.Count(profile.WholeRun, "task-clock")
		wantValue(t, "task-clock", clock, 10*millisecond, 0, false)
		if instructions, _ := s.Counters.Useful(); instructions.Known || !strings.Contains(instructions.Reason, "no hardware counters") {
			t.Errorf("instructions: got %+v", instructions)
		}
		if len(j.said) != lines {
			t.Errorf("IPM_HPM=%q: got the messages %q, want %d", hpm, j.said, lines)
		}
	}
}

func TestCountersThatOthersHoldAreNotMeasured(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 1, watchdog: 1}, "", "")
	j.compute(10*millisecond, computing())
	s := j.finish()
	if cycles, _ := s.Counters.Count(profile.WholeRun, "cycles"); cycles.Known || !strings.Contains(cycles.Reason, "never got") {
		t.Errorf("got %+v", cycles)
	}
	clock, _ := s.Counters.Count(profile.WholeRun, "task-clock")
	wantValue(t, "task-clock", clock, 10*millisecond, 0, false)
}

func TestSoftwareEventsGoOnWhenTheProgramTakesTheCounters(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4}, "", "")
	j.compute(10*millisecond, work{"task-clock": 1, "cycles": 2})
	j.pmu.watchdog = 4
	j.enter(1)
	j.compute(90*millisecond, work{"task-clock": 1, "cycles": 2, "page-faults": 1e-5})
	s := j.finish()
	for name, want := range map[string]float64{"task-clock": 100 * millisecond, "page-faults": 900} {
		total, _ := s.Counters.Count(profile.WholeRun, name)
		wantValue(t, name, total, want, 0, false)
	}
	if cycles, _ := s.Counters.Count("a", "cycles"); cycles.Known {
		t.Errorf("the cycles had no counter, and yet: %+v", cycles)
	}
}

func TestOnlyTheProgramsOwnTimeMakesCountingLate(t *testing.T) {
	for _, ran := range []uint64{0, 30 * millisecond} {
		j := startJob(t, &fakePMU{counters: 4}, "", "")
		j.state.Header.Opened = j.pmu.now
		j.pmu.now += ran
		j.state.Header.Latest = event.Instant{Ticks: j.pmu.now, Nanos: int64(j.pmu.now)}
		j.pmu.now += 20 * millisecond // the profiler's
		j.Open(j.main)
		j.compute(10*millisecond, computing())
		rank := &profile.Rank{}
		New().Collect(&modules.Collection{State: j.state, Rank: rank, End: j.pmu.now})
		wantValue(t, "late", profile.Measured(float64(rank.Counters.Late)), float64(ran)/1e9, 1e-6, false)
	}
}

func TestAnOrdinaryUsersCountsAreLabelled(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4, ordinary: true}, "", "")
	j.compute(20*millisecond, computing())
	c := j.finish().Counters
	for name, want := range map[string]bool{"instructions": true, "page-faults": true, "task-clock": false, "context-switches": false} {
		if got := c.Tallies[profile.WholeRun][name].UserOnly; got != want {
			t.Errorf("%s in user mode only: got %v", name, got)
		}
	}
	switches, _ := c.Count(profile.WholeRun, "context-switches")
	wantValue(t, "context switches", switches, 20, 0, false)
	if migrations, _ := c.Count(profile.WholeRun, "cpu-migrations"); migrations.Known {
		t.Errorf("migrations cannot be seen from user mode, and yet: %+v", migrations)
	}
}

func TestThreadsFollowTheMainThreadAndKeepTheirCountsWhenTheyEnd(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4}, "", "")
	worker := j.newThread()
	j.newThread()
	j.enter(1)
	j.compute(100*millisecond, computing())
	worker.Tid = 200 // a new thread takes the slot
	j.Attach(worker)
	j.compute(100*millisecond, computing())
	j.enter(2)
	j.compute(50*millisecond, computing())
	worker.Live = 0
	j.compute(50*millisecond, computing())
	s := j.finish()
	for path, want := range map[string]float64{"a": 600e6, "b": 250e6} {
		total, _ := s.Counters.Count(path, "instructions")
		wantValue(t, path, total, want, 0, false)
	}
}

func TestBriefRegionsDoNotReadEveryThreadEachTime(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4}, "", "")
	const threads, rounds = 32, 5000
	for range threads - 1 {
		j.newThread()
	}
	start := j.pmu.now
	for range rounds {
		j.enter(1)
		j.compute(300*microsecond, computing())
		j.enter(2)
		j.compute(100*microsecond, computing())
	}
	const all = rounds * 400 * microsecond
	const own = 2 * rounds * 2 * readTicks // the main thread reads both of its groups at every border
	if reading := j.pmu.now - start - all - own; reading > all/50 {
		t.Errorf("reading the other threads took %d ticks of %d", reading, all)
	}
	s := j.finish()
	total, _ := s.Counters.Count("a", "instructions")
	wantValue(t, "instructions in a", total, threads*all*3/4, 0.01, true)
	total, _ = s.Counters.Count(profile.WholeRun, "instructions")
	wantValue(t, "instructions", total, threads*all, 1e-9, false)
}

func TestClosedDescriptorsCostOnlyTheTimeUntilTheNextReading(t *testing.T) {
	for lost, known := range map[uint64]bool{10 * millisecond: true, 500 * millisecond: false} {
		j := startJob(t, &fakePMU{counters: 4}, "", "")
		clear(j.pmu.groups)
		j.compute(lost, computing())
		j.enter(1)
		j.compute(1000*millisecond, computing())
		total, _ := j.finish().Counters.Count(profile.WholeRun, "instructions")
		if known {
			wantValue(t, "instructions", total, 1e9, 0, true)
		}
		if total.Known != known || len(j.warnings) != 1 {
			t.Errorf("%d ticks lost: got %+v and the warnings %q", lost, total, j.warnings)
		}
	}
}

func TestAKilledJobHasItsWaitingReadings(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4}, "", "")
	j.enter(1)
	j.compute(400*millisecond, computing())
	j.call(600*millisecond, spinning())
	j.compute(10*millisecond, computing())
	for range 2 { // collecting changes nothing
		_, useful := j.summary().Counters.Count("a", "instructions")
		wantValue(t, "useful instructions", useful, 400e6, 0, true)
	}
	j.compute(1000*millisecond, computing())
	if total, _ := j.summary().Counters.Count("a", "instructions"); total.Known {
		t.Errorf("half of the run was never read, and yet: %+v", total)
	}
}

func TestWhatPrecedesMPIInitIsDropped(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4}, "", "")
	j.newThread()
	j.compute(100*millisecond, computing())
	j.enter(1)
	j.compute(100*millisecond, computing())
	j.state.Header.Flags, j.state.Header.Opened = event.FlagMPI, j.pmu.now
	j.Open(j.main)
	j.compute(10*millisecond, computing())
	total, _ := j.finish().Counters.Count(profile.WholeRun, "instructions")
	wantValue(t, "instructions", total, 20e6, 0, false)
}

func TestNoneCountsNothing(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4}, "none", "")
	j.enter(1)
	if s := j.finish(); j.pmu.ids != 0 || s.Counters.RanksMeasured != 0 {
		t.Errorf("%d groups were opened, and the summary is %+v", j.pmu.ids, s.Counters)
	}
}

func TestEnergyIsThatOfTheWindow(t *testing.T) {
	folder := t.TempDir()
	rapltest.Set(t, folder, "intel-rapl:0", "package-0", 5_000_000)
	j := startJob(t, &fakePMU{}, "", folder)
	rapltest.Set(t, folder, "intel-rapl:0", "package-0", 47_000_000)
	wantValue(t, "joules", j.finish().Counters.Energy(1), 42, 0, false)
}

// The job collects no garbage.
func TestARegionBorderAllocatesNothing(t *testing.T) {
	j := startJob(t, &fakePMU{counters: 4}, "", "")
	j.newThread()
	j.source = silent{j.pmu}
	if allocations := testing.AllocsPerRun(100, func() { j.enter(1); j.enter(2) }); allocations != 0 {
		t.Errorf("got %g allocations", allocations)
	}
}

type silent struct{ *fakePMU }

func (silent) read(group, []uint64) bool { return true }

func TestADamagedStateDoesNotPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		j := startJob(t, &fakePMU{counters: 4}, "", "")
		j.call(millisecond, spinning())
		j.enter(1)
		j.call(millisecond, spinning())
		for _, section := range j.state.Sections()[1:] {
			for range 3 {
				section.Data[random.IntN(min(len(section.Data), 600))] = byte(random.Uint32())
			}
		}
		state, _ := statefile.New(j.state.Store)
		rank := &profile.Rank{Regions: make([]profile.Region, 2)}
		New().Collect(&modules.Collection{State: state, Rank: rank, End: j.pmu.now})
		if rank.Counters != nil && len(rank.Counters.Counts) > 12 {
			t.Fatalf("got %d counts of 6 events in 2 regions", len(rank.Counters.Counts))
		}
	}
}
