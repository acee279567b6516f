package callseq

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

	recent  [levels]recent
	passed  [2][Group + levels]Symbol
	hints   [len(windows{}) / symbolsPerHint]hint
	windows windows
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
	ring, hints := e.windows.of(level), e.hints[first/symbolsPerHint:][:length/symbolsPerHint]
	r, open := &e.recent[level], &e.Tail[level]
	for {
		distance := uint32(open.Back) + 1
		agreed := follow(ring, in, r.at, distance)
		r.at += uint32(agreed)
		if open.Length += uint64(agreed); agreed == len(in) {
			return out
		}
		if open.Length == 1 {
			out = append(out, ring[int(r.at-1)&(len(ring)-1)])
		} else if open.Length > 1 {
			out = append(out, copyOf(level, distance, open.Length))
		}
		if r.hinted != r.at {
			r.catchUp(ring, hints, distance)
		}
		s := in[agreed]
		if distance = r.add(ring, hints, s); distance != 0 {
			open.Back, open.Length = uint64(distance-1), 1
		} else { // the distance stays: often only a size has changed
			out, open.Length = append(out, s), 0
		}
		in = in[agreed+1:]
	}
}

// follow adds symbols for as long as they are those of so far back, and returns their number. It is the usual path.
//
//go:noinline
func follow(ring, in []Symbol, at, distance uint32) int {
	mask := uint32(len(ring) - 1)
	_ = ring[mask]
	for i, s := range in {
		if old := &ring[(at-distance)&mask]; (old.head^s.head)|(old.value^s.value) != 0 {
			return i
		}
		ring[at&mask] = s
		at++
	}
	return len(in)
}

// recent is where a level is in its input. The lengths of its ring and hints are powers of two.
type recent struct {
	at, hinted uint32 // the next position, and the first that the hints lack
	context    uint64 // the hash of the symbols before that
}

// contextLength is the number of symbols that a context's 64 bits have a trace of.
const contextLength = 16

const golden = 0x9e3779b97f4a7c15

// extend takes a symbol into the context, and returns the hints for the two.
func (r *recent) extend(hints []hint, s Symbol) (symbol, context *uint32) {
	hash := (s.head + s.value*0x2545f4914f6cdd1d) * golden
	r.context = r.context<<(64/contextLength) + hash>>32
	return &hints[int(hash>>50)&(len(hints)-1)].symbol, &hints[int(r.context*golden>>50)&(len(hints)-1)].context
}

// catchUp makes the hints for a copy that has ended. Its last period would overwrite those of the others.
func (r *recent) catchUp(ring []Symbol, hints []hint, distance uint32) {
	mask := len(ring) - 1
	if needed := min(distance+contextLength, uint32(len(ring)-contextLength)); r.at-r.hinted > needed+contextLength {
		r.hinted = r.at - needed
		for at := r.hinted - contextLength; at != r.hinted; at++ {
			r.extend(hints, ring[int(at)&mask])
		}
	}
	own := *r
	for at := own.hinted; at != own.at; at++ {
		symbol, context := own.extend(hints, ring[int(at)&mask])
		*symbol, *context = at, at
	}
	r.context = own.context
}

// add adds a symbol, and returns how far back it occurred in the most similar place; 0 if none is known.
func (r *recent) add(ring []Symbol, hints []hint, s Symbol) (distance uint32) {
	at, mask := r.at, len(ring)-1
	symbol, context := r.extend(hints, s)
	if latest := *context; at-latest-1 < uint32(len(ring)) && ring[int(latest)&mask] == s {
		distance = at - latest
	} else if latest = *symbol; at-latest-1 < uint32(len(ring)) && ring[int(latest)&mask] == s {
		distance = at - latest
	}
	*symbol, *context, ring[int(at)&mask] = at, at, s
	r.at, r.hinted = at+1, at+1
	return distance
}
