package cube

import (
	"encoding/binary"
	"slices"

	"goipm/internal/analysis/callpath"
	"goipm/report/profile"
)

// Sites have no names until every rank has been read. So a call's node first keeps its path as
// numbers of sites, and withRoutines then makes nodes of their functions.

// part is the calls of one function in one region along one path.
type part struct {
	profile.Call
	path string
}

type regionCall struct {
	region int
	name   string
}

// parts divides a rank's calls by their paths. It has none for a rank without callers.
func (b *Builder) parts(r *profile.Rank) map[regionCall][]part {
	if len(r.Callers) < 2 {
		return nil
	}
	type place struct {
		regionCall
		site, path int
	}
	parts, index := map[regionCall][]part{}, map[place]int{}
	for i := range r.Entries {
		e := &r.Entries[i]
		at := place{regionCall{e.Region, e.Call}, e.Site, e.Path}
		if _, ok := index[at]; !ok {
			index[at] = len(parts[at.regionCall])
			parts[at.regionCall] = append(parts[at.regionCall], part{profile.Call{Name: e.Call}, b.path(r, e)})
		}
		parts[at.regionCall][index[at]].Add(e.Total())
	}
	return parts
}

// divided returns the parts of a region's call, or the call itself if they are not all of it.
func divided(call profile.Call, parts []part) []part {
	var count int64
	for _, p := range parts {
		count += p.Count
	}
	if len(parts) == 0 || count != call.Count {
		return []part{{Call: call}}
	}
	return parts
}

// path is a byte that says whether the entry's path was cut, and then the number of each site.
func (b *Builder) path(r *profile.Rank, e *profile.Entry) string {
	sites, cut := r.AppendPath(nil, e.Site, e.Path)
	path := []byte{0}
	for _, site := range sites {
		key := r.Key(site)
		number, known := b.siteNumbers[key]
		if key == (profile.SiteKey{}) || !known && len(b.sites) == profile.MaxPlaces {
			cut = true
			break
		}
		if !known {
			number = uint32(len(b.sites))
			b.siteNumbers[key], b.sites = number, append(b.sites, key)
		}
		path = binary.LittleEndian.AppendUint32(path, number)
	}
	if cut {
		path[0] = 1
	}
	return string(path)
}

// withRoutines puts the functions of each call's path between it and its region. Past mostNodes, a call stays directly in its region.
func (b *Builder) withRoutines(s *profile.Summary) {
	if len(b.sites) == 0 {
		return
	}
	paths, before := callpath.New(s), b.nodes
	b.nodes, b.children = []*node{{}}, map[edge]int{}
	moved := make([]int, len(before))
	for id := 1; id < len(before); id++ {
		e := before[id].edge
		e.parent = moved[e.parent]
		if e.path != "" && len(b.nodes) < mostNodes {
			var sites []profile.SiteKey
			for number := range slices.Chunk([]byte(e.path[1:]), 4) {
				sites = append(sites, b.sites[binary.LittleEndian.Uint32(number)])
			}
			frames, cut := paths.Frames(sites, e.path[0] != 0)
			if cut {
				e.parent = b.node(edge{parent: e.parent, name: callpath.UnknownCallers, routine: true})
			}
			for _, frame := range slices.Backward(frames) {
				e.parent = b.node(edge{parent: e.parent, name: frame.Name(), routine: true})
			}
		}
		e.path = ""
		moved[id] = b.node(e)
	}
	for _, m := range b.metrics {
		values := map[int][]value{}
		for id := range before {
			if own := m.values[id]; own != nil {
				values[moved[id]] = append(values[moved[id]], own...)
				delete(m.values, id)
			}
		}
		m.values = values
	}
	b.sites = nil
}
