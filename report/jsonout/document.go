package jsonout

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"reflect"

	"goipm/report/analysis"
	"goipm/report/profile"
)

// A document writes one key after another, and a list one item a line: it is
// easy to read and to grep, and a large job's lists are never held as text.
type document struct {
	r    *analysis.Report
	s    *profile.Summary
	out  *bufio.Writer
	keys int
	err  error
}

func newDocument(w io.Writer, r *analysis.Report) *document {
	return &document{r: r, s: r.Summary, out: bufio.NewWriterSize(w, 64<<10)}
}

// raw leaves errors to Flush, which reports the first.
func (d *document) raw(text string) { _, _ = d.out.WriteString(text) }

func (d *document) key(name string) {
	if d.keys++; d.keys == 1 {
		d.raw("{\n")
	} else {
		d.raw(",\n")
	}
	d.raw(`  "` + name + `": `)
}

// set writes a key. A nil slice is an empty list; what was not measured is a nil any or pointer.
func (d *document) set(name string, value any) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice {
		d.list(name, v.Len(), func(i int) { d.encode(name, v.Index(i).Interface(), false) })
		return
	}
	d.key(name)
	d.encode(name, value, true)
}

func (d *document) list(name string, n int, item func(int)) {
	d.key(name)
	d.raw("[")
	for i := range n {
		if i > 0 {
			d.raw(",")
		}
		d.raw("\n    ")
		item(i)
	}
	if n > 0 {
		d.raw("\n  ")
	}
	d.raw("]")
}

func (d *document) encode(name string, value any, indented bool) {
	text, err := json.Marshal(value)
	if indented {
		text, err = json.MarshalIndent(value, "  ", "  ")
	}
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("writing %q: %w", name, err)
	}
	_, _ = d.out.Write(text)
}

func (d *document) finish() error {
	d.raw("\n}\n")
	if err := d.out.Flush(); err != nil {
		return err
	}
	return d.err
}

// ifKnown is null unless known.
func ifKnown[T any](value T, known bool) *T {
	if !known {
		return nil
	}
	return &value
}

// number is null for a value that was not measured.
func number(v profile.Value) *float64 { return ifKnown(v.Number, v.Known) }

// amount is null for profile.Unknown.
func amount(bytes int64) *int64 { return ifKnown(bytes, bytes >= 0) }

// text is null for no text.
func text(s string) *string { return ifKnown(s, s != "") }

// site is null for the unknown site.
func (d *document) site(key profile.SiteKey) *string {
	return ifKnown(d.s.Describe(key), key != profile.SiteKey{})
}

// ranks is never null.
func ranks(set profile.RankSet) []int {
	list := make([]int, 0, set.Len())
	for rank := range set.All() {
		list = append(list, rank)
	}
	return list
}

// spread is a quantity over ranks.
type spread struct {
	Total   float64 `json:"total"`
	Mean    float64 `json:"mean"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	MinRank int     `json:"min_rank"`
	MaxRank int     `json:"max_rank"`
}

// spreadOf is null for a quantity that no rank has.
func spreadOf(s profile.Stat) *spread {
	return ifKnown(spread{s.Sum, s.Mean(), s.Min, s.Max, s.MinRank, s.MaxRank}, s.N > 0)
}
