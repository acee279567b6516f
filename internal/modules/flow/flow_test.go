package flow

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goipm/internal/callseq"
	"goipm/internal/fold"
	"goipm/modules"
	"goipm/modules/mpi"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// process is a rank whose ticks are nanoseconds. A call computes for 10 and then lasts 2.
type process struct {
	Module
	state  *statefile.State
	thread *event.Thread
	now    uint64
}

func newProcess(t testing.TB, logLimit int) *process {
	p := &process{state: statefile.InMemory()}
	p.state.Header.Latest, p.state.Header.Flags = event.Instant{Ticks: 1, Nanos: 1}, event.FlagMPI
	p.newThread()
	p.Start(&modules.Process{State: p.state, LogLimit: func() int { return logLimit }})
	t.Cleanup(func() { p.Close(nil) })
	return p
}

func (p *process) newThread() {
	slot := len(p.state.Threads())
	p.thread = statefile.As[event.Thread](p.state.Add(event.SectionThread, slot, statefile.SizeOf[event.Thread]()))
	p.thread.Slot = uint32(slot)
}

func id(name string) uint16 {
	number, _ := mpicall.Find(name)
	return uint16(number)
}

func (p *process) add(e event.Event) {
	if e.Role == event.Call {
		p.now += 12
	}
	e.Start, e.End = p.now-2, p.now
	if p.thread.Used == event.Batch {
		p.drain()
	}
	p.thread.Events[p.thread.Used] = e
	p.thread.Used++
}

func (p *process) send(site int, bytes uint64) {
	p.add(event.Event{Call: id("MPI_Send"), Site: event.NamedSites + 1 + uint64(site), Flow: event.Sends, Peer: 1, Bytes: bytes})
}

func (p *process) drain() {
	p.thread.Drains++
	p.Batch(p.thread, p.thread.Buffered())
	p.thread.Used = 0
	p.thread.Drains++
}

func (p *process) collect() *profile.EventFlow {
	rank := &profile.Rank{}
	New().Collect(&modules.Collection{State: p.state, Rank: rank, End: p.now + 5, Site: func(address uint64) int { return int(address - event.NamedSites) }})
	return rank.Flow
}

// calls returns a thread's sequence as pairs of a site and a size.
func calls(t *testing.T, f *profile.EventFlow, thread int) (all [][2]int) {
	t.Helper()
	code, err := callseq.Unpack(f.Threads[thread].Code)
	if err != nil {
		t.Fatal(err)
	}
	decoder := callseq.NewDecoder(code)
	for s, err := decoder.Next(); err == nil; s, err = decoder.Next() {
		all = append(all, [2]int{f.Nodes.Site[f.Threads[thread].Nodes[s.Subject()]], int(s.Event().Bytes)})
	}
	if len(all) != int(f.Threads[thread].Calls) {
		t.Errorf("the code has %d calls, and the record says %d", len(all), f.Threads[thread].Calls)
	}
	return all
}

func counted(f *profile.EventFlow) (calls int64) {
	for i, to := range f.Steps.To {
		if to != profile.FlowOutside {
			calls += f.Steps.Count[i]
		}
	}
	return calls
}

func TestTheGraphHasEachStepWithItsCountAndTimes(t *testing.T) {
	p := newProcess(t, fold.Unlimited)
	for range 1000 {
		p.send(1, 8)
		p.send(2, 1)
		p.send(2, 2)
	}
	f := p.collect()
	nodes := profile.FlowNodes{Function: []int{0, 0}, Region: []int{0, 0}, Site: []int{1, 2}, Path: []int{0, 0}, Nanos: []int64{2000, 4000}, Bytes: []int64{8000, 3000}}
	steps := profile.FlowSteps{From: []int{-1, 0, 1, 1, 1}, To: []int{0, 1, 1, 0, -1}, Count: []int64{1, 1000, 1000, 999, 1}, Nanos: []int64{10, 10000, 10000, 9990, 5}}
	if difference := cmp.Diff(nodes, f.Nodes) + cmp.Diff(steps, f.Steps); difference != "" {
		t.Error(difference)
	}
}

