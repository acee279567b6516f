package flowgraph

import (
	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// The first two nodes.
const (
	start = iota
	end
)

// signature leaves out the peer and the size, which would give each rank a graph of its own.
type signature struct {
	profile.SiteCall
	region string
	caller int // in graph.callers; a trace has none
}

type node struct {
	signature
	count int64
	time  profile.Seconds
	bytes float64
	ranks profile.RankSet
	// met counts the ranks of a recorded node, which may be more than it lists; latest is the last of them.
	met, latest int
	next        []int // in the order in which they first followed it
}

type step struct{ from, to int }

type edge struct {
	count int64
	time  profile.Seconds // outside MPI
}

type graph struct {
	nodes   []*node // in the order in which they were first met
	numbers map[signature]int
	edges   map[step]*edge
	callers callers
	ranks   int
	longest profile.Seconds // of a node
}

func newGraph() *graph {
	g := &graph{numbers: map[signature]int{}}
	for _, name := range []string{"start", "end"} {
		g.number(signature{SiteCall: profile.SiteCall{Call: name}})
	}
	return g
}

func build(t *trace.Trace, s *profile.Summary) (*graph, error) {
	g, same := newGraph(), s.SameLine()
	for _, rank := range t.Present() {
		g.ranks++
		for index := range rank.Threads {
			if err := g.follow(t, rank, index, same); err != nil {
				return nil, err
			}
		}
	}
	for _, n := range g.nodes {
		g.longest = max(g.longest, n.time)
	}
	return g, nil
}

func (g *graph) number(s signature) int {
	number, known := g.numbers[s]
	if !known {
		number = len(g.nodes)
		g.nodes, g.numbers[s] = append(g.nodes, &node{signature: s}), number
	}
	return number
}

func (g *graph) follow(t *trace.Trace, rank *trace.Rank, thread int, same func(profile.SiteKey) profile.SiteKey) error {
	stream, met := t.Stream(rank, rank.Threads[thread]), map[[2]int]int{}
	from, since := start, rank.Start
	var c trace.Call
	for stream.Next(&c) {
		region := int(c.Events[0].Region)
		to, known := met[[2]int{c.Site, region}]
		if !known {
			s := signature{SiteCall: t.Sites[c.Site]}
			if s.Site = same(s.Site); region != 0 {
				s.region = rank.RegionName(region)
			}
			to = g.number(s)
			met[[2]int{c.Site, region}], g.nodes[to].ranks = to, g.nodes[to].ranks.With(rank.Rank)
		}
		n := g.nodes[to]
		n.count, n.time = n.count+1, n.time+profile.Seconds(c.End-c.Start)
		if own := &c.Events[0]; profile.Flow(own.Flow).Moves() {
			n.bytes += float64(own.Bytes)
		}
		g.steps(from, to, 1, profile.Seconds(c.Start-since))
		from, since = to, c.End
	}
	if from != start || thread == 0 {
		g.steps(from, end, 1, profile.Seconds(rank.End-since))
	}
	return stream.Err()
}

func (g *graph) steps(from, to int, count int64, time profile.Seconds) {
	e := profile.At(&g.edges, step{from, to})
	if e.count == 0 {
		g.nodes[from].next = append(g.nodes[from].next, to)
	}
	e.count, e.time = sum(e.count, count), e.time+time
}
