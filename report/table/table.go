package table

import (
	"cmp"
	"slices"
)

// Table is a titled grid of cells.
type Table struct {
	Title   string
	Caption string // how to read it
	Columns []string
	Rows    [][]Cell
	// Fixed says that the order of the rows has a meaning, so that a page
	// shows them all and does not offer to sort them.
	Fixed bool
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// SortFalling orders the rows by a numeric column, largest first, and equal ones by their other cells.
func (t *Table) SortFalling(column int) {
	slices.SortFunc(t.Rows, func(a, b []Cell) int {
		if order := cmp.Compare(b[column].Number, a[column].Number); order != 0 {
			return order
		}
		return slices.CompareFunc(a, b, func(x, y Cell) int { return cmp.Or(cmp.Compare(x.Number, y.Number), cmp.Compare(x.Text, y.Text)) })
	})
}

// IsNumeric reports whether a column holds figures, which are aligned to the right.
func (t *Table) IsNumeric(column int) bool {
	return slices.ContainsFunc(t.Rows, func(row []Cell) bool {
		return column < len(row) && (row[column].Numeric || row[column].Absent)
	})
}
