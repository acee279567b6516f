package trace

import "goipm/report/profile"

// squeezed is the share of a part's length to which the rest of the run shrinks.
const squeezed = 1e-8

// cut puts a trace on the clock of a part of the run, which starts at 0. What lies outside is not dropped but shrunk to
// next to nothing: messages that cross the part's ends can only be matched by following all calls in their order.
type cut struct{ from, length, outside float64 }

func (c *cut) time(at float64) float64 {
	switch at -= c.from; {
	case at < 0:
		return at * c.outside
	case at > c.length:
		return c.length + (at-c.length)*c.outside
	}
	return at
}

func (t *Trace) cutTo(span profile.Span) {
	length := float64(span.Length())
	t.cut = &cut{from: float64(span.From), length: length, outside: squeezed * length / max(t.End, length)}
	t.End = max(t.cut.time(t.End), 0)
	for _, r := range t.Present() {
		r.cut, r.Start, r.End = t.cut, t.cut.time(r.Start), t.cut.time(r.End)
	}
}

// Covers reports whether some of the time from start to end lies in the part of the run that the trace was opened for.
func (t *Trace) Covers(start, end float64) bool {
	return t.cut == nil || (end > 0 || start >= 0) && start < t.cut.length
}

// within returns the nearest time in the part.
func (t *Trace) within(at float64) float64 {
	if t.cut == nil {
		return at
	}
	return min(max(at, 0), t.cut.length)
}

// HoldsPart reports whether every rank has a journal that reaches the end of the part.
func (t *Trace) HoldsPart() bool {
	for _, r := range t.Ranks {
		if r == nil || !r.whole() && (t.cut == nil || r.End < t.cut.length) {
			return false
		}
	}
	return true
}
