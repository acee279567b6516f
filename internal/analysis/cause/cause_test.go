package cause_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/waits/waitstest"
)

// piece is some milliseconds in a stack, which is innermost first. "libm:exp" lies in a library.
type piece struct {
	stack string
	ms    float64
}

// job is a program that computes and then meets in MPI_Allreduce.
type job struct {
	ranks, steps int
	rate         float64 // samples in a second; 0 for none
	seed         uint64
	step         func(rank, step int) []piece
}

func (j job) seconds(rank, step int) (sum float64) {
	for _, p := range j.step(rank, step) {
		sum += p.ms / 1000
	}
	return sum
}

func (j job) run() []*profile.Rank {
	ranks := waitstest.Run(j.ranks, waitstest.Memory(), waitstest.Steps(j.steps, func(p *waitstest.Process, step int) {
		p.Compute(j.seconds(p.Rank, step))
		p.Allreduce(1, 8)
	})).Ranks
	random := rand.New(rand.NewPCG(j.seed, 1))
	for step := 0; step < j.steps && j.rate > 0; step++ {
		var whole float64
		for rank := range ranks {
			whole = max(whole, j.seconds(rank, step))
		}
		for _, r := range ranks {
			stretch := count(r, j.seconds(r.Rank, step), whole)
			for _, p := range j.step(r.Rank, step) {
				for at := random.ExpFloat64() / j.rate; at < p.ms/1000; at += random.ExpFloat64() / j.rate {
					r.Samples.Stacks = append(r.Samples.Stacks, profile.Stack{Sites: sites(r, p.stack), Stretch: stretch, Count: 1, Time: profile.Seconds(1 / j.rate)})
				}
			}
		}
	}
	return ranks
}

func count(r *profile.Rank, computing, whole float64) (number int) {
	if r.Samples == nil {
		r.Samples = &profile.Samples{Rate: 100}
	}
	nanos := uint64(whole * 1e9)
	length, waited := bits.Len64(nanos), profile.WaitLevel(uint64((whole-computing)*1e9), nanos)
	all := &r.Samples.Stretches
	i := slices.IndexFunc(*all, func(s profile.Stretches) bool { return s.Length == length && s.Waited == waited })
	if i < 0 {
		i, *all = len(*all), append(*all, profile.Stretches{Call: "MPI_Allreduce", Site: r.Entries[0].Site, Length: length, Waited: waited})
	}
	s := &(*all)[i]
	s.Count, s.Computing, s.Waiting = s.Count+1, s.Computing+profile.Seconds(computing), s.Waiting+profile.Seconds(whole-computing)
	return i + 1
}

func sites(r *profile.Rank, stack string) (found []int) {
	for name := range strings.FieldsSeq(stack + " main") {
		line := 0
		for _, letter := range name {
			line = (line*31 + int(letter)) % 9973
		}
		library, function, inLibrary := strings.Cut(name, ":")
		if !inLibrary {
			found = append(found, profiletest.Site(r, name, 100+line))
			continue
		}
		r.Objects = append(r.Objects, profile.Object{Path: "/lib/" + library + ".so.6"})
		r.Sites = append(r.Sites, profile.Site{Object: len(r.Objects) - 1, Address: uint64(line), Source: profile.Source{Function: function}})
		found = append(found, len(r.Sites)-1)
	}
	return found
}

func first(t *testing.T, ranks []*profile.Rank) (findings.Finding, *analysis.Report) {
	t.Helper()
	report := analysis.Analyse(profiletest.Summarise(ranks...), nil)
	if len(report.Findings) == 0 {
		t.Fatal("there is no finding")
	}
	return report.Findings[0], report
}

func when(condition bool, ms float64) float64 {
	if condition {
		return ms
	}
	return 0
}

func beside(stack string, ms func(rank, step int) float64) func(int, int) []piece {
	return func(rank, step int) []piece { return []piece{{"advance step", 10}, {stack, ms(rank, step)}} }
}

func onRankOne(rank, _ int) float64 { return when(rank == 1, 6) }

