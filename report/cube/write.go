package cube

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/safetext"
)

// file leaves errors to Flush, which reports the first.
type file struct{ *bufio.Writer }

// line escapes the arguments that are text.
func (f file) line(format string, arguments ...any) {
	for i, argument := range arguments {
		if text, ok := argument.(string); ok {
			arguments[i] = escape(text)
		}
	}
	_, _ = fmt.Fprintf(f, format+"\n", arguments...)
}

func escape(text string) string {
	if text = safetext.Line(text); !strings.ContainsAny(text, "&<>\"'\ufffe\uffff") {
		return text
	}
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;", "\ufffe", `\ufffe`, "\uffff", `\uffff`).Replace(text)
}

// Write writes the ranks that the Builder has seen. r is their report.
func (b *Builder) Write(w io.Writer, r *analysis.Report) error {
	if b.nodes == nil {
		return errors.New("a CUBE file needs at least one rank")
	}
	b.withRoutines(r.Summary)
	f := file{bufio.NewWriter(w)}
	f.line(`<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<cube version="3.0">`)
	f.attributes(r)
	f.line("<doc>\n<mirrors>\n</mirrors>\n</doc>")
	var metrics []*metric
	for _, m := range b.metrics {
		if !m.unknown && len(m.values) > 0 && (!m.counter || r.Summary.Failure(profile.ModuleCounters) == "") {
			metrics = append(metrics, m)
		}
	}
	f.metrics(metrics)
	b.nodes[0].name = cmp.Or(r.Summary.Job.Application(), "program")
	order := b.program(f)
	columns := f.system(r.Summary)
	f.line("<severity>")
	for id, m := range metrics {
		f.matrix(id, m, order, columns)
	}
	f.line("</severity>\n</cube>")
	return f.Flush()
}

func (f file) attributes(r *analysis.Report) {
	const attribute = `<attr key="%s" value="%s"/>`
	f.line(attribute, "command", r.Summary.Job.Command)
	efficiency := func(prefix string, tree []pop.Metric, scheme pop.Scheme) {
		for _, metric := range tree {
			text := scheme[metric.Key].Text("%.4f")
			if scheme[metric.Key].Estimate {
				text += " (estimated)"
			}
			f.line(attribute, prefix+string(metric.Key), text)
		}
	}
	if efficiency("pop_additive_", r.POP.Tree(), r.POP.Additive); r.POP.GPU != nil {
		efficiency("pop_gpu_", pop.GPUTree(), r.POP.GPU)
	}
	if polls := r.Summary.UntimedPolls(); polls != "" {
		f.line(attribute, "estimates", polls)
	}
	for i, note := range r.Summary.Notes() {
		f.line(attribute, fmt.Sprint("warning_", i+1), note)
	}
}

func (f file) metrics(metrics []*metric) {
	f.line("<metrics>")
	for id, m := range metrics {
		kind := "FLOAT"
		if m.integer {
			kind = "INTEGER"
		}
		f.line(`<metric id="%d"><disp_name>%s</disp_name><uniq_name>%s</uniq_name><dtype>%s</dtype><uom>%s</uom><url></url><descr>%s</descr></metric>`,
			id, m.title, m.name, kind, m.unit, m.about)
	}
	f.line("</metrics>")
}

// program returns the nodes in the order in which it numbered them.
func (b *Builder) program(f file) []int {
	f.line("<program>")
	regions := map[edge]int{}
	region := func(n *node) edge { return edge{name: n.name, call: n.call, routine: n.routine} }
	for _, n := range b.nodes {
		if _, ok := regions[region(n)]; !ok {
			module := "USR"
			if n.call {
				module = "MPI"
			} else if n.routine {
				module = "COM" // Score-P's word for a function on the way to MPI
			}
			f.line(`<region id="%d" mod="%s" begin="-1" end="-1"><name>%s</name><url></url><descr>%s</descr></region>`,
				len(regions), module, cmp.Or(strings.TrimSpace(n.name), "unnamed"), module)
			regions[region(n)] = len(regions)
		}
	}
	var order []int
	var visit func(int)
	visit = func(id int) {
		f.line(`<cnode id="%d" calleeId="%d">`, len(order), regions[region(b.nodes[id])])
		order = append(order, id)
		for _, child := range b.nodes[id].children {
			visit(child)
		}
		f.line("</cnode>")
	}
	visit(0)
	f.line("</program>")
	return order
}

// system returns each rank's place in a row of values.
func (f file) system(s *profile.Summary) map[int]int {
	var hosts []string
	ranks := map[string][]int{}
	for i := range s.Rows {
		host := cmp.Or(s.Rows[i].Host, "unknown")
		if ranks[host] == nil {
			hosts = append(hosts, host)
		}
		ranks[host] = append(ranks[host], s.Rows[i].Rank)
	}
	columns := map[int]int{}
	f.line("<system>\n"+`<machine Id="0"><name>%s</name>`, cmp.Or(s.Job.Machine, "unknown"))
	for id, host := range hosts {
		f.line(`<node Id="%d"><name>%s</name>`, id, host)
		for _, rank := range ranks[host] {
			f.line(`<process Id="%[1]d"><name>Rank %[2]d</name><rank>%[2]d</rank><thread Id="%[1]d"><name>All threads</name><rank>0</rank></thread></process>`,
				len(columns), rank)
			columns[rank] = len(columns)
		}
		f.line("</node>")
	}
	f.line("</machine>\n<topologies>\n</topologies>\n</system>")
	return columns
}

func (f file) matrix(id int, m *metric, order []int, columns map[int]int) {
	f.line(`<matrix metricId="%d">`, id)
	row := make([]float64, len(columns))
	var text []byte
	for number, node := range order {
		if len(m.values[node]) == 0 {
			continue
		}
		clear(row)
		for _, v := range m.values[node] {
			row[columns[v.rank]] += v.number
		}
		f.line(`<row cnodeId="%d">`, number)
		text = text[:0]
		for _, x := range row {
			if m.integer {
				text = strconv.AppendFloat(text, x, 'f', 0, 64)
			} else {
				text = strconv.AppendFloat(text, x, 'g', 10, 64)
			}
			text = append(text, '\n')
		}
		_, _ = f.Write(text)
		f.line("</row>")
	}
	f.line("</matrix>")
}
