package load

import (
	"reflect"

	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/report/xmllog"
)

// This file estimates the memory of a run before it is taken. A few bytes of a log can stand for much:
// a call counts in every region around it, and a long name is repeated in every row that has it.

// The costs, in resident bytes.
const (
	garbage = 3 // for each byte of a list: Go collects when the heap has doubled, and a list that grows is copied

	totalMemory = 500  // one total of a summary, while a rank is added
	rowMemory   = 1500 // the same, with its row in the costliest format
	frameMemory = 50   // a frame of a sampled stack
	nodeMemory  = 130  // the same, as a node of the call tree
	linkMemory  = 400  // a pair of ranks in the traffic, with its row
	valueMemory = 200  // what a format that visits ranks keeps of a call, a region or a count
)

// textMemory is the cost of a row's texts, which are copied on their way out, and escaped where they cannot be shown.
func textMemory(texts ...string) (memory int) {
	const plain, escaped = 5, 12
	for _, text := range texts {
		grown := len(safetext.Line(text)) - len(text)
		memory += plain*len(text) + escaped*grown
	}
	return memory
}

// rankMemory is the most that a rank takes while it is added to a summary.
func rankMemory(r *profile.Rank, read int) int {
	const base = 4 << 10
	regions := nest(r)
	memory := base + garbage*read + 3*totalMemory*siteCalls(r)
	// inRegion counts an item that is summed in its region and in those around it.
	inRegion := func(id int) {
		if id >= 0 && id < len(regions) {
			memory += garbage * (regions[id].path + regions[id].depth*int(reflect.TypeFor[profile.Call]().Size()))
		}
	}
	names := map[string]bool{}
	count := func(id int, name string) {
		if id >= 0 && id < len(regions) {
			names[name] = true
			regions[id].own++
		}
	}
	for id := range r.Regions {
		inRegion(id)
		for _, call := range r.Regions[id].Calls {
			count(id, call.Name)
		}
	}
	if r.IO != nil {
		memory += totalMemory * (2*len(r.IO.Calls) + len(r.IO.Sizes) + len(r.IO.Files))
		for _, row := range r.IO.Regions {
			inRegion(row.Region)
			count(row.Region, row.Name)
		}
	}
	if r.Counters != nil {
		memory += totalMemory / 2 * len(r.Counters.Counts)
		for _, event := range r.Counters.Counts {
			inRegion(event.Region)
			count(event.Region, event.Event)
		}
	}
	if r.Communicators != nil {
		memory += totalMemory * len(r.Communicators.List)
	}
	if g := r.GPUs; g != nil {
		memory += 2 * totalMemory * (len(g.Devices) + len(g.Kernels) + len(g.Copies) + len(g.Calls))
		for _, in := range g.Regions {
			inRegion(in.Region)
		}
		memory += frameMemory * len(g.Calls) * min(len(r.Callers), profile.MaxPathDepth)
	}
	if r.OpenMP != nil {
		memory += 2 * totalMemory * len(r.OpenMP.Regions)
	}
	if r.Samples != nil {
		memory += totalMemory * len(r.Sites)
		for _, stack := range r.Samples.Stacks {
			inRegion(stack.Region)
			memory += totalMemory + frameMemory*len(stack.Sites)
		}
	}
	return memory + totalMemory*(len(r.Pending)+totals(r, regions, len(names)))
}

// nesting is what a region's place among the others costs.
type nesting struct {
	path, depth int // the bytes of its path, and the regions in that
	own, inner  int // its calls and counts, and those of the regions in it
}

func nest(r *profile.Rank) []nesting {
	regions := make([]nesting, len(r.Regions))
	for id := range regions {
		for at := id; ; {
			regions[id].path += len(r.Regions[at].Name) + 1
			regions[id].depth++
			if at = r.Regions[at].Parent; at == 0 {
				break
			}
		}
	}
	return regions
}

// totals is the most totals that the regions have, each with those nested in it.
func totals(r *profile.Rank, regions []nesting, names int) int {
	for id := range regions {
		for at := r.Regions[id].Parent; at != 0; at = r.Regions[at].Parent {
			regions[at].inner += regions[id].own
		}
	}
	n := len(regions)
	for _, region := range regions {
		n += max(region.own, min(region.own+region.inner, names))
	}
	return n
}

// siteCalls is the most pairs of a site and a function, or a function and a class of size, in the rank's table.
func siteCalls(r *profile.Rank) int {
	const few, enough = 1 << 10, oneRank / totalMemory / 3
	if len(r.Entries) <= few {
		return len(r.Entries)
	}
	type pair struct {
		call  string
		site  int
		limit int64
	}
	pairs := map[pair]bool{}
	for i := 0; i < len(r.Entries) && len(pairs) <= enough; i++ {
		e := &r.Entries[i]
		pairs[pair{e.Call, e.Site, profile.SizeLimit(e.Size)}] = true
	}
	return len(pairs)
}

