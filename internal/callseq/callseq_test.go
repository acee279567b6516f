package callseq

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"goipm/record/event"
)

func call(node int, bytes uint64) Symbol {
	return Of(&event.Event{Flow: event.Sends, Peer: int32(node%5 - 4), Bytes: bytes}, uint16(node))
}

// coder takes symbols one by one.
type coder struct {
	Encoder
	waiting []Symbol
	code    []byte
}

func (c *coder) add(s Symbol) {
	if c.waiting = append(c.waiting, s); len(c.waiting) == Group {
		c.flush()
	}
}

func (c *coder) flush() { c.code, c.waiting = c.Append(c.code, c.waiting), c.waiting[:0] }

func (c *coder) ended() []byte {
	c.flush()
	return c.Tail.Append(slices.Clone(c.code))
}

func wantSymbols(t *testing.T, code []byte, want []Symbol) {
	t.Helper()
	d := NewDecoder(code)
	for i := range want {
		if s, err := d.Next(); s != want[i] || err != nil {
			t.Fatalf("symbol %d is %v (%v), want %v", i, s, err, want[i])
		}
	}
	if _, err := d.Next(); !errors.Is(err, io.EOF) {
		t.Fatalf("after the last symbol: %v", err)
	}
}

// randomLoop returns the body of a program of nested loops, whose numbers of rounds and sizes each follow a short cycle.
func randomLoop(random *rand.Rand, depth int) func(emit func(Symbol)) {
	cycle := func(most int) func() int {
		values, at := make([]int, 1+random.IntN(4)), 0
		for i := range values {
			values[i] = random.IntN(most)
		}
		return func() int { at++; return values[at%len(values)] }
	}
	var parts []func(func(Symbol))
	for range 1 + random.IntN(3) {
		node, size := random.IntN(12), cycle(3)
		parts = append(parts, func(emit func(Symbol)) { emit(call(node, 8<<size())) })
		if depth > 0 && random.IntN(3) > 0 {
			body, rounds := randomLoop(random, depth-1), cycle(7)
			parts = append(parts, func(emit func(Symbol)) {
				for range rounds() {
					body(emit)
				}
			})
		}
	}
	return func(emit func(Symbol)) {
		for _, part := range parts {
			part(emit)
		}
	}
}

func TestAnySequenceIsRebuiltFromAnyPoint(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		body, noise, length := randomLoop(random, 3), []int{2, 50, 5000, 1 << 30}[seed%4], random.IntN(3*wide)
		c, want := &coder{}, []Symbol(nil)
		emit := func(s Symbol) {
			if random.IntN(noise) == 0 {
				e := event.Event{
					Role: uint8(random.IntN(event.Completes)), Flow: uint8(random.IntN(event.Posts + 1)),
					Peer: int32(random.Uint32()), Bytes: random.Uint64() >> random.IntN(64),
				}
				subject := uint16(random.Uint32())
				if s = Of(&e, subject); s.Event() != e || s.Subject() != subject {
					t.Fatalf("%+v became %+v", e, s.Event())
				}
			}
			c.add(s)
			if want = append(want, s); random.IntN(100) == 0 {
				c.flush()
			}
		}
		for _, stop := range []int{length / 10, length} {
			for len(want) < stop {
				body(emit)
			}
			wantSymbols(t, c.ended(), want)
		}
	}
}

// growth returns by how many bytes the code grows when a program runs four times as long as the given number of calls.
func growth(calls int, body func(emit func(Symbol))) int {
	c, made := &coder{}, 0
	run := func(until int) int {
		for made < until {
			body(func(s Symbol) { c.add(s); made++ })
		}
		c.flush()
		return len(c.code)
	}
	early := run(calls)
	return run(4*calls) - early
}

func TestTheCodeOfRandomNestedLoopsStopsGrowing(t *testing.T) {
	for seed := range uint64(20) {
		if grown := growth(400_000, randomLoop(rand.New(rand.NewPCG(seed, 2)), 2)); grown != 0 {
			t.Errorf("seed %d: the code grew by %d bytes", seed, grown)
		}
	}
}

func TestTheCodeOfARegularProgramStopsGrowing(t *testing.T) {
	repeat := func(emit func(Symbol), rounds int, nodes ...int) {
		for range rounds {
			for _, node := range nodes {
				emit(call(node, 8))
			}
		}
	}
	step := 0
	for name, program := range map[string]struct {
		calls int
		body  func(emit func(Symbol))
	}{
		"a solver of 3, 4, 5 and 6 rounds": {2000, func(emit func(Symbol)) {
			step++
			repeat(emit, 1, 0)
			repeat(emit, 3+step%4, 1)
			repeat(emit, 1, 2)
		}},
		"output at three periods": {400_000, func(emit func(Symbol)) {
			step++
			repeat(emit, 3, 0, 1)
			for node, period := range []int{7, 20, 100} {
				if step%period == 0 {
					repeat(emit, 2, 2+node)
				}
			}
		}},
		"inner loops longer than any window": {3_000_000, func(emit func(Symbol)) {
			for range 2 {
				repeat(emit, wide/2+5, 0, 1)
				repeat(emit, 1, 2)
			}
			repeat(emit, 1, 3)
		}},
		"an exchange with 30,000 peers": {300_000, func(emit func(Symbol)) {
			for peer := range int32(30_000) {
				emit(Of(&event.Event{Flow: event.Sends, Peer: peer, Bytes: 8}, 0))
			}
		}},
	} {
		if grown := growth(program.calls, program.body); grown != 0 {
			t.Errorf("%s: the code grew by %d bytes", name, grown)
		}
	}
}

func TestDamagedCodesGiveOnlyCallsOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	c, body := &coder{}, randomLoop(random, 3)
	for range 50 {
		body(c.add)
	}
	whole, refused := c.ended(), 0
	for range 200 {
		code := slices.Clone(whole)
		code[random.IntN(len(code))] = byte(random.Uint32())
		d := NewDecoder(code[:1+random.IntN(len(code))])
		for range 10_000 {
			s, err := d.Next()
			if errors.Is(err, ErrDamaged) {
				refused++
			}
			if err != nil {
				break
			}
			if s.role() >= event.Completes {
				t.Fatalf("a symbol of role %d came out", s.role())
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestPackingKeepsToItsLimitAndNoticesDamage(t *testing.T) {
	code := make([]byte, 40_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(code)
	pieces, length := Pack([][]byte{code[:100], code[100:]}, 1<<20)
	if got, err := Unpack(pieces); err != nil || !slices.Equal(got, code) || len(pieces) < 2 {
		t.Fatalf("%d pieces gave %d bytes: %v", len(pieces), len(got), err)
	}
	if short, _ := Pack([][]byte{code}, length/2); short != nil {
		t.Error("the limit was passed")
	}
	bomb, _ := Pack([][]byte{make([]byte, MaxCode+2<<20)}, 1<<20)
	for _, damaged := range [][]string{nil, pieces[1:], pieces[:1], {pieces[0], pieces[2], pieces[1], pieces[3]}, bomb} {
		if _, err := Unpack(damaged); !errors.Is(err, ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
}
