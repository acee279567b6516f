package mpi

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goipm/internal/record/batch"
	"goipm/record/event"
)

// inGo makes the process drain as one on a processor without vectors does.
func (p *process) inGo() *process {
	p.loops = batch.Plain
	return p
}

// randomBatch returns events of so many kinds, alone and in cycles, of which a few have a field that is out of the ordinary.
func randomBatch(random *rand.Rand, now *uint64, kinds, sizes int) []event.Event {
	ticks := func() uint64 {
		if random.IntN(300) != 0 {
			return random.Uint64N(1000)
		}
		return []uint64{^uint64(4), 1<<26 - 1, 1 << 26, 1<<31 - 1, 1 << 31, 1 << 40}[random.IntN(6)]
	}
	events := make([]event.Event, 1+random.IntN(event.Batch))
	var e event.Event
	for i, run, period := 0, 0, 1; i < len(events); i, run = i+1, run-1 {
		if run > 0 && i >= period {
			e = events[i-period]
		} else {
			kind := rand.New(rand.NewPCG(random.Uint64N(uint64(kinds)), 0))
			e = event.Event{
				Site: kind.Uint64N(1 << 48), Call: uint16(kind.IntN(400)), Region: uint16(kind.IntN(1 << 14)), Flow: uint8(kind.IntN(event.Posts + 1)),
				Role: uint8(max(kind.IntN(12)-6, event.Call)), Op: uint8(kind.IntN(16)), Datatype: uint8(kind.IntN(16)), Comm: kind.Uint32N(200),
				Peer: []int32{event.OutsidePeer, event.NoPeer, 0, 1 << 21}[kind.IntN(4)], Bytes: uint64(random.IntN(sizes)),
			}
			if random.IntN(40) == 0 {
				period = []int{1, 1, 2, 3, 7, longestPeriod}[random.IntN(6)]
				run = period * random.IntN(4*fewestRounds)
			}
		}
		switch random.IntN(1500) {
		case 0:
			e.Bytes = 1<<19 - 1 + random.Uint64N(3)
		case 1:
			e.Peer++
		case 2:
			e.Comm++
		case 3:
			e.Site ^= 1
		case 4:
			e.Datatype ^= 1
		}
		e.Start, e.End, e.Tag, e.Request = *now-5, *now, random.Int32(), random.Uint32()
		if e.Role == event.Call {
			e.Start = *now + ticks()
			e.End = e.Start + ticks()
		}
		events[i], *now = e, e.End
	}
	return events
}

func TestVectorLoopsGiveTheTableAndTheTallyOfTheGoLoops(t *testing.T) {
	if batch.Fastest() != batch.Vector {
		t.Skip("this processor runs only the Go loops")
	}
	for seed, c := range []struct{ kinds, sizes int }{{1, 1}, {3, 1}, {40, 3}, {40, 100000}, {500, 2}} {
		random, now := rand.New(rand.NewPCG(uint64(seed), 7)), uint64(1000)
		vector, plain := newProcess(t), newProcess(t).inGo()
		vector.onRows()
		plain.onRows()
		var tally uses
		for range 100 {
			events := randomBatch(random, &now, c.kinds, c.sizes)
			tally.add(*plain.directory.Load(), events)
			vector.Batch(vector.thread, events)
			plain.Batch(plain.thread, events)
			if got, want := vector.thread, plain.thread; got.Progress != want.Progress || got.Previous != want.Previous {
				t.Fatalf("%+v: got progress %#x after tick %d, want %#x after %d", c, got.Progress, got.Previous, want.Progress, want.Previous)
			}
		}
		got, want := vector.tables[0], plain.tables[0]
		if got.Len() != want.Len() || *vector.tallies[0] != *plain.tallies[0] || vector.tallies[0].Copies[vector.tallies[0].Current&1] != tally {
			t.Fatalf("%+v: got %d entries, want %d; or else the tallies differ", c, got.Len(), want.Len())
		}
		for number := range want.Len() {
			if *got.At(number) != *want.At(number) {
				t.Fatalf("%+v: got %+v, want %+v", c, *got.At(number), *want.At(number))
			}
		}
	}
}

func TestCyclesAddUpAsTheirEventsDoOneByOne(t *testing.T) {
	random, now, cycles := rand.New(rand.NewPCG(3, 4)), uint64(1000), 0
	p, single := newProcess(t), newProcess(t).inGo()
	for range 100 {
		events := randomBatch(random, &now, 20, 2)
		p.Batch(p.thread, events)
		if p.summed[0].Longest.Period > 1 {
			cycles++
		}
		for i := range events {
			single.Batch(single.thread, events[i:i+1])
		}
	}
	got, want := p.tables[0], single.tables[0]
	if got.Len() != want.Len() || cycles == 0 {
		t.Fatalf("got %d entries, want %d, and %d cycles", got.Len(), want.Len(), cycles)
	}
	for number := range want.Len() {
		a, b := *got.At(number), *want.At(number)
		if math.Abs(a.BeforeSquares-b.BeforeSquares) <= 1e-12*b.BeforeSquares { // floats round by the order in which they are added
			a.BeforeSquares = b.BeforeSquares
		}
		if a != b {
			t.Fatalf("got %+v, want %+v", a, b)
		}
	}
}

