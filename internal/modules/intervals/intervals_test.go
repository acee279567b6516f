package intervals_test

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"goipm/internal/modules/intervals"
	"goipm/internal/record/batch"
	"goipm/internal/record/grid"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

const (
	second = 1 << 30 // ticks
	opened = 7 * second
)

// job is a simulated rank.
type job struct {
	*intervals.Module
	state  *statefile.State
	main   *event.Thread
	now    uint64
	summed batch.Summed
}

func newJob() *job {
	j := &job{Module: intervals.New().(*intervals.Module), state: statefile.InMemory(), now: opened}
	*j.state.Header = event.Header{Flags: event.FlagMPI, Opened: opened, Latest: event.Instant{Ticks: second, Nanos: 1e9}}
	j.main = j.thread(0)
	j.Start(&modules.Process{State: j.state, Summed: &j.summed, Ticks: func() uint64 { return j.now }})
	j.Open(j.main)
	return j
}

func (j *job) thread(slot uint32) *event.Thread {
	t := statefile.As[event.Thread](j.state.Add(event.SectionThread, int(slot), statefile.SizeOf[event.Thread]()))
	t.Slot, t.Live = slot, 1
	return t
}

func (j *job) process() grid.Writer {
	return grid.Writer{Grid: statefile.As[grid.Grid](j.state.Find(grid.SectionProcess)[0].Data), Kind: grid.OfProcess}
}

func at(seconds float64) uint64 { return opened + uint64(seconds*second) }

func call(name string, from, to float64, flow uint8, bytes uint64) event.Event {
	id, ok := mpicall.Find(name)
	if !ok {
		panic(name)
	}
	return event.Event{Call: uint16(id), Start: at(from), End: at(to), Flow: flow, Bytes: bytes}
}

func (j *job) record(t *event.Thread, events ...event.Event) {
	for _, e := range events {
		t.Events[t.Used] = e
		if t.Used++; t.Used == event.Batch {
			j.drain(t)
		}
	}
}

func (j *job) drain(t *event.Thread) {
	t.Drains++
	j.Batch(t, t.Buffered())
	t.Used = 0
	t.Drains++
}

// collect reads the state with a new module, as goipm recover does.
func (j *job) collect(wall float64, rank profile.Rank) *profile.Intervals {
	rank.Wall = profile.Seconds(wall)
	intervals.New().Collect(&modules.Collection{State: j.state, Rank: &rank, End: at(wall)})
	return rank.Intervals
}

// wantSpan checks the sum of the intervals between two edges, to the rounding of the log.
func wantSpan(t *testing.T, v *profile.Intervals, from, to profile.Seconds, want profile.Interval) {
	t.Helper()
	var got profile.Interval
	for i := int(from / v.Width); i < min(int(to/v.Width), len(v.List)); i++ {
		got.Add(&v.List[i])
	}
	near := func(a, b profile.Seconds) bool { return math.Abs(float64(a-b)) <= float64(v.Width)/1000 }
	about := func(a, b int64) bool { return math.Abs(float64(a-b)) <= float64(b)/1000 }
	if !near(got.PointToPoint, want.PointToPoint) || !near(got.Collective, want.Collective) || !near(got.OtherMPI, want.OtherMPI) ||
		!near(got.FileIO, want.FileIO) || !near(got.Parallel, want.Parallel) || !near(got.Useful, want.Useful) ||
		!about(got.Sent, want.Sent) || !about(got.Read, want.Read) || !about(got.Written, want.Written) {
		t.Errorf("from %v to %v s: got %+v, want %+v", from, to, got, want)
	}
}

func TestCallsCountByKindAndAreSplitAtEdges(t *testing.T) {
	j := newJob()
	part, settles := call("MPI_Sendrecv", 0.5, 1.5, event.Receives, 999), call("MPI_File_iread", 7.25, 7.5, event.ReadsFile, 300)
	part.Role, settles.Role = event.Part, event.Settles
	j.record(j.main,
		call("MPI_Sendrecv", 0.5, 1.5, event.Sends, 4096), part, call("MPI_Allreduce", 1.75, 4.25, event.Contributes, 0),
		call("MPI_Put", 4.5, 4.75, event.Puts, 64), call("MPI_File_write", 5, 7, event.WritesFile, 8192),
		call("MPI_Wait", 7.25, 7.5, event.AwaitsReceive, 300), settles)
	j.drain(j.main)
	v := j.collect(8, profile.Rank{})
	if v.Width != 1.0/32 || len(v.List) != 256 || v.Recent != nil {
		t.Fatalf("got %d intervals of %v s", len(v.List), v.Width)
	}
	for from, want := range []profile.Interval{
		{PointToPoint: 0.5, Sent: 2048}, {PointToPoint: 0.5, Collective: 0.25, Sent: 2048}, {Collective: 1}, {Collective: 1},
		{Collective: 0.25, OtherMPI: 0.25, Sent: 64}, {FileIO: 1, Written: 4096}, {FileIO: 1, Written: 4096}, {PointToPoint: 0.25, Read: 300},
	} {
		wantSpan(t, v, profile.Seconds(from), profile.Seconds(from+1), want)
	}
}

