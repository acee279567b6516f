// Package jsonout writes a report as JSON, for scripts. A key that has been
// released keeps its meaning, and what was not measured is null. Each table of
// the view is a key; this package only gives some of them their released shape.
package jsonout

import (
	"io"
	"slices"
	"strings"

	tab "goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/profile"
)

// Version counts changes that take a key away or alter its meaning.
const Version = 1

// Write writes the report.
func Write(w io.Writer, r *analysis.Report) error { return write(w, r, view.New(r)) }

type document struct {
	*tab.JSON
	r *analysis.Report
	v *view.View
}

// shape writes some tables otherwise than under their own keys.
type shape struct {
	subject string // the title of theirs
	tables  string // their keys
	write   func(*document)
}

// shapes are in the order of the document. A table that none lists follows them, as it is.
func shapes() []shape {
	return []shape{
		{"Job", "job", (*document).job},
		{"Efficiencies", "pop gpu_pop estimate", (*document).efficiencies},
		{"Findings", "findings", (*document).findings},
		{"Phases", "phases", (*document).phases},
		{"Calls", "calls regions region_calls region_counters", (*document).calls},
		{"Pending calls", "pending", (*document).pending},
		{"Counters", "counters computation region_computation counter_notes", (*document).counters},
		{"Hot functions", "samples functions region_functions sample_notes", (*document).samples},
		{"Waiting", "clusters deficiency_models deficiency_sites deficiency_sizes", (*document).waits},
		{"Timeline", "replay replay_total replay_sites replay_causes replay_unmodelled critical_path critical_path_ranks critical_path_sites", (*document).replay},
		{"OpenMP", "openmp_regions openmp_regions_before_init openmp_threads openmp_threads_before_init", (*document).openMP},
		{"I/O", "io files io_sizes", (*document).io},
		{"Profiler", "self", (*document).self},
	}
}

func write(w io.Writer, r *analysis.Report, v *view.View) error {
	d := &document{tab.NewJSON(w), r, v}
	d.Set("json_version", Version)
	var shaped, wholeRun []string
	// as has something written from the view of a subject, and notes the keys that do not follow a part.
	as := func(subject string, write func(*document)) {
		from, before := v.For(subject), len(d.Keys())
		if write(&document{d.JSON, from.Report(), from}); from != v {
			wholeRun = append(wholeRun, d.Keys()[before:]...)
		}
	}
	for _, shape := range shapes() {
		as(shape.subject, shape.write)
		shaped = append(shaped, strings.Fields(shape.tables)...)
	}
	wholeRun = append(wholeRun, d.gpu()...)
	for _, subject := range v.Subjects {
		if subject.Title == view.GPUTitle {
			continue
		}
		as(subject.Title, func(d *document) {
			for _, t := range subject.Tables(d.v) {
				if t.Key != "" && t.Key != "part" && !slices.Contains(shaped, t.Key) {
					d.table(t)
				}
			}
		})
	}
	for _, t := range v.Part() {
		d.Set(t.Key, d.Row(t.Key, t, 0).With("whole_run", wholeRun))
	}
	return d.Close()
}

func (d *document) table(t *tab.Table) {
	switch t.Key {
	case "ranks": // which is the job's size
		d.Table("per_rank", t)
	case "traffic_total":
		d.Table(t.Key, t)
		d.Set("traffic_unplaced", t.At(0, "unplaced"))
	default:
		d.Table(t.Key, t)
	}
}

// absent writes null for a table that was not measured, and reports whether it did.
func (d *document) absent(key string, t *tab.Table) bool {
	if d.Explain(key, t); t.Absent != "" {
		d.Set(key, nil)
	}
	return t.Absent != ""
}

// rowsOrNull is null for a table that was not measured.
func (d *document) rowsOrNull(key string, t *tab.Table) []tab.Object {
	if rows := d.Rows(key, t); t.Absent == "" {
		return rows
	}
	return nil
}

// column returns one cell of every row.
func column(t *tab.Table, key string) []tab.Cell {
	cells := make([]tab.Cell, t.Len)
	for row := range cells {
		cells[row] = t.At(row, key)
	}
	return cells
}

// byLabel returns one cell of every row, under the row's name.
func byLabel(t *tab.Table, key string) tab.Object {
	object := tab.Object{}
	for row := range t.Len {
		object = append(object, tab.Member{Key: t.RowName(row), Value: t.At(row, key)})
	}
	return object
}

// each lists the ranks of a cell one by one.
func each(cell tab.Cell) []int {
	return slices.AppendSeq([]int{}, cell.Ranks().All())
}

// withPath names a region by its own name, and by those from the top.
func withPath(object tab.Object, path string) tab.Object {
	names := strings.Split(path, profile.RegionSeparator)
	return slices.Concat(tab.Object{{Key: "name", Value: names[len(names)-1]}, {Key: "path", Value: names}}, object.Without("name"))
}
