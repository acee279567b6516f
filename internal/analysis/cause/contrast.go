package cause

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"goipm/report/profile"
)

// falseAlarms is how often chance alone may name any routine.
const falseAlarms = 0.01

// A contrast sets the samples of the late computing against those of the punctual.
type contrast struct {
	terms []term
	whole float64 // the difference that is to be explained, in seconds of samples
	// onCPU is the seconds of samples that a second of computing gives.
	onCPU    float64
	oneSided bool // nothing is set against the samples, so the whole is of many routines
}

// term is a sample with its weight, which is negative on the punctual side. other is the size of the other side's.
type term struct {
	*sample
	weight, other float64
}

func (t *term) excess() float64 { return t.weight * t.seconds }

// difference is a sum of terms.
type difference struct {
	excess float64
	// Samples are taken to fall as a Poisson process. Its variance is estimated as it was seen, and as
	// it would be if both sides were alike; each estimate is too low where one side has few samples.
	seen, ifAlike float64
	late, depth   float64 // the late side's seconds, and those times their depth in the stack
}

func (d *difference) add(t *term, depth int) {
	d.excess += t.excess()
	d.seen += t.weight * t.weight * t.squares
	d.ifAlike += math.Abs(t.weight) * t.other * t.squares
	if t.weight > 0 {
		d.late, d.depth = d.late+t.excess(), d.depth+t.excess()*float64(depth)
	}
}

func (d *difference) deviation() float64 { return math.Sqrt(max(d.seen, d.ifAlike)) }

// significant is a one-sided test, with Bonferroni's correction for so many.
func (d *difference) significant(tests int) bool {
	return d.excess > 0 && math.Erfc(d.excess/d.deviation()/math.Sqrt2)/2 < falseAlarms/float64(max(tests, 1))
}

// byFunction sums the terms for each function: with what it called, and its own with that of libraries.
func (c *contrast) byFunction() (inclusive, own map[string]*difference) {
	for i := range c.terms {
		t := &c.terms[i]
		for depth, frame := range t.frames {
			if t.depth(frame.Function) == depth {
				profile.At(&inclusive, frame.Function).add(t, depth)
			}
		}
		if len(t.frames) > 0 {
			profile.At(&own, t.frames[0].Function).add(t, 0)
		}
	}
	return inclusive, own
}

// culprit is the routine that a contrast shows.
type culprit struct {
	frames  []profile.Source // its own and its callers'
	seconds float64
	share   float64 // of the whole difference; 1 unless it is significantly less
	inIO    bool
	// parts are the routines below it that hold the most, if little is its own.
	parts []string
}

func (c *culprit) name() string { return c.frames[0].Function }

// culprit returns the deepest function that holds most of the difference, or nil if none is shown to.
func (c *contrast) culprit() *culprit {
	if c.whole <= 0 {
		return nil
	}
	inclusive, own := c.byFunction()
	name := ""
	for _, function := range byExcess(inclusive) {
		d, best := inclusive[function], inclusive[name]
		if d.excess > c.whole/2 && d.significant(len(inclusive)) && (name == "" || c.within(function, name) || d.excess == best.excess && d.depth < best.depth) {
			name = function
		}
	}
	var parts []string
	if name == "" || own[name] == nil || own[name].excess < inclusive[name].excess/2 {
		// The difference is spread. One routine may still stand far above all the others.
		order := byExcess(own)
		parts = slices.DeleteFunc(slices.Clone(order[:min(len(order), 3)]), func(f string) bool {
			return f == name || !own[f].significant(len(inclusive)) || name != "" && !c.within(f, name)
		})
		// Its own excess is none where the other side only spends the time in what it calls.
		if len(parts) > 0 && parts[0] == order[0] && min(own[parts[0]].excess, inclusive[parts[0]].excess) > c.whole/3 &&
			(len(order) == 1 || own[order[0]].excess > 2*own[order[1]].excess) {
			name, parts = parts[0], nil
		}
	}
	if name == "" {
		return nil
	}
	// A function that a library calls back, such as qsort's comparison, is half of the work of the routine that asked for it.
	if frames := c.path(name); len(frames) > 1 {
		if rest := own[frames[1].Function]; rest != nil && rest.excess > c.whole/3 && rest.significant(len(inclusive)) {
			name, parts = frames[1].Function, nil
		}
	}
	d := inclusive[name]
	if c.sum(func(t *term) bool { return t.nameless && t.has(name) }).excess > d.excess/2 {
		return nil
	}
	found := &culprit{frames: c.path(name), seconds: d.excess / c.onCPU, share: 1, parts: parts}
	// The whole is measured exactly, so it is the better figure wherever the samples agree with it.
	agrees := min(2*d.deviation(), c.whole/4)
	if c.oneSided {
		agrees = min(d.deviation(), c.whole/10)
	}
	if math.Abs(d.excess-c.whole) < agrees {
		found.seconds = c.whole / c.onCPU
	} else if d.excess < c.whole {
		found.share = d.excess / c.whole
	}
	found.inIO = c.sum(func(t *term) bool { return t.inIO && t.has(name) }).excess > d.excess/2
	return found
}

