package profile

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
)

// MaxBusySpans bounds Device.Busy.
const MaxBusySpans = 512

// BusySpan is a time, counted from the start of the rank's window, with the parts of K and M that lie in it.
// If either fills it, the span is exact. Otherwise it stands for several, and they count as spread evenly over it.
type BusySpan struct {
	Span
	Kernel, Memory Seconds
}

// BusySpans are in order of time, and do not overlap.
type BusySpans []BusySpan

// Coarsened returns no more than most spans with the same sums. It joins those that lie in one cell of the finest grid
// that is enough, so that the detail is even over the run. It may be called again as the list grows, and does not change b.
func (b BusySpans) Coarsened(most int) BusySpans {
	if len(b) <= max(most, 1) {
		return b
	}
	const finest, coarsest = 1.0 / (1 << 20), 4 * longestRun
	width := Seconds(finest)
	for width*Seconds(16*max(most, 1)) < b[len(b)-1].To-b[0].From && width < coarsest {
		width *= 2
	}
	joined := make(BusySpans, 0, len(b))
	for ; ; width *= 2 {
		joined = append(joined[:0], b[0])
		for _, next := range b[1:] {
			last := &joined[len(joined)-1]
			if width >= coarsest || int64(last.From/width) == int64(next.From/width) && next.Length() <= width {
				last.To, last.Kernel, last.Memory = next.To, last.Kernel+next.Kernel, last.Memory+next.Memory
			} else {
				joined = append(joined, next)
			}
		}
		if len(joined) <= max(most, 1) {
			return slices.Clone(joined)
		}
	}
}

// exact allows for the log's rounding.
func (s *BusySpan) exact() bool { return max(s.Kernel, s.Memory) >= s.Length()*(1-1e-6)-2e-9 }

// shares returns the parts of the span that are K, and K or M.
func (s *BusySpan) shares() (kernel, busy float64) {
	return min(Share(s.Kernel, s.Length()), 1), min(Share(s.Kernel+s.Memory, s.Length()), 1)
}

// Over returns K and M within a span, and the most by which cutting spans that are not exact can make either wrong.
func (b BusySpans) Over(span Span) (kernel, memory, doubt Seconds) {
	b.OverEach([]Span{span}, func(_ int, k, m, d Seconds) { kernel, memory, doubt = k, m, d })
	return kernel, memory, doubt
}

// OverEach is Over for spans that follow one another, in one pass.
func (b BusySpans) OverEach(spans []Span, visit func(i int, kernel, memory, doubt Seconds)) {
	for i, span := range spans {
		for len(b) > 0 && b[0].To <= span.From {
			b = b[1:]
		}
		var kernel, memory, doubt Seconds
		for n := 0; n < len(b) && b[n].From < span.To; n++ {
			s := &b[n]
			inside := s.overlap(span)
			part := Seconds(Share(inside, s.Length()))
			if kernel, memory = kernel+part*s.Kernel, memory+part*s.Memory; !s.exact() {
				doubt += min(inside, s.Length()-inside)
			}
		}
		visit(i, kernel, memory, doubt)
	}
}

// union returns the time in which either is busy. Where both are and one is not exact, they count as independent,
// and guessed is true.
func (b BusySpans) union(other BusySpans) (union BusySpans, guessed bool) {
	union = make(BusySpans, 0, len(b)+len(other))
	at := Seconds(math.Inf(-1))
	for {
		for len(b) > 0 && b[0].To <= at {
			b = b[1:]
		}
		for len(other) > 0 && other[0].To <= at {
			other = other[1:]
		}
		if len(b) == 0 || len(other) > 0 && other[0].From < b[0].From {
			b, other = other, b
		}
		if len(b) == 0 {
			return union, guessed
		}
		piece := BusySpan{Span: Span{max(at, b[0].From), b[0].To}}
		kernel, busy := b[0].shares()
		switch {
		case len(other) == 0:
		case other[0].From > piece.From:
			piece.To = min(piece.To, other[0].From)
		default:
			otherKernel, otherBusy := other[0].shares()
			piece.To, guessed = min(piece.To, other[0].To), guessed || !b[0].exact() || !other[0].exact()
			kernel, busy = 1-(1-kernel)*(1-otherKernel), 1-(1-busy)*(1-otherBusy)
		}
		piece.Kernel, piece.Memory, at = Seconds(kernel)*piece.Length(), Seconds(busy-kernel)*piece.Length(), piece.To
		if n := len(union) - 1; n >= 0 && union[n].To == piece.From && piece.exact() && union[n].exact() && (piece.Kernel > piece.Memory) == (union[n].Kernel > union[n].Memory) {
			union[n].To, union[n].Kernel, union[n].Memory = piece.To, union[n].Kernel+piece.Kernel, union[n].Memory+piece.Memory
		} else if piece.Length() > 0 {
			union = append(union, piece)
		}
	}
}

