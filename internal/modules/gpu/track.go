package gpu

import (
	"math"
	"math/bits"
	"sort"
)

// The parts of a span. A track of the host uses only the first.
const (
	kernelPart = iota
	memoryPart
)

// span is a time with so many ticks of each part in it. It is exact if one part fills it.
// Otherwise it stands for several, and counts as if they were spread evenly over it.
type span struct {
	from, to uint64
	parts    [2]uint64
}

func exactSpan(from, to uint64, part int) span {
	s := span{from: from, to: to}
	s.parts[part] = to - from
	return s
}

func (s *span) length() uint64 { return s.to - s.from }
func (s *span) busy() uint64   { return s.parts[kernelPart] + s.parts[memoryPart] }

// blur is the most by which a figure for some of the span can be off. It is 0 for an exact one.
func (s *span) blur() uint64 {
	return s.length() - max(s.parts[kernelPart], s.parts[memoryPart], s.length()-s.busy())
}

func (s *span) joined(next *span) span {
	return span{s.from, next.to, [2]uint64{s.parts[0] + next.parts[0], s.parts[1] + next.parts[1]}}
}

// scaled returns amount * part / whole, for a part of at most the whole.
func scaled(amount, part, whole uint64) uint64 {
	if part >= whole {
		return amount
	}
	high, low := bits.Mul64(amount, part)
	share, _ := bits.Div64(high, low, whole)
	return share
}

const (
	trackSpans = 16384
	// exactSpans are always kept as they came, before the latest time that is still to be asked about.
	exactSpans = trackSpans / 4
	// oldSpans are what is left of those before.
	oldSpans = trackSpans / 16
	// atOnce spans are changed in one step, which can add twice as many and one.
	atOnce = 128
)

// trackState lies in the state file.
type trackState struct {
	used  uint64
	spans [trackSpans]span
}

// track is when something was going on, as disjoint spans in order of time. When it is full, it joins the neighbours
// that lose least by it, which keeps the sums.
type track struct {
	*trackState
	hint       int       // near the last span that was looked for
	tolerances [2]uint64 // the blur that was last needed for the old spans, and for the rest
	doubt      *doubt
	made       []span // room for coverSome
}

// doubt sums what may have been misplaced for want of exact spans.
type doubt struct {
	ticks uint64
	least uint64 // a blur up to this is below what the clocks agree on
}

func (d *doubt) add(s *span, overlap uint64) {
	if blur := s.blur(); blur > d.least && overlap < s.length() {
		d.ticks += min(blur, overlap)
	}
}

func (t *track) list() []span { return t.spans[:t.used] }

// end is that of the last span. t may be nil.
func (t *track) end() uint64 {
	if t == nil || t.used == 0 {
		return 0
	}
	return t.spans[t.used-1].to
}

// sound returns the spans that can be trusted, in the place of to. A kill may have left some twice.
func (t *trackState) sound(to []span, from, end uint64) []span {
	for _, s := range t.spans[:min(t.used, trackSpans)] {
		if s.from >= from && s.from < s.to && s.parts[0] <= s.length() && s.parts[1] <= s.length()-s.parts[0] && s.from < end {
			if whole := s.length(); s.to > end {
				s.to, s.parts = end, [2]uint64{scaled(s.parts[0], end-s.from, whole), scaled(s.parts[1], end-s.from, whole)}
			}
			to, from = append(to, s), s.to
		}
	}
	return to
}

// find returns the place of the first span that ends after a tick.
func (t *track) find(tick uint64) int {
	list := t.list()
	if tick >= t.end() {
		return len(list)
	}
	const near = 4
	if t.hint < len(list) && (t.hint == 0 || list[t.hint-1].to <= tick) {
		for i := t.hint; i < t.hint+near; i++ {
			if list[i].to > tick {
				t.hint = i
				return i
			}
		}
	}
	t.hint = sort.Search(len(list), func(i int) bool { return list[i].to > tick })
	return t.hint
}

// each shows the busy ticks of every span that reaches into a time. t may be nil.
func (t *track) each(from, to uint64, visit func(from, to, busy uint64)) {
	if from >= t.end() {
		return
	}
	for i := t.find(from); i < int(t.used) && t.spans[i].from < to; i++ {
		s := &t.spans[i]
		first, last := max(s.from, from), min(s.to, to)
		busy := last - first
		if s.busy() != s.length() {
			t.doubt.add(s, busy)
			busy = scaled(s.busy(), busy, s.length())
		}
		visit(first, last, busy)
	}
}

