package hashtable

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func heapTable() *Table { return New(func() *Chunk { return new(Chunk) }) }

func randomSignature(random *rand.Rand) Signature {
	return Signature{
		Site: random.Uint64N(1 << 48), Call: uint16(random.IntN(1024)), Flow: uint8(random.IntN(16)), Role: uint8(random.IntN(4)),
		Region: uint16(random.IntN(Regions)), Peer: random.Int32N(Peers+4) - 4, Op: uint8(random.IntN(16)),
		Datatype: uint8(random.IntN(16)), Size: random.Uint64N(512 << 10),
	}
}

func TestSignatureSurvivesPacking(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		if want := randomSignature(random); want.Key().Signature() != want {
			t.Fatalf("got %+v, want %+v", want.Key().Signature(), want)
		}
	}
}

func TestLargeSizesKeepFourteenBitsAndSpareTheOtherFields(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10000 {
		want := randomSignature(random)
		size := random.Uint64() >> random.IntN(46)
		want.Size = size
		got := want.Key().Signature()
		if got.Size > size || size-got.Size > size>>13 {
			t.Fatalf("size %d came back as %d", size, got.Size)
		}
		if got.Size = size; got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

func TestTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	table, want := heapTable(), map[Key]uint64{}
	for range 100000 {
		key := Signature{Call: uint16(random.IntN(4)), Size: random.Uint64N(5000)}.Key()
		table.At(table.Find(key)).Count++
		want[key]++
	}
	if table.Len() != len(want) {
		t.Fatalf("got %d entries, want %d", table.Len(), len(want))
	}
	for number := range table.Len() {
		if entry := table.At(number); entry.Count != want[entry.Key] {
			t.Fatalf("%+v: got %d, want %d", entry.Key.Signature(), entry.Count, want[entry.Key])
		}
	}
}

func TestFullTableGrowsCoarserAndLosesNoCall(t *testing.T) {
	const events = 400000
	random := rand.New(rand.NewPCG(7, 8))
	table := heapTable()
	var want, got [8]uint64
	for range events {
		s := randomSignature(random)
		s.Call %= 8
		table.At(table.Find(s.Key())).Count++
		want[s.Call]++
	}
	for number := range table.Len() {
		got[table.At(number).Key.Signature().Call] += table.At(number).Count
	}
	if got != want || GrainAt(table.Len()) != FoldRegions {
		t.Errorf("got the counts %v at grain %d, want %v at the coarsest", got, GrainAt(table.Len()), want)
	}
}

func TestTableWithoutMemorySaysSo(t *testing.T) {
	if number := New(func() *Chunk { return nil }).Find(Key{}); number != -1 {
		t.Errorf("got entry %d", number)
	}
}

// scarce lends only so many words at once.
type scarce struct{ left int }

func (s *scarce) Take(words int) []uint32 {
	if words > s.left {
		return nil
	}
	s.left -= words
	return make([]uint32, words)
}

func (s *scarce) Return(words []uint32) { s.left += len(words) }

func TestTableWithLittleMemoryForItsIndexKeepsWhatItHasAndReturnsAll(t *testing.T) {
	for _, words := range []int{0, 20000} {
		memory := &scarce{words}
		table, refused := NewIn(memory, func() *Chunk { return new(Chunk) }), 0
		for size := range uint64(10000) {
			if table.Find(Signature{Size: size}.Key()) < 0 {
				refused++
			}
		}
		for number := range table.Len() {
			if found := table.Find(Signature{Size: uint64(number)}.Key()); found != number {
				t.Fatalf("entry %d was found as %d", number, found)
			}
		}
		if table.Close(); refused == 0 || table.Len()+refused != 10000 || (table.Len() > 0) != (words > 0) || memory.left != words {
			t.Errorf("of %d words %d came back, with %d entries and %d refused", words, memory.left, table.Len(), refused)
		}
	}
}

func TestBucketsAreTheSizeClassesOfReports(t *testing.T) {
	for size, want := range map[uint64]uint64{0: 0, 1: 1, 3: 4, 1024: 1024, 1025: 2048} {
		if got := (Signature{Size: size}).Key().Coarsen(BucketSizes).Signature().Size; got != want {
			t.Errorf("size %d: got %d, want %d", size, got, want)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for _, signatures := range []uint64{10, 100000} {
		b.Run(fmt.Sprint(signatures), func(b *testing.B) {
			table := heapTable()
			for size := range signatures {
				table.Find(Signature{Size: size}.Key())
			}
			b.ReportAllocs()
			for i := uint64(0); b.Loop(); i += 7919 {
				table.At(table.Find(Signature{Size: i % signatures}.Key())).Count++
			}
		})
	}
}

func TestRoughTicksKeepTheirOrderAndThreeDigits(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 10000 {
		a, b := random.Uint64()>>(13+random.IntN(50)), random.Uint64()>>(13+random.IntN(50))
		if back := Roughly(a).Ticks(); back > a || a-back > a/2000 || a <= b && Roughly(a) > Roughly(b) {
			t.Fatalf("%d came back as %d, or is out of order with %d", a, back, b)
		}
	}
}
