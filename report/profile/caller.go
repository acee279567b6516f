package profile

// MaxPathDepth is the most frames of a call path, its site included.
const MaxPathDepth = 128

// NoCaller is the Path of a site in the outermost frame, such as main.
const NoCaller = -1

// Caller is a frame of a call path above the MPI call's own site. Rank.Callers
// is a tree of them, in which a parent comes before its children.
type Caller struct {
	Site   int  // index into Rank.Sites: the call that leads down to the frame below
	Parent int  // index into Rank.Callers; 0 for the outermost frame that is known
	Cut    bool // Parent is 0, but the frame has further callers, which are not known
}

// AppendPath appends the sites of a call path, innermost first: site, and then those of
// r.Callers[path] and its parents. cut reports whether the last has further callers.
func (r *Rank) AppendPath(dst []int, site, path int) (sites []int, cut bool) {
	sites, cut = append(dst, site), path != NoCaller
	for above := len(r.Callers); path > 0 && path < above; above, path = path, r.Callers[path].Parent {
		sites, cut = append(sites, r.Callers[path].Site), r.Callers[path].Cut
	}
	return sites, cut
}

// timedBySite returns the entries as they would be without paths, for figures that depend on which calls share an entry.
func (r *Rank) timedBySite() []Entry {
	if len(r.Callers) == 0 {
		return r.Entries
	}
	type signature struct {
		call, op, datatype         string
		region, site, thread, peer int
		size                       int64
		flow                       Flow
		part                       bool
	}
	sums, places := make([]Entry, 0, len(r.Entries)), make(map[signature]int, len(r.Entries))
	for i := range r.Entries {
		e := &r.Entries[i]
		if !timed(e) {
			continue
		}
		key := signature{e.Call, e.Op, e.Datatype, e.Region, e.Site, e.Thread, e.Peer, e.Size, e.Flow, e.Part}
		place, known := places[key]
		if !known {
			places[key], sums = len(sums), append(sums, *e)
			continue
		}
		sums[place].AddCalls(e)
	}
	return sums
}

// AddCalls adds another entry's count, bytes and times.
func (e *Entry) AddCalls(other *Entry) {
	e.Count, e.Untimed, e.Bytes = e.Count+other.Count, e.Untimed+other.Untimed, AddBytes(e.Bytes, other.Bytes)
	e.Time, e.Min, e.Max = e.Time+other.Time, min(e.Min, other.Min), max(e.Max, other.Max)
	e.Before, e.BeforeSquares = e.Before+other.Before, e.BeforeSquares+other.BeforeSquares
	e.BeforeMin, e.BeforeMax = min(e.BeforeMin, other.BeforeMin), max(e.BeforeMax, other.BeforeMax)
}

// repairCallers cuts a path below a frame that cannot be true.
func (r *Rank) repairCallers() {
	depths := make([]uint8, len(r.Callers))
	for i := 1; i < len(r.Callers); i++ {
		c := &r.Callers[i]
		if c.Site < 0 || c.Site >= len(r.Sites) {
			c.Site = 0
		}
		if c.Parent < 0 || c.Parent >= i || depths[c.Parent] >= MaxPathDepth-1 {
			c.Parent, c.Cut = 0, true
			r.Warn("the log has impossible call paths; they were cut short")
		}
		depths[i], c.Cut = depths[c.Parent]+1, c.Cut && c.Parent == 0
	}
}
