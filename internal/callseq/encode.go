package callseq

import "math/bits"

const (
	// Group is the most symbols that one call of Encoder.Append takes.
	Group = 256
	// LongestCode is the most bytes that it adds for them.
	LongestCode = (Group + levels) * longestSymbol

	symbolsPerHint = 4
)

// Encoder codes one sequence. Its zero value is ready, and it holds no pointer, so it can lie in a mapping.
type Encoder struct {
	Tail Tail

	positions [levels]uint32
	contexts  [levels]uint64
	passed    [2][Group + levels]Symbol
	hints     [len(windows{}) / symbolsPerHint]hint
	windows   windows
}

// A hint has the position of the latest symbol with some hash, and that of the latest 16 symbols with it.
// Hints depend on the input alone, and not on the copies that were chosen, so a periodic input gives a periodic output.
type hint struct{ symbol, context uint32 }

// Tail is the copies that have not ended, one for each level.
type Tail [levels]struct {
	Back   uint64 // the distance less one
	Length uint64
}

// Append ends the code that the Encoder has written so far.
func (t *Tail) Append(code []byte) []byte {
	for level := levels - 1; level >= 0; level-- { // a later level holds back earlier symbols
		if open := t[level]; open.Length > 0 {
			code = copyOf(level, uint32(open.Back)+1, open.Length).Append(code)
		}
	}
	return code
}

// Append takes up to a Group of symbols, and appends as much of the code as is settled.
func (e *Encoder) Append(code []byte, symbols []Symbol) []byte {
	for level := 0; level < levels && len(symbols) > 0; level++ {
		symbols = e.pass(level, symbols, e.passed[level%2][:0])
	}
	for _, s := range symbols {
		code = s.Append(code)
	}
	return code
}

// pass appends at most one symbol more than it takes.
func (e *Encoder) pass(level int, in, out []Symbol) []Symbol {
	first, length := window(level)
	r := recent{
		ring: e.windows.of(level), hints: e.hints[first/symbolsPerHint:][:length/symbolsPerHint],
		shift: uint(64 - bits.TrailingZeros(uint(length/symbolsPerHint))), at: e.positions[level], context: e.contexts[level],
	}
	open := &e.Tail[level]
	for {
		agreed := r.follow(in, uint32(open.Back)+1)
		if open.Length += uint64(agreed); agreed == len(in) {
			break
		}
		if open.Length == 1 {
			out = append(out, r.back(1))
		} else if open.Length > 1 {
			out = append(out, copyOf(level, uint32(open.Back)+1, open.Length))
		}
		s := in[agreed]
		if distance := r.add(s); distance != 0 {
			open.Back, open.Length = uint64(distance-1), 1
		} else { // the distance stays: often only a size has changed
			out, open.Length = append(out, s), 0
		}
		in = in[agreed+1:]
	}
	e.positions[level], e.contexts[level] = r.at, r.context
	return out
}

// recent is one level's view of its input. The lengths of its slices are powers of two.
type recent struct {
	ring    []Symbol
	hints   []hint
	shift   uint
	at      uint32
	context uint64
}

const golden = 0x9e3779b97f4a7c15

func (s Symbol) hash() uint64 { return (s.head + s.value*0x2545f4914f6cdd1d) * golden }

// extend shifts a symbol's hash into those of the last 16.
func extend(context, hash uint64) uint64 { return context<<4 + hash>>32 }

func (r *recent) back(distance uint32) Symbol { return r.ring[int(r.at-distance)&(len(r.ring)-1)] }

// follow adds symbols for as long as they are those of so far back, and returns their number. It is the usual path.
func (r *recent) follow(in []Symbol, distance uint32) int {
	ring, hints, shift, at, context := r.ring, r.hints, r.shift&63, r.at, r.context
	for _, s := range in {
		if ring[int(at-distance)&(len(ring)-1)] != s {
			break
		}
		ring[int(at)&(len(ring)-1)] = s
		hash := s.hash()
		context = extend(context, hash)
		hints[hash>>shift].symbol, hints[context*golden>>shift].context = at, at
		at++
	}
	agreed := int(at - r.at)
	r.at, r.context = at, context
	return agreed
}

// add adds a symbol, and returns how far back it occurred in the most similar place; 0 if none is known.
func (r *recent) add(s Symbol) (distance uint32) {
	hash := s.hash()
	r.context = extend(r.context, hash)
	for _, latest := range [...]*uint32{&r.hints[hash>>r.shift].symbol, &r.hints[r.context*golden>>r.shift].context} {
		if d := r.at - *latest; d-1 < uint32(len(r.ring)) && r.back(d) == s {
			distance = d
		}
		*latest = r.at
	}
	r.ring[int(r.at)&(len(r.ring)-1)] = s
	r.at++
	return distance
}
