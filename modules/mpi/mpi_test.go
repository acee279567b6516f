package mpi

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/hashtable"
	"goipm/internal/fold"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// process is a rank with one thread, whose ticks are seconds.
type process struct {
	*Module
	state  *statefile.State
	frames statefile.Frames
	thread *event.Thread
	now    uint64
}

func newProcess(t testing.TB) *process {
	state := statefile.InMemory()
	state.Header.Latest = event.Instant{Ticks: 1, Nanos: 1e9}
	p := &process{Module: &Module{}, state: state}
	p.thread = statefile.As[event.Thread](state.Add(event.SectionThread, 0, statefile.SizeOf[event.Thread]()))
	p.thread.Live = 1
	p.Start(&modules.Process{State: state, NoteObjects: func() {}})
	return p
}

func id(name string) uint16 {
	number, _ := mpicall.Find(name)
	return uint16(number)
}

// add buffers an event. A call computes for 10 ticks and then lasts 2.
func (p *process) add(name string, role, flow uint8, peer int32, bytes uint64) {
	if role == event.Call {
		p.now += 12
	}
	p.thread.Events[p.thread.Used] = event.Event{Start: p.now - 2, End: p.now, Call: id(name), Role: role, Flow: flow, Peer: peer, Bytes: bytes}
	if p.thread.Used++; p.thread.Used == event.Batch {
		p.drain()
	}
}

func (p *process) drain() {
	p.Batch(p.thread, p.thread.Buffered())
	p.thread.Used, p.thread.Progress = 0, 0
}

func (p *process) collect() *profile.Rank {
	rank := &profile.Rank{Wall: 1e12, Regions: []profile.Region{{Name: profile.NoRegion, Wall: 1e12}}}
	(&Module{}).Collect(&modules.Collection{State: p.state, Rank: rank, End: p.now, Site: func(uint64) int { return 0 }})
	return rank
}

func brief(rank *profile.Rank) (lines []string) {
	for _, e := range rank.Entries {
		lines = append(lines, fmt.Sprintf("%s part=%t peer=%d count=%d bytes=%d time=%g", e.Call, e.Part, e.Peer, e.Count, e.Bytes, e.Time))
	}
	return lines
}

func TestEntryHoldsTimesAndTheComputingBeforeThem(t *testing.T) {
	p := newProcess(t)
	p.add("MPI_Send", event.Call, event.Sends, 3, 100)
	p.drain()
	p.now += 20
	p.add("MPI_Send", event.Call, event.Sends, 3, 100)
	p.thread.Events[0].End += 5
	p.drain()
	want := []profile.Entry{{
		Call: "MPI_Send", Peer: 3, Size: 100, Flow: profile.Sends, Count: 2, Bytes: 200, Time: 9, Min: 2, Max: 7,
		Before: 40, BeforeSquares: 1000, BeforeMin: 10, BeforeMax: 30,
	}}
	rank := p.collect()
	if difference := cmp.Diff(want, rank.Entries); difference != "" || rank.MPI != 9 {
		t.Errorf("got %g s in MPI, want 9\n%s", rank.MPI, difference)
	}
}

func TestFileTimeIsNoMPITime(t *testing.T) {
	p := newProcess(t)
	p.add("MPI_File_write", event.Call, event.WritesFile, event.NoPeer, 8)
	if rank := p.collect(); rank.MPI != 0 || rank.FileIO != 2 {
		t.Errorf("got %g s in MPI and %g s in files, want 0 and 2", rank.MPI, rank.FileIO)
	}
}

func TestReceivesAreSettledOnTheCallsThatPostedThem(t *testing.T) {
	p := newProcess(t)
	for range 5 {
		p.add("MPI_Irecv", event.Call, event.Posts, event.AnyPeer, 0)
	}
	p.add("MPI_Startall", event.Call, event.NoFlow, event.NoPeer, 0)
	p.add("MPI_Startall", event.Part, event.Posts, 4, 0)
	p.add("MPI_Irecv", event.Settles, event.Receives, 1, 8)
	p.add("MPI_Irecv", event.Settles, event.Receives, 1, 8)
	p.add("MPI_Irecv", event.Settles, event.Receives, 2, 16)
	p.add("MPI_Irecv", event.Cancels, event.Posts, event.AnyPeer, 0)
	p.add("MPI_Startall", event.Settles, event.Receives, 4, 32)
	rank := p.collect()
	if difference := cmp.Diff([]string{
		"MPI_Irecv part=false peer=-1 count=2 bytes=0 time=4",
		"MPI_Irecv part=false peer=1 count=2 bytes=16 time=4",
		"MPI_Irecv part=false peer=2 count=1 bytes=16 time=2",
		"MPI_Startall part=false peer=-1 count=1 bytes=0 time=2",
		"MPI_Startall part=true peer=4 count=1 bytes=32 time=0",
	}, brief(rank)); difference != "" {
		t.Error(difference)
	}
	if len(rank.Warnings) != 1 || !strings.Contains(rank.Warnings[0], "never completed") {
		t.Errorf("one receive was never completed, but the warnings are %q", rank.Warnings)
	}
}