func byExcess(functions map[string]*difference) []string {
	return slices.SortedFunc(maps.Keys(functions), func(a, b string) int {
		return cmp.Or(cmp.Compare(functions[b].excess, functions[a].excess), cmp.Compare(a, b))
	})
}

func (c *contrast) sum(chosen func(*term) bool) (d difference) {
	for i := range c.terms {
		if t := &c.terms[i]; chosen(t) {
			d.add(t, 0)
		}
	}
	return d
}

// within reports whether the late side has inner below outer more than the other way round.
func (c *contrast) within(inner, outer string) bool {
	var votes float64
	for i := range c.terms {
		t := &c.terms[i]
		if a, b := t.depth(inner), t.depth(outer); t.weight > 0 && a >= 0 && b >= 0 {
			votes += t.excess() * float64(cmp.Compare(b, a))
		}
	}
	return votes > 0
}

// path returns a function's line with the most excess, and its callers for as long as one of them has most of that.
func (c *contrast) path(function string) (frames []profile.Source) {
	type walker struct {
		above  []profile.Source
		excess float64
	}
	var walkers []walker
	for i := range c.terms {
		if t := &c.terms[i]; t.has(function) {
			walkers = append(walkers, walker{t.frames[t.depth(function):], t.excess()})
		}
	}
	for len(walkers) > 0 {
		var top profile.Source
		var all float64
		lines, functions := map[profile.Source]float64{}, map[string]float64{}
		for _, w := range walkers {
			lines[w.above[0]] += w.excess
			functions[w.above[0].Function] += w.excess
			all += w.excess
		}
		for _, w := range walkers {
			if at := w.above[0]; functions[at.Function] > all/2 && (top.Function == "" || lines[at] > lines[top]) {
				top = at
			}
		}
		if top.Function == "" || all <= 0 {
			break
		}
		frames = append(frames, top)
		next := walkers[:0]
		for _, w := range walkers {
			if w.above[0].Function != top.Function {
				continue
			}
			if i := slices.IndexFunc(w.above, func(s profile.Source) bool { return s.Function != top.Function }); i > 0 {
				next = append(next, walker{w.above[i:], w.excess})
			}
		}
		walkers = next
	}
	return frames
}

// reason says why a contrast has no culprit.
func (c *contrast) reason() string {
	late := c.sum(func(t *term) bool { return t.weight > 0 })
	named := c.sum(func(t *term) bool { return t.weight > 0 && len(t.frames) > 0 && !t.nameless })
	inclusive, _ := c.byFunction()
	// The best case is a routine that only the late side runs.
	best := difference{excess: c.whole, seen: c.whole * late.seen / late.excess}
	switch {
	case late.excess <= 0 || !best.significant(len(inclusive)):
		return tooFew
	case named.excess < late.excess/2 || c.sum(func(t *term) bool { return t.nameless }).excess > c.whole/2:
		return "the samples lack names, which goipm parse reads from the binaries; give it their folder with --symbols if they have moved"
	}
	all := c.sum(func(*term) bool { return true })
	missing, half := all, all
	missing.excess, half.excess = c.whole-all.excess, c.whole/2
	switch {
	case missing.excess > c.whole/2 && missing.significant(100*len(inclusive)):
		return asleep
	case !half.significant(len(inclusive)):
		return tooFew
	}
	return "no routine holds most of it"
}

const (
	tooFew = "there are too few samples to tell; run longer or raise IPM_SAMPLE"
	asleep = "the time was spent asleep or in the kernel, where there are no samples"
)