func TestABatchCountsTheSameByItsSumsAsByItsEvents(t *testing.T) {
	for _, length := range []float64{1e-4, 1} { // within a row, and across edges
		settles := call("MPI_File_iread", 4*length, 5*length, event.ReadsFile, 300)
		settles.Role = event.Settles
		events := []event.Event{
			call("MPI_Send", 0, length, event.Sends, 4096), call("MPI_Send", length, 2*length, event.Sends, 8),
			call("MPI_Allreduce", 2*length, 3*length, event.Contributes, 16), call("MPI_Put", 3*length, 4*length, event.Puts, 64),
			call("MPI_Wait", 4*length, 5*length, event.AwaitsReceive, 300), settles, call("MPI_File_write", 5*length, 6*length, event.WritesFile, 8192),
		}
		var got [2]*profile.Intervals
		for i, sums := range []*batch.Sums{nil, batch.NewSums()} {
			j := newJob()
			j.record(j.main, events...)
			if j.summed[0] = sums; sums != nil {
				sums.Begin(&event.Thread{Drains: 1}, j.main.Buffered())
				for _, e := range events {
					sum, _ := sums.Find(&e)
					if sum.Add(1, 0, e.Bytes); e.Role == event.Call {
						sum.Ticks += e.End - e.Start
					}
				}
				sums.End(events)
			}
			j.drain(j.main)
			got[i] = j.collect(8, profile.Rank{})
		}
		if !slices.Equal(got[0].List, got[1].List) {
			t.Errorf("calls of %g s: the first row is %+v by the events, and %+v by the sums", length, got[0].List[0], got[1].List[0])
		}
	}
}

func TestAMonthKeepsItsTotalsAndItsLastMinute(t *testing.T) {
	const month = 30 * 86400
	j, random := newJob(), rand.New(rand.NewPCG(3, 4))
	var want profile.Interval
	for now := 0.0; now < month-1000; {
		pace := min(1e-4+now/300, 300) * random.Float64()
		e := call("MPI_Send", now+pace, now+2*pace, event.Sends, 1000)
		j.record(j.main, e)
		want.PointToPoint += profile.Seconds(e.End-e.Start) / second
		want.Sent += 1000
		now += 2 * pace
	}
	j.main.Events[j.main.Used] = call("MPI_Barrier", month-10, 0, event.NoFlow, 0)
	j.main.Events[j.main.Used].End = 0
	want.Collective = 10

	v := j.collect(month, profile.Rank{Unfinished: true})
	if v.Width != 16384 || len(v.List) != 159 || v.Recent == nil || v.Recent.Width != 2 || v.Recent.First+len(v.Recent.List) != month/2 {
		t.Fatalf("got %d intervals of %v s, and %+v", len(v.List), v.Width, v.Recent)
	}
	wantSpan(t, v, 0, 2*month, want)
	wantSpan(t, v.Recent.Intervals(), 0, 52, profile.Interval{})
	wantSpan(t, v.Recent.Intervals(), 52, 62, profile.Interval{Collective: 10})
	if size := len(j.state.Find(grid.SectionCalls)); size != 1 {
		t.Errorf("got %d grids of calls", size)
	}
}

func TestAKillInADrainCountsEachCallOnce(t *testing.T) {
	for applied := range 4 {
		j := newJob()
		j.record(j.main, call("MPI_Barrier", 0, 1, event.NoFlow, 0))
		j.drain(j.main)
		for i := range 3 {
			j.record(j.main, call("MPI_Recv", 1+float64(i), 1.5+float64(i), event.Receives, 8))
		}
		if j.main.Drains++; applied > 0 {
			j.Batch(j.main, j.main.Events[:applied])
		}
		wantSpan(t, j.collect(4, profile.Rank{Unfinished: true}), 0, 4, profile.Interval{Collective: 1, PointToPoint: 1.5})
	}
}

func TestOtherThreadsGiveBytesAndOnlyAFollowedOneTime(t *testing.T) {
	j := newJob()
	other := j.thread(1)
	j.record(other, call("MPI_Send", 1, 2, event.Sends, 1024))
	j.drain(other)
	j.record(j.main, call("MPI_Barrier", 3, 4, event.NoFlow, 0))
	wantSpan(t, j.collect(4, profile.Rank{MPI: 1}), 0, 4, profile.Interval{Collective: 1, Sent: 1024})

	j.state.SetMain(1)
	v := j.collect(4, profile.Rank{MPI: 2})
	wantSpan(t, v, 1, 2, profile.Interval{PointToPoint: 1, Sent: 1024})
	wantSpan(t, v, 2, 4, profile.Interval{Collective: 1})
}

