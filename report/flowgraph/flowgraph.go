// Package flowgraph writes the event flow graph of a trace or of IPM_FLOW's records for Graphviz: a node for
// each signature, an edge for each step from one to the next, and a box round each loop.
package flowgraph

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"goipm/internal/number"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay/trace"
	"goipm/report/safetext"
	"goipm/report/table"
)

// Write writes the graph of a trace, for all ranks together.
func Write(w io.Writer, r *analysis.Report) error {
	t, err := trace.Open(r.Journal, r.Summary)
	if err != nil {
		return err
	}
	defer t.Close()
	g, err := build(t, r.Summary)
	if err != nil {
		return err
	}
	title := []string{r.Summary.Job.Command, "Counts and times are sums over " + number.Plural(len(t.Present()), "rank")}
	if t.Flaw != "" {
		title = append(title, t.Flaw)
	}
	return draw(w, g, r.Summary, title)
}

func draw(w io.Writer, g *graph, s *profile.Summary, title []string) error {
	d := &drawing{out: bufio.NewWriter(w), graph: g, summary: s, callers: g.callerLines(s.Describe), repeats: map[step]bool{}}
	d.printf("digraph flow {\n  label=%s; labelloc=t; newrank=true; fontname=Helvetica;\n", label(title...))
	d.printf("  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=10];\n")
	d.printf("  edge [fontname=Helvetica, fontsize=9];\n")
	d.scope(g.nest(), "  ")
	d.edges()
	d.printf("}\n")
	return d.out.Flush()
}

type drawing struct {
	out     *bufio.Writer
	graph   *graph
	summary *profile.Summary
	callers [][]string    // by node
	repeats map[step]bool // the edges that begin a further pass through a loop
}

// printf leaves errors to Flush.
func (d *drawing) printf(format string, arguments ...any) {
	_, _ = fmt.Fprintf(d.out, format, arguments...)
}

const longestLine = 100

// label quotes lines of text. Graphviz gives a meaning to backslashes and to HTML's entities.
func label(lines ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	var escaped []string
	for _, line := range lines {
		escaped = append(escaped, escape.Replace(safetext.Line(table.Shorten(line, longestLine))))
	}
	return `"` + strings.Join(escaped, `\n`) + `"`
}

func (d *drawing) scope(s *scope, indent string) {
	for _, number := range s.nodes {
		d.node(number, indent)
	}
	for _, inner := range s.loops {
		for _, repeat := range inner.repeats {
			d.repeats[repeat] = true
		}
		text := "loop: " + number.Plural(inner.passes, "iteration")
		if inner.entries > 1 {
			text = fmt.Sprintf("loop: %s iterations on average, entered %s times",
				strings.TrimSuffix(fmt.Sprintf("%.1f", float64(inner.passes)/float64(inner.entries)), ".0"), number.Count(inner.entries))
		}
		d.printf("%ssubgraph cluster_%d {\n%s  label=%s; labeljust=l; fontsize=10; style=rounded; color=\"#0072b2\"; fontcolor=\"#0072b2\";\n",
			indent, inner.head, indent, label(text))
		d.scope(inner, indent+"  ")
		d.printf("%s}\n", indent)
	}
}

func (d *drawing) node(index int, indent string) {
	n := d.graph.nodes[index]
	if index == start || index == end {
		d.printf("%sn%d [label=%s, shape=oval];\n", indent, index, label(n.Call))
		return
	}
	lines := append([]string{n.Call, d.summary.Describe(n.Site)}, d.callers[index]...)
	if n.region != "" {
		lines = append(lines, "in "+n.region)
	}
	lines = append(lines, number.Plural(n.count, "call")+", "+number.Seconds(n.time))
	if n.bytes > 0 && n.count > 0 {
		lines = append(lines, number.Bytes(n.bytes/float64(n.count))+" a call")
	}
	if listed := n.ranks.Len(); n.met > listed && n.met < d.graph.ranks {
		lines = append(lines, "at least "+number.Plural(n.met, "rank"))
	} else if max(listed, n.met) < d.graph.ranks {
		lines = append(lines, n.ranks.Phrase())
	}
	// The hue is that of MPI in the HTML report.
	d.printf("%sn%d [label=%s, fillcolor=\"0.115 %.2f 1\"];\n", indent, index, label(lines...), 0.8*profile.Share(n.time, d.graph.longest))
}

func (d *drawing) edges() {
	for from, n := range d.graph.nodes {
		for _, to := range n.next {
			e, style := d.graph.edges[step{from, to}], ""
			if d.repeats[step{from, to}] {
				style = `, color="#0072b2", style=dashed`
			}
			d.printf("  n%d -> n%d [label=%s%s];\n", from, to, label(number.Count(e.count), number.Seconds(e.time)), style)
		}
	}
}
