package profile

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// The bounds of a PathsSummary, which beyond them gives up the outermost callers.
const (
	MaxPaths      = MaxSites + MaxCalls
	MaxPathFrames = 1 << 18 // of all paths together
)

// PathsSummary is the MPI calls of many ranks by call path. It has every call of
// the table entries, and does not depend on the order in which ranks were merged.
type PathsSummary struct {
	// Shortened says that no path kept more than Depth frames, since there were too many.
	Shortened bool
	Depth     int
	Merged    bool // on some rank, as Rank.PathsMerged says
	Totals    map[PathKey]*PathTotal
	Frames    map[uint64]SiteKey // by the hashes in PathKey.Frames
	Length    int                // the frames of all keys
}

// PathKey is one function called along one path.
type PathKey struct {
	Call string
	// Frames has a hash of 8 bytes for each site, the call's own first. PathsSummary.Sites reads them.
	Frames string
	Cut    bool // the last has further callers, which are not known
}

// PathTotal is some calls, summed over ranks and threads.
type PathTotal struct {
	Count   int64
	Untimed int64 // as in Call
	Bytes   int64 // Unknown if not measured
	Time    Seconds
	Before  Seconds // as in Entry
}

// Add sums other into t.
func (t *PathTotal) Add(other PathTotal) {
	t.Count += other.Count
	t.Untimed += other.Untimed
	t.Bytes = AddBytes(t.Bytes, other.Bytes)
	t.Time += other.Time
	t.Before += other.Before
}

// Compare orders keys, so that what is drawn from a map comes out the same each time.
func (k PathKey) Compare(other PathKey) int {
	order := cmp.Or(cmp.Compare(k.Call, other.Call), cmp.Compare(k.Frames, other.Frames))
	switch {
	case order != 0 || k.Cut == other.Cut:
		return order
	case k.Cut:
		return 1
	}
	return -1
}

// Sites returns a path's sites: the call's own, then its callers. It has none where the site is unknown.
func (p *PathsSummary) Sites(key PathKey) []SiteKey {
	sites := make([]SiteKey, 0, len(key.Frames)/frameSize)
	for at := 0; at < len(key.Frames); at += frameSize {
		sites = append(sites, p.Frames[hashAt(key.Frames, at)])
	}
	return sites
}

// ByTime returns the keys, the one that took longest first.
func (p *PathsSummary) ByTime() []PathKey {
	return slices.SortedFunc(maps.Keys(p.Totals), func(a, b PathKey) int {
		if order := cmp.Compare(p.Totals[b].Time, p.Totals[a].Time); order != 0 {
			return order
		}
		return a.Compare(b)
	})
}

// HasCallers reports whether any path goes beyond its call site.
func (p *PathsSummary) HasCallers() bool {
	for key := range p.Totals {
		if len(key.Frames) > frameSize {
			return true
		}
	}
	return false
}

// SitesByWeight returns every site of the summary, some more than once, in the order in which they deserve
// a name: the call sites that took longest, then their callers, then the rest.
func (s *Summary) SitesByWeight() []SiteKey {
	var keys []SiteKey
	for _, call := range s.SitesByTime() {
		keys = append(keys, call.Site)
	}
	seen := map[uint64]bool{}
	for _, path := range s.Paths.ByTime() {
		for at := frameSize; at < len(path.Frames); at += frameSize {
			if hash := hashAt(path.Frames, at); !seen[hash] {
				seen[hash], keys = true, append(keys, s.Paths.Frames[hash])
			}
		}
	}
	return append(keys, slices.SortedFunc(maps.Keys(s.Places), SiteKey.Compare)...)
}

func hashAt(frames string, at int) uint64 {
	return binary.LittleEndian.Uint64([]byte(frames[at : at+frameSize]))
}

