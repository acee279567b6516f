package trace

import (
	"slices"
	"strconv"
)

// RegionName names one of the rank's regions. A journal that lacks its end has only their numbers.
func (r *Rank) RegionName(region int) string {
	if region < len(r.index.Regions) {
		return r.index.Regions[region].Name
	}
	return "region " + strconv.Itoa(region)
}

// RegionPath returns the regions from a top-level one down to the given one; none for region 0.
func (r *Rank) RegionPath(region int) []int {
	var path []int
	for region > 0 {
		path = append(path, region)
		if region >= len(r.index.Regions) || r.index.Regions[region].Parent >= region { // a parent is entered first
			break
		}
		region = r.index.Regions[region].Parent
	}
	slices.Reverse(path)
	return path
}