func TestTheRoutineIsNamedWithItsSecondsAndGain(t *testing.T) {
	for name, c := range map[string]struct {
		job
		kind, chain   string
		seconds, gain float64
	}{
		"an extra routine": {job{ranks: 2, step: beside("refine step", onRankOne)}, "load_imbalance", "main -> step -> refine", 1.8, 0.9},
		"more of the same": {job{ranks: 2, step: beside("forces step", func(rank, _ int) float64 { return 2 + when(rank == 1, 6) })}, "load_imbalance", "main -> step -> forces", 1.8, 0.9},
		"in a library":     {job{ranks: 2, step: beside("libm:exp chemistry step", onRankOne)}, "load_imbalance", "main -> step -> chemistry", 1.8, 0.9},
		"one of many":      {job{ranks: 40, step: beside("refine step", onRankOne)}, "load_imbalance", "main -> step -> refine", 1.8, 1.8 * 39 / 40},
		"taking turns": {
			job{ranks: 2, step: beside("refine step", func(rank, step int) float64 { return when(step%2 == rank, 6) })}, "wait_at_collective", "main -> step -> refine", 0.9, 0.9,
		},
		"turns beside a long balanced step": {job{ranks: 4, step: func(rank, step int) []piece {
			return []piece{{"advance step", 10}, {"refine step", when(step%5 == rank, 6)}, {"output", when(step%5 == 4, 40)}}
		}}, "wait_at_collective", "main -> step -> refine", 0.36, 1.08},
		"spread over what it calls": {job{ranks: 2, step: func(rank, _ int) []piece {
			ms := when(rank == 1, 2)
			return []piece{{"advance", 10}, {"a mesh", ms}, {"b mesh", ms}, {"c mesh", ms}, {"d mesh", ms}}
		}}, "load_imbalance", "main -> mesh", 2.4, 1.2},
	} {
		c.steps, c.rate = 300, 100
		f, report := first(t, c.run())
		if f.Kind != c.kind || !f.Cause.Named() || f.Cause.Chain() != c.chain || math.Abs(float64(f.Cause.Seconds)/c.seconds-1) > 0.2 || math.Abs(f.Gain.Number/c.gain-1) > 0.2 {
			t.Errorf("%s: got %s with %+v and a gain of %v", name, f.Kind, f.Cause, f.Gain.Number)
		} else if !strings.Contains(report.Verdict(), f.Cause.Function+" (app.c:") || !strings.Contains(f.Advice, f.Cause.Function) {
			t.Errorf("%s: the verdict is %q and the advice %q", name, report.Verdict(), f.Advice)
		}
	}
}

func TestFewSamplesNameNoInnocentRoutine(t *testing.T) {
	silent := 0
	for seed := range uint64(100) {
		f, _ := first(t, job{ranks: 2, steps: 20, rate: 100, seed: seed, step: beside("refine", onRankOne)}.run())
		switch {
		case f.Cause.Named() && f.Cause.Function != "refine":
			t.Errorf("seed %d: %s", seed, f.Cause.Text)
		case !f.Cause.Named() && !strings.Contains(f.Cause.Text, "too few samples"):
			t.Errorf("seed %d: %s", seed, f.Cause.Text)
		case !f.Cause.Named():
			silent++
		}
	}
	if silent == 0 {
		t.Error("a dozen samples were always enough")
	}
}

func TestWithoutSamplesThePathIsNamed(t *testing.T) {
	f, _ := first(t, job{ranks: 2, steps: 100, step: beside("refine", onRankOne)}.run())
	if c := f.Cause; c == nil || c.Named() || c.Call != "MPI_Allreduce" || len(c.Frames) == 0 || math.Abs(float64(c.Seconds)-0.6) > 0.01 {
		t.Errorf("got %+v", c)
	}
}

func TestFormattingIsOneRanksIO(t *testing.T) {
	ranks := job{ranks: 4, steps: 300, rate: 100, step: beside("libgfortran:write_float libgfortran:_gfortran_transfer_real_write visit", onRankOne)}.run()
	ranks[1].FileIO = 0.01
	if f, _ := first(t, ranks); f.Kind != "one_rank_io" || f.Cause.Function != "visit" || math.Abs(f.Gain.Number-1.35) > 0.05 {
		t.Errorf("got %s with %+v and a gain of %v", f.Kind, f.Cause, f.Gain.Number)
	}
}

func TestSerialCodeIsToldFromParallel(t *testing.T) {
	ranks := job{ranks: 2, steps: 300, rate: 100, step: func(int, int) []piece {
		return []piece{{"advance._omp_fn.0 libgomp:GOMP_parallel advance", 10}, {"sort", 6}}
	}}.run()
	for _, r := range ranks {
		r.CPUs = ""
		r.OpenMP = &profile.OpenMP{Threads: 2, Regions: []profile.Parallel{{Entries: 300, Wall: 3, Threads: []profile.ThreadTimes{{Useful: 3}, {Useful: 3}}}}}
	}
	if f, _ := first(t, ranks); f.Kind != "serial_region" || !f.Cause.Named() || f.Cause.Function != "sort" || math.Abs(f.Gain.Number-0.9) > 0.15 {
		t.Errorf("got %s with %+v and a gain of %v", f.Kind, f.Cause, f.Gain.Number)
	}
}