func TestCancelledSendMovesNothing(t *testing.T) {
	p := newProcess(t)
	for range 3 {
		p.add("MPI_Isend", event.Call, event.Sends, 1, 8)
	}
	p.add("MPI_Isend", event.Cancels, event.Sends, 1, 8)
	if difference := cmp.Diff([]string{
		"MPI_Isend part=false peer=-1 count=1 bytes=0 time=2",
		"MPI_Isend part=false peer=1 count=2 bytes=16 time=4",
	}, brief(p.collect())); difference != "" {
		t.Error(difference)
	}
}

func TestDrainThatAKillCutShortIsFinishedByTheReader(t *testing.T) {
	fill := func() *process {
		p := newProcess(t)
		for _, size := range []uint64{1, 2, 3, 2, 1} {
			p.add("MPI_Send", event.Call, event.Sends, 0, size)
		}
		return p
	}
	want := brief(fill().collect())
	for applied := range 5 {
		for _, torn := range []bool{false, true} {
			p := fill()
			events := p.thread.Buffered()
			p.Batch(p.thread, events[:applied])
			if table := p.tables[0]; torn { // the next event's entry is half changed
				number := table.Find(hashtable.Signature{Call: id("MPI_Send"), Flow: event.Sends, Size: events[applied].Bytes}.Key())
				undoOf(p.thread).save(table.At(number))
				p.thread.Progress = uint64(applied)<<32 | uint64(number+1) // as in a state file of format 1
				table.At(number).Total += 2
			}
			if got := brief(p.collect()); !slices.Equal(got, want) {
				t.Errorf("killed after %d events, torn %t: got %q, want %q", applied, torn, got, want)
			}
		}
	}
}

func TestTooManySizesAreMergedWithAWarningAndTotalsStayExact(t *testing.T) {
	const calls = 150000 // past hashtable.Capacity
	p := newProcess(t)
	for size := range uint64(calls) {
		p.add("MPI_Send", event.Call, event.Sends, 1, size)
	}
	rank := p.collect()
	want := []profile.Call{{Name: "MPI_Send", Count: calls, Time: 2 * calls, Bytes: calls * (calls - 1) / 2, Sent: calls * (calls - 1) / 2}}
	if difference := cmp.Diff(want, rank.Regions[0].Calls); difference != "" || len(rank.Warnings) != 1 {
		t.Errorf("warnings %q\n%s", rank.Warnings, difference)
	}
}

func TestATableIsCondensedSizesFirstAndKeepsItsTotals(t *testing.T) {
	const peers, sizes, classes = 50, 64, 7 // 1, 2, up to 4, and so on to 64
	for room, want := range map[int]int{peers * sizes: peers * sizes, 1000: peers * classes, 100: peers, 10: classes, 1: 1} {
		p := newProcess(t)
		for i := range peers * sizes {
			p.add("MPI_Irecv", event.Call, event.Posts, event.AnyPeer, 0)
			p.add("MPI_Irecv", event.Settles, event.Receives, int32(i%peers), uint64(1+i/peers))
		}
		fold.SetMostEntries(p.state, room+1) // and the postings
		rank := p.collect()
		const bytes = peers * sizes * (sizes + 1) / 2
		calls := []profile.Call{{Name: "MPI_Irecv", Count: peers * sizes, Time: 2 * peers * sizes, Bytes: bytes, Received: bytes}}
		if difference := cmp.Diff(calls, rank.Regions[0].Calls); difference != "" || len(rank.Entries) != want {
			t.Errorf("room for %d: got %d entries, want %d\n%s", room, len(rank.Entries), want, difference)
		}
		if said := strings.Join(rank.Warnings, ""); strings.Contains(said, "sizes") != (room < peers*sizes) || strings.Contains(said, "peers") != (room < peers) {
			t.Errorf("room for %d: got the warnings %q", room, rank.Warnings)
		}
	}
}

