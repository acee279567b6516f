// Package cube writes a run as a CUBE 3 file, for Scalasca's Cube browser and
// its tools. The format has a value for each rank, which a Summary does not
// keep, so a Builder must see the ranks as they are read.
package cube

import (
	"cmp"
	"slices"
	"strings"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// A Builder gathers the values of a run. The zero value is ready for use.
type Builder struct {
	metrics     []*metric
	byName      map[string]*metric
	nodes       []*node // the first is the whole program
	children    map[edge]int
	sites       []profile.SiteKey // of the calls' paths
	siteNumbers map[profile.SiteKey]uint32
}

type metric struct {
	name, title, unit, about string
	integer, counter         bool
	unknown                  bool            // some value was not measured, and the format can only say 0
	values                   map[int][]value // by node
}

type value struct {
	rank   int
	number float64
}

// A node is a region or a function, within another. Its values leave out those of its children.
type node struct {
	edge
	children []int
}

type edge struct {
	parent  int
	name    string
	call    bool
	routine bool   // a function of the program, on the path of some call
	path    string // of a call; see Builder.path
}

// mostNodes bounds the tree. Beyond it, values go to the parent.
const mostNodes = 1 << 16

func (b *Builder) metric(m metric) *metric {
	if b.byName[m.name] == nil {
		m.values = map[int][]value{}
		b.byName[m.name], b.metrics = &m, append(b.metrics, &m)
	}
	return b.byName[m.name]
}

func (m *metric) add(node, rank int, number float64) {
	if number < 0 {
		m.unknown = true
	} else if number > 0 {
		m.values[node] = append(m.values[node], value{rank, number})
	}
}

func (b *Builder) child(e edge) int {
	if _, ok := b.children[e]; !ok && len(b.nodes) >= mostNodes/2 {
		e.path = "" // the rest is for regions, and for calls without their paths
	}
	if _, ok := b.children[e]; !ok && len(b.nodes) == mostNodes {
		return e.parent
	}
	return b.node(e)
}

func (b *Builder) node(e edge) int {
	id, ok := b.children[e]
	if !ok {
		id = len(b.nodes)
		b.children[e], b.nodes = id, append(b.nodes, &node{edge: e})
		b.nodes[e.parent].children = append(b.nodes[e.parent].children, id)
	}
	return id
}

// Add takes in one rank.
func (b *Builder) Add(r *profile.Rank) {
	if b.nodes == nil {
		b.nodes, b.children, b.byName = []*node{{}}, map[edge]int{}, map[string]*metric{}
		b.siteNumbers = map[profile.SiteKey]uint32{}
	}
	var (
		wall     = b.metric(metric{name: "time", title: "Time", unit: "sec", about: "Wall time"})
		mpi      = b.metric(metric{name: "mpi", title: "MPI time", unit: "sec", about: "Time of all threads in MPI, without MPI-IO"})
		files    = b.metric(metric{name: "file_io", title: "File I/O time", unit: "sec", about: "Time in file calls, for the whole program"})
		visits   = b.metric(metric{name: "visits", title: "Visits", unit: "occ", about: "Calls of a function, or exits from a region", integer: true})
		bytes    = b.metric(metric{name: "bytes", title: "Bytes", unit: "bytes", about: "Bytes that MPI calls moved", integer: true})
		sent     = b.metric(metric{name: "bytes_sent", title: "Bytes sent", unit: "bytes", about: "Point-to-point bytes sent", integer: true})
		received = b.metric(metric{name: "bytes_received", title: "Bytes received", unit: "bytes", about: "Point-to-point bytes received", integer: true})
	)
	for _, m := range []*metric{mpi, bytes, sent, received} {
		m.unknown = m.unknown || r.MPIOff
	}
	files.unknown = files.unknown || slices.Contains(r.Failed, profile.ModuleIO) || slices.Contains(r.Failed, profile.ModuleMPI)
	files.add(0, r.Rank, float64(r.FileIO))
	visits.add(0, r.Rank, 1)

	depth := make([]int, len(r.Regions))
	order := make([]int, len(r.Regions)) // each region after the one around it
	for id := range r.Regions {
		order[id], depth[id] = id, len(r.Outer(id))
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(depth[x], depth[y]) })
	nodes := make([]int, len(r.Regions))
	inside := make([]profile.Seconds, len(r.Regions)) // the time of a region's calls and regions
	parts := b.parts(r)
	for _, id := range order {
		region := &r.Regions[id]
		if id > 0 {
			nodes[id] = b.child(edge{parent: nodes[region.Parent], name: region.Name})
			visits.add(nodes[id], r.Rank, float64(region.Exits))
		}
		var calls []part
		for _, call := range region.Calls {
			calls = append(calls, divided(call, parts[regionCall{id, call.Name}])...)
		}
		for _, call := range calls {
			at := b.child(edge{parent: nodes[id], name: call.Name, call: true, path: call.path})
			inside[id] += call.Time
			wall.add(at, r.Rank, float64(call.Time))
			if mpicall.Lookup(call.Name).Kind != mpicall.File {
				mpi.add(at, r.Rank, float64(call.Time))
			}
			visits.add(at, r.Rank, float64(call.Count))
			bytes.add(at, r.Rank, float64(call.Bytes))
			sent.add(at, r.Rank, float64(call.Sent))
			received.add(at, r.Rank, float64(call.Received))
		}
	}
	// A region whose time is not known leaves it with the one around it.
	for _, id := range slices.Backward(order) {
		whole := r.Wall
		if id > 0 {
			whole = max(r.Regions[id].Wall, inside[id])
			inside[r.Regions[id].Parent] += whole
		}
		wall.add(nodes[id], r.Rank, float64(max(whole-inside[id], 0)))
	}
	b.addCounters(r, nodes)
}

func (b *Builder) addCounters(r *profile.Rank, nodes []int) {
	if r.Counters == nil {
		return
	}
	for _, count := range r.Counters.Counts {
		name := "counter_" + strings.Map(identifier, count.Event)
		if count.Region >= 0 && count.Region < len(nodes) && (b.byName[name] != nil || len(b.metrics) < profile.MaxEvents) {
			b.metric(metric{name: name, title: count.Event, unit: "occ", about: "Events counted", integer: true, counter: true}).
				add(nodes[count.Region], r.Rank, float64(count.Total))
		}
	}
}

// identifier keeps a metric's name usable in Cube's expressions.
func identifier(r rune) rune {
	if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
		return r
	}
	return '_'
}
