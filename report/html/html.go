// Package html writes the report of one run as a single page that needs no
// network. Each section is a file of this package and a row in sections; package
// page draws them. It shows conclusions and draws none of its own.
package html

import (
	"io"

	"goipm/report/analysis"
	"goipm/report/html/page"
)

// section is one part of the report. Its function returns nothing where the
// subject does not apply to the run, and page.NotMeasured where it was not measured.
type section struct {
	title  string
	blocks func(*analysis.Report) []page.Block
}

func sections() []section {
	return []section{
		{"Warnings", warningsSection},
		{"Pending calls", pendingSection},
		{"Findings", findingsSection},
		{"Time", timeSection},
		{"Balance", balanceSection},
		{"Timeline", timelineSection},
		{"Traffic", trafficSection},
		{"Sizes", sizesSection},
		{"Calls", callsSection},
		{"Waiting", waitsSection},
		{"Regions", regionsSection},
		{"OpenMP", openMPSection},
		{"I/O", ioSection},
		{"Counters", countersSection},
		{"Hot functions", samplesSection},
		{"Memory", memorySection},
		{"Job", jobSection},
		{"Profiler", selfSection},
	}
}

// Write writes the report of one run.
func Write(w io.Writer, r *analysis.Report) error {
	p := page.Page{Title: r.Summary.Job.Application(), Subtitle: r.Summary.Job.Command, Head: overview(r)}
	for _, s := range sections() {
		p.Sections = append(p.Sections, page.Section{Title: s.title, Blocks: s.blocks(r)})
	}
	return p.Write(w)
}
