// Package formats is the table of goipm parse's output formats. A new format
// is a package with a Write function, and one row here.
package formats

import (
	"fmt"
	"io"
	"strings"

	"goipm/internal/format/sequence"
	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/banner"
	"goipm/report/csvout"
	"goipm/report/cube"
	"goipm/report/flowgraph"
	"goipm/report/html"
	"goipm/report/jsonout"
	"goipm/report/perfetto"
	"goipm/report/pprof"
	"goipm/report/profile"
)

// Format is one way to write a report.
type Format struct {
	Name, About string
	// Suffix replaces the log's own in the name of the file that is written by
	// default. A format without one goes to the standard output.
	Suffix string
	// Extension is how the files of a format without a Suffix usually end.
	Extension string
	Binary    bool // it must not reach a terminal
	Warns     bool // it holds the warnings, so they need not be printed beside it
	Traffic   bool // it shows who sent to whom, which takes memory to gather
	// Follows says when it can be written for a part of a run.
	Follows view.Following
	// Visit must see each rank as it is read, if it is not nil.
	Visit func(*profile.Rank)
	Write func(io.Writer, *analysis.Report) error
	// OfRank chooses the rank, before any is read. It is nil for a format that covers them all.
	OfRank func(rank int)
}

// All returns the formats, the default first, ready for one run. With full, text is the full banner.
func All(full bool) []Format {
	text := func(w io.Writer, r *analysis.Report) error {
		_, err := io.WriteString(w, banner.Text(r, full))
		return err
	}
	ranks, flow, calls, devices := &cube.Builder{}, &flowgraph.Recorded{}, &sequence.Writer{}, &perfetto.Devices{}
	return []Format{
		{Name: "html", About: "one page that needs no network", Suffix: ".ipm.html", Warns: true, Traffic: true, Follows: view.Always, Write: html.Write},
		{Name: "text", About: "the banner; with --full, the full one", Extension: ".txt", Warns: true, Follows: view.Always, Write: text},
		{Name: "json", About: "every figure, for scripts", Extension: ".json", Warns: true, Traffic: true, Follows: view.Always, Write: jsonout.Write},
		{Name: "csv", About: "one figure a row, for spreadsheets", Extension: ".csv", Warns: true, Traffic: true, Follows: view.Always, Write: csvout.Write},
		{Name: "cube", About: "a CUBE 3 file, for Scalasca's Cube", Suffix: ".cube", Visit: ranks.Add, Follows: view.WithTrace, Write: ranks.Write},
		{Name: "pprof", About: "the samples of IPM_SAMPLE, for go tool pprof", Suffix: ".pb.gz", Binary: true, Write: pprof.Write},
		{Name: "perfetto", About: "the timeline of IPM_TRACE, for Perfetto", Suffix: ".perfetto.json", Follows: view.WithTrace, Visit: devices.Add, Write: devices.Write},
		{Name: "dot", About: "the flow between MPI calls in IPM_FLOW or IPM_TRACE, for Graphviz", Extension: ".dot", Follows: view.WithTrace, Visit: flow.Add, Write: flow.Write},
		{
			Name: "sequence", About: "one rank's MPI calls in order, from IPM_FLOW or IPM_TRACE", Extension: ".sequence", Follows: view.WithTrace,
			Visit: calls.Add, Write: calls.Write, OfRank: func(rank int) { calls.Rank = rank },
		},
	}
}

// Find returns the format of that name, in any letter case.
func Find(name string, full bool) (Format, error) {
	var names []string
	for _, format := range All(full) {
		if strings.EqualFold(format.Name, name) {
			return format, nil
		}
		names = append(names, format.Name)
	}
	return Format{}, fmt.Errorf("there is no format %q; the formats are %s", name, strings.Join(names, ", "))
}

// Implied returns the name of the format that a file's name asks for, or else of the default.
func Implied(path string) string {
	all := All(false)
	name, longest := all[0].Name, 0
	for _, format := range all {
		if ending := format.Suffix + format.Extension; len(ending) > longest && strings.HasSuffix(strings.ToLower(path), ending) {
			name, longest = format.Name, len(ending)
		}
	}
	return name
}

// Path returns the name of the file that is written beside a log by default.
func (f Format) Path(log string) string {
	for _, suffix := range []string{".gz", ".xml", ".ipm"} {
		log = strings.TrimSuffix(log, suffix)
	}
	return log + f.Suffix
}
