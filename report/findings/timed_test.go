package findings_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	sim "goipm/report/waits/waitstest"
)

const mib = 1 << 20

type stepper func(rank, i int) sim.Step

func overTime(ranks, steps, firstOfLoop int, step stepper, changes ...func(*profile.Rank)) *profile.Summary {
	all := sim.OverTime(ranks, steps, firstOfLoop, step)
	for _, r := range all {
		for _, change := range changes {
			change(r)
		}
	}
	return profiletest.Summarise(all...)
}

func only(condition bool, seconds float64) float64 {
	if condition {
		return seconds
	}
	return 0
}

func computing(seconds func(rank, i int) float64) stepper {
	return func(rank, i int) sim.Step { return sim.Step{Compute: seconds(rank, i)} }
}

// settingUp has rank 0 work alone for 1.5 s in step 0, and each other step take 15 ms, or heavy on rank 1.
func settingUp(heavy float64) stepper {
	return computing(func(rank, i int) float64 {
		return only(i == 0 && rank == 0, 1.5) + only(i > 0, 0.015) + only(i > 0 && rank == 1, heavy-0.015)
	})
}

// stalling has steps of 10 ms, and rank 0 work for 200 ms more in every 40th.
func stalling(rank, i int) sim.Step {
	return sim.Step{Compute: 0.01 + only(rank == 0 && i%40 == 20, 0.2)}
}

// checkpoints is stalling, where the ranks up to last write 10 MiB in that time.
func checkpoints(last int) stepper {
	return func(rank, i int) sim.Step {
		if rank <= last && i%40 == 20 {
			return sim.Step{Compute: 0.01, Files: 0.2, Written: 10 * mib}
		}
		return sim.Step{Compute: 0.01}
	}
}

// drifting moves so many seconds of a step of 12 ms from rank 0 to rank 1, over 200 steps.
func drifting(seconds float64) stepper {
	return computing(func(rank, i int) float64 {
		return 0.012 + (only(rank == 1, seconds)-only(rank == 0, seconds))*float64(i)/200
	})
}

// spell slows rank 1 by a factor in steps 80 to 139, of 10 ms.
func spell(factor float64) stepper {
	return computing(func(rank, i int) float64 { return 0.01 + only(rank == 1 && i >= 80 && i < 140, 0.01*(factor-1)) })
}

// holding has steps of 15 ms, and rank 1 hold so many MiB beyond 100.
func holding(mebibytes func(i int) int) stepper {
	return func(rank, i int) sim.Step {
		return sim.Step{Compute: 0.015, Memory: 100*mib + int64(only(rank == 1, float64(mebibytes(i))))*mib}
	}
}

func leaking() stepper { return holding(func(i int) int { return 2 * i }) }

func timedFaults() []fault {
	return []fault{
		{"serial_setup", overTime(2, 201, 1, settingUp(0.015)), 0.75 / 4.5, "0", ""},
		{"serial_setup", overTime(200, 21, 1, settingUp(0.015)), 1.49 / 1.8, "0", ""},
		{"serial_setup", overTime(2, 2, 2, computing(func(rank, i int) float64 { return only(i == 1 || rank == 0, 1) })), 0.25, "0", ""},
		{"recurring_stall", overTime(2, 200, 0, stalling), 0.5 / 3, "0", ""},
		{"recurring_stall", overTime(150, 200, 0, stalling), 0.99 / 3, "0", ""},
		{"recurring_stall", overTime(4, 200, 0, checkpoints(0)), 0.75 / 3, "0", ""},
		{"recurring_stall", overTime(4, 80, 0, checkpoints(0)), 0.75 / 3, "0", ""},
		{"recurring_stall", overTime(4, 200, 0, checkpoints(3)), 1.0 / 3, "0-3", ""},
		{"recurring_stall", overTime(1, 200, 0, checkpoints(0)), 1.0 / 3, "0", ""},
		{"recurring_stall", overTime(2, 2000, 0, stalling), 0.5 / 3, "0", ""},
		{"recurring_stall", overTime(2, 200, 0, func(_, i int) sim.Step { return sim.Step{Compute: 0.01, Library: only(i%40 == 20, 0.2)} }), 1.0 / 3, "0-1", ""},
		{"recurring_stall", overTime(2, 2000, 0, func(_, i int) sim.Step { // all ranks format text
			return sim.Step{Compute: 0.001 + only(i%400 == 200, 0.2), Written: int64(only(i%400 == 200, 10*mib))}
		}), 1.0 / 3, "0-1", ""},
		{"growing_imbalance", overTime(2, 200, 0, drifting(0.01)), 5.0 / 17, "1", "MPI_Allreduce at main app.c:10"},
		{"growing_imbalance", overTime(2, 200, 0, drifting(0.003)), 1.5 / 13.5, "1", "MPI_Allreduce at main app.c:10"},
		{"slow_spell", overTime(2, 200, 0, spell(3)), 0.6 / 3.2, "1", ""},
		{"slow_spell", overTime(2, 200, 0, spell(1.5)), 0.15 / 2.3, "1", ""},
		{"slow_spell", overTime(2, 200, 0, func(_, i int) sim.Step { return sim.Step{Compute: 0.01, Library: only(i/50 == 2, 0.02)} }), 1.0 / 3, "0-1", ""},
		{"memory_growth", overTime(2, 200, 0, leaking()), 0, "1", ""},
	}
}

