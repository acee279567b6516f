package journal

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/record/event"
)

func read(t testing.TB, data []byte) (*Index, map[int][]event.Event) {
	t.Helper()
	index, err := Scan(bytes.NewReader(data), func(*event.Event) {})
	if err != nil {
		t.Fatal(err)
	}
	threads := map[int][]event.Event{}
	for _, slot := range index.Threads {
		reader := index.Thread(bytes.NewReader(data), slot)
		var e event.Event
		for err = reader.Next(&e); err == nil; err = reader.Next(&e) {
			threads[slot] = append(threads[slot], e)
		}
		if !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	}
	return index, threads
}

func sample() (About, map[int][]event.Event) {
	return About{
			Cookie: 0xfeedc0de12345678, Rank: 1, Size: 2, Host: "node", Main: 0, Epoch: 1.7e18, Opened: 1000, Closed: 9000,
			Loaded: event.Instant{Ticks: 10, Nanos: 5}, Latest: event.Instant{Ticks: 9010, Nanos: 4505},
			Offsets: []Offset{{At: 400, Ahead: -20, Error: 3}},
			Sites:   []Site{{Runtime: 0x55550040, Object: "0123abcd", Address: 0x3f}, {Runtime: 1, Function: "main", File: "app.py", Line: 7}},
			Regions: []Region{{Name: "ipm_noregion"}, {Name: "solve"}},
		}, map[int][]event.Event{
			0: {
				{Start: 1100, End: 1100, Role: EntersRegion, Region: 1},
				{Start: 1200, End: 1300, Site: 0x55550040, Call: 7, Region: 1, Flow: event.Posts, Peer: event.AnyPeer, Tag: -1, Comm: 1, Request: 5},
				{Start: 1400, End: 5000, Site: 1, Call: 90, Region: 1, Flow: event.AwaitsReceive, Peer: 0, Bytes: 1 << 40},
				{Start: 1400, End: 5000, Site: 0x55550040, Call: 7, Region: 1, Role: event.Settles, Flow: event.Receives, Tag: 3, Bytes: 1 << 40, Comm: 1, Request: 5},
			},
			300: {{Start: 2000, End: 2001, Site: 1, Call: 8, Flow: event.Sends, Bytes: 8, Comm: math.MaxUint32}},
		}
}

func write(about About, threads map[int][]event.Event) []byte {
	data := AppendStart(nil, &About{Cookie: about.Cookie, Rank: about.Rank, Size: about.Size, Loaded: about.Loaded})
	for slot, events := range threads {
		encoder := NewEncoder(slot, map[uint64]struct{}{})
		for batch := range slices.Chunk(events, event.Batch) {
			data = AppendClock(encoder.Append(data, batch), about.Opened, about.Latest)
		}
	}
	return AppendAbout(data, &about)
}

// The sample was written by the first release, and is never written anew.
func TestAJournalOfVersion1IsRead(t *testing.T) {
	data, err := os.ReadFile("testdata/version1.journal")
	if err != nil {
		t.Fatal(err)
	}
	index, threads := read(t, data)
	about, events := sample()
	if diff := cmp.Diff(about, index.About) + cmp.Diff(events, threads); diff != "" || index.Damage != nil {
		t.Errorf("damage %v, and -want +got:\n%s", index.Damage, diff)
	}
}

func randomEvents(random *rand.Rand, count, shapes int) []event.Event {
	events := make([]event.Event, count)
	var start, end uint64
	for i := range events {
		kind := uint64(random.IntN(shapes))
		e := event.Event{
			Site: kind * 0x1234567, Call: uint16(kind), Region: uint16(kind % 3), Role: uint8(kind % 5), Flow: uint8(kind % 13),
			Peer: int32(kind%7) - 4, Comm: uint32(kind << 20), Bytes: random.Uint64() >> random.IntN(80),
			Tag: int32(random.Uint32()) >> random.IntN(40), Request: random.Uint32() >> random.IntN(64),
		}
		if e.Role == event.Call {
			start = end + random.Uint64N(1000) - 10 // the counter may step back
			end = start + random.Uint64()>>random.IntN(64)
		}
		e.Start, e.End = start, end
		events[i] = e
	}
	return events
}

func TestEventsComeBackAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	about, _ := sample()
	want := map[int][]event.Event{0: randomEvents(random, 9000, 10), 1: randomEvents(random, 9000, 5*maxShapes)}
	_, got := read(t, write(about, want))
	for slot := range want {
		if !slices.Equal(want[slot], got[slot]) {
			t.Errorf("the events of thread %d differ", slot)
		}
	}
}

func loop(count int) []event.Event {
	events := make([]event.Event, count)
	for i := range events {
		at := uint64(i) * 10_000
		events[i] = event.Event{Start: at, End: at + 3000, Site: 0x7f0000001000 + uint64(i%12), Bytes: 4096, Peer: int32(i % 6), Tag: 9, Comm: 1}
	}
	return events
}

func TestACallOfALoopTakesFiveBytes(t *testing.T) {
	about, _ := sample()
	const count = 100_000
	if size := len(write(about, map[int][]event.Event{0: loop(count)})); size > 5.1*count {
		t.Errorf("%d calls took %d bytes", count, size)
	}
}

func TestATornJournalIsGoodUpToItsLastWholeChunk(t *testing.T) {
	about, _ := sample()
	events := loop(3 * event.Batch)
	data := write(about, map[int][]event.Event{0: events})
	index, threads := read(t, data[:len(data)*3/4])
	if !slices.Equal(threads[0], events[:2*event.Batch]) || index.Last != events[2*event.Batch-1].End {
		t.Errorf("got %d events up to tick %d, want two batches", len(threads[0]), index.Last)
	}
	if !errors.Is(index.Damage, io.ErrUnexpectedEOF) || index.Closed != 0 || index.Latest != about.Latest || index.Opened != about.Opened {
		t.Errorf("got %+v", index)
	}
}

// FuzzEvents seals what it is given, since a checksum would keep it from the decoder.
func FuzzEvents(f *testing.F) {
	about, threads := sample()
	f.Add(NewEncoder(0, map[uint64]struct{}{}).Append(nil, threads[0])[chunkHead:])
	f.Fuzz(func(t *testing.T, payload []byte) {
		start := AppendStart(nil, &about)
		index, threads := read(t, sealChunk(append(beginChunk(start, eventsChunk, 0), payload...), len(start)))
		if index.Damage != nil && len(threads) > 0 {
			t.Errorf("a garbled chunk gave events")
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	events, encoder := loop(event.Batch), NewEncoder(0, map[uint64]struct{}{})
	var data []byte
	for b.Loop() {
		data = encoder.Append(data[:0], events)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*event.Batch), "ns/event")
}