func (b BusySpans) sums() (kernel, memory Seconds) {
	for i := range b {
		kernel, memory = kernel+b[i].Kernel, memory+b[i].Memory
	}
	return kernel, memory
}

// shift changes b.
func (b BusySpans) shift(by Seconds) {
	for i := range b {
		b[i].From, b[i].To = b[i].From+by, b[i].To+by
	}
}

// agreeing returns a copy of the spans, or one for the whole window if they cannot be true or do not add up to K and M.
func (b BusySpans) agreeing(kernel, memory, wall Seconds) BusySpans {
	if kernel+memory == 0 {
		return nil
	}
	const rounding = 1e-6
	var end Seconds
	sound := true
	for i := range b {
		s := &b[i]
		sound = sound && s.From >= end-rounding && s.To >= s.From && within(s.Kernel, s.Length()+rounding) && within(s.Memory, s.Length()-s.Kernel+rounding)
		end = s.To
	}
	k, m := b.sums()
	if !sound || !within(end, wall+slack(wall)) || !(math.Abs(float64(k-kernel))+math.Abs(float64(m-memory)) <= float64(wall/100)) {
		return BusySpans{{Span{To: wall}, kernel, memory}}
	}
	return slices.Clone(b.Coarsened(MaxBusySpans))
}

// AppendText writes four numbers of nanoseconds for each span: the gap before it, its length, and the parts of that which are not K, and M.
func (b BusySpans) AppendText(text []byte) ([]byte, error) {
	nanos := func(t Seconds) int64 { return int64(math.Round(float64(bounded(t, longestRun)) * 1e9)) }
	var end int64
	for i, s := range b.Coarsened(MaxBusySpans) {
		from := max(nanos(s.From), end)
		length := max(nanos(s.To)-from, 0)
		rest := max(length-nanos(s.Kernel), 0)
		for n, number := range [...]int64{from - end, length, rest, min(nanos(s.Memory), rest)} {
			if i+n > 0 {
				text = append(text, ' ')
			}
			text = strconv.AppendInt(text, number, 10)
		}
		end = from + length
	}
	return text, nil
}

// UnmarshalText reads what AppendText wrote.
func (b *BusySpans) UnmarshalText(text []byte) error {
	const longest = int64(longestRun * 1e9)
	var (
		spans   BusySpans
		numbers [4]int64
		end     int64
		n       int
	)
	seconds := func(nanos int64) Seconds { return Seconds(nanos) / 1e9 }
	for word := range bytes.FieldsSeq(text) {
		number, err := strconv.ParseInt(string(word), 10, 64)
		if err != nil || number < 0 || number > longest || end > longest || len(spans) == MaxBusySpans {
			return errors.New("a device's busy spans are too many, or have an impossible number")
		}
		if numbers[n], n = number, (n+1)%len(numbers); n == 0 {
			from := end + numbers[0]
			end = from + numbers[1]
			spans = append(spans, BusySpan{Span{seconds(from), seconds(end)}, seconds(numbers[1] - numbers[2]), seconds(numbers[3])})
		}
	}
	if n != 0 {
		return errors.New("a device's busy spans are cut short")
	}
	*b = spans
	return nil
}
