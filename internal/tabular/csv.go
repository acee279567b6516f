package tabular

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"goipm/internal/number"
	"goipm/report/safetext"
)

// Keyed returns the columns that programs get.
func (t *Table) Keyed() []Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return c.Key == "" })
}

// Keys returns the keys of the columns.
func (t *Table) Keys() []string {
	var keys []string
	for _, column := range t.Keyed() {
		keys = append(keys, column.Key)
	}
	return keys
}

// csv returns the value, which no spreadsheet takes for a formula.
func (c Cell) csv(digits int) string {
	switch {
	case c.kind == float || c.kind == spread:
		return number.Plain(c.number, digits)
	case c.IsNumber():
		return c.String()
	}
	return safetext.Cell(c.String())
}

// WriteCSV writes a line for each row of the tables, with the columns whose keys
// the header lists. The column "table" is each table's key. What was not measured
// is empty, as is a column that a table lacks.
func WriteCSV(w io.Writer, header []string, tables ...*Table) error {
	out := csv.NewWriter(w)
	_ = out.Write(header) // Error reports it
	line := make([]string, len(header))
	for _, t := range tables {
		cells := map[string]func(int) Cell{"table": func(int) Cell { return Text(t.Key) }}
		for _, column := range t.Keyed() {
			cells[column.Key] = column.Cell
		}
		for row := range t.Len {
			for i, key := range header {
				if line[i] = ""; cells[key] != nil {
					line[i] = cells[key](row).csv(number.RowDigits)
				}
			}
			_ = out.Write(line)
		}
	}
	out.Flush()
	return out.Error()
}

// WriteLongCSV writes a line for each figure of the tables, which a spreadsheet
// can filter and pivot. The column of values holds only numbers: words, and what
// must be said of a figure, are in the note. A blank cell has no line, and a
// Spread has more, whose keys end in _mean, _min and _max.
func WriteLongCSV(w io.Writer, tables ...*Table) error {
	out, line := csv.NewWriter(w), make([]string, 0, 6)
	write := func(cells ...string) { _ = out.Write(append(line[:0], cells...)) } // Error reports it
	write("table", "region", "name", "metric", "value", "note")
	for _, t := range tables {
		if t.Key == "" {
			continue
		}
		if t.Absent != "" {
			write("not_measured", "", t.Key, "reason", "", safetext.Cell(t.Absent))
		}
		for _, warning := range t.Warnings {
			write("table_warnings", "", t.Key, "warning", "", safetext.Cell(warning))
		}
		figures := slices.DeleteFunc(t.Keyed(), func(c Column) bool { return c.Label })
		for row := range t.Len {
			region, name := "", safetext.Cell(t.RowName(row))
			if t.Region != nil {
				region = safetext.Cell(t.Region(row))
			}
			for i := range figures {
				figures[i].Cell(row).long(func(suffix, value, note string) { write(t.Key, region, name, figures[i].Key+suffix, value, note) })
			}
		}
	}
	out.Flush()
	return out.Error()
}

// long passes each of the cell's lines to write.
func (c Cell) long(write func(suffix, value, note string)) {
	value, note := c.csv(number.ExactDigits), ""
	if c.estimate {
		note = "estimated"
	}
	switch {
	case c.kind == absent:
		write("", "", safetext.Cell(Absence(c.text)))
	case c.IsNumber():
		write("", value, note)
	case value != "":
		write("", "", value)
	}
	if c.kind != spread {
		return
	}
	on := func(rank int) string {
		if rank < 0 {
			return note
		}
		return strings.TrimSpace(note + " on rank " + strconv.Itoa(rank))
	}
	write("_mean", number.Plain(c.stat.Mean(), number.ExactDigits), note)
	write("_min", number.Plain(c.stat.Min, number.ExactDigits), on(c.stat.MinRank))
	write("_max", number.Plain(c.stat.Max, number.ExactDigits), on(c.stat.MaxRank))
}
