package gpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"goipm/internal/record/gpustate"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

const (
	opened = 1e9    // a tick is a nanosecond
	step   = 25_000 // the tests' unit of time
)

// job does for the module what cshim/gpu and the runtime do. Its times are steps since the window's start.
type job struct {
	*Module
	state     *statefile.State
	catalogue *gpustate.Catalogue
	names     *gpustate.Names
	queue     *gpustate.Queue
	thread    *event.Thread
	now       uint64
	mpi, file int
}

func tick(time int) uint64 { return opened + uint64(time)*step }

func seconds(time int) profile.Seconds { return profile.Seconds(time) * step / 1e9 }

func newJob(devices int) *job {
	state := statefile.InMemory()
	*state.Header = event.Header{Loaded: event.Instant{Ticks: 1, Nanos: 1}, Latest: event.Instant{Ticks: opened, Nanos: opened}, Opened: opened}
	j := &job{
		Module: &Module{}, state: state, now: opened, thread: add[event.Thread](state, event.SectionThread, 0),
		catalogue: add[gpustate.Catalogue](state, gpustate.SectionCatalogue, 0),
		names:     add[gpustate.Names](state, gpustate.SectionNames, 0), queue: add[gpustate.Queue](state, gpustate.SectionQueue, 0),
	}
	j.catalogue.Mode, j.catalogue.Known, j.catalogue.Runtimes[0].Facts = gpustate.KernelsMode, uint32(devices), gpustate.Attached
	for i := range devices {
		j.catalogue.Devices[i].Facts = gpustate.Used
	}
	j.Start(&modules.Process{State: state, Ticks: func() uint64 { return j.now }, Getenv: func(string) string { return "" }})
	j.Open(j.thread)
	j.Signal(nil, 0)
	return j
}

func (j *job) name(text string) uint16 {
	n := j.names
	n.Ends[n.Last+1] = n.Ends[n.Last] + uint32(copy(n.Text[n.Ends[n.Last]:], text))
	n.Last++
	return uint16(n.Last)
}

func (j *job) put(r gpustate.Record) {
	q := j.queue
	q.Records[q.Head%gpustate.Records] = r
	if q.Head++; q.Head-q.Tail >= gpustate.Records/2 {
		j.Signal(nil, 0)
	}
}

// record adds a record of any kind, with its times set.
func (j *job) record(from, to int, r gpustate.Record) {
	r.Start, r.End, j.now = tick(from), tick(to), max(j.now, tick(to))
	if r.Kind == gpustate.Files {
		j.file += to - from
	}
	j.put(r)
}

func callOfKind(kind mpicall.Kind) uint16 {
	id := mpicall.ID(0)
	for id.Info().Kind != kind {
		id++
	}
	return uint16(id)
}

var send, fileCall = callOfKind(mpicall.Send), callOfKind(mpicall.File)

func (j *job) callMPI(from, to int, call uint16) {
	if call == fileCall {
		j.file += to - from
	} else {
		j.mpi += to - from
	}
	t := j.thread
	t.Events[t.Used], j.now = event.Event{Start: tick(from), End: tick(to), Call: call}, max(j.now, tick(to))
	if t.Used++; t.Used == event.Batch {
		j.drainMPI()
	}
}

func (j *job) drainMPI() {
	j.thread.Drains++
	j.Batch(j.thread, j.thread.Buffered())
	j.thread.Used = 0
	j.thread.Drains++
}

// killed returns the rank as the state alone gives it.
func (j *job) killed(end int) *profile.Rank {
	rank := &profile.Rank{Wall: seconds(end), MPI: seconds(j.mpi), FileIO: seconds(j.file), Regions: make([]profile.Region, 3)}
	New().Collect(&modules.Collection{State: j.state, Rank: rank, End: tick(end), Site: func(uint64) int { return 0 }})
	return rank
}

func (j *job) finish(end int) *profile.Rank {
	j.now = tick(end)
	j.Signal(nil, 0)
	j.state.Header.Closed = tick(end)
	j.drainMPI()
	j.Close(nil)
	return j.killed(end)
}

func (j *job) size() (bytes int) {
	for _, section := range j.state.Sections() {
		bytes += len(section.Data)
	}
	return bytes
}

func wantTime(t *testing.T, what string, got profile.Seconds, want int) {
	t.Helper()
	if math.Abs(float64(got-seconds(want))) > 1e-7 {
		t.Errorf("%s: got %.3f steps, want %d", what, got/seconds(1), want)
	}
}