// callPaths is the number of paths with callers along which the rank called a function in a region.
func callPaths(r *profile.Rank) int {
	type path struct {
		call               string
		region, site, path int
	}
	paths := map[path]bool{}
	for i := range r.Entries {
		if e := &r.Entries[i]; e.Path != 0 {
			paths[path{e.Call, e.Region, e.Site, e.Path}] = true
		}
	}
	return len(paths)
}

// keptMemory is what stays of a rank beside the summary's totals: its row, and what a format that visits it keeps.
func keptMemory(r *profile.Rank, visited bool) int {
	memory := rowMemory + textMemory(r.Host, r.CPUs, r.Unseen, r.GPU)
	if r.GPUs != nil {
		memory += textMemory(r.GPUs.Unseen)
	}
	if visited {
		for i := range r.Regions {
			memory += valueMemory * (1 + len(r.Regions[i].Calls))
		}
		memory += valueMemory * callPaths(r)
		if r.Counters != nil {
			memory += valueMemory * len(r.Counters.Counts)
		}
	}
	return memory
}

func placeMemory(place xmllog.Place) int {
	memory := 0
	for _, source := range append([]profile.Source{place.Source}, place.Inlined...) {
		memory += garbage * (int(reflect.TypeFor[profile.Source]().Size()) + len(source.Function) + len(source.File))
	}
	return memory
}

// summaryMemory is what a summary takes with its report, but for keptMemory. It goes by the
// summary's shape, so that a new table of totals is counted with no change here.
func summaryMemory(s *profile.Summary) int {
	totals := *s
	totals.Rows, totals.Timing, totals.Counters.Joules, totals.Places, totals.Inlined, totals.Samples.Stacks = nil, profile.Timing{}, nil, nil, nil, nil
	totals.Paths = profile.PathsSummary{}
	memory := walk(s, reflect.ValueOf(&totals).Elem(), 0)
	// These are no rows of a report.
	memory += totalMemory * len(s.Places)
	for _, place := range s.Places {
		memory += textMemory(place.Object.Path, place.Source.Function, place.Source.File)
	}
	memory += 2*totalMemory*len(s.Paths.Totals) + nodeMemory*s.Paths.Length + totalMemory*len(s.Paths.Frames)
	for _, site := range s.Timing.Sites {
		memory += totalMemory * (1 + len(site.Classes))
	}
	for _, detail := range s.Timing.Details {
		memory += totalMemory * (len(detail.Computing.Stacks) + len(detail.Computing.Stretches) + len(detail.Computing.Paths))
		for i := range detail.Sites {
			memory += totalMemory * (1 + len(detail.Sites[i].Classes))
		}
	}
	for _, pending := range s.Pending {
		memory += rowMemory + valueMemory*len(pending.Peers)
	}
	// Stacks with the same callers share their part of the call tree, which has the inlined frames too.
	const frameSize = 8
	seen := map[string]bool{}
	for key := range s.Samples.Stacks {
		memory += 2*totalMemory + len(key.Region) + frameMemory*len(key.Frames)/frameSize
		callers := key.Frames[min(frameSize, len(key.Frames)):]
		if seen[callers] {
			continue
		}
		seen[callers] = true
		if memory += nodeMemory * len(callers) / frameSize; len(s.Inlined) > 0 {
			for _, site := range s.Samples.Sites(key) {
				memory += nodeMemory * len(s.Inlined[site])
			}
		}
	}
	return memory
}

// walk counts each entry of a map as a row. label is the cost of the keys that lead to v, which its rows repeat.
func walk(s *profile.Summary, v reflect.Value, label int) (memory int) {
	switch v.Kind() {
	case reflect.String:
		return textMemory(v.String())
	case reflect.Pointer:
		return walk(s, v.Elem(), label)
	case reflect.Slice:
		memory = garbage * v.Len() * int(v.Type().Elem().Size())
		for i := range v.Len() {
			memory += walk(s, v.Index(i), label)
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			key := label + walk(s, entry.Key(), 0)
			memory += rowMemory + key + walk(s, entry.Value(), key)
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[profile.SiteKey]() {
			site, _ := reflect.TypeAssert[profile.SiteKey](v)
			if place := s.Places[site]; place != nil {
				return textMemory(place.Object.Path, place.Source.Function, place.Source.File)
			}
		}
		if v.CanInterface() { // what is private to a type, such as a time's zone, is not the summary's
			for i := range v.NumField() {
				memory += walk(s, v.Field(i), label)
			}
		}
	default:
	}
	return memory
}

// peers is the most links that a rank adds to the traffic.
func peers(r *profile.Rank) int {
	n, last := 0, profile.NoPeer
	for i := range r.Entries {
		if e := &r.Entries[i]; e.Peer >= 0 && e.Peer != last && (e.Flow == profile.Sends || e.Flow == profile.Puts || e.Flow == profile.Gets) {
			n, last = n+1, e.Peer
		}
	}
	return min(n, 2*r.Job.Size)
}
