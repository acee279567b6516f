// Package fold merges the details of a rank's profile until its part of the log
// fits a limit. Counts, times and bytes keep their totals, and a warning names
// each kind of detail that was given up. Call paths get only a note, beside their table.
package fold

import (
	"slices"

	"goipm/report/profile"
	"goipm/report/xmllog"
)

// A part is a list in a rank that grows with what the program does.
type part struct {
	most int // items that it may have
	// ample is the length above which it holds only what no report shows.
	ample int
	// shares is its claim on the limit, against the other parts'; 0 for one that is only a shield.
	shares int
	// shield, if any, is a part that is shortened in this one's place for as long as it can be.
	shield *part
	// yield, if any, shortens it before any other part is, until nothing is left.
	yield  func(r *profile.Rank, excess int)
	length func(r *profile.Rank) int
	// alone returns a rank that has nothing else, to be measured.
	alone func(r *profile.Rank) *profile.Rank
	// fixed is the bytes of that rank which folding this part cannot save.
	fixed int
	// fold leaves r most items, or as few more as it can. It changes nothing that r shares.
	fold func(r *profile.Rank, most int)
}

// Lower bounds on the bytes of an item, which spare measuring what cannot fit.
const (
	entryBytes = 120
	stackBytes = 40
	teamBytes  = 40 // for each thread
)

func entriesAlone(r *profile.Rank) *profile.Rank {
	return &profile.Rank{Entries: r.Entries, Callers: r.Callers}
}

func stacksOf(r *profile.Rank, limit int, paths *part) *part {
	samples := &part{
		most: limit / stackBytes, ample: len(r.Samples.Stacks), shares: 1, fold: foldStacks,
		length: func(r *profile.Rank) int { return max(len(r.Samples.Stacks), len(r.Samples.Stretches)) },
		alone: func(r *profile.Rank) *profile.Rank {
			alone := &profile.Rank{Samples: r.Samples, Sites: r.Sites, Callers: r.Callers}
			dropUnusedSites(alone) // those of the paths may be many more
			return alone
		},
	}
	if r.Samples.Unasked {
		samples.yield = func(r *profile.Rank, excess int) { yieldSamples(samples, paths, r, excess, limit) }
	}
	return samples
}

// pathsAndStacks returns those two parts if the rest of a rank with paths fits whole, and else nil.
// So paths cost no size its exactness, which scripts that read the table entries would notice.
func pathsAndStacks(r *profile.Rank, limit int, entries []profile.Entry) []*part {
	count := countPaths(r)
	if count == 0 {
		return nil
	}
	rest := *r
	rest.Samples = nil
	paths := &part{ample: count, shares: 1, fold: foldPaths, alone: entriesAlone, length: countPaths}
	bare := foldParts(&rest, []*part{paths}, entries)
	if measure(bare) > limit {
		return nil
	}
	paths.most, paths.fixed = count, measure(entriesAlone(bare))
	if r.Samples == nil {
		return []*part{paths}
	}
	return []*part{paths, stacksOf(r, limit, paths)}
}

func partsOf(r *profile.Rank, limit int) []*part {
	entries := &part{
		most: limit / entryBytes, ample: entriesBySizeClass(r), shares: 1, fold: foldEntries,
		length: func(r *profile.Rank) int { return len(r.Entries) },
		alone:  entriesAlone,
	}
	paths := &part{
		most: len(r.Entries), alone: entriesAlone, length: countPaths,
		fold: func(r *profile.Rank, most int) {
			foldPaths(r, most)
			entries.ample = entriesBySizeClass(r)
		},
	}
	entries.shield = paths
	parts := []*part{paths, {
		most: len(r.Regions), ample: shownRegions(r), shares: 2, shield: paths, fold: foldRegions, alone: regionsAlone,
		length: func(r *profile.Rank) int { return len(r.Regions) },
	}, entries}
	if r.Samples != nil {
		parts = append(parts, stacksOf(r, limit, paths))
	}
	if r.Communicators != nil {
		parts = append(parts, &part{
			most: len(r.Communicators.List), ample: len(r.Communicators.List), shares: 1, fold: foldCommunicators,
			length: func(r *profile.Rank) int { return len(r.Communicators.List) },
			alone:  func(r *profile.Rank) *profile.Rank { return &profile.Rank{Communicators: r.Communicators} },
		})
	}
	if r.GPUs != nil {
		parts = append(parts, gpuParts(r, paths)...)
	}
	if r.OpenMP != nil {
		parts = append(parts, &part{
			most: limit / teamBytes / max(r.OpenMP.Threads, 1), ample: len(r.OpenMP.Regions), shares: 2, shield: paths, fold: foldParallel,
			length: func(r *profile.Rank) int { return len(r.OpenMP.Regions) },
			alone: func(r *profile.Rank) *profile.Rank {
				return &profile.Rank{OpenMP: &profile.OpenMP{Regions: r.OpenMP.Regions}}
			},
		})
	}
	return parts
}

