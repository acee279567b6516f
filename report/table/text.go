package table

import (
	"encoding/csv"
	"io"
	"strings"

	"golang.org/x/text/width"

	"goipm/internal/number"
	"goipm/report/safetext"
)

// String lays the table out for a terminal, under its title. A table without rows is "".
func (t *Table) String() string {
	if len(t.Rows) == 0 {
		return ""
	}
	lines := [][]string{nil}
	for _, name := range t.Columns {
		lines[0] = append(lines[0], safetext.Line(name))
	}
	for _, row := range t.Rows {
		var line []string
		for _, cell := range row {
			line = append(line, strings.Repeat("  ", cell.Indent)+safetext.Line(Shorten(cell.Text, 80)))
		}
		lines = append(lines, line)
	}
	for column := range t.Columns {
		pad(lines, column, t.IsNumeric(column))
	}
	var out strings.Builder
	if t.Title != "" {
		out.WriteString(safetext.Line(t.Title) + "\n")
	}
	if strings.Join(t.Columns, "") == "" {
		lines = lines[1:]
	}
	for _, line := range lines {
		out.WriteString(strings.TrimRight(strings.Join(line, "  "), " ") + "\n")
	}
	return out.String()
}

func pad(lines [][]string, column int, toRight bool) {
	widest := 0
	for _, line := range lines {
		widest = max(widest, printedWidth(line[column]))
	}
	for _, line := range lines {
		space := strings.Repeat(" ", widest-printedWidth(line[column]))
		if toRight {
			line[column] = space + line[column]
		} else {
			line[column] += space
		}
	}
}

func printedWidth(text string) int {
	n := 0
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// Shorten cuts the middle out of text of more than limit bytes. A C++ template's
// name can run to many kilobytes, and a call site ends in its file and line.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2], "") + "…" + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}

// Document joins a verdict, tables and notes into a report for a terminal.
func Document(verdict string, tables []Table, notes []string) string {
	out := safetext.Line(verdict) + "\n"
	for i := range tables {
		if text := tables[i].String(); text != "" {
			out += "\n" + text
		}
	}
	if len(notes) > 0 {
		out += "\n"
	}
	for _, note := range notes {
		out += "Note: " + safetext.Line(note) + "\n"
	}
	return out
}

// WriteCSV writes the columns' names and the rows. Numbers are plain, in
// seconds, bytes or fractions; what was not measured is empty.
func (t *Table) WriteCSV(w io.Writer) error {
	records := [][]string{t.Columns}
	for _, row := range t.Rows {
		record := make([]string, len(t.Columns))
		for i, cell := range row {
			switch {
			case cell.Numeric:
				record[i] = number.Plain(cell.Number, number.RowDigits)
			case !cell.Absent:
				record[i] = safetext.Cell(cell.Text)
			}
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}
