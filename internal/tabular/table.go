// Package tabular is the table that every report is made of, and the ways to
// write one: as text, CSV and JSON, and laid out for a page. A table is built
// once, and computes a cell only when a format asks for it, so one with
// millions of rows holds no more than its source. It knows no subject.
package tabular

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Table is a list of like things, with a column for each of their figures.
//
// Keys are for programs and titles for people: a column without a key is left
// out of CSV and JSON, and one without a title out of text and HTML.
type Table struct {
	Key, Title string
	Caption    string   // how to read it
	Warnings   []string // what the reader must know before trusting it, each a sentence
	Absent     string   // why the whole table was not measured; it then has no rows
	Columns    []Column
	Len        int // the number of rows

	// Record says that the table is one thing's figures, and no list: an object in JSON, a line for each column in text.
	Record bool
	// Fixed says that the order of the rows has a meaning, so that a page shows them all and does not sort them.
	Fixed bool
	// WorstFirst is the key of the column by which people see the rows, the largest first. Programs get them as they are.
	WorstFirst string
	// Lookup says that a page must be able to find any row, also of those that it has no room to list.
	Lookup bool

	// Name and Region say what a row is about, in the CSV that has a figure in each
	// line. Without a Name the row's labels stand there. Both may be nil.
	Name, Region func(row int) string
}

// Column is one figure of every row.
type Column struct {
	Key, Title string
	Unit       Unit
	Label      bool // it says which row this is, and is no figure
	Cell       func(row int) Cell
}

// List is a Table that is being built, with a row for each of some items.
type List[T any] struct {
	*Table
	items []T
}

// Of starts a table with a row for each item.
func Of[T any](key, title string, items []T) List[T] {
	return List[T]{&Table{Key: key, Title: title, Len: len(items)}, items}
}

// Add appends a column.
func (l List[T]) Add(key, title string, unit Unit, cell func(T) Cell) {
	l.Columns = append(l.Columns, Column{Key: key, Title: title, Unit: unit, Cell: func(row int) Cell { return cell(l.items[row]) }})
}

// Label appends a column that says which row this is.
func (l List[T]) Label(key, title string, unit Unit, cell func(T) Cell) {
	l.Add(key, title, unit, cell)
	l.Columns[len(l.Columns)-1].Label = true
}

// Named sets the table's Name.
func (l List[T]) Named(name func(T) string) {
	l.Name = func(row int) string { return name(l.items[row]) }
}

// InRegion sets the table's Region.
func (l List[T]) InRegion(name func(T) string) {
	l.Region = func(row int) string { return name(l.items[row]) }
}

// Record starts a table of the figures of one thing, which has that name in CSV. Set gives it the figures.
func Record(key, title, name string) *Table {
	return &Table{Key: key, Title: title, Len: 1, Record: true, Name: func(int) string { return name }}
}

// Set appends a column that has the same cell in every row.
func (t *Table) Set(key, title string, unit Unit, cell Cell) {
	t.Columns = append(t.Columns, Column{Key: key, Title: title, Unit: unit, Cell: func(int) Cell { return cell }})
}

// Unless returns the table. If reason is not "", it first empties it, as one that was not measured.
func (t *Table) Unless(reason string) *Table {
	if reason != "" {
		t.Absent, t.Len = reason, 0
	}
	return t
}

// IfAsked is Unless for what a run has only when it is asked for, such as a trace.
// Programs are told why it is absent, and people see nothing of it.
func (t *Table) IfAsked(asked bool, reason string) *Table {
	if asked || t.Absent != "" {
		return t
	}
	return t.Unless(reason).ForPrograms()
}

// ForPrograms takes the titles away, so that people see nothing of the table, and returns it.
func (t *Table) ForPrograms() *Table {
	t.Title, t.Columns = "", slices.Clone(t.Columns)
	for i := range t.Columns {
		t.Columns[i].Title = ""
	}
	return t
}

// At returns a row's cell, with its unit.
func (c *Column) At(row int) Cell {
	cell := c.Cell(row)
	cell.Unit = cmp.Or(cell.Unit, c.Unit)
	return cell
}

// Column returns the column with that key. To ask for one that is not there is a fault of the program.
func (t *Table) Column(key string) *Column {
	for i := range t.Columns {
		if t.Columns[i].Key == key {
			return &t.Columns[i]
		}
	}
	panic(fmt.Sprintf("the table %q has no column %q", t.Key, key))
}

// At returns one cell. In a table that was not measured, every cell has its reason.
func (t *Table) At(row int, key string) Cell {
	if t.Absent != "" {
		return NotMeasured(t.Absent)
	}
	return t.Column(key).At(row)
}

// Select returns the table with only these columns, in this order.
func (t *Table) Select(keys ...string) *Table {
	part := *t
	part.Columns = nil
	for _, key := range keys {
		part.Columns = append(part.Columns, *t.Column(key))
	}
	return &part
}

// Without returns the table without these columns.
func (t *Table) Without(keys ...string) *Table {
	part := *t
	part.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return slices.Contains(keys, c.Key) })
	return &part
}

// Find returns the first row that has this text in a column, or -1.
func (t *Table) Find(key, text string) int {
	column := t.Column(key)
	for row := range t.Len {
		if column.Cell(row).String() == text {
			return row
		}
	}
	return -1
}

// Where returns the table with only the rows that pass the test.
func (t *Table) Where(test func(row int) bool) *Table {
	var rows []int
	for row := range t.Len {
		if test(row) {
			rows = append(rows, row)
		}
	}
	return t.Pick(rows)
}

// Pick returns the table with only these rows, in this order.
func (t *Table) Pick(rows []int) *Table {
	part := *t
	part.Len, part.Columns = len(rows), slices.Clone(t.Columns)
	for i, column := range t.Columns {
		part.Columns[i].Cell = func(row int) Cell { return column.Cell(rows[row]) }
	}
	if t.Name != nil {
		part.Name = func(row int) string { return t.Name(rows[row]) }
	}
	if t.Region != nil {
		part.Region = func(row int) string { return t.Region(rows[row]) }
	}
	return &part
}

// RowName returns what a row is about.
func (t *Table) RowName(row int) string {
	if t.Name != nil {
		return t.Name(row)
	}
	var labels []string
	for i := range t.Columns {
		if column := &t.Columns[i]; column.Label && column.Key != "" {
			if label := column.Cell(row).String(); label != "" {
				labels = append(labels, label)
			}
		}
	}
	return strings.Join(labels, " ")
}