func (k SiteKey) hash() uint64 {
	var room [128]byte
	text := binary.LittleEndian.AppendUint64(room[:0], k.Address)
	text = binary.LittleEndian.AppendUint64(text, uint64(k.Source.Line))
	for _, part := range [...]string{k.Object, k.Source.Function, k.Source.File} {
		text = append(append(text, part...), 0)
	}
	return xxhash.Sum64(text)
}

func (s *Summary) addPaths(r *Rank) {
	s.Paths.Merged = s.Paths.Merged || r.PathsMerged
	s.Paths.add(r, r.Entries, s.callName)
}

// add takes in some calls of a rank. name returns what the summary calls a function.
func (p *PathsSummary) add(r *Rank, entries []Entry, name func(string) string) {
	type place struct {
		call       string
		site, path int
	}
	var (
		totals = map[place]*PathTotal{}
		hashes = make([]uint64, len(r.Sites))
		sites  []int
		frames []byte
	)
	for i := range entries {
		e := &entries[i]
		at := place{e.Call, e.Site, e.Path}
		total := totals[at]
		if total == nil {
			key := PathKey{Call: name(e.Call)}
			sites, key.Cut = r.AppendPath(sites[:0], e.Site, e.Path)
			frames = frames[:0]
			for _, site := range sites {
				if site <= 0 || site >= len(hashes) { // what lies above an unknown frame is not the caller of what lies below
					key.Cut = true
					break
				}
				if hashes[site] == 0 {
					hashes[site] = r.Key(site).hash()
				}
				frames = binary.LittleEndian.AppendUint64(frames, hashes[site])
			}
			key.Frames = string(frames)
			total = p.at(key, func(depth int) SiteKey { return r.Key(sites[depth]) })
			totals[at] = total
		}
		call := e.Total()
		total.Add(PathTotal{Count: call.Count, Untimed: call.Untimed, Bytes: call.Bytes, Time: call.Time, Before: e.Before})
		if !p.fits() {
			p.fit()
			clear(totals)
		}
	}
}

func (p *PathsSummary) merge(other *PathsSummary) {
	p.Merged = p.Merged || other.Merged
	if other.Shortened && (!p.Shortened || other.Depth < p.Depth) {
		p.shorten(other.Depth)
	}
	p.addTotals(other)
	p.fit()
}

// at finds or makes a path's total. site returns the frames of a new one.
func (p *PathsSummary) at(key PathKey, site func(depth int) SiteKey) *PathTotal {
	if p.Shortened && len(key.Frames) > p.Depth*frameSize {
		key.Frames, key.Cut = key.Frames[:p.Depth*frameSize], true
	}
	if total := p.Totals[key]; total != nil {
		return total
	}
	if p.Frames == nil {
		p.Frames = map[uint64]SiteKey{}
	}
	for depth := range len(key.Frames) / frameSize {
		p.Frames[hashAt(key.Frames, depth*frameSize)] = site(depth)
		p.Length++
	}
	return At(&p.Totals, key)
}

func (p *PathsSummary) addTotals(other *PathsSummary) {
	for key, total := range other.Totals {
		p.at(key, func(depth int) SiteKey { return other.Frames[hashAt(key.Frames, depth*frameSize)] }).Add(*total)
	}
}

func (p *PathsSummary) fits() bool {
	return len(p.Totals) <= MaxPaths && p.Length <= MaxPathFrames && len(p.Frames) <= MaxPlaces || p.Shortened && p.Depth == 0
}

// fit takes the first depth of a fixed series at which the paths fit. A part of a job never
// needs a smaller one than the whole, so the order of merging does not show.
func (p *PathsSummary) fit() {
	for !p.fits() {
		depth := MaxPathDepth
		if p.Shortened {
			depth = p.Depth
		}
		p.shorten(depth * 3 / 4)
	}
}

func (p *PathsSummary) shorten(depth int) {
	long := *p
	*p = PathsSummary{Shortened: true, Depth: depth, Merged: long.Merged}
	p.addTotals(&long)
}
