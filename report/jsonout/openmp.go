package jsonout

import (
	"maps"
	"slices"

	"goipm/report/profile"
)

func (d *document) openMP() {
	regions := d.s.OpenMP.Regions
	var list []map[string]any
	for _, key := range slices.SortedFunc(maps.Keys(regions), profile.SiteKey.Compare) {
		region := regions[key]
		list = append(list, map[string]any{
			"site": d.site(key), "entries": region.Entries, "threads": region.Threads, "wallclock": spreadOf(region.Wall), "useful": region.Useful,
		})
	}
	d.set("openmp_regions", list)
}
