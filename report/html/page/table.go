package page

import "goipm/report/table"

// Table is a table that sorts by any column. Give it its rows with the most
// important first: it opens with the first few, and holds at most MaxRows.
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
	v.Rows = b.Rows[:len(b.Rows)-v.LeftOut]
	for column := range b.Columns {
		v.Numeric = append(v.Numeric, (*table.Table)(&b).IsNumeric(column))
	}
	// Hiding only a row or two would save less room than the button takes.
	if !b.Fixed && len(v.Rows) > openingRows+3 {
		v.Opening = openingRows
	}
	return "table", v
}
