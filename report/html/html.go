// Package html writes the report of one run as a single page that needs no
// network. Its tables are the view's; this package arranges them with the charts,
// a file for each section, and package page draws them.
package html

import (
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tab "goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/profile"
)

// report is a page being made.
type report struct {
	*analysis.Report
	s *profile.Summary
	v *view.View
}

// layout arranges a section, which has the title of the view's subject. It
// returns nothing where the subject does not apply to the run.
type layout struct {
	title  string
	blocks func(report) []page.Block
}

// The sections that others link to.
const (
	warningsTitle = "Warnings"
	pendingTitle  = "Pending calls"
	findingsTitle = "Findings"
)

func layouts() []layout {
	return []layout{
		{"Efficiencies", func(report) []page.Block { return nil }}, // they are on the first screen
		{warningsTitle, report.warnings},
		{pendingTitle, report.pending},
		{overTimeTitle, report.overTime},
		{phasesTitle, func(report) []page.Block { return nil }}, // they are under the map
		{findingsTitle, report.findings},
		{"Time", report.time},
		{view.GPUTitle, report.gpus},
		{"Balance", report.balance},
		{"Timeline", report.timeline},
		{"Traffic", report.traffic},
		{"Sizes", report.sizes},
		{"Calls", report.calls},
		{"Call paths", report.paths},
		{"Communicators", func(r report) []page.Block { return tables(r.v.Communicators()) }},
		{"Waiting", report.waiting},
		{"Regions", report.regions},
		{"OpenMP", report.openMP},
		{"I/O", report.io},
		{"Counters", report.counters},
		{"Hot functions", report.samples},
		{"Memory", report.memory},
		{"Job", report.job},
		{"Profiler", report.self},
	}
}

// Write writes the report of one run.
func Write(w io.Writer, r *analysis.Report) error { return report{r, r.Summary, view.New(r)}.write(w) }

func (r report) write(w io.Writer) error {
	all := layouts()
	for _, subject := range r.v.Subjects {
		if !slices.ContainsFunc(all, func(l layout) bool { return l.title == subject.Title }) {
			job := slices.IndexFunc(all, func(l layout) bool { return l.title == "Job" })
			all = slices.Insert(all, job, layout{subject.Title, func(r report) []page.Block { return tables(subject.Tables(r.v)...) }})
		}
	}
	p := page.Page{Title: r.s.Job.Application(), Subtitle: r.s.Job.Command, Head: r.overview()}
	for _, l := range all {
		from := r.v.For(l.title)
		blocks := slices.DeleteFunc(l.blocks(report{from.Report(), from.Report().Summary, from}), func(b page.Block) bool { return b == nil })
		if from != r.v && len(blocks) > 0 {
			blocks = slices.Insert(blocks, 0, page.Block(page.Warning(view.OfWholeRun)))
		}
		p.Sections = append(p.Sections, page.Section{Title: l.title, Blocks: blocks})
	}
	return p.Write(w)
}

// show returns a table's block, or why it was not measured. It is nil for one that people need not see.
func show(t *tab.Table) page.Block {
	if len(t.Titled()) == 0 {
		return nil
	}
	return page.TableOf(t)
}

// tables sets tables one below the other, a record with its caption. Of those that are absent for one reason it names only the first.
func tables(list ...*tab.Table) (blocks []page.Block) {
	var reasons []string
	for _, t := range list {
		block := show(t)
		if block == nil || t.Absent != "" && slices.Contains(reasons, t.Absent) {
			continue
		}
		blocks, reasons = append(blocks, block), append(reasons, t.Absent)
		if t.Record && t.Absent == "" && t.Caption != "" {
			blocks = append(blocks, page.Paragraph(t.Caption))
		}
	}
	return blocks
}

// warned returns a table's warnings, to stand above a chart of it, and takes them from the table.
func warned(t *tab.Table) (blocks []page.Block) {
	for _, warning := range t.Warnings {
		blocks = append(blocks, page.Warning(warning))
	}
	t.Warnings = nil
	return blocks
}

// bare returns a table without its title and caption, for a place that already has them.
func bare(t *tab.Table) *tab.Table {
	plain := *t
	plain.Title, plain.Caption = "", ""
	return &plain
}

// folded hides a table until the reader asks for it.
func folded(summary string, t *tab.Table) page.Block {
	return page.Details{Summary: summary, Blocks: []page.Block{show(t)}}
}

// figure returns a cell's number, for a chart; 0 if it has none.
func figure(t *tab.Table, row int, key string) float64 { return t.At(row, key).Value().Number }

// text returns a cell as people read it.
func text(t *tab.Table, row int, key string) string { return t.At(row, key).Show().Text }

// sentences lists a column of messages. It is nil if there are none.
func sentences(t *tab.Table, key string) page.Block {
	var list page.List
	for row := range t.Len {
		list = append(list, sentence(t.At(row, key).String()))
	}
	if list == nil {
		return nil
	}
	return list
}

// sentence gives a message of the command line a capital and a full stop.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
