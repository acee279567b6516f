package loops

import (
	"math"

	"goipm/internal/record/batch"
	"goipm/internal/record/comms"
	"goipm/record/event"
	"goipm/record/statefile"
)

const (
	// longShare is the part of the run so far from which a visit may hold a loop of note.
	longShare = 128
	// routineVisits to a site make it part of a loop, so that no steps are to be looked for far below it.
	routineVisits = 32
	// burstRatio is how much less computing there is between the calls of one exchange than before the first.
	burstRatio = 8
	// leastComputing is the number of ticks, some 0.3 us, below which a gap between calls holds no work.
	leastComputing = 1000
)

// tracker follows a thread through its call tree. It looks into a visit only if that is long, is not over
// when the batch ends, or may be a loop's steps; so most calls cost one look at a cache.
type tracker struct {
	*state
	paths   statefile.Frames
	comms   comms.Directory
	longest int // the most frames of a path
	opened  uint64
	loops   batch.Loops
	places
	repeats
}

// counts reports whether an event is a call that marks progress. An empty poll does not.
func counts(e *event.Event) bool { return e.Role == event.Call && e.Flow != event.FindsNothing }

// take counts a batch. sums may be nil.
func (t *tracker) take(events []event.Event, sums *batch.Sums) {
	if t.repeats = (repeats{}); sums != nil {
		t.cycle = sums.Longest
	}
	t.follow(0, events, 0, true, false)
}

// follow counts the calls from events[i] on that lie within the frame at depth, and returns the index of the first that does not.
// If open, more calls may follow the events. With probing, the frame is looked into only because it may be all one loop.
func (t *tracker) follow(depth int, events []event.Event, i int, open, probing bool) int {
	f := &t.Frames[depth]
	if depth < int(t.Depth) {
		if i = t.follow(depth+1, events, i, open, false); i == len(events) {
			return i
		}
		t.leave(events[i].Start)
	}
	for i = nextCall(events, i); i < len(events); i = nextCall(events, i) {
		e := &events[i]
		l := t.place(depth, e)
		if l == outside {
			break
		}
		if l == hidden {
			t.Hidden, t.Previous, i = t.Hidden+1, e.End, i+1
			continue
		}
		s, alone := t.site(l), f.Current == 0
		var c lineCall // 0 unless s is a line of Python
		if s.Node == f.Path && s.InnerPeriod != 0 {
			if c = lineCallOf(e); l == f.Current && t.goesOn(s, e, c) {
				t.Seen, t.Previous, i = t.Seen+1, e.End, i+1
				continue
			}
		}
		if next := t.skip(f, l, events, i); next > i {
			i = next
			continue
		}
		if s.Node == f.Path { // the frame of a call itself, in which each call is a visit
			if c != 0 {
				t.noteCall(s, e, c)
			}
			t.visit(f, l, e)
			t.Seen, t.Previous, i = t.Seen+1, e.End, i+1
			continue
		}
		if l != f.Current {
			t.visit(f, l, e)
		}
		end, calls, left := t.extent(depth, l, events, i)
		unfinished := open && end == len(events)
		long := calls >= fewestIterations && batch.Elapsed(e.Start, left)*longShare >= batch.Elapsed(t.opened, left)
		probe := alone && end == len(events)
		if !probing { // the first run of steps and the last may be short
			probe = s.InnerChanges <= steadyChanges && f.Routine == 0 && (calls >= fewestIterations || s.Visits == 1 || s.InnerTime != 0)
		}
		if depth+1 < maxFrames && (unfinished || long || probe) {
			t.enter(f, s)
			if t.follow(depth+1, events[:end], i, unfinished, !unfinished && !long); unfinished {
				return end
			}
			t.leave(max(left, events[min(end, len(events)-1)].Start))
		} else {
			s.InnerChanges = steadyChanges + 1
		}
		t.Seen, t.Previous, i = t.Seen+uint64(calls), left, end
	}
	return i
}

// extent returns where the visit that events[i] is part of ends, its number of calls, and the end of the last.
func (t *tracker) extent(depth int, l link, events []event.Event, i int) (end, calls int, left uint64) {
	serial, site := t.serials[depth], events[i].Site
	calls, left = 1, events[i].End
	for end = i + 1; end < len(events); end++ {
		e := &events[end]
		if !counts(e) {
			continue
		}
		if e.Site != site {
			at := placeOf(e.Site | serial)
			other := t.links[at]
			if t.keys[at] != e.Site|serial {
				other = t.learn(depth, e)
				serial = t.serials[depth]
			}
			if other != l {
				if other != hidden {
					break
				}
				t.Hidden++
				continue
			}
		}
		site, left, calls = e.Site, e.End, calls+1
	}
	return end, calls, left
}

