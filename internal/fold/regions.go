package fold

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

// FurtherRegions is the name of the top-level regions that are counted together.
const FurtherRegions = "(further regions)"

// Owners returns for each region the one that it counts in if only most of them are kept,
// and at least two. The outermost are kept, and among those the ones that were entered
// first, so that ranks which run the same code agree. Each region must follow its parent.
func Owners(regions []profile.Region, most int) []int {
	depths, order := make([]int, len(regions)), make([]int, len(regions))
	for id := range regions {
		if order[id] = id; id > 0 {
			depths[id] = depths[regions[id].Parent] + 1
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(depths[a], depths[b]) })
	most = max(most, 2)
	owners := make([]int, len(regions))
	for place, id := range order {
		switch {
		case place < most:
			owners[id] = id
		case depths[id] == 1:
			owners[id] = order[most-1]
		default:
			owners[id] = owners[regions[id].Parent]
		}
	}
	return owners
}

func shownRegions(r *profile.Rank) (count int) {
	for i := range r.Regions {
		if r.Job.Nested || r.Regions[i].Parent == 0 {
			count++
		}
	}
	return count
}

func regionsAlone(r *profile.Rank) *profile.Rank {
	alone := &profile.Rank{Job: profile.Job{Nested: r.Job.Nested}, Regions: r.Regions, Counters: r.Counters}
	if r.IO != nil {
		alone.IO = &profile.IO{Regions: r.IO.Regions}
	}
	if r.GPUs != nil {
		alone.GPUs = &profile.GPUs{Regions: r.GPUs.Regions}
	}
	return alone
}

func foldRegions(r *profile.Rank, most int) {
	var kept []profile.Region
	var lost Detail
	owners, ids := Owners(r.Regions, most), make([]int, len(r.Regions))
	for id, region := range r.Regions {
		if owners[id] == id {
			ids[id] = len(kept)
			region.ID, region.Parent = len(kept), ids[region.Parent]
			kept = append(kept, region)
			continue
		}
		ids[id] = ids[owners[id]]
		owner := &kept[ids[id]]
		owner.Calls = profile.SumCalls(owner.Calls, region.Calls)
		if region.Parent != 0 { // its times are in its owner's
			lost |= NestedRegions
			continue
		}
		lost |= Regions
		owner.Name, owner.Exits = FurtherRegions, owner.Exits+region.Exits
		owner.Wall = min(owner.Wall+region.Wall, r.Wall) // threads may be in several at once
		owner.MPI = min(owner.MPI+region.MPI, owner.Wall)
		owner.User, owner.System = owner.User+region.User, owner.System+region.System
		owner.EstimatedCPU = owner.EstimatedCPU || region.EstimatedCPU
	}
	if !r.Job.Nested {
		lost &^= NestedRegions // no report shows them
	}
	r.Regions = kept
	renumberRegions(r, ids)
	Warn(r, lost)
}

// JoinNamesakes makes one region of those that have the same name and parent.
func JoinNamesakes(r *profile.Rank) {
	type place struct {
		parent int
		name   string
	}
	var kept []profile.Region
	known, ids := map[place]int{}, make([]int, len(r.Regions))
	for old, region := range r.Regions {
		region.Parent = ids[region.Parent]
		id, ok := known[place{region.Parent, region.Name}]
		if !ok {
			region.ID, ids[old], known[place{region.Parent, region.Name}] = len(kept), len(kept), len(kept)
			kept = append(kept, region)
			continue
		}
		sum := &kept[id]
		ids[old], sum.Calls, sum.Exits = id, profile.SumCalls(sum.Calls, region.Calls), sum.Exits+region.Exits
		sum.Wall = min(sum.Wall+region.Wall, r.Wall)
		sum.MPI, sum.User, sum.System = min(sum.MPI+region.MPI, sum.Wall), sum.User+region.User, sum.System+region.System
		sum.EstimatedCPU = sum.EstimatedCPU || region.EstimatedCPU
	}
	r.Regions = kept
	renumberRegions(r, ids)
}

// renumberRegions changes all that refers to a region.
func renumberRegions(r *profile.Rank, ids []int) {
	renumber := func(id *int) int {
		if *id < 0 || *id >= len(ids) {
			*id = 0
		}
		*id = ids[*id]
		return *id
	}
	type named struct {
		name   string
		region int
	}
	for i := range r.Entries {
		renumber(&r.Entries[i].Region)
	}
	mergeEqualEntries(r)
	if r.Counters != nil {
		counters := *r.Counters
		counters.Counts = merged(counters.Counts, func(c *profile.Count) named { return named{c.Event, renumber(&c.Region)} }, addCount)
		r.Counters = &counters
	}
	if r.IO != nil {
		io := *r.IO
		io.Regions = merged(io.Regions, func(c *profile.IORegion) named { return named{c.Name, renumber(&c.Region)} },
			func(sum, c *profile.IORegion) {
				sum.Count, sum.Bytes, sum.Time = sum.Count+c.Count, profile.AddBytes(sum.Bytes, c.Bytes), sum.Time+c.Time
			})
		r.IO = &io
	}
	if r.OpenMP != nil {
		openMP := *r.OpenMP
		openMP.Named = merged(openMP.Named, func(n *profile.NamedOpenMP) int { return renumber(&n.Region) },
			func(sum, n *profile.NamedOpenMP) { sum.Wall, sum.Idle = sum.Wall+n.Wall, sum.Idle+n.Idle })
		r.OpenMP = &openMP
	}
	changeGPUs(r, func(g *profile.GPUs) {
		g.Regions = merged(g.Regions, func(in *profile.GPURegion) int { return renumber(&in.Region) }, func(sum, in *profile.GPURegion) { sum.Runtime += in.Runtime })
	})
	if r.Samples != nil {
		samples := *r.Samples
		samples.Stacks = mergeStacks(make([]profile.Stack, 0, len(samples.Stacks)), samples.Stacks, func(s *profile.Stack) { renumber(&s.Region) })
		r.Samples = &samples
	}
}

func addCount(sum, c *profile.Count) {
	sum.Scaled = sum.Scaled || sum.Unseen != c.Unseen // a part of it is an estimate
	sum.Total, sum.Useful = sum.Total+c.Total, sum.Useful+c.Useful
	sum.Split, sum.Unseen = sum.Split && c.Split, sum.Unseen && c.Unseen
	sum.Merge(c.Caveats)
}
