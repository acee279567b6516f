package page

import (
	"math"
	"slices"
	"strconv"

	"goipm/internal/number"
	"goipm/internal/tabular"
	"goipm/report/table"
)

// Table is a table that sorts by any column and, if it is long, has a filter. Give it its rows
// with the most important first: it opens with the first few, and holds at most MaxRows.
// A column that is blank in every row is left out.
type Table table.Table

// MaxRows bounds a table, and so the size of a page. A table says how many rows it left out.
const MaxRows = 500

const openingRows = 12

// TableOf returns the block that shows t, after its warnings: why it was not measured, a record's
// figures, or a Table. It is nil if there is nothing to show.
func TableOf(t *tabular.Table) Block {
	var shown Block = computed{t}
	switch {
	case t.Absent != "":
		return NotMeasured{What: t.Title, Reason: t.Absent}
	case t.Len == 0 || len(t.Titled()) == 0:
		return nil
	case t.Record:
		var facts Facts
		for _, row := range t.Show(1).Rows {
			facts = append(facts, Fact{Label: row[0].Text, Value: row[1]})
		}
		shown = facts
	}
	if len(t.Warnings) == 0 {
		return shown
	}
	var stack Stack
	for _, warning := range t.Warnings {
		stack = append(stack, Warning(warning))
	}
	return append(stack, shown)
}

type tableView struct {
	Table
	Numeric []bool // by column
	Opening int    // rows shown at first; 0 for all
	// Rows that are not listed are either Packed, where the filter finds them, or left out.
	Packed            string
	Unlisted, LeftOut int
}

func (b Table) view() (string, any) {
	v, _ := b.layOut(len(b.Rows), func(int) bool { return false })
	return "table", v
}

// layOut also returns the columns that it shows. rows counts those that b lacks too, and usedThere says whether they fill a column.
func (b Table) layOut(rows int, usedThere func(column int) bool) (v tableView, columns []int) {
	b.Rows = b.Rows[:min(len(b.Rows), MaxRows)]
	v = tableView{Table: b, LeftOut: rows - len(b.Rows)}
	v.Columns, v.Rows = nil, make([][]table.Cell, len(b.Rows))
	for column, name := range b.Columns {
		if !slices.ContainsFunc(b.Rows, func(row []table.Cell) bool { return column < len(row) && row[column].Text != "" }) && !usedThere(column) {
			continue
		}
		columns, v.Columns, v.Numeric = append(columns, column), append(v.Columns, name), append(v.Numeric, (*table.Table)(&b).IsNumeric(column))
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
	return v, columns
}

// computed is a table of which only the rows that the page has room for are ever made.
type computed struct{ *tabular.Table }

func (b computed) view() (string, any) {
	titled, lookup := b.Titled(), b.Lookup && b.Len > MaxRows
	v, columns := Table(b.Show(MaxRows)).layOut(b.Len, func(column int) bool {
		for row := 0; lookup && row < b.Len; row++ {
			if !titled[column].Cell(row).IsBlank() {
				return true
			}
		}
		return false
	})
	if !lookup {
		return "table", v
	}
	listed := slices.Sorted(slices.Values(b.First(MaxRows)))
	v.Packed, v.Unlisted, _ = pack(func(yield func([2]any) bool) {
		for row := range b.Len {
			if _, found := slices.BinarySearch(listed, row); !found && !yield(packedRow(titled, columns, row)) {
				return
			}
		}
	})
	v.Opening, v.LeftOut = openingRows, v.LeftOut-v.Unlisted
	return "table", v
}

// packedRow is a row's texts, and their numbers with no more digits than sorting what is shown takes.
func packedRow(titled []tabular.Column, columns []int, row int) [2]any {
	texts, numbers := make([]string, len(columns)), make(Numbers, len(columns))
	for i, column := range columns {
		cell := titled[column].At(row).Show()
		texts[i], numbers[i] = short(cell.Text), math.NaN()
		if cell.Numeric {
			numbers[i] = cell.Number
		}
		if cell.Numeric && cell.Exact() != "" {
			numbers[i], _ = strconv.ParseFloat(strconv.FormatFloat(cell.Number, 'g', 3, 64), 64)
		}
	}
	return [2]any{texts, numbers}
}

// Rest says what has become of the rows that are not listed.
func (v tableView) Rest() (text string) {
	if v.Unlisted > 0 {
		text = "Rows that only the filter shows: " + number.Count(v.Unlisted) + ". "
	}
	if v.LeftOut > 0 {
		text += "Rows left out of this page: " + number.Count(v.LeftOut) + "."
	}
	return text
}