func TestAKillAtAnyPointOfADrainLosesNoCallAndRepeatsNone(t *testing.T) {
	for name, kill := range map[string]func(p *process){
		"before it": func(*process) {},
		"within the batch": func(p *process) {
			head := p.recorders[0].head
			before := *head
			p.thread.Drains++
			p.Batch(p.thread, p.thread.Buffered()[:300])
			*head = before
		},
		"before the buffer is emptied": func(p *process) {
			p.thread.Drains++
			p.Batch(p.thread, p.thread.Buffered())
		},
		"after it": (*process).drain,
	} {
		p, random, want := newProcess(t, fold.Unlimited), rand.New(rand.NewPCG(1, 2)), [][2]int(nil)
		for i := range 10*event.Batch + 700 {
			call := [2]int{1 + random.IntN(1+i/100), random.IntN(3)}
			p.send(call[0], uint64(call[1]))
			want = append(want, call)
		}
		kill(p)
		if f := p.collect(); !slices.Equal(calls(t, f, 0), want) || counted(f) != int64(len(want)) {
			t.Errorf("%s: the sequence differs, or the graph has %d of %d calls", name, counted(f), len(want))
		}
	}
}

func TestThreadsShareTheGraphAndKeepTheirOwnSequences(t *testing.T) {
	p := newProcess(t, fold.Unlimited)
	p.send(1, 10)
	p.send(2, 20)
	p.drain()
	p.newThread()
	p.send(2, 30)
	p.state.SetMain(1)
	f := p.collect()
	got := fmt.Sprint(len(f.Nodes.Site), f.Threads[0].Thread, calls(t, f, 0), f.Threads[1].Thread, calls(t, f, 1))
	if want := "2 0 [[2 30]] 1 [[1 10] [2 20]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func stateBytes(state *statefile.State) (bytes int) {
	for _, section := range state.Sections() {
		if section.Kind >= sectionHead {
			bytes += len(section.Data)
		}
	}
	return bytes
}

func TestPastABoundTheGraphIsKeptAndTheSequenceRefused(t *testing.T) {
	const total, logLimit = 100_000, 10_000
	for _, c := range []struct {
		remedy                 string
		sites, limit, mostSize int
	}{
		{"gives it in the job; run with a higher IPM_LOG_LIMIT", 3, logLimit, 8*logLimit + 33<<10},
		{"does not fit in the log's limit; run with a higher IPM_LOG_LIMIT", 3, fold.Unlimited, 1 << 20},
		{"run with a lower IPM_PATHS", 1000, fold.Unlimited, 3 << 20},
	} {
		p, random := newProcess(t, c.limit), rand.New(rand.NewPCG(3, 4))
		fold.SetMostEntries(p.state, fold.TooManyEntries(logLimit))
		for range total {
			p.send(1+random.IntN(c.sites), random.Uint64N(1000))
		}
		f := p.collect()
		if !strings.Contains(f.Refused, c.remedy) || f.Threads != nil {
			t.Errorf("%d sequences were kept, and the reason is %q, not %q", len(f.Threads), f.Refused, c.remedy)
		}
		if counted(f)+f.Missed != total || (f.Missed > 0) != (c.sites*c.sites > mostSteps) || stateBytes(p.state) > c.mostSize {
			t.Errorf("%s: %d calls are in the graph and %d missed, in %d bytes of state", c.remedy, counted(f), f.Missed, stateBytes(p.state))
		}
	}
}

func TestADamagedStateIsCollectedWithoutAPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 30 {
		p := newProcess(t, fold.Unlimited)
		for range event.Batch + 10 {
			p.send(random.IntN(5), 8)
		}
		for _, section := range p.state.Sections() {
			for range 20 {
				if section.Kind >= sectionHead {
					section.Data[random.IntN(min(len(section.Data), 1000))] = byte(random.Uint32())
				}
			}
		}
		if f := p.collect(); len(f.Steps.From) == 0 {
			t.Error("there is no graph")
		}
	}
}

// patterns each make the calls of one time step.
func patterns(p *process) map[string]func(step int) {
	random := rand.New(rand.NewPCG(7, 8))
	irecv, waitall := id("MPI_Irecv"), id("MPI_Waitall")
	halo := func(bytes uint64) {
		for peer := range int32(6) {
			p.add(event.Event{Call: irecv, Site: 1 << 20, Flow: event.Posts, Peer: peer})
			p.send(1, bytes+uint64(peer))
		}
		p.add(event.Event{Call: waitall, Site: 2 << 20, Flow: event.AwaitsReceive, Peer: profile.ManyPeers, Bytes: 6 * bytes})
		for peer := range int32(6) {
			p.add(event.Event{Call: irecv, Site: 1 << 20, Role: event.Settles, Flow: event.Receives, Peer: peer, Bytes: bytes + uint64(peer)})
		}
	}
	return map[string]func(int){
		"one_call": func(int) { p.send(1, 8) },
		"halo":     func(int) { halo(800) },
		"solver": func(step int) {
			p.send(1, 8)
			for range 3 + step%4 {
				p.send(2, 8)
			}
		},
		"1000_paths":     func(step int) { p.send(step%1000, 8) },
		"drifting_sizes": func(step int) { halo(800 + uint64(step/20*7919%1000)) },
		"random_sizes":   func(int) { p.send(1, random.Uint64N(1000)) },
	}
}

func TestARegularProgramTakesNoMoreRoomAsItRuns(t *testing.T) {
	for _, name := range []string{"one_call", "halo", "solver", "1000_paths"} {
		p := newProcess(t, fold.Unlimited)
		step, lengths := patterns(p)[name], []uint32(nil)
		for i := range 60_001 {
			if step(i); i == 10_000 || i == 60_000 {
				p.drain()
				lengths = append(lengths, p.recorders[0].now.Code)
			}
		}
		if lengths[0] != lengths[1] {
			t.Errorf("%s: the code grew from %d to %d bytes", name, lengths[0], lengths[1])
		}
		if allocations := testing.AllocsPerRun(3, func() { p.Batch(p.thread, p.thread.Events[:]) }); allocations != 0 {
			t.Errorf("%s: %g allocations for each batch", name, allocations)
		}
	}
}

// BenchmarkBatch gives what IPM_FLOW adds to a call, as the median over batches, and that as a multiple of the table's cost.
func BenchmarkBatch(b *testing.B) {
	for _, name := range []string{"one_call", "halo", "solver", "1000_paths", "drifting_sizes", "random_sizes"} {
		b.Run(name, func(b *testing.B) {
			p, table := newProcess(b, fold.Unlimited), &mpi.Module{}
			table.Start(&modules.Process{State: p.state, NoteObjects: func() {}})
			step, steps := patterns(p)[name], 0
			var flowTimes, tableTimes []float64
			for b.Loop() {
				began := p.now
				for ; p.thread.Used < event.Batch-32; steps++ {
					step(steps)
				}
				calls, start := float64(p.now-began)/12, time.Now()
				table.Batch(p.thread, p.thread.Buffered())
				between := time.Now()
				p.drain()
				if spent := time.Since(between); p.recorders[0].now.Refused == kept {
					flowTimes, tableTimes = append(flowTimes, float64(spent)/calls), append(tableTimes, float64(between.Sub(start))/calls)
				}
			}
			median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
			b.ReportMetric(median(flowTimes), "ns/call")
			b.ReportMetric(median(flowTimes)/median(tableTimes), "x-table")
		})
	}
}
