package loops

import (
	"math"

	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
)

// What a call may be to a frame, other than below one of its sites.
const (
	outside link = 255 - iota // the function has returned
	hidden                    // its callers are not known
)

const cacheBits = 9

// places remembers where calls lie, by their site and the serial number of a frame.
type places struct {
	keys    [1 << cacheBits]uint64
	links   [1 << cacheBits]link
	serials [maxFrames]uint64 // shifted above a site
	serial  uint64
}

func (p *places) forget() {
	clear(p.keys[:])
	for depth := range p.serials {
		p.serials[depth] = uint64(depth+1) << event.FrameSiteBits
	}
	p.serial = maxFrames
}

func (p *places) renew(depth int) {
	if p.serial++; p.serial == 1<<(64-event.FrameSiteBits) {
		p.forget()
		return
	}
	p.serials[depth] = p.serial << event.FrameSiteBits
}

func placeOf(key uint64) uint64 { return (key ^ key>>32) * 0x9e3779b97f4a7c15 >> (64 - cacheBits) }

// place returns the site of the innermost frame below which a call lies, or outside or hidden.
func (t *tracker) place(depth int, e *event.Event) link {
	key := e.Site | t.serials[depth]
	if at := placeOf(key); t.keys[at] == key {
		return t.links[at]
	}
	return t.learn(depth, e)
}

func (t *tracker) learn(depth int, e *event.Event) link {
	node, l := t.below(t.Frames[depth].Path, e.Site)
	if l == 0 {
		l = t.siteOf(&t.Frames[depth], node, e)
	}
	key := e.Site | t.serials[depth]
	t.keys[placeOf(key)], t.links[placeOf(key)] = key, l
	return l
}

// below returns the part of a path that ends in the function which the call parent led to. For parent itself that is the whole.
// A path that was cut for its length begins anywhere, and so has no place in the tree.
func (t *tracker) below(parent, path uint64) (node uint64, l link) {
	if !statefile.IsPath(path) && t.HasPaths != 0 {
		return 0, hidden
	}
	if statefile.IsPath(path) && t.HasPaths == 0 {
		t.HasPaths = 1
		t.forget()
	}
	if path == parent && parent != 0 {
		return path, 0
	}
	for length := 1; length <= event.DeepestPath; length++ {
		switch _, above := t.paths.Split(path); {
		case statefile.IsPath(above) && above == parent:
			return path, 0
		case statefile.IsPath(above):
			path = above
		case above == event.Cut && length >= t.longest && length > 1:
			return 0, hidden
		case parent != 0:
			return 0, outside
		default:
			return path, 0
		}
	}
	return 0, hidden
}

// siteOf finds a frame's site, or makes it for the call e.
func (t *tracker) siteOf(f *frame, node uint64, e *event.Event) link {
	for l := f.Head; l != 0; l = t.site(l).Next {
		if t.site(l).Node == node {
			return l
		}
	}
	if t.Free == 0 {
		t.evict()
	}
	l := t.Free
	s := t.site(l)
	t.Free = s.Next
	*s = site{Node: node, Next: f.Head, Least: math.MaxFloat32}
	if handsOut(mpicall.ID(e.Call).Info(), node == f.Path) {
		s.Hands = 1
	}
	if line := t.paths.Innermost(node); node == f.Path && line != 0 && line < event.NamedSites {
		t.noteCall(s, e, lineCallOf(e))
	}
	f.Head = l
	return l
}

// handsOut reports whether a call is one by which a set-up passes on its input. A send or a receive is that only if the loop has no other call.
func handsOut(call mpicall.Info, alone bool) bool {
	return call.Kind == mpicall.OneToAll || alone && (call.Kind == mpicall.Send || call.Kind == mpicall.Receive)
}

// evict frees the site that is least likely to mark a loop: of those with too few visits, if any, the one left longest ago.
func (t *tracker) evict() {
	var owner *frame
	var worst *link
	var lowest uint64 = math.MaxUint64
	for depth := range int(t.Depth) + 1 {
		f := &t.Frames[depth]
		for l := &f.Head; *l != 0; l = &t.site(*l).Next {
			s := t.site(*l)
			worth := s.Last >> 2
			if s.Visits >= fewestIterations {
				worth |= 1 << 62
			}
			if *l != f.Current && worth < lowest {
				owner, worst, lowest = f, l, worth
			}
		}
	}
	l := *worst
	s := t.site(l)
	owner.Forgotten = max(owner.Forgotten, s.Last)
	*worst, s.Next, t.Free = s.Next, 0, l
	t.forget()
}
