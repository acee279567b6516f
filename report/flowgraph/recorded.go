package flowgraph

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"goipm/internal/number"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// The bounds of the graph of all ranks' records. The steps of a rank that would pass them are left out, and counted.
const (
	mostNodes  = 1 << 16
	mostEdges  = 1 << 18
	mostFrames = 1 << 18
	mostText   = 32 << 20 // bytes of names, for the nodes and for the frames
)

// Recorded sums the graphs that ranks have recorded under IPM_FLOW. Its zero value is ready.
type Recorded struct {
	graph   *graph
	callers callers
	damaged int // ranks
	missed  float64
	text    int
	grain   profile.FlowGrain
}

// Add takes a rank's record, if it has one. It keeps no reference to r.
func (b *Recorded) Add(r *profile.Rank) {
	f := r.Flow
	if f == nil {
		return
	}
	if !f.Sound(r) {
		b.damaged++
		return
	}
	if b.graph == nil {
		b.graph = newGraph()
	}
	g := b.graph
	g.ranks, b.missed, b.grain = g.ranks+1, b.missed+float64(f.Missed), max(b.grain, f.Grain)
	numbers, paths := make([]int, len(f.Nodes.Function)), map[int]int{}
	for i := range numbers {
		own := f.Node(i)
		s := signature{SiteCall: profile.SiteCall{Site: r.Key(own.Site), Call: own.Function}, region: own.Region, caller: b.callers.of(r, own.Path, paths)}
		if _, known := g.numbers[s]; !known {
			if b.text += textOf(s.Site) + len(s.Call) + len(s.region); len(g.nodes) >= mostNodes || b.text > mostText {
				numbers[i] = -1
				continue
			}
		}
		numbers[i] = g.number(s)
		n := g.nodes[numbers[i]]
		n.time, n.bytes = n.time+profile.Seconds(f.Nodes.Nanos[i])/1e9, n.bytes+float64(f.Nodes.Bytes[i])
		n.meet(r.Rank)
	}
	for i, count := range f.Steps.Count {
		from, to := start, end
		if own := f.Steps.From[i]; own != profile.FlowOutside {
			from = numbers[own]
		}
		if own := f.Steps.To[i]; own != profile.FlowOutside {
			to = numbers[own]
		}
		if to > end {
			g.nodes[to].count = sum(g.nodes[to].count, count)
		}
		if from >= 0 && to >= 0 && (len(g.edges) < mostEdges || g.edges[step{from, to}] != nil) {
			g.steps(from, to, count, profile.Seconds(f.Steps.Nanos[i])/1e9)
		} else if to != end {
			b.missed += float64(count)
		}
	}
}

// sum adds counts, and stops far below an overflow.
func sum(a, b int64) int64 { return min(a+b, math.MaxInt64/2) }

// meet adds a rank to the node's. Of a scattered set, which only a large job has, it keeps the number alone.
func (n *node) meet(rank int) {
	const mostRanges = 16
	if n.met > 0 && n.latest == rank {
		return
	}
	if n.met, n.latest = n.met+1, rank; n.met == n.ranks.Len()+1 && len(n.ranks) < mostRanges {
		n.ranks = n.ranks.With(rank)
	}
}

// Write draws the graph of the run's trace, or without one that of the records.
func (b *Recorded) Write(w io.Writer, r *analysis.Report) error {
	s := r.Summary
	failure := s.Failure(profile.ModuleMPI, profile.ModuleFlow, profile.ModuleTrace)
	switch {
	case s.Part != nil, r.Journal != "" && (r.Replay != nil || b.graph == nil):
		return Write(w, r)
	case b.graph == nil && b.damaged > 0:
		return errors.New("the log's flow record is damaged; use another copy of the log, or run the job again")
	case s.Failure(profile.ModuleMPI) != "" || b.graph == nil && failure != "":
		return errors.New(failure)
	case b.graph == nil:
		return fmt.Errorf("%w; or run it with IPM_FLOW=1, which needs no trace", trace.ErrNone)
	}
	title := []string{s.Job.Command, "Counts and times are sums over " + number.Plural(b.graph.ranks, "rank")}
	if lacking := s.Size() - b.graph.ranks; lacking > 0 {
		title = append(title, "There is no usable flow record of "+number.Plural(lacking, "rank"))
	}
	if slices.ContainsFunc(s.Rows, func(row profile.Row) bool { return row.Unfinished }) {
		title = append(title, "The job did not run to its end")
	}
	if b.missed > 0 {
		title = append(title, "The graph was full, and lacks the steps to "+number.Plural(int64(min(b.missed, math.MaxInt64/2)), "call"))
	}
	if b.grain != profile.FlowByPath {
		lost := "callers"
		if b.grain == profile.FlowByFunction {
			lost = "sites and regions"
		}
		title = append(title, "Some calls lost their "+lost+" to the log's limit; a higher IPM_LOG_LIMIT keeps them")
	}
	g := b.byLine(s.SameLine())
	return draw(w, g, s, title)
}

// byLine returns the graph with one node for the paths that pass the same lines of source.
func (b *Recorded) byLine(same func(profile.SiteKey) profile.SiteKey) *graph {
	g := newGraph()
	g.ranks = b.graph.ranks
	paths := make([]int, max(len(b.callers.frames), 1))
	for i := 1; i < len(paths); i++ {
		paths[i] = g.callers.number(frame{same(b.callers.frames[i].site), paths[b.callers.frames[i].parent]})
	}
	numbers := make([]int, len(b.graph.nodes))
	for i, old := range b.graph.nodes {
		s := old.signature
		s.Site, s.caller = same(s.Site), paths[s.caller]
		numbers[i] = g.number(s)
		n := g.nodes[numbers[i]]
		n.count, n.time, n.bytes, n.ranks = sum(n.count, old.count), n.time+old.time, n.bytes+old.bytes, n.ranks.Union(old.ranks)
		n.met = max(n.met, old.met, n.ranks.Len())
		g.longest = max(g.longest, n.time)
	}
	for from, old := range b.graph.nodes {
		for _, to := range old.next {
			e := b.graph.edges[step{from, to}]
			g.steps(numbers[from], numbers[to], e.count, e.time)
		}
	}
	return g
}
