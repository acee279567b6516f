package xmllog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"goipm/report/profile"
)

// The reader's limits. A log that passes one is refused. No number in a log
// ever sizes an allocation: lists grow only as their elements are read.
const (
	MaxRanks      = 1 << 22
	MaxElement    = 4 << 20 // bytes of one tag, or of one element's text
	MaxTask       = 1 << 30 // bytes of one rank
	MaxElements   = 1 << 22 // of one rank
	MaxAttributes = 256     // of one element
	MaxDepth      = 256     // of elements, and of regions
	MaxRegionName = 4096
	MaxRegions    = 1 << 16 // of one rank

	maxName     = 256 // a longer one is no element's
	maxWarnings = profile.MaxWarnings
)

// ErrEmpty is the error for a log that has nothing in it.
var ErrEmpty = errors.New("the file is empty; the job may have ended before it wrote its log")

const noCookie = "nocookie"

// A Reader reads the ranks of one log, ours or IPM's, one at a time.
type Reader struct {
	scanner
	// These are complete once Next has returned io.EOF.

	// Truncated says that the log ended early.
	Truncated bool
	// Warnings are about the whole log, or about ranks that were left out.
	Warnings []Warning
	// Places are the sites that the job resolved.
	Places map[profile.SiteKey]Place

	started    bool
	logWriter  string
	interned   map[string]string
	unreadable int // values of the current rank
	memory     int // bytes; see take
	rankMemory int // the part of them that went with the last rank
	// The lengths of the previous rank's lists are a good guess at the next one's.
	previous struct{ entries, sites int }
	task     task
}

// Place is a site's source, with its frames if it lies in inlined code of a sampled run.
type Place struct {
	profile.Source
	Inlined []profile.Source
}

// Warning is a message and the ranks that it holds for, in the order of the log.
type Warning struct {
	Text  string
	Ranks []int
}

// NewReader reads the text of a log, in UTF-8 whatever it declares: IPM declares Latin-1 for any bytes.
func NewReader(input io.Reader) *Reader {
	return &Reader{scanner: scanner{input: input}, interned: map[string]string{}}
}

// Next returns the next rank whose times can be trusted, or io.EOF. Any other
// error says in one line why the file cannot be used. The rank is the caller's.
func (d *Reader) Next() (*profile.Rank, error) {
	if !d.started {
		d.started = true
		if err := d.findRoot(); err != nil {
			return nil, err
		}
	}
	for {
		for d.child(1) {
			if r := d.rootChild(); r != nil && d.refusal == nil {
				return r, nil
			}
		}
		// Logs that were joined with cat have a root each.
		d.Truncated = d.Truncated || d.depth() > 0 || d.held
		if d.depth() > 0 || !d.nextRoot() {
			return nil, d.end()
		}
	}
}

func (d *Reader) nextRoot() bool {
	for d.child(0) {
		if string(d.name) == rootElement {
			return true
		}
		if string(d.name) == "task" {
			d.warn("there are ranks after the end of the log; they were left out")
		}
	}
	return false
}

func (d *Reader) end() error {
	switch {
	case d.refusal != nil:
		return d.refusal
	case errors.Is(d.ended, io.ErrUnexpectedEOF):
		d.Truncated = true
	case d.ended != nil && !errors.Is(d.ended, io.EOF):
		return d.ended
	}
	return io.EOF
}

func (d *Reader) findRoot() error {
	head := bytes.TrimLeft(d.ahead(firstBuffer), " \t\r\n")
	switch banner, root := bytes.Index(head, []byte("##IPM")), bytes.Index(head, []byte("<"+rootElement)); {
	case root >= 0:
		// Whatever a script printed before the log is passed over.
		if head[0] != '<' {
			d.at = len(d.buffer) - len(head) + root
		}
	case len(head) == 0 && errors.Is(d.ended, io.EOF):
		return ErrEmpty
	case bytes.Contains(head, []byte("<\x00")) && bytes.Contains(bytes.ReplaceAll(head, []byte{0}, nil), []byte("<"+rootElement)):
		return errors.New("the log is in UTF-32, or in UTF-16 without a byte-order mark; save it as UTF-8, as iconv -f ENCODING -t utf8 does")
	case banner >= 0 && head[0] != '<':
		return errors.New("this is IPM's banner, not its log; the log is the file that ends in .ipm.xml")
	case len(head) > 0 && head[0] != '<':
		return errors.New("this is not an IPM log: it is not XML")
	}
	if !d.child(0) {
		if err := d.end(); !errors.Is(err, io.EOF) {
			return err
		}
		return errors.New("this is not an IPM log, or it is cut off before its first element")
	}
	if string(d.name) != rootElement {
		return fmt.Errorf("this is not an IPM log: its root element is <%s>, not <%s>", d.name, rootElement)
	}
	return nil
}

func (d *Reader) rootChild() *profile.Rank {
	d.memory, d.rankMemory = d.memory-d.rankMemory, 0
	switch string(d.name) {
	case "task":
		before := d.memory
		r := d.rank()
		d.rankMemory, d.task = d.memory-before, task{}
		return r
	case "log":
		d.format("format")
		d.logWriter = d.textOf("writer")
	case "calltable":
		d.skipContent()
	case "place":
		d.place()
	case "warning":
		d.warn(d.string(d.content()))
	case "perf":
		d.warn("a rank's <task> element is malformed; the rank was left out")
	}
	return nil
}

func (d *Reader) place() {
	if len(d.Places) >= profile.MaxPlaces {
		return
	}
	key, place := profile.SiteKey{Object: d.textOf("object"), Address: d.uint(d.get("address"))}, Place{Source: d.source()}
	for d.child(2) {
		if string(d.name) == "frame" {
			push(d, &place.Inlined, d.source())
		}
	}
	if d.Places == nil {
		d.Places = map[profile.SiteKey]Place{}
	}
	d.Places[key] = place
}

func (d *Reader) format(attribute string) int {
	format := d.intOf(attribute)
	if format < 0 || format > profile.Format {
		d.refuse("the log has format %d, and this goipm reads up to format %d; use a newer goipm", format, profile.Format)
	}
	return format
}

func (d *Reader) source() profile.Source {
	return profile.Source{Function: d.textOf("function"), File: d.textOf("file"), Line: d.intOf("line")}
}

func (d *Reader) warn(text string, ranks ...int) {
	i := slices.IndexFunc(d.Warnings, func(w Warning) bool { return w.Text == text })
	if i < 0 && len(d.Warnings) < maxWarnings && text != "" {
		d.Warnings = append(d.Warnings, Warning{Text: text, Ranks: ranks})
	} else if i >= 0 && len(d.Warnings[i].Ranks) < MaxRanks {
		d.Warnings[i].Ranks = append(d.Warnings[i].Ranks, ranks...)
	}
}
