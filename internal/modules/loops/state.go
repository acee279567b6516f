package loops

import "math"

// The bounds of the state, which fills four pages. A change of its layout needs a new index of its section.
const (
	maxFrames = 32
	maxSites  = 90
	maxFound  = 8
	samples   = 15

	mostVisits = 1 << 56 // more than any run makes
)

// state is what the state file keeps of the main thread: the functions that it is in, what each
// has called since it was entered, and the loops of those that have returned. Times are in ticks.
type state struct {
	Drained  uint64 // Thread.Drains during the last batch that was counted
	Previous uint64 // the end of the last call
	// Seen and Hidden weigh the calls whose place in the tree is known against the others.
	Seen, Hidden uint64
	Busy         uint32 // a batch is being counted
	Depth        uint8  // of the innermost frame
	Free         link
	HasPaths     uint8
	Loops        uint8 // in Found
	Frames       [maxFrames]frame
	Sites        [maxSites]site
	Found        [maxFound]loop
}

// link is a place in state.Sites plus one, or 0 for none.
type link uint8

// frame is one stay in a function.
type frame struct {
	Path      uint64 // the call that led to it; 0 for the root of the tree
	Mark      uint64 // the end of the visit before the current one
	Forgotten uint64 // the latest visit of a site that gave up its place
	// Round goes up when a site is visited for a second time since it last did.
	Round         uint32
	Head, Current link
	Routine       uint8 // it lies within an iteration of a loop
}

// site is a call site of a frame. All calls below it, until one is made elsewhere, are one visit.
type site struct {
	Node               uint64 // its path
	Visits             uint64
	First, Prior, Last uint64 // the starts of visits; Prior is that before the last
	Left               uint64 // the end of the last one
	Time               uint64 // in its visits, and computing before them
	Due                uint64 // the visit that is to be sampled next
	// The iterations and the time of the loops that were all of a visit. A line of Python has its last round in the first.
	InnerIterations, InnerTime uint64

	// The time from one visit to the next.
	Squares         float64
	Least, Greatest float32

	Lead, Gap float32 // the computing before the first visit and before the last
	Looked    float32 // the time of the visits that were looked into, and of the computing before them
	Bursts    uint32  // visits after far less computing than the one before, as far from the last such as that from its last

	Round, Period uint32 // the frame's at the last visit, and its advance since the one before
	InnerPeriod   uint16 // the iterations within the last visit, modulo 65,536. A call itself has none: 0, or a lineCall
	Since, Row    uint8  // visits since the last such, and between the two before
	Burst         uint8  // the Row of the last that counted
	Changes       uint8  // of Period, up to steadyChanges+1
	InnerChanges  uint8  // likewise; beyond it, visits are not looked into for their own sake
	ShortFirst    uint8  // the first visit had too few iterations for a loop
	Next          link
	Hands         uint8 // its first call hands out data: see handsOut

	Samples [samples]brief
}

// steadyChanges is how often a fixed period seems to change, since the first and the last may be partial.
const steadyChanges = 2

// brief is a number of ticks with 8 bits of precision. Briefs order as the numbers do.
type brief uint16

func briefly(ticks float32) brief { return brief((math.Float32bits(ticks) + 1<<15) >> 16) }

func (b brief) ticks() float32 { return math.Float32frombits(uint32(b) << 16) }

// loop is a loop that has ended.
type loop struct {
	From, To, Iterations, Other      uint64
	Site                             uint64 // the address that marks its iterations, if they were timed; otherwise 0
	Least, Typical, Greatest, Spread float32
	Doubt                            doubt
	Hands                            uint8
}

type doubt uint8

const (
	certain doubt = iota
	nested
	uneven
	pathless
	crowded
	interpreted
	killed
)

func (s *state) site(l link) *site { return &s.Sites[l-1] }

func (s *state) reset(opened uint64) {
	*s = state{Previous: opened, Free: 1}
	for i := range maxSites - 1 {
		s.Sites[i].Next = link(i + 2)
	}
}

// valid reports whether every site is on exactly one list, and every index and count in range.
func (s *state) valid() bool {
	if s.Depth >= maxFrames || s.Loops > maxFound {
		return false
	}
	var listed [maxSites + 1]bool
	count := 0
	walk := func(l, member link) bool {
		found := member == 0
		for ; l != 0; l = s.site(l).Next {
			if l > maxSites || listed[l] || s.site(l).Visits > mostVisits {
				return false
			}
			listed[l], count, found = true, count+1, found || l == member
		}
		return found
	}
	for depth, f := range s.Frames[:s.Depth+1] {
		if !walk(f.Head, f.Current) || f.Current == 0 && depth < int(s.Depth) {
			return false
		}
	}
	return walk(s.Free, 0) && count == maxSites
}
