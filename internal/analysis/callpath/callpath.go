// Package callpath reads a run's MPI calls by the paths that led to them, and
// recognises the program's own wrappers of MPI from the shape of those paths.
// It knows no library by name, and adds no caller that a path does not have.
package callpath

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"goipm/report/profile"
)

// UnknownCallers is shown where a path was cut.
const UnknownCallers = "(callers unknown)"

// Frame is a line of a function, which may have been inlined. The copies that a compiler made of a line are one Frame.
type Frame struct {
	profile.Source
	Object  string // the file name of the binary; "" for a line of a script
	Address uint64 // only where the line is not known
}

// Name returns the function's name, or the frame's address if it has none.
func (f Frame) Name() string { return cmp.Or(f.Function, f.Location(), "unknown") }

// Location is "solver.c:26" or "app+0x1a2b"; "" if neither is known.
func (f Frame) Location() string {
	switch {
	case f.File != "" && f.Line > 0:
		return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
	case f.Object != "" && f.Address == 0:
		return f.Object
	case f.Object != "":
		return fmt.Sprintf("%s+%#x", f.Object, f.Address)
	case f.Address != 0:
		return fmt.Sprintf("%#x", f.Address)
	}
	return ""
}

// Brief is Name without the arguments of C++ templates, which can run to many lines.
func (f Frame) Brief() string {
	name := f.Name()
	if strings.IndexByte(name, '<') <= 0 {
		return name
	}
	var brief []byte
	depth := 0
	for i := range len(name) {
		switch c := name[i]; {
		case c == '<' && (depth > 0 || i > 0 && endsName(name[:i])):
			depth++
		case depth == 0:
			brief = append(brief, c)
		case c == '>':
			depth--
		}
	}
	if depth != 0 {
		return name
	}
	return string(brief)
}

// endsName tells a template from an operator, and from Python's Class.<lambda>.
func endsName(text string) bool {
	last := rune(text[len(text)-1])
	return (last == '_' || unicode.IsLetter(last) || unicode.IsDigit(last)) && !strings.HasSuffix(text, "operator")
}

// function tells a function from all others. The instances of a template are one, in whichever
// binary they lie, and code without a name has one for each address.
type function struct{ name, within string }

func (f Frame) function() function {
	name := f.Brief()
	if name != f.Name() {
		return function{name: name}
	}
	return function{name, cmp.Or(f.Object, f.File)}
}

// Path is the calls of one MPI function along one path.
type Path struct {
	Call   string
	Site   profile.SiteKey // of the call itself, as Summary.SameLine has it
	Frames []*Frame        // innermost first, up to main; none where the site is unknown
	Cut    bool            // the last has further callers, which are not known
	Lead   int             // the index of the first frame above the wrappers
	profile.PathTotal
}

// Paths is a run's call paths, by lines of source.
type Paths struct {
	All []*Path // the one that took longest first

	s        *profile.Summary
	same     func(profile.SiteKey) profile.SiteKey
	atSite   map[profile.SiteKey][]*Frame
	frames   map[Frame]*numbered
	through  map[profile.SiteCall][]*Path
	routines map[function]*routine
	of       map[*Frame]*routine
}

type numbered struct {
	Frame
	number uint32
}

// New reads the paths of s, whose sites must have been named by then.
func New(s *profile.Summary) *Paths {
	p := &Paths{s: s, same: s.SameLine(), atSite: map[profile.SiteKey][]*Frame{}, through: map[profile.SiteCall][]*Path{}}
	merged := map[profile.PathKey]*Path{}
	var lines []byte
	for _, key := range s.Paths.ByTime() {
		sites, one := s.Paths.Sites(key), &Path{Call: key.Call}
		one.Frames, one.Cut = p.Frames(sites, key.Cut)
		if len(sites) > 0 {
			one.Site = p.same(sites[0])
			one.Frames = fromOwnLine(one.Frames, s.Places[sites[0]])
		}
		lines = lines[:0]
		for _, frame := range one.Frames {
			lines = binary.LittleEndian.AppendUint32(lines, p.frames[*frame].number)
		}
		byLines := profile.PathKey{Call: key.Call, Frames: string(lines), Cut: one.Cut}
		if merged[byLines] == nil {
			merged[byLines], p.All = one, append(p.All, one)
		}
		merged[byLines].Add(*s.Paths.Totals[key])
	}
	slices.SortStableFunc(p.All, func(a, b *Path) int { return cmp.Compare(b.Time, a.Time) })
	p.findWrappers()
	for _, one := range p.All {
		at := profile.SiteCall{Site: one.Site, Call: one.Call}
		one.Lead, p.through[at] = p.Lead(one.Frames), append(p.through[at], one)
	}
	return p
}

// fromOwnLine leaves out the inline functions of system headers that package symbols has passed over.
func fromOwnLine(frames []*Frame, site *profile.Place) []*Frame {
	if site == nil || site.Source.Line == 0 {
		return frames
	}
	return frames[max(slices.IndexFunc(frames, func(f *Frame) bool { return f.Source == site.Source }), 0):]
}

// Frames returns the frames of a path's or a sampled stack's sites, innermost first, with those of inlined
// functions. What lies outside main is left out, and is no cut. Equal frames are the same pointer.
func (p *Paths) Frames(sites []profile.SiteKey, cut bool) (frames []*Frame, isCut bool) {
	frames = make([]*Frame, 0, len(sites))
	for _, site := range sites {
		frames = append(frames, p.framesAt(site)...)
	}
	for depth, frame := range slices.Backward(frames) {
		if frame.Function == "main" && frame.Object != "" {
			return frames[:depth+1], false
		}
	}
	return frames, cut
}

func (p *Paths) framesAt(site profile.SiteKey) []*Frame {
	if frames := p.atSite[site]; frames != nil {
		return frames
	}
	place := cmp.Or(p.s.Places[site], &profile.Place{Object: profile.Object{Path: site.Object}, Address: site.Address, Source: site.Source})
	sources := p.s.Inlined[site]
	if len(sources) < 2 {
		sources = []profile.Source{place.Source}
	}
	for _, source := range sources {
		frame := Frame{Source: source}
		if place.Object.Path != "" {
			frame.Object = path.Base(place.Object.Path)
		}
		if source.Line == 0 || source.File == "" {
			frame.Address = place.Address
		}
		p.atSite[site] = append(p.atSite[site], p.intern(frame))
	}
	return p.atSite[site]
}

func (p *Paths) intern(frame Frame) *Frame {
	known := profile.At(&p.frames, frame)
	if known.number == 0 {
		*known = numbered{frame, uint32(len(p.frames))}
	}
	return &known.Frame
}

// Through returns the paths that end in a function at a site's line, the one that took longest first.
func (p *Paths) Through(at profile.SiteCall) []*Path {
	return p.through[profile.SiteCall{Site: p.same(at.Site), Call: at.Call}]
}

// Arrows joins the names of frames that are innermost first, as in "main -> solve -> residual".
func Arrows(frames []*Frame) string {
	names := make([]string, len(frames))
	for i, frame := range frames {
		names[len(frames)-1-i] = frame.Brief()
	}
	return strings.Join(names, " -> ")
}