func TestAPipelineNamesTheStageBeforeTheSend(t *testing.T) {
	const steps = 300
	ranks := waitstest.Run(2, waitstest.Memory(), waitstest.Steps(steps, func(p *waitstest.Process, _ int) {
		if p.Compute(0.010); p.Rank == 1 {
			p.Recv(1, 0, 8)
		}
		if p.Compute(0.005); p.Rank == 0 {
			p.Send(2, 1, 8)
		}
		p.Allreduce(3, 8)
	})).Ranks
	for _, r := range ranks {
		ending := func(call string, computing, waiting profile.Seconds) profile.Stretches {
			at := slices.IndexFunc(r.Entries, func(e profile.Entry) bool { return e.Call == call })
			whole := uint64((computing + waiting) * 1e9)
			return profile.Stretches{
				Call: call, Site: r.Entries[at].Site, Length: bits.Len64(whole), Waited: profile.WaitLevel(uint64(waiting*1e9), whole),
				Count: steps, Computing: steps * computing, Waiting: steps * waiting,
			}
		}
		r.Samples = &profile.Samples{Rate: 100, Stretches: []profile.Stretches{ending("MPI_Allreduce", 0.015, 0.005)}}
		if r.Rank == 1 {
			r.Samples.Stretches = []profile.Stretches{ending("MPI_Recv", 0.010, 0.005), ending("MPI_Allreduce", 0.005, 0)}
		}
		r.Samples.Stacks = []profile.Stack{
			{Sites: sites(r, "advance"), Stretch: 1, BeforeSend: r.Rank == 0, Count: 300, Time: 3},
			{Sites: sites(r, "sweep"), Stretch: 1 + r.Rank, BeforeSend: r.Rank == 0, Count: 150, Time: 1.5},
		}
	}
	_, report := first(t, ranks)
	for _, f := range report.Findings {
		if f.Cause.Named() != (f.Kind == "late_sender") || f.Cause.Named() && (f.Cause.Function != "sweep" || !strings.Contains(f.Cause.Text, "rank 0 spends 1.50 s")) {
			t.Errorf("got %s with %+v", f.Kind, f.Cause)
		}
	}
	if !slices.ContainsFunc(report.Findings, func(f findings.Finding) bool { return f.Cause.Named() }) {
		t.Errorf("got %+v", report.Findings)
	}
}

func TestACallerIsNotBlamedForCodeWithoutSymbols(t *testing.T) {
	f, _ := first(t, job{ranks: 2, steps: 300, rate: 100, step: beside("libsolver: step", onRankOne)}.run())
	if f.Cause.Named() || !strings.Contains(f.Cause.Reason, "--symbols") {
		t.Errorf("got %+v", f.Cause)
	}
}

func TestParallelCodeWithCutStacksIsNotCalledSerial(t *testing.T) {
	ranks := job{ranks: 2, steps: 300, rate: 100, step: func(int, int) []piece { return []piece{{"kernel", 10}, {"sort", 6}} }}.run()
	for _, r := range ranks {
		r.CPUs = ""
		r.OpenMP = &profile.OpenMP{Threads: 2, Regions: []profile.Parallel{{Entries: 300, Wall: 3, Threads: []profile.ThreadTimes{{Useful: 3}, {Useful: 3}}}}}
	}
	if f, _ := first(t, ranks); f.Kind != "serial_region" || f.Cause == nil || f.Cause.Named() || strings.Contains(f.Advice, "kernel") {
		t.Errorf("got %s with %+v", f.Kind, f.Cause)
	}
}

// Both ranks spend as long in solve, but only rank 0 does so in the routines that it calls.
func TestARoutineThatTakesEquallyLongIsNotNamed(t *testing.T) {
	for _, below := range []profile.Seconds{1, 0.875} {
		ranks := job{ranks: 2, steps: 300, step: beside("", func(rank, _ int) float64 { return 7 + when(rank == 1, 14) })}.run()
		add := func(r *profile.Rank, stack string, seconds profile.Seconds) {
			r.Samples.Stacks = append(r.Samples.Stacks, profile.Stack{Sites: sites(r, stack), Count: int64(128 * seconds), Time: seconds})
		}
		ranks[0].Samples, ranks[1].Samples = &profile.Samples{Rate: 128}, &profile.Samples{Rate: 128}
		add(ranks[0], "advance", 3)
		add(ranks[0], "a solve", 1)
		add(ranks[0], "b solve", below)
		add(ranks[1], "advance", 3)
		add(ranks[1], "solve", 2)
		for name := range strings.FieldsSeq("c d e f g h i j") {
			add(ranks[1], name, 0.5)
		}
		if f, _ := first(t, ranks); f.Kind != "load_imbalance" || f.Cause == nil || f.Cause.Function == "solve" {
			t.Errorf("got %s with %+v", f.Kind, f.Cause)
		}
	}
}

func TestACallbackIsLeftForTheRoutineThatSharesItsWork(t *testing.T) {
	f, _ := first(t, job{ranks: 2, steps: 300, rate: 100, step: func(rank, _ int) []piece {
		extra := float64(rank)
		return []piece{{"advance", 10}, {"compare libc:qsort order", 6 * extra}, {"libc:qsort order", 4.5 * extra}}
	}}.run())
	if !f.Cause.Named() || f.Cause.Function != "order" || math.Abs(f.Gain.Number-1.575) > 0.3 {
		t.Errorf("got a gain of %g and %+v", f.Gain.Number, f.Cause)
	}
}
