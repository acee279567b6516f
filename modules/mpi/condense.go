package mpi

import (
	"math"
	"sort"

	"goipm/hashtable"
	"goipm/internal/fold"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// A step says how much of each signature a row keeps.
type step struct {
	grain              hashtable.Grain
	noSizes, noThreads bool  // all threads but the main one count as one
	owners             []int // the region that each counts in; nil for itself
	paths              int   // so many keep their callers: those that took longest
}

type rowKey struct {
	hashtable.Key
	thread int
}

func (c *condenser) key(s *step, thread int, key hashtable.Key) rowKey {
	signature := key.Coarsen(s.grain).Signature()
	if statefile.IsPath(signature.Site) && c.pathOrder[signature.Site] >= s.paths {
		signature.Site = c.frames.Innermost(signature.Site)
	}
	if s.noSizes {
		signature.Size = 0
	}
	if s.noThreads {
		thread = min(thread, 1)
	}
	if int(signature.Region) < len(s.owners) {
		signature.Region = uint16(s.owners[signature.Region])
	}
	return rowKey{signature.Key(), thread}
}

// condenser makes rows of tables that may be far too long to copy.
type condenser struct {
	*tables
	rows   []row
	places map[rowKey]int32
	lost   fold.Detail
	// pathOrder numbers the paths from 0, by their time.
	pathOrder map[uint64]int
}

// condense returns the tables' entries as at most room rows, for which it gives up as little
// as it can, but on all calls alike. Package fold then fits the rows to the log with more care.
// Without regions to fold there may be more rows.
func condense(t *tables, regions []profile.Region, room int) ([]row, fold.Detail) {
	c := &condenser{tables: t, rows: make([]row, 0, min(t.length, room))}
	if t.length <= room {
		for thread, entry := range t.all {
			c.rows = append(c.rows, row{entry.Key.Signature(), entry, thread})
		}
		return c.rows, 0
	}
	c.places = make(map[rowKey]int32, room)
	c.pathOrder = map[uint64]int{}
	for place, path := range pathsByTime(t) {
		c.pathOrder[path] = place
	}
	paths := len(c.pathOrder)
	// What was never drained may repeat entries. Paths take only the room that a grain leaves.
	for _, grain := range []hashtable.Grain{hashtable.Exact, hashtable.BucketSizes} {
		fits := func(paths int) bool { return c.fits(&step{grain: grain, paths: paths}, room) }
		if fits(paths) || paths > 0 && fits(0) && fits(sort.Search(paths, func(kept int) bool { return !fits(kept + 1) })) {
			return c.rows, c.lost
		}
	}
	last := step{grain: hashtable.FoldSites, noThreads: true}
	for _, s := range []step{
		{grain: hashtable.BucketSizes, noThreads: true},
		{grain: hashtable.BucketSizes, noThreads: true, noSizes: true},
		{grain: hashtable.FoldPeers, noThreads: true},
		{grain: hashtable.FoldPeers, noThreads: true, noSizes: true},
		last,
	} {
		if c.fits(&s, room) {
			return c.rows, c.lost
		}
	}
	// So many rows are too many for the log, whose folding therefore merges these regions too.
	last.owners = fold.Owners(regions, sort.Search(len(regions), func(kept int) bool {
		last.owners = fold.Owners(regions, kept+1)
		return !c.fits(&last, room)
	}))
	c.fits(&last, math.MaxInt)
	return c.rows, c.lost
}

// fits makes the rows of a step, and stops if there would be more than room.
func (c *condenser) fits(s *step, room int) bool {
	clear(c.places)
	c.rows, c.lost = c.rows[:0], 0
	for thread, entry := range c.all {
		key := c.key(s, thread, entry.Key)
		place, known := c.places[key]
		switch {
		case known:
			c.lost |= c.differences(&c.rows[place], &entry, thread)
			c.rows[place].Merge(&entry)
		case len(c.rows) == room:
			return false
		default:
			c.places[key], c.rows = int32(len(c.rows)), append(c.rows, row{key.Signature(), entry, key.thread})
			c.lost |= c.differences(&c.rows[len(c.rows)-1], &entry, thread)
		}
	}
	return true
}

// differences returns what an entry loses in a row, whose Entry.Key is that of its first entry.
func (c *condenser) differences(r *row, entry *hashtable.Entry, thread int) (lost fold.Detail) {
	first, own := r.Entry.Key.Signature(), entry.Key.Signature()
	for _, loss := range [...]struct {
		happens bool
		detail  fold.Detail
	}{
		{first.Size != own.Size, fold.ExactSizes},
		{profile.SizeLimit(int64(first.Size)) != profile.SizeLimit(int64(own.Size)), fold.SizeClasses},
		{r.thread != thread, fold.Threads},
		{r.Peer != own.Peer, fold.Peers},
		{r.Site != own.Site && statefile.IsPath(own.Site), fold.Paths},
		{c.frames.Innermost(r.Site) != c.frames.Innermost(own.Site), fold.Sites},
		{r.Region != own.Region, fold.Regions},
	} {
		if loss.happens {
			lost |= loss.detail
		}
	}
	return lost
}