func kindsOf(job *profile.Summary) (kinds []string) {
	for _, f := range analysis.Analyse(job, nil).Findings {
		kinds = append(kinds, f.Kind+" "+f.Ranks.String())
	}
	return kinds
}

func sole(t *testing.T, job *profile.Summary) findings.Finding {
	t.Helper()
	found := analysis.Analyse(job, nil).Findings
	if len(found) != 1 {
		t.Fatalf("got %+v", found)
	}
	return found[0]
}

func TestFindingsSayWhenAndWhatTheCureWouldGain(t *testing.T) {
	for name, want := range map[string]struct {
		job                   *profile.Summary
		from, to, doubt, gain float64
	}{
		"set-up":             {overTime(2, 201, 1, settingUp(0.015)), 0, 1.5, 0.04, 0.75},
		"stalls":             {overTime(2, 200, 0, stalling), 0.21, 2.81, 0.04, 0.5},
		"everybody's output": {overTime(2, 200, 0, checkpoints(1)), 0.21, 2.81, 0.04, 1},
		"drift":              {overTime(2, 200, 0, drifting(0.01)), 0, 3.4, 0.04, 1},
		"spell":              {overTime(2, 200, 0, spell(3)), 0.8, 2.6, 0.04, 0.6},
	} {
		f := sole(t, want.job)
		if math.Abs(float64(f.When.From)-want.from) > want.doubt || math.Abs(float64(f.When.To)-want.to) > want.doubt || math.Abs(f.Gain.Number/want.gain-1) > 0.08 {
			t.Errorf("%s: got %v and a gain of %.3f, want %+v", name, *f.When, f.Gain.Number, want)
		}
		if strings.Contains(f.Advice, "divide the domain") {
			t.Errorf("%s: %s", name, f.Advice)
		}
	}
}

func TestStallsHaveTheirPeriodAndTheirFiles(t *testing.T) {
	for written, step := range map[int64]stepper{0: stalling, 50 * mib: checkpoints(0), 100 * mib: checkpoints(1)} {
		f := sole(t, overTime(2, 200, 0, step))
		if f.Times != 5 || math.Abs(float64(f.Period)-0.6) > 0.01 || math.Abs(float64(f.Written-written)) > mib || strings.Contains(f.Advice, "rite") != (written > 0) {
			t.Errorf("with %d bytes written: got %+v", written, f)
		}
	}
}

func TestASlowCoreBetweenStallsDoesNotJoinThem(t *testing.T) {
	f := analysis.Analyse(overTime(2, 160, 0, func(rank, i int) sim.Step {
		s := sim.Step{Compute: 0.004 + only(rank == 0 && i > 48 && i < 128, 0.002)}
		if rank == 0 && i%16 == 8 {
			s.Files, s.Written = 0.12, 5*mib
		}
		return s
	}), nil).Findings[0]
	if f.Kind != "recurring_stall" || f.Times != 10 {
		t.Errorf("got %+v", f)
	}
}

func TestAHiccupIsNotOneOfTheStalls(t *testing.T) {
	for _, step := range []stepper{stalling, checkpoints(0)} {
		for _, at := range []int{30, 75, 112, 147, 170} {
			for late := range 2 {
				f := sole(t, overTime(2, 200, 0, func(rank, i int) sim.Step {
					s := step(rank, i)
					s.Compute += only(rank == late && i == at, 0.1)
					return s
				}))
				if f.Kind != "recurring_stall" || f.Times != 5 || math.Abs(float64(f.Period)-0.625) > 0.03 {
					t.Errorf("rank %d in step %d: got %+v", late, at, f)
				}
			}
		}
	}
}

func TestAnEarlyHiccupLeavesADriftWhole(t *testing.T) {
	got := kindsOf(overTime(2, 200, 0, func(rank, i int) sim.Step {
		s := drifting(0.01)(rank, i)
		s.Compute += only(rank == 1 && i == 15, 0.08)
		return s
	}))
	if !slices.Equal(got, []string{"growing_imbalance 1"}) {
		t.Errorf("got %q", got)
	}
}

