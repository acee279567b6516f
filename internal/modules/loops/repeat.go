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
	cycle batch.Cycle          // one that the pass for the table has found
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
	period, same := i-before, t.sameCalls(events, before, i)
	t.tried = i + same
	// One period is left over, since its last visit may go on.
	if count := same/period - 1; count >= fewestRepeats && t.plain(f, events, before, i) {
		t.repeat(f, l, events, before, period, count)
		return i + count*period
	}
	return i
}

// sameCalls returns how many events from i on are the calls that those from before on are.
func (t *tracker) sameCalls(events []event.Event, before, i int) (same int) {
	if c := t.cycle; c.Rounds > 0 && before >= c.From && (i-before)%c.Period == 0 {
		same = max(min(c.To(), len(events))-i, 0)
	}
	return same + t.loops.CountSameCalls(events[before+same:], events[i+same:])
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

// repeat counts count more periods like that at events[from], which the site first begins.
func (t *tracker) repeat(f *frame, first link, events []event.Event, from, period, count int) {
	t.settle(f)
	start := events[from].Start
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
		times := t.loops.Steps(events[at:last+1], period)
		s.Time += uint64(float64(whole) * min((float64(batch.Elapsed(s.Last, s.Left))+float64(s.Gap))/float64(one), 1))
		s.Left = events[last].Start + batch.Elapsed(s.Last, s.Left)
		s.Prior, s.Last, t.at[l] = events[last-period].Start, events[last].Start, uint16(last+1)
		s.Visits, s.Round, s.Squares = s.Visits+uint64(count), s.Round+uint32(count), s.Squares+times.BeforeSquares
		s.widen(float32(times.Before.Least), float32(times.Before.Greatest))
	}
	for i := from + count*period; i < from+(count+1)*period; i++ {
		e := &events[i]
		if !counts(e) {
			continue
		}
		t.Previous, f.Mark = e.End, e.End
		if _, l := t.below(f.Path, e.Site); l == hidden {
			t.Hidden += uint64(count)
		} else {
			t.Seen += uint64(count)
		}
	}
}
