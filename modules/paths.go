package modules

import (
	"strconv"
	"strings"

	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// StartPaths makes the table of frames, unless there is one or only sites are wanted.
func (p *Process) StartPaths() {
	const defaultDepth = 32
	text, depth := p.Getenv("IPM_PATHS"), defaultDepth
	if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil && n >= 0 && n <= event.DeepestPath {
		depth = n
	} else if text != "" {
		p.Say("IPM_PATHS=%q is not valid; use a depth from 1, for call sites only, to %d. Going on with %d", text, event.DeepestPath, depth)
	}
	if depth > 1 && p.State.Frames() == nil {
		p.State.AddFrames(depth)
	}
}

// callers is what a Collection has entered in Rank.Callers.
type callers struct {
	frames  statefile.Frames
	byPath  map[uint64]int
	indices map[profile.Caller]int
}

func (c *Collection) known() *callers {
	if c.callers == nil {
		c.callers = &callers{c.State.Frames(), map[uint64]int{}, map[profile.Caller]int{}}
	}
	return c.callers
}

// CallSite returns the index in Rank.Sites of an event's site.
func (c *Collection) CallSite(site uint64) int {
	if site = c.known().frames.Innermost(site); site >= event.NamedSites {
		site-- // from the return address into the call
	}
	return c.Site(site)
}

// CallPath returns what an event's site stands for, as an Entry has it: indices into Rank.Sites and Rank.Callers.
func (c *Collection) CallPath(site uint64) (index, path int) {
	if index = c.CallSite(site); index == 0 {
		return 0, 0
	}
	_, above := c.known().frames.Split(site)
	if above == 0 {
		return index, profile.NoCaller
	}
	return index, c.caller(above, profile.MaxPathDepth-1)
}

// caller ends a path below an address that cannot be named: the walk beyond it may have gone by another library's rules.
// Callers leave half of a rank's sites to the calls themselves, and to other modules.
func (c *Collection) caller(path uint64, room int) int {
	known, rank := c.known(), c.Rank
	index, seen := known.byPath[path]
	if seen || !statefile.IsPath(path) || room == 0 || len(rank.Sites) >= profile.MaxPlaces/2 {
		return index
	}
	if caller := (profile.Caller{Site: c.CallSite(path)}); caller.Site != 0 {
		_, above := known.frames.Split(path)
		caller.Parent = c.caller(above, room-1)
		caller.Cut = caller.Parent == 0 && above != 0
		if len(rank.Callers) == 0 {
			rank.Callers = []profile.Caller{{}}
		}
		if index, seen = known.indices[caller]; !seen {
			index, rank.Callers = len(rank.Callers), append(rank.Callers, caller)
			known.indices[caller] = index
		}
	}
	known.byPath[path] = index
	return index
}