func TestKernelsHideCopiesAndCommunicationCountsAsCopies(t *testing.T) {
	j := newJob(2)
	relax, reduce := j.name("_Z5relaxIdEvPT_i"), j.name("ncclKernel_AllReduce")
	j.record(0, 4, gpustate.Record{Kind: gpustate.Kernel, Name: relax})
	j.record(2, 6, gpustate.Record{Kind: gpustate.Kernel, Name: relax})
	j.record(5, 7, gpustate.Record{Kind: gpustate.ToDevice, Bytes: 1024})
	j.record(0, 2, gpustate.Record{Kind: gpustate.ToHost, Bytes: 1025, Device: 1})
	j.record(4, 8, gpustate.Record{Kind: gpustate.Communication, Name: reduce, Device: 1})
	j.record(1, 4, gpustate.Record{Kind: gpustate.Graph, Device: 1})
	g := j.finish(10).GPUs
	for i, want := range [][2]int{{6, 1}, {3, 5}} {
		wantTime(t, "K", g.Devices[i].Kernel, want[0])
		wantTime(t, "M", g.Devices[i].Memory, want[1])
	}
	var got []string
	for _, k := range g.Kernels {
		got = append(got, fmt.Sprintf("%s %s on %d: %d in %.0f", k.Name, k.Kind, k.Device, k.Count, k.Time/seconds(1)))
	}
	for _, c := range g.Copies {
		got = append(got, fmt.Sprint(c.Direction, c.Limit, c.Count, c.Bytes))
	}
	slices.Sort(got)
	if want := []string{
		"(graph) graph on 1: 1 in 3", "ncclKernel_AllReduce collective on 1: 1 in 4", "relax<double>  on 0: 2 in 8",
		"to_device1024 1 1024", "to_host2048 1 1025",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnionsAndIdleTimeAreThoseOfBruteForce(t *testing.T) {
	const length, devices, computing = 3000, 2, inRuntime + 1
	type work struct {
		from, to, arrives int
		gpustate.Record
	}
	for seed := range uint64(40) {
		random, j := rand.New(rand.NewPCG(seed, 0)), newJob(devices)
		var all []work
		var kernel, busy [devices][length]bool
		for range 1 + random.IntN(1500) {
			w := work{from: random.IntN(length), Record: gpustate.Record{Device: uint8(random.IntN(devices)), Kind: uint8(random.IntN(gpustate.Set + 1))}}
			w.to = min(w.from+random.IntN(1<<random.IntN(3+int(seed%4*3))), length)
			w.arrives = w.to + random.IntN(1<<random.IntN(12))
			for at := w.from; at < w.to; at++ {
				busy[w.Device][at], kernel[w.Device][at] = true, kernel[w.Device][at] || w.Kind <= gpustate.Graph
			}
			all = append(all, w)
		}
		slices.SortFunc(all, func(a, b work) int { return a.arrives - b.arrives })
		deliver := func(now int) {
			for ; len(all) > 0 && all[0].arrives <= now; all = all[1:] {
				j.record(all[0].from, all[0].to, all[0].Record)
			}
		}
		var doing [length]int
		first, last := length, 0 // the calls of the runtime
		for to := 0; to < length; {
			from := to
			to = min(from+1+random.IntN(20), length)
			state := random.IntN(computing + 1)
			switch state {
			case inMPI:
				j.callMPI(from, to, send)
			case inMPIFiles:
				j.callMPI(from, to, fileCall)
			case inFiles:
				j.record(from, to, gpustate.Record{Kind: gpustate.Files})
			case inRuntime:
				j.record(from, to, gpustate.Record{Kind: gpustate.Wait})
				first, last = min(first, from), to
			}
			for at := from; at < to; at++ {
				doing[at] = state
			}
			switch deliver(to); random.IntN(30) {
			case 0:
				j.drainMPI()
			case 1:
				j.Signal(nil, 0)
			}
		}
		deliver(math.MaxInt)
		for _, rank := range []*profile.Rank{j.killed(length), j.finish(length)} {
			between := 0
			for number, d := range rank.GPUs.Devices {
				var k, m int
				var idle [computing + 1]int
				for at, state := range &doing {
					switch {
					case kernel[number][at]:
						k++
					case busy[number][at]:
						m++
					default:
						if idle[state]++; state == computing && at >= first && at < last {
							between++
						}
					}
				}
				wantTime(t, "K", d.Kernel, k)
				wantTime(t, "M", d.Memory, m)
				wantTime(t, "idle in MPI", d.Idle.MPI, idle[inMPI])
				wantTime(t, "idle in files", d.Idle.FileIO, idle[inFiles]+idle[inMPIFiles])
				wantTime(t, "idle in the runtime", d.Idle.Runtime, idle[inRuntime])
				wantTime(t, "idle in computing", d.Idle.Computing, idle[computing])
			}
			if wantTime(t, "idle before calls", rank.GPUs.Calls[0].IdleBefore*devices, between); t.Failed() {
				t.Fatalf("seed %d", seed)
			}
		}
	}
}

// iterate runs steps of 10, whose kernel hides the first 2 of 3 in MPI and is reported so many of them late.
func (j *job) iterate(first, end, late int) {
	for i := first; i < end; i++ {
		j.record(10*i, 10*i+1, gpustate.Record{Kind: gpustate.Launch})
		j.callMPI(10*i+2, 10*i+5, send)
		if old := i - late; old >= 0 {
			j.record(10*old+1, 10*old+4, gpustate.Record{Kind: gpustate.Kernel})
		}
	}
}

func TestALongRunStaysExactInBoundedMemory(t *testing.T) {
	const steps, late = 300_000, 5000
	j := newJob(1)
	j.iterate(0, 2*late, late)
	size := j.size()
	j.iterate(2*late, steps, late)
	g := j.finish(10 * steps).GPUs
	d, kernels := g.Devices[0], steps-late
	wantTime(t, "K", d.Kernel, 3*kernels)
	wantTime(t, "idle in MPI", d.Idle.MPI, 3*steps-2*kernels)
	wantTime(t, "idle in the runtime", d.Idle.Runtime, steps)
	if j.size() != size || len(d.Busy) > profile.MaxBusySpans || d.Estimated || g.Kernels[0].Count != int64(kernels) {
		t.Errorf("the state grew from %d to %d bytes, with %d spans and %+v; estimated: %v", size, j.size(), len(d.Busy), g.Kernels, d.Estimated)
	}
	var early profile.Seconds
	for _, s := range d.Busy {
		if s.To <= seconds(steps) {
			early += s.Kernel
		}
	}
	if share := early / seconds(steps); math.Abs(float64(share)-0.3) > 0.02 {
		t.Errorf("kernels fill %.3f of the first tenth, want 0.3", share)
	}
}

func TestWorkThatComesFarTooLateKeepsItsSumAndIsAnEstimate(t *testing.T) {
	const steps = 100_000
	j := newJob(1)
	j.iterate(0, steps, 0)
	for i := range steps {
		j.record(10*i+6, 10*i+8, gpustate.Record{Kind: gpustate.Kernel})
	}
	d := j.finish(10 * steps).GPUs.Devices[0]
	if wantTime(t, "K", d.Kernel, 5*steps); !d.Estimated {
		t.Error("it is not called an estimate")
	}
}

func TestADevicesClockIsFollowedAsItDrifts(t *testing.T) {
	const rounds, period, ahead, drift = 2000, 1000, 7e15, 1e-4
	j := newJob(1)
	nanos := func(time int) uint64 { return ahead + uint64(float64(time)*step*(1+drift)) }
	for i := range rounds {
		at := i * period
		j.record(at, at+2, gpustate.Record{Kind: gpustate.Clock, Bytes: nanos(at + 1)})
		j.record(at+2, at+500, gpustate.Record{Kind: gpustate.Wait})
		j.now = tick(at + period)
		j.put(gpustate.Record{Kind: gpustate.Kernel, Start: nanos(at + 2), End: nanos(at + 500)})
	}
	// Unfollowed, the kernels would slip 200 steps out of their waits.
	if idle := j.finish(rounds * period).GPUs.Devices[0].Idle.Runtime; idle > seconds(2*rounds) {
		t.Errorf("the device was idle for %.1f steps of each wait", idle/seconds(rounds))
	}
}

func TestOnlyTheWindowCounts(t *testing.T) {
	j := newJob(1)
	j.record(0, 5, gpustate.Record{Kind: gpustate.Kernel})
	j.Signal(nil, 0)
	j.record(0, 5, gpustate.Record{Kind: gpustate.Wait})
	j.state.Header.Opened = tick(10)
	j.Open(j.thread)
	j.record(6, 8, gpustate.Record{Kind: gpustate.Kernel})
	j.record(8, 13, gpustate.Record{Kind: gpustate.Kernel})
	g := j.finish(20).GPUs
	if wantTime(t, "K", g.Devices[0].Kernel, 3); len(g.Calls) != 0 || g.Kernels[0].Count != 1 {
		t.Errorf("got %+v and %+v, want one kernel", g.Calls, g.Kernels)
	}
}

func TestTheRuntimesTimeIsTheMainThreadsByRegion(t *testing.T) {
	j := newJob(1)
	j.record(0, 2, gpustate.Record{Kind: gpustate.Collective, Region: 1, Bytes: 64})
	j.record(2, 9, gpustate.Record{Kind: gpustate.OtherCall, Region: 2, Excluded: 3 * step})
	j.record(0, 20, gpustate.Record{Kind: gpustate.Wait, Place: 1})
	j.queue.Current[0] = gpustate.Record{Start: tick(15), Kind: gpustate.Wait, Region: 2}
	if last := j.LastTick(j.state); last != tick(20) {
		t.Errorf("the last sign of life is %d, want %d", last, tick(20))
	}
	rank := j.killed(20)
	if !slices.Contains(rank.Warnings, otherThreads) {
		t.Errorf("got the warnings %q", rank.Warnings)
	}
	g := rank.GPUs
	wantTime(t, "runtime", g.Runtime, 11)
	wantTime(t, "wait", g.Wait, 5)
	for _, r := range g.Regions {
		wantTime(t, "region", r.Runtime, []int{0, 2, 9}[r.Region])
	}
	if len(g.Regions) != 2 || g.Calls[0].Count != 2 || g.Calls[2].Bytes != 64 || g.Calls[2].Kind != profile.GPUCallCollective {
		t.Errorf("got %+v and %+v", g.Regions, g.Calls)
	}
}

func TestAFullTableKeepsTheCounts(t *testing.T) {
	const devices, names = 8, 2000
	j := newJob(devices)
	for i := range names {
		name := j.name(fmt.Sprint("k", i))
		j.record(i, i+1, gpustate.Record{Kind: gpustate.Launch, Site: uint64(1<<20 + i)})
		for device := range uint8(devices) {
			j.record(i, i+1, gpustate.Record{Kind: gpustate.Kernel, Name: name, Device: device})
		}
	}
	g := j.finish(names).GPUs
	var count int64
	for _, k := range g.Kernels {
		count += k.Count
	}
	if count != devices*names || g.Kernels[0].Name != profile.OtherKernels || g.Calls[0].Count != names {
		t.Errorf("got %d launches, first %+v, and the calls %+v", count, g.Kernels[0], g.Calls)
	}
}

func TestARuntimeIsUnseenUnlessItsAdapterLasts(t *testing.T) {
	for facts, timed := range map[uint32]bool{
		gpustate.Unseen: false, gpustate.Off: false, gpustate.Attached | gpustate.Off: false, gpustate.Attached | gpustate.Unseen: true,
	} {
		j := newJob(1)
		runtime := &j.catalogue.Runtimes[0]
		runtime.Facts, runtime.Name[0], runtime.Reason[0] = facts, 'X', 'y'
		j.record(0, 1, gpustate.Record{Kind: gpustate.Wait})
		rank := j.finish(1)
		if g := rank.GPUs; g.Timed != timed || (g.Unseen == "y") == timed || (rank.GPU == "X") == timed || (g.Runtime > 0) != timed {
			t.Errorf("facts %b: got %q and %+v", facts, rank.GPU, g)
		}
	}
}

func TestADamagedStateGivesTimesWithinTheWindow(t *testing.T) {
	for seed := range uint64(60) {
		random, j := rand.New(rand.NewPCG(seed, 1)), newJob(2)
		j.iterate(0, 1500, 10)
		j.state.Header.Closed = seed % 2 * tick(15000)
		for _, section := range j.state.Sections()[2:] {
			words := statefile.Slice[uint64](section.Data)
			for range 200 {
				words[random.IntN(min(1<<random.IntN(17), len(words)))] = random.Uint64() >> random.IntN(64)
			}
		}
		j.catalogue.Runtimes = [8]gpustate.Runtime{{Facts: gpustate.Attached}}
		rank := j.killed(15000)
		for _, d := range rank.GPUs.Devices {
			if sum := d.Kernel + d.Memory + d.Idle.Total(); !(sum >= 0 && sum <= rank.Wall*1.000001) {
				t.Fatalf("seed %d: %g s of %g", seed, sum, rank.Wall)
			}
		}
	}
}

// A job's garbage collector would stop its threads.
func TestLaunchesMakeNoGarbage(t *testing.T) {
	const steps = 20_000
	j, first := newJob(1), 0
	if allocations := testing.AllocsPerRun(1, func() {
		j.iterate(first, first+steps, 100)
		j.record(10*first, 10*first+50, gpustate.Record{Kind: gpustate.ToHost})
		j.Signal(nil, 0)
		first += steps
	}); allocations > 10 {
		t.Errorf("got %g allocations", allocations)
	}
}
