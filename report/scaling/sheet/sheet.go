// Package sheet reads small tables as people type them and spreadsheets save
// them: in UTF-8, UTF-16 or Windows-1252, with any usual separator and decimal mark. Where a
// value could mean two things, it says so and does not guess.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/unicode/norm"
)

// MaxBytes is the largest file that is read.
const MaxBytes = 4 << 20

// A cell takes far more memory than its text.
const mostLines, mostCells = 20_000, 1_000_000

const separators = "\t;,| "

// Cell is one value, without the space around it.
type Cell struct {
	Text string
	Line int
}

// Plain returns the cell with ordinary spaces and digits in place of no-break and full-width ones.
func (c Cell) Plain() Cell { return Cell{norm.NFKC.String(c.Text), c.Line} }

// Sheet is the rows from the header on. Blank rows are left out.
type Sheet struct {
	Header    []Cell
	Rows      [][]Cell
	Separator rune // ' ' for any run of spaces
}

// ErrNoHeader says that no row passed for the header, with any separator.
var ErrNoHeader = errors.New("no header")

// Read finds the first row that isHeader accepts, and with it the separator.
// Failing that, it takes a first column that isHeader accepts, and turns the table.
func Read(r io.Reader, isHeader func([]Cell) bool) (*Sheet, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	text, err := decode(raw)
	if err != nil {
		return nil, err
	}
	var turned *Sheet
	for _, separator := range separators {
		rows := split(text, separator)
		for i, row := range rows {
			if isHeader(row) {
				return &Sheet{Header: row, Rows: rows[i+1:], Separator: separator}, nil
			}
		}
		if columns := turn(rows); turned == nil && len(columns) > 1 && isHeader(columns[0]) {
			turned = &Sheet{Header: columns[0], Rows: columns[1:], Separator: separator}
		}
	}
	if turned == nil && strings.Contains(text, "\x00") {
		return nil, errors.New("it is no text, or is in UTF-32, or in UTF-16 without a byte-order mark; save it as CSV in UTF-8")
	}
	if turned == nil {
		return nil, ErrNoHeader
	}
	return turned, nil
}

func decode(raw []byte) (string, error) {
	starts := func(prefix string) bool { return bytes.HasPrefix(raw, []byte(prefix)) }
	switch {
	case starts("PK\x03\x04") || starts("\xd0\xcf\x11\xe0"):
		return "", errors.New("it is a spreadsheet's own file; save it as CSV")
	case len(raw) > MaxBytes:
		return "", fmt.Errorf("it is larger than %d MiB, too large for a table of runs", MaxBytes>>20)
	}
	// The library looks at only a kilobyte, less its last character, and ASCII tells it nothing.
	sample := bytes.TrimLeftFunc(raw, func(r rune) bool { return r <= unicode.MaxASCII })
	encoding, _, _ := charset.DetermineEncoding(slices.Concat(sample, []byte("\n")), "text/csv")
	decoded, err := encoding.NewDecoder().Bytes(raw)
	if err != nil {
		return "", err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "", "\u200b", "", "\ufeff", "").Replace(string(decoded))
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	cells := 0
	for _, separator := range separators {
		cells = max(cells, strings.Count(text, string(separator)))
	}
	if cells > mostCells || strings.Count(text, "\n") > mostLines {
		return "", fmt.Errorf("it has more than %d lines or %d values, too large for a table of runs", mostLines, mostCells)
	}
	return text, nil
}

// A word with its unit in brackets is one cell of a table that is aligned with spaces.
var spaced = regexp.MustCompile(`"[^"]*"|\S+(?: [(\[]\S*[)\]])?`)

func split(text string, separator rune) [][]Cell {
	var rows [][]Cell
	add := func(line int, fields []string) {
		row := make([]Cell, len(fields))
		for i, field := range fields {
			row[i] = Cell{strings.TrimSpace(field), line}
		}
		for len(row) > 0 && row[len(row)-1].Text == "" {
			row = row[:len(row)-1]
		}
		// A rule of dashes, as under the header of a Markdown table, is blank too.
		if strings.Trim(strings.Join(fields, ""), "-=:+ \t") != "" {
			rows = append(rows, row)
		}
	}
	if separator == ' ' {
		for i, line := range strings.Split(text, "\n") {
			fields := spaced.FindAllString(strings.TrimPrefix(line, "# "), -1)
			for k := range fields {
				fields[k] = strings.Trim(fields[k], `"`)
			}
			if len(fields) > 0 && strings.HasPrefix(line, "# ") {
				fields[0] = "#" + fields[0]
			}
			add(i+1, fields)
		}
		return rows
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for {
		fields, err := reader.Read()
		if err != nil {
			return rows // with lazy quotes and rows of any length, the only error is the end
		}
		line, _ := reader.FieldPos(0)
		add(line, fields)
	}
}

// turn swaps rows and columns. It leaves out titles, which are rows of one cell.
func turn(rows [][]Cell) [][]Cell {
	const maxRows, maxColumns = 64, 1024
	var columns [][]Cell
	kept := 0
	for _, row := range rows {
		if len(row) < 2 {
			continue
		}
		if kept == maxRows || len(row) > maxColumns {
			return nil
		}
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, nil)
			}
			columns[i] = append(append(columns[i], make([]Cell, kept-len(columns[i]))...), cell)
		}
		kept++
	}
	return columns
}
