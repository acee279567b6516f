package fold

import (
	"cmp"
	"math/bits"
	"slices"

	"goipm/report/profile"
)

// A grain is the detail that a group keeps. The zero value keeps the least.
type grain struct {
	site, peers, threads bool
	sizes                sizeGrain
}

type sizeGrain uint8

const (
	anySize sizeGrain = iota
	powersOf16
	powersOf2 // the classes that reports show
	exactSize
)

func (g sizeGrain) class(size int64) int64 {
	power := int64(bits.Len64(uint64(profile.SizeLimit(size))))
	return [...]int64{0, (power + 2) / 4, power, size}[g]
}

// A group is the entries of one function at one site.
type group struct {
	grain
	time   profile.Seconds
	sends  bool
	length int // at its grain; 0 while it has no site
}

// A kind is the text and flags of an entry, which keys refer to by a number.
type kind struct {
	call, op, datatype string
	flow               profile.Flow
	part, unmeasured   bool
}

type entryKey struct {
	kind, region, site, path, thread, peer int32
	size                                   int64
}

// table is a rank's entries, by group.
type table struct {
	entries []profile.Entry
	about   []entryAbout
	groups  []group
	seen    map[entryKey]int32
	// The entries of so many paths keep their callers: those that took longest.
	keptPaths int32
}

type entryAbout struct {
	group, path    int32 // the latter is its place by time
	kind, bareKind int32 // the latter without the reduction and the datatype
}

func number[K comparable](numbers map[K]int32, key K) int32 {
	if _, ok := numbers[key]; !ok {
		numbers[key] = int32(len(numbers))
	}
	return numbers[key]
}

func newTable(entries []profile.Entry) *table {
	type callSite struct {
		call string
		site int
	}
	t := &table{entries: entries, about: make([]entryAbout, len(entries)), seen: make(map[entryKey]int32, len(entries))}
	groups, kinds := map[callSite]int32{}, map[kind]int32{}
	paths := pathsByTime(entries)
	t.keptPaths = int32(len(paths))
	for i := range entries {
		e := &entries[i]
		t.about[i] = entryAbout{
			group:    number(groups, callSite{e.Call, e.Site}),
			path:     paths[pathOf(e)],
			kind:     number(kinds, kind{e.Call, e.Op, e.Datatype, e.Flow, e.Part, e.Bytes < 0}),
			bareKind: number(kinds, kind{e.Call, "", "", e.Flow, e.Part, e.Bytes < 0}),
		}
		if len(t.groups) < len(groups) {
			t.groups = append(t.groups, group{})
		}
		g := &t.groups[t.about[i].group]
		g.time += e.Time
		g.sends = g.sends || e.Flow == profile.Sends || e.Flow == profile.Puts || e.Flow == profile.Gets
	}
	return t
}

func (t *table) key(i int, g grain) entryKey {
	e := &t.entries[i]
	key := entryKey{t.about[i].kind, int32(e.Region), int32(e.Site), 0, int32(e.Thread), int32(e.Peer), g.sizes.class(e.Size)}
	if g.site && t.about[i].path < t.keptPaths {
		key.path = int32(e.Path)
	}
	if !g.site {
		key.kind, key.site = t.about[i].bareKind, -1
	}
	if !g.threads {
		key.thread = min(key.thread, 1) // the main thread's time is the rank's
	}
	if !g.peers && e.Peer >= 0 {
		key.peer = profile.ManyPeers
	}
	return key
}

// lengths returns how many entries each group would have if all were refined, and their sum.
func (t *table) lengths(refine func(*group)) (lengths []int, sum int) {
	groups := slices.Clone(t.groups)
	for i := range groups {
		refine(&groups[i])
	}
	clear(t.seen)
	lengths = make([]int, len(t.groups))
	for i, about := range t.about {
		before := len(t.seen)
		t.seen[t.key(i, groups[about.group].grain)] = 0
		lengths[about.group] += len(t.seen) - before
	}
	return lengths, len(t.seen)
}

func entriesBySizeClass(r *profile.Rank) int {
	_, sum := newTable(r.Entries).lengths(func(g *group) { g.grain = grain{true, true, true, powersOf2} })
	return sum
}