// nextCall returns the index of the first event from i on that counts.
func nextCall(events []event.Event, i int) int {
	for i < len(events) && !counts(&events[i]) {
		i++
	}
	return i
}

// enter begins a frame for the current visit of f.
func (t *tracker) enter(f *frame, s *site) {
	t.Depth++
	t.Frames[t.Depth] = frame{Path: s.Node, Mark: t.Previous, Routine: f.Routine}
	if s.Visits > routineVisits && s.InnerChanges > steadyChanges {
		t.Frames[t.Depth].Routine = 1
	}
	t.renew(int(t.Depth))
}

// settle ends the frame's current visit.
func (t *tracker) settle(f *frame) {
	if f.Current != 0 {
		s := t.site(f.Current)
		s.Left, s.Time = t.Previous, s.Time+batch.Elapsed(f.Mark, t.Previous)
	}
	f.Mark = t.Previous
}

// visit begins a visit with the call e.
func (t *tracker) visit(f *frame, l link, e *event.Event) {
	t.settle(f)
	f.Current = l
	s, gap := t.site(l), float32(int64(batch.Elapsed(t.Previous, e.Start)))
	if s.Visits++; s.Visits == 1 {
		s.First, s.Last, s.Lead, s.Gap, s.Round = e.Start, e.Start, gap, gap, f.Round
		return
	}
	if s.Round == f.Round {
		f.Round++
	}
	if period := f.Round - s.Round; period != s.Period {
		if s.Visits > 2 && s.Changes <= steadyChanges {
			s.Changes++
		}
		s.Period = period
	}
	if s.Since <= longestBurst {
		s.Since++
	}
	if s.Gap > max(burstRatio*gap, leastComputing) {
		if s.Since == s.Row && s.Row <= longestBurst {
			s.Bursts, s.Burst = s.Bursts+1, s.Row
		}
		s.Since, s.Row, t.calm = 0, s.Since, 0
	}
	took := float32(int64(batch.Elapsed(s.Last, e.Start)))
	s.Round, s.Gap, s.Prior, s.Last = f.Round, gap, s.Last, e.Start
	s.widen(took, took)
	s.Squares += float64(took) * float64(took)
	if s.Visits >= s.Due {
		s.sample(s.Visits, took)
	}
}

// bursting reports whether there are enough bursts for all visits to come in them.
func (s *site) bursting() bool { return 4*longestBurst*uint64(s.Bursts) > s.Visits }

func (s *site) widen(least, greatest float32) {
	if least < s.Least {
		s.Least = least
	}
	if greatest > s.Greatest {
		s.Greatest = greatest
	}
}

// sample keeps the time before the given visit. Each has the same chance to be among those kept,
// whatever period the times have: the distance to the next is drawn, as in Vitter's reservoir.
func (s *site) sample(visit uint64, took float32) {
	random := (visit ^ s.First) * 0x9e3779b97f4a7c15
	random = (random ^ random>>29) * 0xbf58476d1ce4e5b9
	place := visit - 2
	if place >= samples {
		place = random >> 16 % samples
	}
	s.Samples[place], s.Due = briefly(took), visit+1
	if visit > samples {
		s.Due += uint64(float64(visit) * math.Expm1(-math.Log(float64(random>>40+1)/(1<<24))/samples))
	}
}

// leave ends the innermost frame. The next call starts at next.
func (t *tracker) leave(next uint64) {
	f := &t.Frames[t.Depth]
	t.settle(f)
	iterations, time := t.judge(f, next)
	for f.Head != 0 {
		l := f.Head
		f.Head, t.site(l).Next, t.Free = t.site(l).Next, t.Free, l
	}
	if t.Depth == 0 {
		return
	}
	t.Depth--
	s := t.site(t.Frames[t.Depth].Current)
	s.Looked += float32(batch.Elapsed(t.Frames[t.Depth].Mark, t.Previous))
	if s.Visits == 1 && time == 0 { // it does not tell, and what came before it is the set-up
		s.ShortFirst, s.Looked = 1, max(s.Looked-s.Lead, 0)
	}
	switch {
	case s.InnerChanges > steadyChanges:
	case iterations == 0, time == 0 && s.InnerTime == 0 && s.Visits > 1:
		s.InnerChanges = steadyChanges + 1
	case time == 0 && iterations >= fewestIterations && s.Visits > 1 && !s.holdsSteps(): // pauses are the rule, and no mishap
		s.InnerChanges++
	case s.Visits > 1 && uint16(iterations) != s.InnerPeriod:
		s.InnerChanges++
	}
	s.InnerPeriod, s.InnerIterations, s.InnerTime = uint16(iterations), s.InnerIterations+iterations, s.InnerTime+time
}