func TestEachOfSeveralFaultsIsChargedItsOwn(t *testing.T) {
	both := func(a, b stepper) stepper {
		return func(rank, i int) sim.Step { s := a(rank, i); s.Compute += b(rank, i).Compute; return s }
	}
	heavy := computing(func(rank, _ int) float64 { return only(rank == 1, 0.01) })
	for name, c := range map[string]struct {
		job  *profile.Summary
		want map[string]float64 // seconds of the average rank
	}{
		"a set-up that hides the loop's imbalance": {overTime(2, 101, 1, settingUp(0.03)), map[string]float64{"serial_setup 0": 0.75, "load_imbalance 1": 0.75}},
		"stalls on the lighter rank":               {overTime(2, 200, 0, both(stalling, heavy)), map[string]float64{"recurring_stall 0": 0.45, "load_imbalance 1": 1}},
		"checkpoints in a drift":                   {overTime(2, 200, 0, both(checkpoints(0), drifting(0.01))), map[string]float64{"recurring_stall 0": 0.45, "growing_imbalance 1": 1}},
	} {
		report := analysis.Analyse(c.job, nil)
		for _, f := range report.Findings {
			key := f.Kind + " " + f.Ranks.String()
			if lost := f.Severity * float64(report.POP.Runtime); math.Abs(lost-c.want[key]) > 0.1 {
				t.Errorf("%s: %s lost %.2f s, want %v", name, key, lost, c.want)
			}
		}
		if len(report.Findings) != len(c.want) {
			t.Errorf("%s: got %q", name, kindsOf(c.job))
		}
	}
}

func TestWhatHappensInEveryStepHasNoTime(t *testing.T) {
	for name, step := range map[string]stepper{
		"imbalance":    computing(func(rank, _ int) float64 { return 0.01 + only(rank == 1, 0.03) }),
		"taking turns": computing(func(rank, i int) float64 { return 0.01 + only(rank == i%2, 0.03) }),
		"a pipeline":   computing(func(rank, i int) float64 { return only(rank == i%2, 0.03) }),
		"odd steps":    computing(func(rank, i int) float64 { return 0.01 + only(rank == 1 && i%2 == 1, 0.03) }),
		"transfer":     func(int, int) sim.Step { return sim.Step{Compute: 0.01, Library: 0.02} },
		"output": func(rank, _ int) sim.Step {
			return sim.Step{Compute: 0.01, Files: only(rank == 0, 0.03), Written: int64(only(rank == 0, mib))}
		},
	} {
		for steps := 4; steps < 1500; steps += 1 + steps/8 {
			for _, f := range analysis.Analyse(overTime(2, steps, 0, step), nil).Findings {
				if f.When != nil {
					t.Errorf("%s, %d steps: got %s: %s", name, steps, f.Kind, f.Evidence)
				}
			}
		}
	}
}

// The counted loop makes 30 passes of 10 steps of 10 ms, so that no pass stands out.
func TestAStallInEveryPassOfAnOuterLoopIsNoMatterOfTheDomain(t *testing.T) {
	type stretches = []profile.Stretches
	steps := func(n int64, each profile.Seconds) profile.Stretches {
		return profile.Stretches{Call: "MPI_Allreduce", Length: int(math.Log2(float64(each) * 1e9)), Count: n, Computing: profile.Seconds(n) * each}
	}
	for name, c := range map[string]struct {
		heavy  stretches
		domain bool
	}{
		"a stall in each pass":     {stretches{steps(270, 0.01), steps(30, 0.11)}, false},
		"twice the work":           {stretches{steps(300, 0.02)}, true},
		"more work and some noise": {stretches{steps(290, 0.018), steps(10, 0.078)}, true},
		"not sampled":              {nil, true},
	} {
		f := sole(t, overTime(2, 30, 0, computing(func(rank, _ int) float64 { return 0.1 + only(rank == 0, 0.1) }), func(r *profile.Rank) {
			r.Samples = &profile.Samples{Stretches: []stretches{c.heavy, {steps(300, 0.01)}}[r.Rank]}
		}))
		if f.Kind != "load_imbalance" || strings.Contains(f.Advice, "divide the domain") != c.domain || strings.Contains(f.Evidence, "only 30 of its stretches") == c.domain {
			t.Errorf("%s: got %+v", name, f)
		}
	}
}

// Each core's speed jumps between 1 and 1.5 times its best, and stays for about a second.
func TestCoresThatChangeSpeedAreNoFaultOfTheCode(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 3))
		speeds := [2]float64{1, 1}
		job := overTime(2, 100+random.IntN(500), 0, computing(func(rank, _ int) float64 {
			if random.IntN(80) == 0 {
				speeds[rank] = 1 + min(max(random.Float64()-0.25, 0), 0.5)
			}
			return 0.01 * speeds[rank] * (1 + 0.03*random.Float64())
		}))
		for _, f := range analysis.Analyse(job, nil).Findings {
			if f.When != nil && (f.Kind != "slow_spell" || !f.Pervasive || !strings.HasPrefix(f.Advice, "Run again")) {
				t.Errorf("seed %d: got %s: %s", seed, f.Kind, f.Evidence)
			}
		}
	}
}