func TestALaneGivesItsSumsAndTheRegionInProgress(t *testing.T) {
	j := newJob()
	*statefile.As[grid.Lane](j.state.Add(grid.SectionLanes, 0, statefile.SizeOf[grid.Lane]())) = grid.Lane{
		From: at(1), To: at(1.25), Sums: [grid.Memory]uint64{grid.Files: second / 8, grid.OtherFiles: second, grid.Read: 100}, Undated: [2]uint64{0, 50},
		Since: at(2), Doing: grid.DoingParallel | grid.DoingUseful,
	}
	v := j.collect(4, profile.Rank{Unfinished: true})
	wantSpan(t, v, 1, 1.25, profile.Interval{FileIO: 0.125, Read: 100, Written: 50})
	wantSpan(t, v, 1.25, 4, profile.Interval{Parallel: 2, Useful: 2})
	wantSpan(t, j.collect(4, profile.Rank{Failed: []string{profile.ModuleIO}}), 0, 2, profile.Interval{})
}

func TestMemoryIsInterpolatedOnlyBetweenReadings(t *testing.T) {
	j := newJob()
	for seconds, bytes := range map[float64]uint64{64: 1000, 64.5: 900, 128: 1640} {
		var reading grid.Row
		reading.Column[grid.Memory] = bytes
		j.process().Add(at(seconds), &reading)
	}
	v := j.collect(256, profile.Rank{})
	for i, want := range map[int]int64{63: 0, 64: 1000, 96: 1320, 128: 1640, 129: 0} {
		if got := v.List[i].Memory; got != want {
			t.Errorf("interval %d: got %d, want %d", i, got, want)
		}
	}
}

func TestATickReadsTheMemoryOnceInAnInterval(t *testing.T) {
	j := newJob()
	j.process().Due = 0 // as the C side leaves it
	j.now = at(0.5)
	j.Tick()
	j.process().Rows[128].Column[grid.Memory] *= 1000
	latest := j.process().Memory
	j.process().Memory = 1
	if j.Tick(); j.process().Memory != 1 || latest*1000 != j.process().Rows[128].Column[grid.Memory] {
		t.Errorf("the latest reading went from %d to %d", latest, j.process().Memory)
	}
	_, err := os.Stat("/proc/self/statm")
	if bytes := j.collect(1, profile.Rank{}).List[128].Memory / 1000; (err == nil) != (bytes > 1e6) {
		t.Errorf("got %d bytes; /proc: %v", bytes, err)
	}
}

func TestARunOfOneCallEndsAtTheFirstOther(t *testing.T) {
	const step = 1.0 / (1 << 14) // all in the first interval
	for sends := range 14 {
		j := newJob()
		for i := range 14 {
			e := call("MPI_Allreduce", float64(i)*step, float64(i+1)*step, event.Contributes, 1)
			if i < sends {
				e = call("MPI_Send", float64(i)*step, float64(i+1)*step, event.Sends, 100)
			}
			j.record(j.main, e)
		}
		j.drain(j.main)
		want := profile.Interval{PointToPoint: profile.Seconds(sends) * step, Collective: profile.Seconds(14-sends) * step, Sent: int64(99*sends + 14)}
		if got := j.collect(1, profile.Rank{}).List[0]; got != want {
			t.Errorf("after %d sends: got %+v, want %+v", sends, got, want)
		}
	}
}

func TestTicksAndBatchesLeaveNoGarbage(t *testing.T) {
	j, events := newJob(), []event.Event{call("MPI_Send", 1, 2, event.Sends, 8)}
	j.process().Due = 0
	if made := testing.AllocsPerRun(100, func() {
		j.now += at(1) - at(0)
		j.Tick()
		j.Batch(j.main, events)
	}); made != 0 {
		t.Errorf("got %g allocations for each", made)
	}
}

// The runtime turns the module's own panic into a warning, and its figures into "not measured".
func TestADamagedStateIsRefusedOrBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 300 {
		j := newJob()
		j.record(j.main, call("MPI_Send", 1, 2, event.Sends, 8))
		j.drain(j.main)
		j.state.Add(grid.SectionLanes, 0, statefile.SizeOf[grid.Lane]())
		sections := j.state.Sections()[1:]
		for range 3 {
			words := statefile.Slice[uint64](sections[random.IntN(len(sections))].Data)
			words[random.IntN(8)] = random.Uint64() >> random.IntN(64)
		}
		func() {
			defer func() {
				if failure := recover(); failure != nil && failure != "its part of the state file is damaged" {
					t.Errorf("round %d: %v", round, failure)
				}
			}()
			if v := j.collect(1000, profile.Rank{Unfinished: true}); v != nil && len(v.List) > profile.MaxIntervals {
				t.Errorf("round %d: got %d intervals", round, len(v.List))
			}
		}()
	}
}

func BenchmarkBatch(b *testing.B) {
	settles := call("MPI_Irecv", 0, 0, event.Receives, 256)
	settles.Role = event.Settles
	for name, step := range map[string][]event.Event{
		"allreduce": {call("MPI_Allreduce", 0, 0, event.Contributes, 8)},
		"halo":      {call("MPI_Irecv", 0, 0, event.Posts, 0), call("MPI_Isend", 0, 0, event.Sends, 256), call("MPI_Waitall", 0, 0, event.AwaitsReceive, 256), settles},
	} {
		b.Run(name, func(b *testing.B) {
			j, events := newJob(), slices.Repeat(step, event.Batch/len(step))
			for b.Loop() {
				j.Batch(j.main, events)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(events)), "ns/event")
		})
	}
}
