package tabular

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
)

// JSON writes one object, a key after another, and a list an item a line: that is
// easy to read and to grep, and a large job's lists are never held as text.
//
// A cell that is blank or not measured is null. A row with estimates lists their
// keys under "estimates". Close adds "not_measured", which has the reasons for
// each "table" and "table.column", and "table_warnings".
type JSON struct {
	out      *bufio.Writer
	keys     []string
	err      error
	reasons  map[string][]string
	warnings map[string][]string
}

// mostReasons bounds the reasons of one column.
const mostReasons = 8

// NewJSON starts an object.
func NewJSON(w io.Writer) *JSON {
	return &JSON{out: bufio.NewWriterSize(w, 64<<10), reasons: map[string][]string{}, warnings: map[string][]string{}}
}

// raw leaves errors to Flush, which reports the first.
func (j *JSON) raw(text string) { _, _ = j.out.WriteString(text) }

func (j *JSON) key(name string) {
	if j.keys = append(j.keys, name); len(j.keys) == 1 {
		j.raw("{\n")
	} else {
		j.raw(",\n")
	}
	j.raw(`  "` + name + `": `)
}

// Keys returns those that have been written, in order.
func (j *JSON) Keys() []string { return j.keys }

// Set writes a key with what encoding/json makes of the value, which may hold Cells. A nil slice is an empty list.
func (j *JSON) Set(key string, value any) {
	encode := func(text []byte, err error) []byte {
		if err != nil && j.err == nil {
			j.err = fmt.Errorf("writing %q: %w", key, err)
		}
		return text
	}
	j.key(key)
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice && v.Type() != reflect.TypeFor[Object]() {
		j.list(v.Len(), func(i int) []byte { return encode(json.Marshal(v.Index(i).Interface())) })
		return
	}
	_, _ = j.out.Write(encode(json.MarshalIndent(value, "  ", "  ")))
}

func (j *JSON) list(n int, item func(int) []byte) {
	j.raw("[")
	for i := range n {
		if i > 0 {
			j.raw(",")
		}
		j.raw("\n    ")
		_, _ = j.out.Write(item(i))
	}
	if n > 0 {
		j.raw("\n  ")
	}
	j.raw("]")
}

// Table writes a key with a list of the table's rows, or with one object for a
// record. It is null for a table that was not measured.
func (j *JSON) Table(key string, t *Table) {
	j.Explain(key, t)
	switch {
	case t.Absent != "":
		j.Set(key, nil)
	case t.Record:
		j.Set(key, j.Row(key, t, 0))
	default:
		var line []byte
		columns := t.Keyed()
		j.key(key)
		j.list(t.Len, func(row int) []byte {
			line = j.appendRow(line[:0], key, columns, row)
			return line
		})
	}
}

// Explain notes a table's reason and warnings under a key. Table does so itself;
// this is for one that the caller writes in a shape of its own.
func (j *JSON) Explain(key string, t *Table) {
	if t.Absent != "" {
		j.noteReason(key, t.Absent)
	}
	if len(t.Warnings) > 0 {
		j.warnings[key] = t.Warnings
	}
}

// Row returns a row, for a shape of the caller's own, and notes its reasons under key.
func (j *JSON) Row(key string, t *Table, row int) Object {
	var object Object
	estimates := j.eachCell(key, t.Keyed(), row, func(column string, cell Cell) { object = append(object, Member{column, cell}) })
	if estimates != nil {
		object = append(object, Member{"estimates", estimates})
	}
	return object
}

// Rows returns every Row, and does as Explain. It is an empty list for a table that was not measured.
func (j *JSON) Rows(key string, t *Table) []Object {
	j.Explain(key, t)
	rows := make([]Object, t.Len)
	for row := range rows {
		rows[row] = j.Row(key, t, row)
	}
	return rows
}

func (j *JSON) eachCell(key string, columns []Column, row int, visit func(column string, cell Cell)) (estimates []string) {
	for i := range columns {
		name, cell := columns[i].Key, columns[i].Cell(row)
		if cell.kind == absent {
			j.noteReason(key+"."+name, cell.text)
		} else if cell.estimate {
			estimates = append(estimates, name)
		}
		visit(name, cell)
	}
	return estimates
}

func (j *JSON) noteReason(key, reason string) {
	if known := j.reasons[key]; reason != "" && len(known) < mostReasons && !slices.Contains(known, reason) {
		j.reasons[key] = append(known, reason)
	}
}

// appendRow does without reflection, since a large job has millions of links.
func (j *JSON) appendRow(line []byte, key string, columns []Column, row int) []byte {
	line, separator := append(line, '{'), `"`
	estimates := j.eachCell(key, columns, row, func(column string, cell Cell) {
		line, separator = cell.appendJSON(append(append(append(line, separator...), column...), `":`...)), `,"`
	})
	if estimates != nil {
		line = appendEncoded(append(line, `,"estimates":`...), estimates)
	}
	return append(line, '}')
}

// MarshalJSON writes the cell's value, or null.
func (c Cell) MarshalJSON() ([]byte, error) { return c.appendJSON(nil), nil }

func (c Cell) appendJSON(line []byte) []byte {
	switch c.kind {
	case integer:
		return strconv.AppendInt(line, c.whole, 10)
	case flag:
		return strconv.AppendBool(line, c.IsSet())
	case float:
		if size := math.Abs(c.number); size == 0 || size >= 1e-6 && size < 1e21 { // where encoding/json writes no exponent
			return strconv.AppendFloat(line, c.number, 'f', -1, 64)
		}
		return appendEncoded(line, c.number)
	case spread:
		s := c.stat
		object, _ := Object{
			{"total", Float(s.Sum)}, {"mean", Float(s.Mean())}, {"min", Float(s.Min)}, {"max", Float(s.Max)}, {"min_rank", Int(s.MinRank)}, {"max_rank", Int(s.MaxRank)},
		}.MarshalJSON() // cells cannot fail
		return append(line, object...)
	case text:
		return appendEncoded(line, c.text)
	case frames:
		line = append(line, '[')
		for i, source := range c.frames {
			if i > 0 {
				line = append(line, ',')
			}
			line = Text(source.Function).appendJSON(append(line, `{"function":`...))
			line = Text(source.File).appendJSON(append(line, `,"file":`...))
			line = append(Int(source.Line).If(source.Line > 0).appendJSON(append(line, `,"line":`...)), '}')
		}
		return append(line, ']')
	case ranks:
		pairs := make([][2]int, len(c.ranks))
		for i, r := range c.ranks {
			pairs[i] = [2]int{r.First, r.Last}
		}
		return appendEncoded(line, pairs)
	}
	return append(line, "null"...)
}

// appendEncoded takes only what encoding/json cannot refuse.
func appendEncoded[T string | []string | float64 | [][2]int](line []byte, value T) []byte {
	text, _ := json.Marshal(value)
	return append(line, text...)
}

// Close ends the object, and returns the first error.
func (j *JSON) Close() error {
	j.Set("not_measured", j.reasons)
	j.Set("table_warnings", j.warnings)
	j.raw("\n}\n")
	if err := j.out.Flush(); err != nil {
		return err
	}
	return j.err
}

// WriteJSON writes the verdict, the notes, and each table that has a key.
func (d Document) WriteJSON(w io.Writer) error {
	j := NewJSON(w)
	j.Set("verdict", d.Verdict)
	j.Set("notes", d.Notes)
	for _, t := range d.Tables {
		if t.Key != "" {
			j.Table(t.Key, t)
		}
	}
	return j.Close()
}