// Rank returns r, or a folded copy whose <task> has at most limit bytes. That
// is passed only by what has no detail to give up: a line for each function and thread.
func Rank(r *profile.Rank, limit int) *profile.Rank {
	if measure(r) <= limit {
		return r
	}
	r = fitFlow(r, limit)
	if r = withShortIntervals(r, limit); measure(r) <= limit {
		return r
	}
	entries := make([]profile.Entry, len(r.Entries))
	if parts := pathsAndStacks(r, limit, entries); parts != nil {
		if folded, fits := foldTo(r, limit, parts, entries); fits {
			return folded
		}
	}
	folded, fits := foldTo(r, limit, partsOf(r, limit), entries)
	if !fits {
		return strip(folded)
	}
	return folded
}

// foldTo shortens the parts until the rank fits, or none can be shorter.
func foldTo(r *profile.Rank, limit int, parts []*part, entries []profile.Entry) (folded *profile.Rank, fits bool) {
	for {
		folded = foldParts(r, parts, entries)
		if excess := measure(folded) - limit; excess <= 0 || !tighten(parts, folded, excess) {
			return folded, excess <= 0
		}
	}
}

func measure(r *profile.Rank) int { return xmllog.RankSize(r, false) }

// foldParts starts from the whole rank each time, so that a part regains what another's folding has made room for.
// The entries, which take the most memory, are folded in place in a copy.
func foldParts(r *profile.Rank, parts []*part, entries []profile.Entry) *profile.Rank {
	folded := *r
	folded.Entries, folded.Warnings = append(entries[:0], r.Entries...), slices.Clone(r.Warnings)
	for _, p := range parts {
		if p.length(&folded) > p.most {
			p.fold(&folded, p.most)
		}
	}
	dropUnusedSites(&folded)
	return &folded
}

// tighten shortens a part that has more than reports show, or else the one that
// takes the most for its shares. It reports false if none can be shorter.
func tighten(parts []*part, r *profile.Rank, excess int) bool {
	for _, p := range parts {
		if p.yield != nil && p.length(r) > 0 {
			p.yield(r, excess)
			return true
		}
	}
	var chosen *part
	var size, least int
	for _, p := range parts {
		if length := p.length(r); length == 0 || length > p.most || p.shares == 0 {
			continue
		}
		bytes := max(measure(p.alone(r))-p.fixed, 1)
		if p.length(r) > p.ample {
			chosen, size, least = p, bytes, p.ample
			break
		}
		if chosen == nil || bytes*chosen.shares > size*p.shares {
			chosen, size, least = p, bytes, p.length(r)/2
		}
	}
	if chosen == nil {
		return false
	}
	if shield := chosen.shield; shield != nil && chosen.length(r) <= chosen.ample && shield.length(r) > 0 {
		chosen, size, least = shield, measure(shield.alone(r)), shield.length(r)/2
	}
	length := chosen.length(r)
	chosen.most = max(length-length*excess/size-length/32-1, least)
	return true
}

// strip takes out the lists whose totals the log has elsewhere.
func strip(r *profile.Rank) *profile.Rank {
	r.Entries = nil
	if r.IO != nil {
		io := *r.IO
		for _, file := range io.Files {
			io.Others.Add(file.FileUse)
		}
		io.Files, io.Sizes, r.IO = nil, nil, &io
	}
	dropUnusedSites(r)
	Warn(r, Tables)
	return r
}

// merged returns the items with those of one key added up, in the order of first mention.
// change alters a copy of each, and returns its key.
func merged[T any, K comparable](items []T, change func(*T) K, add func(sum, item *T)) []T {
	return mergedInto(nil, items, change, add)
}

// mergedInto is merged in the room of an empty list, which may be items[:0].
func mergedInto[T any, K comparable](sums, items []T, change func(*T) K, add func(sum, item *T)) []T {
	var item T
	places := map[K]int{}
	for _, item = range items {
		key := change(&item)
		if place, ok := places[key]; ok {
			add(&sums[place], &item)
		} else {
			places[key], sums = len(sums), append(sums, item)
		}
	}
	return sums
}
