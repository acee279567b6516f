package page

import (
	"slices"

	"goipm/report/table"
)

// Table is a table that sorts by any column. Give it its rows with the most
// important first: it opens with the first few, and holds at most MaxRows.
// A column that is blank in every row is left out.
type Table table.Table

// MaxRows bounds a table, and so the size of a page. A table says how many rows it left out.
const MaxRows = 500

const openingRows = 12

type tableView struct {
	Table
	Numeric []bool // by column
	Opening int    // rows shown at first; 0 for all
	LeftOut int
}

func (b Table) view() (string, any) {
	v := tableView{Table: b, LeftOut: max(len(b.Rows)-MaxRows, 0)}
	b.Rows = b.Rows[:len(b.Rows)-v.LeftOut]
	v.Columns, v.Rows = nil, make([][]table.Cell, len(b.Rows))
	for column, name := range b.Columns {
		if !slices.ContainsFunc(b.Rows, func(row []table.Cell) bool { return column < len(row) && row[column].Text != "" }) {
			continue
		}
		v.Columns, v.Numeric = append(v.Columns, name), append(v.Numeric, (*table.Table)(&b).IsNumeric(column))
		for i, row := range b.Rows {
			v.Rows[i] = append(v.Rows[i], table.Cell{})
			if column < len(row) {
				v.Rows[i][len(v.Columns)-1] = row[column]
			}
		}
	}
	// Hiding only a row or two would save less room than the button takes.
	if !b.Fixed && len(v.Rows) > openingRows+3 {
		v.Opening = openingRows
	}
	return "table", v
}