// within returns the busy ticks of a time. t may be nil.
func (t *track) within(from, to uint64) (ticks uint64) {
	t.each(from, to, func(_, _, busy uint64) { ticks += busy })
	return ticks
}

// push adds a span after all others, to the last one if that blurs it by no more than tolerance.
// asked is the latest tick that has been asked about.
func (t *track) push(s span, tolerance, asked uint64) {
	if t.used > 0 {
		last := &t.spans[t.used-1]
		if both := last.joined(&s); both.blur() <= tolerance {
			*last = both
			return
		}
	}
	t.makeRoom(asked)
	t.spans[t.used] = s
	t.used++
}

// cover adds an exact span anywhere, as to a union in which kernels hide copies. It shows what was not busy before.
func (t *track) cover(from, to uint64, part int, fresh func(from, to, busy uint64)) {
	for from < to {
		if from >= t.end() {
			t.push(exactSpan(from, to, part), 0, math.MaxUint64)
			fresh(from, to, to-from)
			return
		}
		from = t.coverSome(from, to, part, fresh)
	}
}

// coverSome returns how far it got.
func (t *track) coverSome(from, to uint64, part int, fresh func(from, to, busy uint64)) uint64 {
	t.makeRoom(math.MaxUint64)
	made, first := t.made[:0], t.find(from)
	add := func(s span) {
		if n := len(made) - 1; n >= 0 {
			if both := made[n].joined(&s); both.blur() == 0 {
				made[n] = both
				return
			}
		}
		if s.from < s.to {
			made = append(made, s)
		}
	}
	gap := func(end uint64) {
		if from < end {
			add(exactSpan(from, end, part))
			fresh(from, end, end-from)
			from = end
		}
	}
	next := first
	for ; next < int(t.used) && t.spans[next].from < to && next < first+atOnce; next++ {
		s := t.spans[next]
		gap(s.from)
		end := min(s.to, to)
		switch {
		case s.parts[kernelPart] == s.length() || s.parts[part] == s.length():
			add(s)
		case s.parts[memoryPart] == s.length():
			if s.from < from {
				add(exactSpan(s.from, from, memoryPart))
			}
			if add(exactSpan(from, end, kernelPart)); end < s.to {
				add(exactSpan(end, s.to, memoryPart))
			}
		default: // it is taken to lie where nothing else does, as in one stream
			t.doubt.add(&s, end-from)
			free := min(end-from, s.length()-s.busy())
			s.parts[part] += free
			if part == kernelPart {
				hidden := min(end-from-free, s.parts[memoryPart])
				s.parts[kernelPart], s.parts[memoryPart] = s.parts[kernelPart]+hidden, s.parts[memoryPart]-hidden
			}
			add(s)
			fresh(from, end, free)
		}
		from = end
	}
	if next < first+atOnce {
		gap(to)
	}
	if len(made) != next-first {
		copy(t.spans[first+len(made):], t.spans[next:t.used])
	}
	copy(t.spans[first:], made)
	t.used, t.made = uint64(int(t.used)+len(made)-(next-first)), made
	return from
}

// makeRoom spares the spans from somewhat before the tick that was last asked about, as far as it can.
func (t *track) makeRoom(asked uint64) {
	if t.used < trackSpans-4*atOnce {
		return
	}
	old := t.squeeze(0, max(t.find(asked)-exactSpans, 0), oldSpans, &t.tolerances[0])
	if t.used > trackSpans/4*3 {
		t.squeeze(old, int(t.used)-oldSpans, trackSpans/2, &t.tolerances[1])
	}
}

// squeeze joins the spans from first up to end until no more than most are left, and returns where those end.
func (t *track) squeeze(first, end, most int, tolerance *uint64) int {
	if end-first <= most {
		return end
	}
	list := t.spans[first:end]
	for *tolerance /= 2; join(list, *tolerance, false) > most; {
		*tolerance = 2**tolerance + 1
	}
	left := first + join(list, *tolerance, true)
	t.used = uint64(left + copy(t.spans[left:], t.spans[end:t.used]))
	return left
}

// join returns how many spans a tolerance leaves, and with write moves those to the front.
func join(list []span, tolerance uint64, write bool) (left int) {
	open := list[0]
	for i := 1; i < len(list); i++ {
		if both := open.joined(&list[i]); both.blur() <= tolerance {
			open = both
			continue
		}
		if write {
			list[left] = open
		}
		open = list[i]
		left++
	}
	if write {
		list[left] = open
	}
	return left + 1
}
