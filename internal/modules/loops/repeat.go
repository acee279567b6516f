package loops

import (
	"goipm/internal/record/batch"
	"goipm/record/event"
)

const (
	// calmVisits is how many visits are counted one by one before a period is looked for.
	calmVisits = 16
	// fewestRepeats of a period are worth counting at once.
	fewestRepeats = 4
)

// repeats finds, within a batch, where a loop does the same calls again and again.
type repeats struct {
	at    [maxSites + 1]uint16 // by link: one more than the index of the event that began the last visit
	calm  int                  // visits since a burst, or since a period was last looked for
	tried int                  // the index up to which events are known not to repeat
}

// skip counts whole periods from events[i] on, which lies below the site l, and returns the index after them.
func (t *tracker) skip(f *frame, l link, events []event.Event, i int) int {
	before := int(t.at[l]) - 1
	t.at[l] = uint16(i + 1)
	if t.calm++; t.calm < calmVisits || i < t.tried {
		return i
	}
	t.calm = 0
	if s := t.site(l); before < 0 || before >= i || s.Last != events[before].Start || l == f.Current && s.Node != f.Path {
		return i
	}
	period, same := i-before, alike(events[before:], events[i:])
	t.tried = i + same
	// One period is left over, since its last visit may go on.
	if count := same/period - 1; count >= fewestRepeats && t.plain(f, events, before, i) {
		t.repeat(f, l, events, before, period, count)
		return i + count*period
	}
	return i
}

// alike returns how many events at the start of b are the calls that a begins with.
func alike(a, b []event.Event) int {
	a = a[:len(b)]
	i := 0
	for ; i+4 <= len(b); i += 4 {
		x, y := (*[4]event.Event)(a[i:i+4]), (*[4]event.Event)(b[i:i+4])
		if differ(&x[0], &y[0])|differ(&x[1], &y[1])|differ(&x[2], &y[2])|differ(&x[3], &y[3]) != 0 {
			break
		}
	}
	for i < len(b) && differ(&a[i], &b[i]) == 0 {
		i++
	}
	return i
}

// differ is 0 for like events.
func differ(a, b *event.Event) uint64 {
	return (a.Site ^ b.Site) | (batch.Kind(a) ^ batch.Kind(b))
}

// plain reports whether the sites that events[from:to] visit had one visit each, as in the period before, and need no looking into.
func (t *tracker) plain(f *frame, events []event.Event, from, to int) bool {
	for l := f.Head; l != 0; l = t.site(l).Next {
		s, at := t.site(l), int(t.at[l])-1
		if s.Last < events[from].Start {
			continue
		}
		if s.Last == events[from].Start {
			at = from
		}
		period := to - from
		if at < period || at < from || at >= to || events[at].Start != s.Last || s.Period != 1 || s.InnerChanges <= steadyChanges && s.Node != f.Path {
			return false
		}
		// Bursts are counted one by one.
		if s.Prior != events[at-period].Start || s.Visits < 4*longestBurst || s.bursting() {
			return false
		}
	}
	return true
}

// repeat counts count more periods like that at events[from]. The sites share the times of first, which begins it.
func (t *tracker) repeat(f *frame, first link, events []event.Event, from, period, count int) {
	t.settle(f)
	start := events[from].Start
	least, greatest, squares := timesOf(events[from:from+count*period+1], period)
	whole, one := batch.Elapsed(start, events[from+count*period].Start), max(batch.Elapsed(start, events[from+period].Start), 1)
	t.at[first] = uint16(from + 1)
	f.Round += uint32(count)
	for l := f.Head; l != 0; l = t.site(l).Next {
		s, at := t.site(l), int(t.at[l])-1
		if s.Last < start {
			continue
		}
		for s.Due <= s.Visits+uint64(count) {
			k := at + int(max(s.Due, s.Visits+1)-s.Visits)*period
			s.sample(max(s.Due, s.Visits+1), float32(batch.Elapsed(events[k-period].Start, events[k].Start)))
		}
		last := at + count*period
		s.Time += uint64(float64(whole) * min((float64(batch.Elapsed(s.Last, s.Left))+float64(s.Gap))/float64(one), 1))
		s.Left = events[last].Start + batch.Elapsed(s.Last, s.Left)
		s.Prior, s.Last, t.at[l] = events[last-period].Start, events[last].Start, uint16(last+1)
		s.Visits, s.Round, s.Squares = s.Visits+uint64(count), s.Round+uint32(count), s.Squares+squares
		s.widen(least, greatest)
	}
	for end := from + (count+1)*period - 1; end >= from; end-- {
		if counts(&events[end]) {
			t.Previous, f.Mark = events[end].End, events[end].End
			break
		}
	}
	t.Seen += uint64(count * period)
}

// timesOf describes the times from every period'th event to the next such.
func timesOf(events []event.Event, period int) (least, greatest float32, squares float64) {
	previous := events[0].Start
	low := int64(events[period].Start - previous)
	high := low
	for i := period; i < len(events); i += period {
		took := int64(events[i].Start - previous)
		if previous = events[i].Start; uint64(took-low) > uint64(high-low) {
			low, high = min(low, took), max(high, took)
		}
		squares += float64(took) * float64(took)
	}
	return float32(max(low, 0)), float32(high), squares
}