func TestCycleThatAKillCutShortIsFinishedByTheReader(t *testing.T) {
	c := batch.Cycle{From: 1, Period: 3, Rounds: 20}
	fill := func() *process {
		p := newProcess(t)
		for i := range c.To() + 2 {
			p.add("MPI_Send", event.Call, event.Sends, int32(i%c.Period), 8)
		}
		return p
	}
	want := fill().collect().Entries
	for places := range c.Period {
		for _, torn := range []bool{false, true} {
			p := fill()
			events := p.thread.Buffered()
			p.Batch(p.thread, events[:c.From])
			d := drain{table: p.tables[0], thread: p.thread, events: events, sums: batch.NewSums()}
			for place := range places {
				d.addPlace(c, place)
			}
			if p.thread.Progress = within(c, places); torn {
				d.beginChange(&events[c.From+places]).Total += 7
			}
			if difference := cmp.Diff(want, p.collect().Entries); difference != "" {
				t.Errorf("killed after %d places, torn %t:\n%s", places, torn, difference)
			}
		}
	}
}

func TestDamagedProgressIsSafeToRead(t *testing.T) {
	random, p := rand.New(rand.NewPCG(5, 6)), fullBatch(t, 3)
	for range 300 {
		p.thread.Progress = random.Uint64() & random.Uint64() & random.Uint64()
		if entries := unapplied(p.thread).Len(); entries > 3 {
			t.Fatalf("the progress %#x gives %d entries for 3 sizes", p.thread.Progress, entries)
		}
	}
}

func TestTallyCountsThePollsThatAnEventStandsFor(t *testing.T) {
	for _, drained := range []bool{false, true} {
		p := newProcess(t)
		for range 100 {
			p.add("MPI_Iprobe", event.Call, event.FindsNothing, event.NoPeer, 31)
		}
		if p.onRows(); drained {
			p.drain()
			p.thread.Drains += 2
		}
		if got := p.collect().Communicators.List; len(got) != 1 || got[0].Count != 3200 || got[0].Bytes != 0 {
			t.Errorf("drained %t: got %+v, want 3200 calls and no bytes", drained, got)
		}
	}
}

// A mistake in the key or the hash would only make the drain slow.
func TestVectorLoopTakesKnownEventsAndSavesTheEntryThatItChanges(t *testing.T) {
	if batch.Fastest() != batch.Vector {
		t.Skip("this processor runs only the Go loops")
	}
	p := newProcess(t)
	p.add("MPI_Irecv", event.Call, event.Posts, event.AnyPeer, 0)
	p.add("MPI_Irecv", event.Settles, event.Receives, 5, 64)
	p.add("MPI_Irecv", event.Completes, event.Receives, 5, 64)
	p.add("MPI_Isend", event.Call, event.Sends, 70000, 1<<19-1)
	events := p.thread.Buffered()
	events[3].Site, events[3].Region, events[3].Op, events[3].Datatype, events[3].Comm = 0x7fff12345678, 9, 3, 5, 11
	p.Batch(p.thread, events)
	p.thread.Progress, p.thread.Previous = 0, 0
	table := p.tables[0]
	var guesses [4]guess
	found := guessByVectors(events, &guesses[0], &p.summed[0].Places, table.Hints(), table.Chunks())
	done := addByVectors(events[:found], &guesses[0], &p.summed[0].Places, p.thread)
	if saved := *undoOf(p.thread); done != 4 || p.thread.Progress != 4<<32 || saved != (undo{Count: 1, Total: 2, Bytes: 1<<19 - 1}) {
		t.Errorf("it took %d of 4 events, and left the progress %#x and %+v", done, p.thread.Progress, saved)
	}
}

// BenchmarkDrain runs the pass for the table and the tally over batches of so many sites and sizes.
func BenchmarkDrain(b *testing.B) {
	for _, c := range []struct{ sites, sizes uint64 }{{1, 1}, {3, 1}, {16, 1}, {100, 1}, {1, 4096}, {1, 65536}} {
		for _, loops := range []string{"go", "best"} {
			b.Run(fmt.Sprintf("%d_sites/%d_sizes/%s", c.sites, c.sizes, loops), func(b *testing.B) {
				p, best, n := newProcess(b), time.Hour, uint64(0)
				if p.onRows(); loops == "go" {
					p.inGo()
				}
				for b.Loop() {
					for i := range p.thread.Events {
						n, p.now = n+1, p.now+50+n%7
						p.thread.Events[i] = event.Event{
							Start: p.now - 20 - n%5, End: p.now, Site: 0x8000 + n%c.sites, Call: uint16(1 + n%c.sites%3), Flow: event.Sends, Bytes: n * 2654435761 >> 8 % c.sizes,
						}
					}
					start := time.Now()
					p.Batch(p.thread, p.thread.Events[:])
					best = min(best, time.Since(start))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(best)/event.Batch, "best-ns/event")
			})
		}
	}
}