func TestRegionsKeepTheirTimeWhenTheirRowsAreCondensed(t *testing.T) {
	p := newProcess(t)
	rank := &profile.Rank{Wall: 1e12, Regions: []profile.Region{{Name: profile.NoRegion, Wall: 1e12}}}
	for id := 1; id <= 20; id++ {
		rank.Regions = append(rank.Regions, profile.Region{ID: id, Wall: 100})
		p.add("MPI_Barrier", event.Call, event.NoFlow, event.NoPeer, 0)
		p.thread.Events[id-1].Region = uint16(id)
	}
	fold.SetMostEntries(p.state, 5)
	(&Module{}).Collect(&modules.Collection{State: p.state, Rank: rank, End: p.now, Site: func(uint64) int { return 0 }})
	if len(rank.Entries) != 5 || rank.Entries[4].Count != 16 || rank.Regions[5].MPI != 2 || rank.Regions[20].MPI != 2 {
		t.Errorf("got the entries %q and the regions %v", brief(rank), rank.Regions)
	}
}

func TestPendingWaitNamesThePeersOfItsRequests(t *testing.T) {
	p := newProcess(t)
	requests := statefile.Slice[event.Request](p.state.Add(event.SectionRequests, 0, 3*statefile.SizeOf[event.Request]()))
	for i := range requests {
		requests[i] = event.Request{Handle: uint64(100 + i), Width: 8, Active: 1, Posted: event.Event{Flow: event.Posts, Peer: int32(5 + i)}}
	}
	p.thread.Waits, p.thread.Awaited[0], p.thread.Awaited[1] = 2, 102, 100
	p.thread.Events[0], p.now = event.Event{Start: 10, Call: id("MPI_Waitall")}, 40
	rank := p.collect()
	if difference := cmp.Diff([]profile.Pending{{Call: "MPI_Waitall", Peers: []int{5, 7}, For: 30}}, rank.Pending); difference != "" || rank.MPI != 30 {
		t.Errorf("got %g s in MPI, want 30\n%s", rank.MPI, difference)
	}
}

// fullBatch returns a process whose buffer holds all but one event, of so many sizes, that its table knows.
func fullBatch(t testing.TB, sizes uint64) *process {
	p := newProcess(t)
	for i := range uint64(event.Batch - 1) {
		p.add("MPI_Send", event.Call, event.Sends, 1, i*2654435761>>8%sizes)
	}
	p.Batch(p.thread, p.thread.Buffered())
	return p
}

func TestDrainAllocatesNothing(t *testing.T) {
	p := fullBatch(t, 500)
	if allocations := testing.AllocsPerRun(10, func() { p.Batch(p.thread, p.thread.Buffered()) }); allocations != 0 {
		t.Errorf("got %g allocations for each batch", allocations)
	}
}

// The drain has a fast and a slow way for each event, and must give the same by both.
func TestRandomEventsAddUpAsTheyDoOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p, want := newProcess(t), map[int64]profile.Entry{}
	var size int64
	for range 20000 {
		if random.IntN(4) == 0 {
			size = random.Int64N(50)
		}
		gap, took := random.Uint64N(100), random.Uint64N(1000)
		p.now += gap + took
		p.thread.Events[p.thread.Used] = event.Event{Start: p.now - took, End: p.now, Call: id("MPI_Send"), Flow: event.Sends, Bytes: uint64(size)}
		if p.thread.Used++; p.thread.Used == event.Batch {
			p.drain()
		}
		e, time, before := want[size], profile.Seconds(took), profile.Seconds(gap)
		if e.Count == 0 {
			e = profile.Entry{Call: "MPI_Send", Flow: profile.Sends, Size: size, Min: time, BeforeMin: before}
		}
		e.Count, e.Bytes, e.Time, e.Before, e.BeforeSquares = e.Count+1, e.Bytes+size, e.Time+time, e.Before+before, e.BeforeSquares+float64(gap*gap)
		e.Min, e.Max, e.BeforeMin, e.BeforeMax = min(e.Min, time), max(e.Max, time), min(e.BeforeMin, before), max(e.BeforeMax, before)
		want[size] = e
	}
	got := map[int64]profile.Entry{}
	for _, e := range p.collect().Entries {
		got[e.Size] = e
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}
