package loops

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"goipm/internal/record/batch"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

func counted(loops *profile.Loops) string {
	var words []string
	for _, l := range loops.List {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%d %s %d", l.Iterations, l.Doubt, l.Other), " 0"))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func times(n int, do func(p *program, i int)) func(*program) {
	return func(p *program) {
		for i := range n {
			do(p, i)
		}
	}
}

func TestIterationsAreTheProgramsSteps(t *testing.T) {
	every20 := func(step int) bool { return step%20 == 0 }
	solver := times(200, (*program).solverStep)
	for name, c := range map[string]struct {
		run  func(*program)
		want string
	}{
		"a solver in its own function": {solver, "200"},
		"an inlined solver": {times(200, func(p *program, step int) {
			p.call("Sendrecv")
			for range 6 + step%7 {
				p.work(ms)
				p.call("Sendrecv.inner", "Allreduce.dot")
			}
		}), "200"},
		"an inlined solver after the computing": {times(200, func(p *program, step int) {
			p.work(ms)
			for range 6 + step%7 {
				p.call("Sendrecv", "Allreduce")
			}
			p.call("Barrier")
		}), "200 nested 1794"},
		"inlined stages": {times(200, func(p *program, _ int) {
			p.call("Allreduce.dt")
			for range 3 {
				p.work(ms)
				p.call("Sendrecv.x", "Sendrecv.y")
			}
			p.call("Allreduce.norm")
		}), "200"},
		"one call":          {times(5000, func(p *program, _ int) { p.work(ms); p.call("step/Allreduce") }), "5000"},
		"two neighbours":    {times(200, func(p *program, _ int) { p.work(ms); p.exchange("step/halo", 2) }), "200"},
		"six neighbours":    {times(200, func(p *program, _ int) { p.work(ms); p.exchange("step/halo", 6) }), "200"},
		"regular rebuilds":  {func(p *program) { p.dynamics(333, every20) }, "333"},
		"rebuilds as due":   {func(p *program) { p.dynamics(333, func(step int) bool { return step%7 == 0 || step%11 == 0 }) }, "333"},
		"runs of one input": {func(p *program) { p.dynamics(200, every20); p.dynamics(333, every20); p.dynamics(150, every20) }, "200 333 150"},
		"a search in the first step and the last": {times(601, func(p *program, step int) {
			if step%10 == 0 {
				p.call("md/partition/Sendrecv")
			}
			p.work(ms)
			p.call("md/force/Sendrecv", "md/constrain/Sendrecv")
			if step%10 == 0 {
				p.call("md/globals/Allreduce")
			}
		}), "601"},
		"a sum in every tenth step": {times(200, func(p *program, step int) {
			p.work(ms)
			if p.exchange("halo", 2); step%10 == 9 {
				p.call("Allreduce")
			}
		}), "200 nested 20"},
		"a search in every tenth step, and the last": {times(201, func(p *program, step int) {
			if step%10 == 0 {
				p.call("md/partition/Send")
			}
			p.work(ms)
			p.call("md/force/Send.coordinates", "md/force/Recv.forces")
		}), "201 nested 21"},
		"a sum after every tenth step, from the first": {times(200, func(p *program, step int) {
			p.work(ms)
			if p.call("halo/Sendrecv"); step%10 == 0 {
				p.call("Allreduce")
			}
		}), "200 nested 21"},
		"a fixed solver among other calls": {times(20, func(p *program, _ int) {
			for range 10 {
				p.work(ms)
				p.call("bands/Allreduce")
			}
			p.call("Allreduce.density", "Allreduce.energy", "Bcast")
		}), "20"},
		"steps that merge between two things of different periods": {times(250, func(p *program, step int) {
			if p.work(ms); step%20 == 19 {
				p.exchange("borders", 2)
			} else {
				p.exchange("forward", 2)
			}
			if step%50 == 49 {
				p.call("Allreduce")
			}
		}), "0 uneven"},
		"exchanges that take longer than the computing": {times(200, func(p *program, step int) {
			p.exchange([]string{"borders", "forward"}[min((step+1)%20, 1)], 6)
			p.work(ms)
			for range 6 {
				p.work(5 * us)
				p.wait(ms, "reverse/Sendrecv")
			}
		}), "200"},
		"one step in six that computes far longer, at random": {times(300, func(p *program, step int) {
			p.work([]uint64{10 * ms, ms}[min(step*step%31%6, 1)])
			p.call("Sendrecv", "Allreduce")
		}), "300"},
		"polling": {times(100, func(p *program, step int) {
			p.work(ms)
			for range 20 + step%30 {
				p.call("Iprobe.a", "Iprobe.b")
			}
			p.call("Recv", "Send")
		}), "100"},
		"two loops in one function": {func(p *program) {
			times(100, func(p *program, _ int) { p.work(ms); p.call("Sendrecv.a", "Allreduce.a") })(p)
			times(300, func(p *program, _ int) { p.work(ms); p.call("Sendrecv.b", "Allreduce.b") })(p)
		}, "100 300"},
		"a set-up that broadcasts each line": {func(p *program) {
			times(500, func(p *program, _ int) { p.work(ms); p.call("read/Bcast.length", "read/Bcast.line") })(p)
			solver(p)
		}, "200"},
		"a set-up with more sites than there is room for": {func(p *program) {
			times(3*maxSites, func(p *program, i int) { p.work(ms); p.call(fmt.Sprint("Barrier.", i)) })(p)
			solver(p)
		}, "200"},
		"an interpreter": {times(100, func(p *program, _ int) { p.work(ms); p.call("eval/eval/Allreduce", "eval/other/Bcast") }), "0 interpreted"},
		"no loop":        {times(30, func(p *program, i int) { p.work(ms); p.call(fmt.Sprint("Barrier.", i)) }), ""},
		"a brief loop":   {func(p *program) { solver(p); p.work(100_000 * ms) }, ""},
		"commands of which one takes the time": {times(40, func(p *program, line int) {
			if p.call("Bcast", "do/Barrier"); line == 30 {
				p.work(1000 * ms)
			}
		}), ""},
	} {
		for _, batch := range []uint32{1, 7, 100, event.Batch} {
			p := newProgram(32, batch)
			c.run(p)
			if got := counted(p.loops()); got != c.want {
				t.Errorf("%s, in batches of %d: got %q, want %q", name, batch, got, c.want)
			}
		}
	}
}

// A pause before a row of calls makes it look like one exchange. The other rows tell that it is not.
func TestAPauseChangesNoCount(t *testing.T) {
	for name, c := range map[string]struct {
		step func(p *program, step int)
		want string
	}{
		"a barrier after every tenth step": {func(p *program, step int) {
			if p.call("main/step/Allreduce"); step%10 == 9 {
				p.call("main/Barrier")
			}
		}, "200 nested 20"},
		"the same from the first": {func(p *program, step int) {
			if p.call("main/step/Allreduce"); step%10 == 0 {
				p.call("main/Barrier")
			}
		}, "200 nested 21"},
		"six neighbours, of which the first two rows look like steps": {func(p *program, step int) {
			for range 6 {
				p.work([]uint64{500 * us, 20 * us}[min(step/2, 1)])
				p.wait(ms, "main/halo/Sendrecv")
			}
			p.call("main/Allreduce")
		}, "200"},
		"six neighbours, with packing": {func(p *program, _ int) {
			for range 6 {
				p.work(20 * us)
				p.wait(ms, "main/halo/Sendrecv")
			}
			p.call("main/Allreduce")
		}, "200"},
	} {
		for _, pause := range []struct{ first, every, ticks int }{{0, 1, 0}, {0, 200, 20 * ms}, {0, 200, 2000 * ms}, {30, 40, 20 * ms}, {31, 40, 20 * ms}} {
			for _, batch := range []uint32{1, 7, event.Batch} {
				p := newProgram(32, batch)
				for step := range 200 {
					if p.work(ms); step%pause.every == pause.first {
						p.work(uint64(pause.ticks))
					}
					c.step(p, step)
				}
				if got := counted(p.loops()); got != c.want {
					t.Errorf("%s, with the pause %+v, in batches of %d: got %q, want %q", name, pause, batch, got, c.want)
				}
			}
		}
	}
}

func TestALoopsTimesAreThoseOfItsSteps(t *testing.T) {
	const steps, calls = 2000, 2 * 600
	for _, batch := range []uint32{1, event.Batch} { // in the second, periods are counted many at a time
		p := newProgram(32, batch)
		p.call("Barrier.start")
		for step := range steps {
			if p.work(ms - calls); step%100 == 50 {
				p.work(4 * ms)
			}
			p.call("step/Sendrecv", "step/Allreduce")
		}
		p.call("Barrier.end")
		p.work(500 * ms)
		got := p.loops().List[0]
		for name, pair := range map[string][2]profile.Seconds{
			"length": {got.To - got.From, 2.08}, "least": {got.Least, 1e-3}, "typical": {got.Typical, 1e-3}, "greatest": {got.Greatest, 5e-3},
			"spread": {got.Spread, profile.Seconds(4e-3 * math.Sqrt(0.01*0.99))}, "iterations": {profile.Seconds(got.Iterations), steps},
		} {
			if math.Abs(float64(pair[0]/pair[1]-1)) > 0.005 {
				t.Errorf("batches of %d: %s is %g, want %g", batch, name, pair[0], pair[1])
			}
		}
	}
}

// Batches of one event leave nothing to be counted at once.
func TestCountingPeriodsAtOnceChangesNoCount(t *testing.T) {
	for seed := range uint64(60) {
		var got [2]string
		for i, batch := range []uint32{1, event.Batch} {
			random, p := rand.New(rand.NewPCG(seed, 0)), newProgram(32, batch)
			var step []string
			for range 1 + random.IntN(6) {
				step = append(step, fmt.Sprintf("run/f%d/Allreduce.%d", random.IntN(4), random.IntN(2)))
			}
			for range 500 + random.IntN(1000) {
				p.work(10 * us)
				if p.call(step...); random.IntN(200) == 0 {
					p.call("run/output/Gather")
				}
			}
			got[i] = counted(p.loops())
		}
		if got[0] != got[1] {
			t.Errorf("seed %d: got %q one by one, and %q at once", seed, got[0], got[1])
		}
	}
}

// One step stalls, at each place in turn around the edges of what is counted at once.
func TestAStallCountsOnceWhereverItFalls(t *testing.T) {
	const steps, stall = 1500, 20e-3
	calls := []string{"main/Allreduce.a", "main/Allreduce.b", "main/Allreduce.c"}
	for _, around := range []int{event.Batch, 2 * event.Batch} {
		for stalled := around - 15; stalled < around+30; stalled++ {
			p := newProgram(32, event.Batch)
			for i := range steps * len(calls) {
				if p.work(10 * us); i == stalled {
					p.work(stall * 1e9)
				}
				p.call(calls[i%len(calls)])
			}
			got := p.loops().List[0]
			if math.Abs(float64(got.Greatest)/stall-1) > 0.01 || math.Abs(float64(got.Spread)/(stall/math.Sqrt(steps))-1) > 0.01 {
				t.Errorf("a stall before call %d: the greatest is %g, and the spread %g", stalled, got.Greatest, got.Spread)
			}
		}
	}
}

func TestCallsWithoutCallersLeaveDoubtAlsoWhenCountedAtOnce(t *testing.T) {
	p := newProgram(3, event.Batch)
	for range 1000 {
		for range 10 {
			p.work(10 * us)
			p.call("a/b/c/d/Allreduce.x")
		}
		p.call("main/Allreduce")
	}
	if got := counted(p.loops()); got != "1000 paths" {
		t.Errorf("got %q, want a count in doubt", got)
	}
}

func TestTheTablesCycleChangesNothing(t *testing.T) {
	for _, step := range [][]string{{"m/Allreduce"}, {"m/Irecv", "m/Isend", "m/Wait"}, {"m/Iprobe", "m/Iprobe", "m/f/Send", "m/f/Recv", "m/Barrier"}} {
		p := newProgram(32, event.Batch)
		p.call("m/Bcast")
		for p.thread.Used < 1500 {
			p.work(uint64(p.thread.Used%7) * us)
			p.call(step...)
		}
		p.call("m/Gather")
		for p.thread.Used < 2030 {
			p.call(step...)
		}
		events, cycles := p.thread.Buffered(), 0
		after := func(cycle batch.Cycle) (s state) {
			s.reset(p.file.Header.Opened)
			newTracker(p.file, &s).take(events, &batch.Sums{Longest: cycle})
			return s
		}
		want := after(batch.Cycle{})
		for _, from := range []int{1, 2, 5, 21, 85, 1520} {
			for period := 1; period <= 12; period++ {
				cycle := batch.Cycle{From: from, Period: period, Rounds: 1 + batch.Plain.CountAlike(events[from:], events[from+period:])/period}
				if cycle.Rounds < 16 {
					continue
				}
				if cycles++; after(cycle) != want {
					t.Errorf("%v: the state differs with %+v", step, cycle)
				}
			}
		}
		if cycles == 0 {
			t.Errorf("%v has no cycle", step)
		}
	}
}

func TestWithoutWholePathsNoCountPassesForCertain(t *testing.T) {
	for _, depth := range []int{1, 2, 3} {
		p := newProgram(depth, event.Batch)
		p.dynamics(200, func(step int) bool { return step%20 == 0 })
		loops := p.loops()
		if len(loops.List) == 0 && loops.Unseen == "" {
			t.Errorf("depth %d: neither a loop nor a reason", depth)
		}
		for _, l := range loops.List {
			if l.Iterations != 0 && l.Doubt != profile.DoubtPaths {
				t.Errorf("depth %d: got %+v", depth, l)
			}
		}
	}
}

func TestAKillWithinADrainCountsNoCallTwice(t *testing.T) {
	p := newProgram(32, event.Batch)
	times(20, (*program).solverStep)(p)
	p.thread.Drains++
	for _, counting := range []func(){func() {}, func() { p.module.Batch(p.thread, p.thread.Buffered()) }} {
		if counting(); counted(p.loops()) != "20" {
			t.Errorf("got %q, want 20", counted(p.loops()))
		}
	}
	p.module.tracker.Load().Busy = 1
	if got := counted(p.loops()); got != "20 killed" {
		t.Errorf("got %q, want a count in doubt", got)
	}
}

func TestADamagedStateGivesLoopsWithinTheRunOrAReason(t *testing.T) {
	p := newProgram(32, 500)
	p.dynamics(100, func(step int) bool { return step%20 == 0 })
	random, data := rand.New(rand.NewPCG(1, 2)), p.file.Find(event.SectionLoops)[0].Data
	sound := string(data)
	for range 2000 {
		copy(data, sound)
		for range 1 + random.IntN(30) {
			data[random.IntN([]int{len(data), 4000, 200}[random.IntN(3)])] = byte(random.Uint32())
		}
		end := profile.Seconds(0)
		for _, l := range p.loops().List {
			if l.From < end || l.To <= l.From || l.To > profile.Seconds(p.now)/1e9 {
				t.Fatalf("got %+v", l)
			}
			end = l.To
		}
	}
}

// A count that wraps would give a wrong number, or be sampled without end.
func TestAnImpossibleCountOfVisitsIsDamage(t *testing.T) {
	p := newProgram(32, event.Batch)
	for range event.Batch + 1000 {
		p.call("main/Allreduce")
	}
	kept := p.module.tracker.Load()
	kept.site(kept.Frames[kept.Depth].Current).Visits = 1<<64 - 100
	if got := p.loops(); !strings.Contains(got.Unseen, "damaged") {
		t.Errorf("got %+v", got)
	}
}

func TestFollowingLoopsLeavesNoGarbage(t *testing.T) {
	p := newProgram(32, event.Batch)
	p.dynamics(20, func(step int) bool { return step%5 == 0 })
	for step := range 20 {
		p.solverStep(step)
	}
	events, length := p.thread.Buffered(), p.now
	if made := testing.AllocsPerRun(50, func() {
		p.module.Batch(p.thread, events)
		for i := range events {
			events[i].Start, events[i].End = events[i].Start+length, events[i].End+length
		}
	}); made != 0 || len(events) < 1000 {
		t.Errorf("got %g allocations for each batch of %d events", made, len(events))
	}
}

func TestMemoryIsWithin24kB(t *testing.T) {
	const page = 4096
	section := (statefile.SizeOf[event.Section]() + statefile.SizeOf[state]() + page - 1) / page * page
	if size := section + statefile.SizeOf[tracker](); size > 24_000 {
		t.Errorf("the module takes %d bytes", size)
	}
}

// BenchmarkBatch reports what the module adds to a call, in the steady state of some loops.
func BenchmarkBatch(b *testing.B) {
	for _, c := range []struct {
		name string
		step func(p *program, step int)
	}{
		{"one_call", func(p *program, _ int) { p.call("main/Allreduce") }},
		{"halo", func(p *program, _ int) {
			p.call("main/Irecv.a", "main/Irecv.b", "main/Isend.a", "main/Isend.b", "main/Wait")
		}},
		{"poll", func(p *program, _ int) { p.call("main/Iprobe") }},
		{"solver", (*program).solverStep},
		{"dynamics", func(p *program, step int) {
			if p.exchange("run/forward", 6); step%20 == 0 {
				p.exchange("run/borders", 6)
			}
			p.work(ms)
			p.exchange("run/reverse", 6)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			// The batch is a whole number of steps, so that it can follow itself.
			p := newProgram(32, event.Batch)
			for step := 0; p.thread.Used < event.Batch-100; step++ {
				c.step(p, step)
			}
			events, calls, length := p.thread.Buffered(), 0, p.now-p.file.Header.Opened
			for i := range events {
				if events[i].Role == event.Call {
					calls++
				}
			}
			best := time.Hour
			for b.Loop() {
				start := time.Now()
				p.module.Batch(p.thread, events)
				best = min(best, time.Since(start))
				for i := range events {
					events[i].Start, events[i].End = events[i].Start+length, events[i].End+length
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(best)/float64(calls), "best-ns/call")
		})
	}
}