// foldEntries starts from the least detail, and gives back the most useful kind
// first, to the groups that took longest first, for as long as there is room.
func foldEntries(r *profile.Rank, most int) {
	t := newTable(r.Entries)
	paths := t.keptPaths
	t.keptPaths = 0
	order := make([]int, len(t.groups))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.groups[b].time, t.groups[a].time) })
	_, used := t.lengths(func(*group) {})
	give := func(room int, refine func(*group)) {
		lengths, sum := t.lengths(refine)
		for _, i := range order {
			g := t.groups[i]
			if refine(&g); g.grain != t.groups[i].grain && (sum <= room || used+lengths[i]-g.length <= room) {
				used, g.length = used+lengths[i]-g.length, lengths[i]
				t.groups[i] = g
			}
		}
		_, used = t.lengths(func(*group) {}) // less, where no group is left to share an entry without a site
	}
	withSite := func(refine func(*group)) {
		give(most, func(g *group) {
			if g.site {
				refine(g)
			}
		})
	}
	for _, room := range []int{(used + most) / 2, most} { // sites leave half of the room to peers
		give(room, func(g *group) { g.site = true })
		withSite(func(g *group) { g.peers = g.peers || g.sends }) // the traffic between ranks is drawn from these
		withSite(func(g *group) { g.peers = true })
	}
	withSite(func(g *group) { g.sizes = powersOf16 })
	withSite(func(g *group) { g.sizes = powersOf2 })
	withSite(func(g *group) { g.threads = true })
	used = t.givePaths(int(paths), most)
	withSite(func(g *group) { g.sizes = exactSize })

	Warn(r, t.merge(r))
}

// Messages up to smallMessage cost latency alone, so their mean size misleads no report.
const smallMessage = 1 << 10

// merge leaves r the entries at their groups' grains.
func (t *table) merge(r *profile.Rank) (lost Detail) {
	sums, mixed := t.entries[:0], make([]bool, len(t.entries))
	clear(t.seen)
	for i, about := range t.about {
		key := t.key(i, t.groups[about.group].grain)
		if e := &t.entries[i]; e.Path != int(key.path) { // also if it stays alone, since its frames take room
			e.Path, lost = 0, lost|Paths
		}
		if place, ok := t.seen[key]; ok {
			large := max(sums[place].Size, t.entries[i].Size) > smallMessage
			own := addEntry(&sums[place], &t.entries[i])
			lost, mixed[place] = lost|own, mixed[place] || large && own&SizeClasses != 0
		} else {
			t.seen[key], sums = int32(len(sums)), append(sums, t.entries[i])
		}
	}
	for i := range sums {
		if mixed[i] {
			NoteMixedSizes(r, &sums[i])
		}
	}
	r.Entries = sums
	return lost
}

// NoteMixedSizes tells reports that an entry's messages may be of different classes of size.
func NoteMixedSizes(r *profile.Rank, e *profile.Entry) {
	if e.Bytes > 0 && e.Flow != profile.ReadsFile && e.Flow != profile.WritesFile {
		r.MixedSizes += e.Time
	}
}

func mergeEqualEntries(r *profile.Rank) { newTable(r.Entries).mergeEqual(r) }

func (t *table) mergeEqual(r *profile.Rank) {
	for i := range t.groups {
		t.groups[i].grain = grain{true, true, true, exactSize}
	}
	t.merge(r)
}

// addEntry keeps what both entries have in common, and returns what they had not.
func addEntry(sum, e *profile.Entry) (lost Detail) {
	if sum.Size != e.Size {
		lost |= ExactSizes
	}
	if profile.SizeLimit(sum.Size) != profile.SizeLimit(e.Size) {
		lost |= SizeClasses
	}
	if sum.Thread != e.Thread {
		sum.Thread, lost = min(sum.Thread, e.Thread), lost|Threads
	}
	if sum.Peer != e.Peer {
		sum.Peer, lost = profile.ManyPeers, lost|Peers
	}
	if sum.Site != e.Site {
		sum.Site, lost = 0, lost|Sites
	}
	if sum.Op != e.Op {
		sum.Op = ""
	}
	if sum.Datatype != e.Datatype {
		sum.Datatype = ""
	}
	sum.AddCalls(e)
	sum.Size = max(sum.Bytes, 0) / max(sum.Count, 1)
	return lost
}
