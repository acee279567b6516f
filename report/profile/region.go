package profile

import (
	"maps"
	"slices"
	"strings"
)

// OtherRegions is the path of the regions that a Summary had no room for. It
// has their calls but no times, since regions may lie inside one another.
const OtherRegions = "(other regions)"

// Path returns the key of r.Regions[region] in Summary.Regions.
func (r *Rank) Path(region int) string {
	if region <= 0 || region >= len(r.Regions) {
		return NoRegion
	}
	var names []string
	for _, outer := range slices.Backward(r.Outer(region)) {
		names = append(names, r.Regions[outer].Name)
	}
	if names == nil {
		return r.Regions[region].Name
	}
	return strings.Join(append(names, r.Regions[region].Name), RegionSeparator)
}

// Outer returns the regions around one, innermost first. It ends even on a cycle.
func (r *Rank) Outer(region int) []int {
	var ids []int
	for id := r.Regions[region].Parent; region > 0 && id > 0 && id < len(r.Regions) && len(ids) < len(r.Regions); id = r.Regions[id].Parent {
		ids = append(ids, id)
	}
	return ids
}

// InclusiveCalls returns each region's calls with those of the regions nested
// in it. The caller must not change them.
func (r *Rank) InclusiveCalls() [][]Call {
	inner := make([][][]Call, len(r.Regions))
	for id := range r.Regions {
		for _, outer := range r.Outer(id) {
			inner[outer] = append(inner[outer], r.Regions[id].Calls)
		}
	}
	calls := make([][]Call, len(r.Regions))
	for id := range r.Regions {
		if calls[id] = r.Regions[id].Calls; inner[id] != nil {
			calls[id] = SumCalls(append(inner[id], calls[id])...)
		}
	}
	return calls
}

// Calls returns the rank's MPI calls, summed over its regions.
func (r *Rank) Calls() []Call {
	lists := make([][]Call, len(r.Regions))
	for id := range r.Regions {
		lists[id] = r.Regions[id].Calls
	}
	return SumCalls(lists...)
}

// SumCalls returns one total for each function of the lists, in order of first mention.
func SumCalls(lists ...[]Call) []Call {
	var sums []Call
	index := map[string]int{}
	for _, list := range lists {
		for _, call := range list {
			if i, ok := index[call.Name]; ok {
				sums[i].Add(call)
			} else {
				index[call.Name] = len(sums)
				sums = append(sums, call)
			}
		}
	}
	return sums
}

// SumEntries sets each region's Calls from the rank's entries.
func (r *Rank) SumEntries() {
	lists := make([][]Call, len(r.Regions))
	for i := range r.Entries {
		if e := &r.Entries[i]; e.Region >= 0 && e.Region < len(lists) {
			lists[e.Region] = append(lists[e.Region], e.Total())
		}
	}
	for id, list := range lists {
		r.Regions[id].Calls = SumCalls(list)
	}
}

// RegionName writes a path for people, as "solve/halo".
func RegionName(path string) string { return strings.ReplaceAll(path, RegionSeparator, "/") }

// RegionDepth is 0 for a top-level region and for NoRegion.
func RegionDepth(path string) int { return strings.Count(path, RegionSeparator) }

// InRegion reports whether path is the region outer or one nested in it.
func InRegion(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || strings.HasPrefix(rest, RegionSeparator))
}

// ShownRegions returns the paths that a report lists: NoRegion first, then
// each region before those inside it. Nested ones are left out unless Job.Nested.
func (s *Summary) ShownRegions() []string {
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(s.Regions)) {
		if path == NoRegion {
			paths = slices.Insert(paths, 0, path)
		} else if s.Job.Nested || RegionDepth(path) == 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *Summary) addRegions(r *Rank) {
	onGPU := r.gpuByRegion()
	for id, calls := range r.InclusiveCalls() {
		region := &r.Regions[id]
		one := RegionTotal{Exits: region.Exits}
		if region.Wall >= 0 && region.MPI >= 0 {
			one.Wall.Add(r.Rank, float64(region.Wall))
			one.MPI.Add(r.Rank, float64(region.MPI))
			one.MPIShare.Add(r.Rank, Share(region.MPI, region.Wall))
			one.Useful.Add(r.Rank, float64(max(region.Wall-region.MPI, 0)))
			if onGPU != nil {
				one.GPU.Add(r.Rank, min(float64(onGPU[id]), one.Useful.Sum))
			}
		}
		one.Count.Add(r.Rank, float64(countCalls(calls)))
		if total := s.mergeRegion(r.Path(id), &one); total != nil {
			for _, call := range calls {
				s.call(&total.Calls, call.Name).Add(r.Rank, call)
			}
		}
	}
}

// mergeRegion takes in all of other but its calls, and returns where those go:
// nil if they are already counted in a region around it.
func (s *Summary) mergeRegion(path string, other *RegionTotal) *RegionTotal {
	if s.Regions[path] == nil && len(s.Regions) >= MaxRegions && path != NoRegion {
		s.Warn(foldedRegions)
		if RegionDepth(path) > 0 {
			return nil
		}
		path, other = OtherRegions, &RegionTotal{Exits: other.Exits}
	}
	total := At(&s.Regions, path)
	total.Exits += other.Exits
	total.Wall.Merge(other.Wall)
	total.MPI.Merge(other.MPI)
	total.MPIShare.Merge(other.MPIShare)
	total.Useful.Merge(other.Useful)
	total.GPU.Merge(other.GPU)
	total.Count.Merge(other.Count)
	return total
}

func countCalls(calls []Call) int64 {
	var count int64
	for _, call := range calls {
		count += call.Count
	}
	return count
}
