package findings_test

import (
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	sim "goipm/report/waits/waitstest"
)

// phases has a stretch of 10 ms for each factor, by which rank 1 is slower there.
func phases(factors ...float64) sim.Program {
	return sim.Steps(40, func(p *sim.Process, _ int) {
		for i, factor := range factors {
			if p.Rank != 1 {
				factor = 1
			}
			p.Compute(0.01 * factor)
			p.Allreduce(1+i, 8)
		}
	})
}

func onCPU(r *profile.Rank) { r.User = r.Wall }

func entered(times int64) func(*profile.Rank) {
	return func(r *profile.Rank) { r.OpenMP.Regions[0].Entries = times }
}

// profiled has each reading of the clock cost some time.
func profiled(reading profile.Seconds) func(*profile.Rank) {
	return func(r *profile.Rank) {
		r.Self = &profile.Self{}
		for _, call := range r.Calls() {
			r.Self.Wrappers += 2 * reading * profile.Seconds(call.Count)
		}
	}
}

// sampledIn gives ranks 0 and 1 their numbers of samples in the functions a, b and so on.
func sampledIn(counts ...[2]int64) func(*profile.Rank) {
	return func(r *profile.Rank) {
		r.Samples = &profile.Samples{Rate: 100}
		for i, n := range counts {
			site := profiletest.Site(r, string(rune('a'+i)), 100+i)
			r.Samples.Stacks = append(r.Samples.Stacks, profile.Stack{Sites: []int{site}, Count: n[r.Rank], Time: profile.Seconds(n[r.Rank]) / 100})
		}
	}
}

// verdictCase is a job, the kinds of its findings, and words that the first one's advice has and has not.
type verdictCase struct {
	job              *profile.Summary
	kinds, do, doNot string
}

func checkVerdicts(t *testing.T, cases map[string]verdictCase) {
	t.Helper()
	for name, c := range cases {
		found := analysis.Analyse(c.job, nil).Findings
		var kinds []string
		for _, f := range found {
			kinds = append(kinds, f.Kind)
		}
		if !slices.Equal(kinds, strings.Fields(c.kinds)) {
			t.Errorf("%s: got %+v, want %q", name, found, c.kinds)
		} else if len(found) > 0 && (!strings.Contains(found[0].Advice, c.do) || c.doNot != "" && strings.Contains(found[0].Advice, c.doNot)) {
			t.Errorf("%s: the advice is %q, want %q and not %q", name, found[0].Advice, c.do, c.doNot)
		}
	}
}

func TestWorkIsMovedOnlyWhereASlowerCoreCannotExplainIt(t *testing.T) {
	const move, check = "Move work", "second run"
	sendsMore := func(r *profile.Rank) {
		profiletest.Record(r, profile.Entry{Call: "MPI_Send", Flow: profile.Sends, Size: 1000 << r.Rank, Bytes: 1000 << r.Rank, Count: 1})
	}
	checkVerdicts(t, map[string]verdictCase{
		"slower everywhere":             {run(2, phases(1.4, 1.5, 1.35), onCPU), "uneven_speed", "Run again", move},
		"one of many ranks":             {run(64, phases(1.4, 1.4, 1.4), onCPU), "uneven_speed", "Run again", move},
		"more in one stretch":           {run(2, phases(1, 1.7, 1), onCPU), "load_imbalance", move, check},
		"more in two stretches of four": {run(2, phases(1.5, 1.5, 1, 1), onCPU), "load_imbalance", move, check},
		"slower, and more in one":       {run(2, phases(1.2, 1.2, 1.2, 2.8), onCPU), "load_imbalance uneven_speed", move, check},
		"slower than any core":          {run(2, phases(2, 2, 2), onCPU), "load_imbalance", move, check},
		"longer asleep":                 {run(2, phases(1.5, 1.5, 1.5), func(r *profile.Rank) { r.User, r.System = 0, 0 }), "load_imbalance", move, check},
		"more data too":                 {run(2, phases(1.5, 1.5, 1.5), onCPU, sendsMore), "load_imbalance", move, check},
		"nothing to compare with":       {run(2, phases(1.5), onCPU), "load_imbalance", check, ""},
		"slower in every function":      {run(2, phases(1.5), onCPU, sampledIn([2]int64{200, 310}, [2]int64{150, 220}, [2]int64{100, 145})), "uneven_speed", "Run again", move},
		"more in one function":          {run(2, phases(1.6), onCPU, sampledIn([2]int64{270, 270}, [2]int64{30, 210})), "load_imbalance", move, check},
		"one function in every stretch": {run(2, phases(1.6, 1.6), onCPU, sampledIn([2]int64{270, 270}, [2]int64{30, 210})), "load_imbalance", move, check},
		"too few samples":               {run(2, phases(1.5), onCPU, sampledIn([2]int64{4, 6}, [2]int64{4, 6})), "load_imbalance", check, ""},
	})
}