func TestTimeWithoutACPUIsNoStall(t *testing.T) {
	for name, step := range map[string]stepper{"stalls": stalling, "spell": computing(func(rank, i int) float64 { return 0.01 + only(rank == 0 && i/50 == 1, 0.02) })} {
		if got := kindsOf(overTime(2, 200, 0, step, queued(0, 1.0/3))); !slices.Equal(got, []string{"shared_cpus 0"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestASetUpOnACrowdedHostIsStillNoLoadImbalance(t *testing.T) {
	got := kindsOf(overTime(2, 201, 1, settingUp(0.015), queued(1, 0.3)))
	if !slices.Equal(got, []string{"shared_cpus 0-1", "serial_setup 0"}) {
		t.Errorf("got %q", got)
	}
}

func TestMemoryThatSettlesIsNoGrowth(t *testing.T) {
	for name, job := range map[string]*profile.Summary{
		"touched in the set-up":  overTime(2, 200, 100, holding(func(i int) int { return 10 * min(i, 100) })),
		"touched in first steps": overTime(2, 200, 0, holding(func(i int) int { return 10 * min(i, 60) })),
		"levelling off":          overTime(2, 200, 0, holding(func(i int) int { return int(900 * (1 - math.Exp(-float64(i)/80))) })),
		"freed again":            overTime(2, 200, 0, holding(func(i int) int { return 10 * (i % 70) })),
		"one late allocation":    overTime(2, 200, 0, holding(func(i int) int { return 900 * (i / 150) })),
		"a few pages":            overTime(2, 200, 0, holding(func(i int) int { return i / 20 })),
		"a short run, no loop":   overTime(2, 200, 200, leaking()),
	} {
		if got := kindsOf(job); len(got) > 0 {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestGrowthSaysWhenItReachesTheLimit(t *testing.T) {
	const rate = 2 / 0.015 // MiB in a second, from 100
	for words, c := range map[string]struct {
		limit func(rank int) profile.MemoryLimit
		want  float64
	}{
		"host would fill its 3.91 GiB": {func(int) profile.MemoryLimit { return profile.MemoryLimit{Shared: 4000 * mib} }, (4000 - 100 - 256) / rate},
		"cgroup": {func(rank int) profile.MemoryLimit {
			return profile.MemoryLimit{Shared: 4000 * mib, Cgroup: 1 + int64(rank)}
		}, 3900 / rate},
		"ulimit":       {func(int) profile.MemoryLimit { return profile.MemoryLimit{Shared: 4000 * mib, Own: 1000 * mib} }, 900 / rate},
		"does not say": {func(int) profile.MemoryLimit { return profile.MemoryLimit{} }, 0},
	} {
		job := overTime(2, 200, 0, leaking(), func(r *profile.Rank) { r.MemoryLimit = new(c.limit(r.Rank)) })
		f := sole(t, job)
		if f.Full.Known != (c.want > 0) || math.Abs(f.Full.Number-c.want) > 0.02*c.want || !strings.Contains(f.Evidence, words) || !strings.Contains(f.Evidence, "or else an array") || f.Gain.Known {
			t.Errorf("%s: got %+v, want %.1f s", words, f, c.want)
		}
		if verdict := analysis.Analyse(job, nil).Verdict(); strings.Contains(verdict, "largest loss") || !strings.Contains(verdict, "memory of rank 1") {
			t.Error(verdict)
		}
	}
}

func TestNoSecondOfATimedFindingIsChargedTwice(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		ranks := 2 + random.IntN(5)
		var by [4]int
		var much [4]float64
		for k := range by {
			by[k], much[k] = random.IntN(ranks), only(random.IntN(3) > 0, random.Float64())
		}
		report := analysis.Analyse(overTime(ranks, 200, 1, computing(func(rank, i int) float64 {
			of := func(k int, now bool, seconds float64) float64 { return only(now && rank == by[k], much[k]*seconds) }
			return 0.01 + of(0, i == 0, 2) + of(1, i%30 == 15, 0.3) + of(2, true, float64(i)*1e-4) + of(3, true, 0.01)
		})), nil)
		charged := 0.0
		for _, f := range report.Findings {
			if charged += f.Severity; strings.Contains(fmt.Sprint(f.Evidence, f.Gain), "NaN") || f.Gain.Number > float64(report.POP.Runtime) {
				t.Errorf("got %+v", f)
			}
		}
		if lost := 1 - report.POP.Additive[pop.Parallel].Number; charged > lost+1e-9 {
			t.Fatalf("charged %g of a loss of %g: %+v", charged, lost, report.Findings)
		}
	}
}
