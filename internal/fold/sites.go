package fold

import (
	"slices"

	"goipm/report/profile"
	"goipm/report/xmllog"
)

// dropUnusedSites gives r only the callers, sites and objects that it refers to.
func dropUnusedSites(r *profile.Rank) {
	dropUnusedCallers(r)
	sites, objects := r.Sites, r.Objects
	r.Sites, r.Objects = []profile.Site{{Object: -1}}, nil
	siteIDs, objectIDs := make([]int, len(sites)), map[int]int32{}
	renumber := func(id *int) {
		if *id <= 0 || *id >= len(sites) {
			*id = 0
			return
		}
		if site := sites[*id]; siteIDs[*id] == 0 {
			if old := site.Object; old >= 0 && old < len(objects) {
				if site.Object = int(number(objectIDs, old)); site.Object == len(r.Objects) {
					r.Objects = append(r.Objects, objects[old])
				}
			}
			siteIDs[*id], r.Sites = len(r.Sites), append(r.Sites, site)
		}
		*id = siteIDs[*id]
	}
	for i := range r.Entries {
		renumber(&r.Entries[i].Site)
	}
	for i := range r.Callers {
		renumber(&r.Callers[i].Site)
	}
	changeFlow(r, func(n *profile.FlowNodes) { n.Site = changed(n.Site, renumber) })
	r.Pending = changed(r.Pending, func(p *profile.Pending) { renumber(&p.Site) })
	if r.OpenMP != nil {
		openMP := *r.OpenMP
		openMP.Regions = changed(openMP.Regions, func(p *profile.Parallel) {
			renumber(&p.Site)
			renumber(&p.Caller)
			renumber(&p.Within)
		})
		r.OpenMP = &openMP
	}
	if r.Samples != nil {
		samples := *r.Samples
		samples.Stacks = changed(samples.Stacks, func(s *profile.Stack) { s.Sites = changed(s.Sites, renumber) })
		samples.Stretches = changed(samples.Stretches, func(s *profile.Stretches) { renumber(&s.Site) })
		r.Samples = &samples
	}
	changeGPUCalls(r, func(c *profile.GPUCall) { renumber(&c.Site) })
}

func changed[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}

// Footer returns the end of a log in at most limit bytes, with the names of the
// sites that took longest. A reader finds the others' in the binaries.
func Footer(s *profile.Summary, limit int) []byte {
	footer := xmllog.AppendFooter(nil, s)
	if len(footer) <= limit {
		return footer
	}
	keys := s.SitesByWeight()
	short := profile.Summary{Warnings: s.Warnings, Inlined: s.Inlined, Places: map[profile.SiteKey]*profile.Place{}}
	one := profile.Summary{Inlined: s.Inlined, Places: map[profile.SiteKey]*profile.Place{}}
	size, empty := len(xmllog.AppendFooter(footer[:0], &short)), len(xmllog.AppendFooter(footer[:0], &one))
	for _, key := range keys {
		if s.Places[key] == nil || short.Places[key] != nil {
			continue
		}
		clear(one.Places)
		one.Places[key] = s.Places[key]
		if size += len(xmllog.AppendFooter(footer[:0], &one)) - empty; size > limit {
			break
		}
		short.Places[key] = s.Places[key]
	}
	return xmllog.AppendFooter(footer[:0], &short)
}
