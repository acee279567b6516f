package tabular

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"goipm/internal/number"
	"goipm/report/safetext"
	"goipm/report/table"
)

// First returns the rows that people see first, in that order, and at most limit of them.
func (t *Table) First(limit int) []int {
	limit = min(limit, t.Len)
	rows := make([]int, limit)
	if t.WorstFirst == "" || limit == 0 {
		for row := range rows {
			rows[row] = row
		}
		return rows
	}
	type ranked struct {
		row  int
		size float64
	}
	// There may be millions of rows, so all but the worst so far are dropped as it goes.
	worst, floor, full := make([]ranked, 0, 2*limit), 0.0, false
	trim := func() {
		slices.SortFunc(worst, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.size, a.size), a.row-b.row) })
		worst = worst[:limit]
		floor, full = worst[limit-1].size, true
	}
	column := t.Column(t.WorstFirst)
	for row := range t.Len {
		size := math.Inf(-1)
		if cell := column.Cell(row); cell.IsNumber() {
			size = cell.number
		}
		if full && size <= floor {
			continue
		}
		if worst = append(worst, ranked{row, size}); len(worst) == cap(worst) {
			trim()
		}
	}
	trim()
	for i := range rows {
		rows[i] = worst[i].row
	}
	return rows
}

// Titled returns the columns that people see.
func (t *Table) Titled() []Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return c.Title == "" })
}

// Show lays out the rows that people see first, at most limit of them. A record has a row for each of its figures.
func (t *Table) Show(limit int) table.Table {
	shown, columns := table.Table{Title: t.Title, Caption: t.Caption, Fixed: t.Fixed || t.Record}, t.Titled()
	if t.Record {
		shown.Columns = []string{"", ""}
		for _, column := range columns {
			if cell := column.At(0); t.Len > 0 && !cell.IsBlank() {
				shown.Add(table.Text(column.Title), cell.Show())
			}
		}
		return shown
	}
	for _, column := range columns {
		shown.Columns = append(shown.Columns, column.Title)
	}
	for _, row := range t.First(limit) {
		cells := make([]table.Cell, len(columns))
		for i := range columns {
			cells[i] = columns[i].At(row).Show()
		}
		shown.Add(cells...)
	}
	return shown
}

// Text lays the table out for a terminal, with at most limit rows. It is "" for a measured table without rows.
func (t *Table) Text(limit int) string {
	if t.Absent != "" {
		return safetext.Line(t.Title+": "+Absence(t.Absent)) + "\n"
	}
	shown := t.Show(limit)
	if len(shown.Rows) == 0 {
		return ""
	}
	if len(shown.Rows) < t.Len {
		shown.Title += fmt.Sprintf(" (%s of %s)", number.Count(len(shown.Rows)), number.Count(t.Len))
	}
	out := shown.String()
	for _, warning := range t.Warnings {
		out += "Note: " + safetext.Line(warning) + "\n"
	}
	return out
}

// Absence says that something was not measured, and why.
func Absence(reason string) string {
	if reason == "" {
		return number.NotMeasured
	}
	return number.NotMeasured + ": " + reason
}

// Document is a whole report: a sentence, the tables that bear it out, and what else the reader must know.
type Document struct {
	Verdict string
	Tables  []*Table
	Notes   []string
}

// WriteText writes the document for a terminal, with at most limit rows of each table that is not Fixed.
// A table without a titled column is left out.
func (d Document) WriteText(w io.Writer, limit int) error {
	out := safetext.Line(d.Verdict) + "\n"
	for _, t := range d.Tables {
		rows := limit
		if t.Fixed {
			rows = t.Len
		}
		if text := t.Text(rows); text != "" && len(t.Titled()) > 0 {
			out += "\n" + text
		}
	}
	if len(d.Notes) > 0 {
		out += "\n"
	}
	for _, note := range d.Notes {
		out += "Note: " + safetext.Line(note) + "\n"
	}
	_, err := io.WriteString(w, out)
	return err
}
