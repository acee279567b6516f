package callpath

import (
	"cmp"
	"slices"

	"goipm/internal/number"
	"goipm/report/profile"
)

// routine is what the paths show of a function.
type routine struct {
	callers map[*Frame]bool // the lines of other functions that call it
	lines   map[*Frame]bool // its own that lead to MPI
	ways    int             // the different paths from it down to MPI
}

// wraps is the one principle: a function is a wrapper if more lines call it than it has ways down to
// MPI. Its callers then tell its calls apart better than all that lies within it.
func (r *routine) wraps() bool { return r != nil && len(r.callers) > r.ways }

func (p *Paths) findWrappers() {
	// A way is a frame and the way below it, which at the bottom is the MPI function.
	type way struct {
		call  string
		below int
		frame *Frame
	}
	ways := map[way]int{}
	p.of = map[*Frame]*routine{}
	for _, path := range p.All {
		below, callee := 0, (*routine)(nil)
		for _, frame := range path.Frames {
			r := p.of[frame]
			if r == nil {
				if r = profile.At(&p.routines, frame.function()); r.lines == nil {
					r.callers, r.lines = map[*Frame]bool{}, map[*Frame]bool{}
				}
				p.of[frame], r.lines[frame] = r, true
			}
			if callee != nil && callee != r {
				callee.callers[frame] = true
			}
			w := way{path.Call, below, frame}
			if below, callee = ways[w], r; below == 0 {
				below = len(ways) + 1
				ways[w] = below
				r.ways++
			}
		}
	}
}

// Lead returns the index of the first of some Frames above the program's wrappers: the caller of the
// outermost wrapper among them, or 0 if there is none.
func (p *Paths) Lead(frames []*Frame) int {
	for depth := len(frames) - 2; depth >= 0; depth-- {
		r := p.of[frames[depth]]
		if r == nil { // a line of a sampled stack
			r = p.routines[frames[depth].function()]
		}
		if r.wraps() {
			return depth + 1
		}
	}
	return 0
}

// Above returns the frames of a path's or a sampled stack's sites above the program's wrappers, innermost first.
func (p *Paths) Above(sites []profile.SiteKey) []*Frame {
	frames, _ := p.Frames(sites, false)
	return frames[p.Lead(frames):]
}

// mostNames bounds a Caller's names.
const mostNames = 3

// Caller is the place in the program that a call is best known by.
type Caller struct {
	Line  *Frame // the first frame above the wrappers; nil where the site is unknown
	Names string // its function with the wrapper that it calls, as in "residual -> global_sum"
}

// Caller returns the place of a call along some Frames. Where they have no wrapper, a function with one line
// that leads to MPI and one caller may be a wrapper that this run used only once, so its caller is named too.
func (p *Paths) Caller(frames []*Frame) Caller {
	if len(frames) == 0 {
		return Caller{}
	}
	lead := p.Lead(frames)
	first, last := max(lead-1, 0), lead
	for ; lead == 0 && last+1 < mostNames && last+2 < len(frames); last++ {
		if r := p.of[frames[last]]; r == nil || len(r.lines) > 1 || len(r.callers) > 1 {
			break
		}
	}
	line := frames[lead]
	if line.Function != "" && line.Address != 0 { // addresses would only make rows that read alike
		line = p.intern(Frame{Source: line.Source, Object: line.Object})
	}
	return Caller{line, Arrows(frames[first : last+1])}
}

// String is "residual -> global_sum (solver.c:41)", with the line that calls the wrapper.
func (c Caller) String() string {
	switch {
	case c.Line == nil:
		return "unknown site"
	case c.Line.Location() == "" || c.Line.Function == "":
		return c.Names
	}
	return c.Names + " (" + c.Line.Location() + ")"
}

// Indirect reports whether the caller says more than the call's own site.
func (c Caller) Indirect() bool { return c.Line != nil && c.Names != c.Line.Brief() }

// Group is the calls of one MPI function from one Caller.
type Group struct {
	Caller
	Call  string
	Paths []*Path
	profile.PathTotal
}

// ByCaller sums paths by their function and Caller, the group that took longest first.
func (p *Paths) ByCaller(paths []*Path) []*Group {
	type key struct {
		Caller
		call string
	}
	var groups []*Group
	index := map[key]*Group{}
	for _, path := range paths {
		k := key{p.Caller(path.Frames), path.Call}
		if index[k] == nil {
			index[k] = &Group{Caller: k.Caller, Call: k.call}
			groups = append(groups, index[k])
		}
		index[k].Add(path.PathTotal)
		index[k].Paths = append(index[k].Paths, path)
	}
	slices.SortStableFunc(groups, func(a, b *Group) int { return cmp.Compare(b.Time, a.Time) })
	return groups
}

// Origin says where the calls at a site come from.
type Origin struct {
	Caller // the one with most of them
	// Others is the number of other callers; 0 if the first has nearly all.
	Others int
}

// OriginOf returns the Origin of the calls at a site, by a weight such as their time.
// It reports false if the site is the best name for them.
func (p *Paths) OriginOf(at profile.SiteCall, weight func(profile.PathTotal) profile.Seconds) (Origin, bool) {
	const nearlyAll = 0.9
	groups := p.ByCaller(p.Through(at))
	if len(groups) == 0 {
		return Origin{}, false
	}
	top := slices.MaxFunc(groups, func(a, b *Group) int { return cmp.Compare(weight(a.PathTotal), weight(b.PathTotal)) })
	var sum profile.Seconds
	for _, group := range groups {
		sum += weight(group.PathTotal)
	}
	origin := Origin{Caller: top.Caller}
	if weight(top.PathTotal) < nearlyAll*sum {
		origin.Others = len(groups) - 1
	}
	return origin, top.Indirect()
}

// Time is the usual weight.
func Time(total profile.PathTotal) profile.Seconds { return total.Time }

// String is "residual -> global_sum (solver.c:41) and 2 other callers".
func (o Origin) String() string { return o.Caller.String() + o.others() }

// Brief is String without the name of a binary.
func (o Origin) Brief() string {
	if o.Line != nil && o.Line.Line == 0 {
		return o.Names + o.others()
	}
	return o.String()
}

func (o Origin) others() string {
	if o.Others == 0 {
		return ""
	}
	return " and " + number.Plural(o.Others, "other caller")
}