func TestADynamicScheduleIsAdvisedOnlyWhereItHelps(t *testing.T) {
	const dynamic = "schedule(dynamic)"
	twice := func(r *profile.Rank) { // a second region like the first
		first := &r.OpenMP.Regions[0]
		first.Wall /= 2
		for i, thread := range first.Threads {
			first.Threads[i] = profile.ThreadTimes{Useful: thread.Useful / 2, ImplicitBarrier: thread.ImplicitBarrier / 2}
		}
		second := *first
		second.Site = profiletest.Site(r, "other._omp_fn.0", 90)
		r.OpenMP.Regions = append(r.OpenMP.Regions, second)
	}
	checkVerdicts(t, map[string]verdictCase{
		"long and uneven":          {run(2, even(), team(1, 1, 0.5)), "openmp_imbalance", dynamic, ""},
		"short and even":           {run(2, even(), team(1, 0.6, 0.6), entered(400_000)), "fork_join", "fewer and longer", dynamic},
		"very short and uneven":    {run(2, even(), team(1, 0.8, 0.4), entered(400_000)), "fork_join", "fewer and longer", dynamic},
		"threads that sleep":       {run(2, even(), team(1, 0.05, 0.05), entered(24_000)), "fork_join", "OMP_WAIT_POLICY", dynamic},
		"short and uneven":         {run(2, even(), team(1, 1, 0.4), entered(20_000)), "openmp_imbalance", "too short", dynamic},
		"long waits, little work":  {run(2, even(), team(1, 0.1, 0.1)), "openmp_imbalance", "core to itself", dynamic},
		"one thread slower always": {run(2, even(), team(1, 1, 0.7), twice), "openmp_imbalance", "Run again", dynamic},
		"many regions, well used":  {run(2, even(), team(1, 0.98, 0.98), entered(10_000)), "", "", ""},
	})
}

func TestLackOfCPUsAndTheProfilerBringNoFindingAboutTheProgram(t *testing.T) {
	chatty := sim.Halo(34000, 8, sim.Always(0.65e-6))
	stalled := sim.Steps(5000, func(p *sim.Process, _ int) {
		p.Compute(20e-6)
		p.Allreduce(1, 8)
		p.Stall(1, 200e-6)
	})
	brief := sim.Synchronised(sim.Always(15))
	checkVerdicts(t, map[string]verdictCase{
		"small messages between ranks without a CPU": {run(2, stalled, queued(1, 0.8)), "shared_cpus", "other processes", ""},
		"too many ranks, and others took the CPUs":   {run(3, stalled, queued(2, 0.9), confined("0-1", 2, 0.1)), "shared_cpus", "other processes", ""},
		"a slower rank on a busy host":               {run(2, phases(1.5, 1.5, 1.5), queued(1, 0.5)), "shared_cpus", "other processes", ""},
		"imbalance on a busy host":                   {run(2, slow(1, 1), queued(1, 0.1)), "load_imbalance shared_cpus", "Move work", ""},
		"the launcher's share of a short run":        {run(2, brief, queued(1, 0.1)), "", "", ""},
		"calls that cost more than timing them":      {run(2, chatty, profiled(1e-9)), "many_small_messages", "latency", ""},
		"polls that fill a long wait":                {run(2, sim.PollingPipeline(), profiled(20e-9)), "excessive_polling", "poll less often", ""},
	})
}

func TestTheCostOnOtherThreadsIsNoShareOfTheRun(t *testing.T) {
	manyThreads := func(r *profile.Rank) { r.Self = &profile.Self{Core: r.Wall, Beside: r.Wall} }
	job := run(2, even(), manyThreads)
	if found := analysis.Analyse(job, nil).Findings; len(found) > 0 || job.Self.Share.Max > 0 {
		t.Errorf("got %+v, and a share of %v", found, job.Self.Share.Max)
	}
}

func TestRanksAtOppositeEdgesAreComparedThoughTheirCallsDiffer(t *testing.T) {
	job := run(2, sim.Steps(40, func(p *sim.Process, _ int) {
		factor := 1 + 0.5*float64(p.Rank)
		p.Compute(0.02 * factor)
		p.Sendrecv(1+p.Rank, p.Next(), p.Next(), 8)
		p.Compute(0.01 * factor)
		p.Allreduce(3, 8)
	}), onCPU)
	checkVerdicts(t, map[string]verdictCase{"a slower core": {job, "uneven_speed", "Run again", "Move work"}})
}

func TestFormattingIsNotMendedByALargerBuffer(t *testing.T) {
	printing := func(last int) func(*profile.Rank) {
		return func(r *profile.Rank) {
			if time := (r.Wall - r.MPI) / 2; r.Rank <= last {
				call := profile.IOCall{Name: "fprintf", Count: 1e6, Bytes: 5e7, Time: time}
				r.FileIO, r.IO = time, &profile.IO{Calls: []profile.IOCall{call}, Sizes: []profile.IOSize{{IOCall: call, Limit: 64}}}
			}
		}
	}
	checkVerdicts(t, map[string]verdictCase{
		"on one rank":   {run(2, slow(0, 0), printing(0)), "one_rank_io", "its own part", "setvbuf"},
		"on every rank": {run(2, even(), printing(1)), "small_io", "binary", "setvbuf"},
	})
}

func TestExtraWorkInManySmallFunctionsIsNoSlowerCore(t *testing.T) {
	counts := [][2]int64{{200, 200}, {0, 36}}
	for range 12 {
		counts = append(counts, [2]int64{0, 7})
	}
	checkVerdicts(t, map[string]verdictCase{"a library's": {run(2, phases(1.6), onCPU, sampledIn(counts...)), "load_imbalance", "Move work", "Run again"}})
}

func TestTimeOfUntimedPollsIsGivenAsAnEstimate(t *testing.T) {
	for _, untimed := range []bool{false, true} {
		found := analysis.Analyse(run(2, sim.PollingPipeline(), func(r *profile.Rank) {
			for i, e := range r.Entries {
				if untimed && e.Flow == profile.FindsNothing {
					r.Entries[i].Untimed = e.Count / 2
				}
			}
		}), nil).Findings
		if len(found) == 0 || strings.Contains(found[0].Evidence, "They took an estimated") != untimed {
			t.Errorf("with untimed polls %t: got %+v", untimed, found)
		}
	}
}
