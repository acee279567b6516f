package xmllog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A scanner splits a log into tags. encoding/xml will not do: it is several
// times too slow for a large job, and it stops at the unescaped text that IPM
// writes for command lines, labels and the environment. No entity is ever defined.
type scanner struct {
	input    io.Reader
	buffer   []byte // what has been read; buffer[at:] is not yet scanned
	at       int
	consumed int64 // bytes before the buffer
	ended    error // why the input has no more; io.EOF at its proper end
	refusal  error // the limit that the log passed

	// The current tag. Its slices hold until the scanner moves on.
	name       []byte
	attributes []attribute
	selfClosed bool // the current element is still on the stack, but has ended

	stack    []byte // the names of the open elements, back to back
	starts   []int  // where each of them begins
	held     bool   // the current tag is a <task> that interrupted another, and is yet to be returned
	damaged  bool   // something malformed was passed over
	elements int    // since the last <task> began
	taskAt   int64
}

type attribute struct{ name, value []byte }

// firstBuffer is small, since a site's archive has very many small logs.
const firstBuffer = 32 << 10

func (s *scanner) depth() int { return len(s.starts) }

func (s *scanner) refuse(format string, arguments ...any) {
	if s.refusal == nil {
		s.refusal = fmt.Errorf(format, arguments...)
	}
}

// fill reads more, keeping buffer[at:]. It reports whether there was more.
func (s *scanner) fill() bool {
	if s.ended != nil || s.refusal != nil {
		return false
	}
	kept := s.buffer[s.at:]
	s.consumed += int64(s.at)
	switch {
	case len(kept) >= MaxElement:
		s.refuse("an element is longer than the limit of %d MB", MaxElement>>20)
		return false
	case s.consumed-s.taskAt > MaxTask:
		s.refuse("a rank's part of the log is longer than the limit of %d MB", MaxTask>>20)
		return false
	case len(kept) >= cap(s.buffer)/2 && cap(s.buffer) < MaxElement:
		s.buffer = make([]byte, 0, max(2*cap(s.buffer), firstBuffer))
	}
	s.buffer, s.at = append(s.buffer[:0], kept...), 0
	// A full buffer each time keeps the rescanning of a long tag linear.
	n := len(s.buffer)
	for n < cap(s.buffer) && s.ended == nil {
		var got int
		got, s.ended = s.input.Read(s.buffer[n:cap(s.buffer)])
		n += got
	}
	s.buffer = s.buffer[:n]
	return n > len(kept)
}

// ahead returns what is not yet scanned: at least n bytes, unless the log ends.
func (s *scanner) ahead(n int) []byte {
	for len(s.buffer)-s.at < n && s.fill() {
	}
	return s.buffer[s.at:]
}

// skipPast moves beyond the next marker, however far that is.
func (s *scanner) skipPast(marker string) bool {
	for {
		if i := bytes.Index(s.buffer[s.at:], []byte(marker)); i >= 0 {
			s.at += i + len(marker)
			return true
		}
		s.at = max(s.at, len(s.buffer)-len(marker)+1)
		if !s.fill() {
			s.at = len(s.buffer)
			return false
		}
	}
}

// child moves to the next child of the element that is open at depth, passing
// over what lies deeper. It reports false when that element, or the log, ends.
func (s *scanner) child(depth int) bool {
	for s.refusal == nil {
		if s.selfClosed && !s.held {
			s.selfClosed = false
			s.popTo(s.depth() - 1)
		}
		if s.depth() < depth {
			return false
		}
		if !s.held {
			if opened, more := s.next(); !more {
				return false
			} else if !opened {
				continue
			}
			// Whatever was left open, the next rank or log starts afresh.
			if level := topLevel(s.name); level >= 0 && s.depth() > level {
				s.popTo(level)
				s.held = true
				continue
			}
		}
		s.held = false
		s.push()
		if s.depth() == depth+1 {
			return s.refusal == nil
		}
	}
	return false
}

func topLevel(name []byte) int {
	switch string(name) {
	case rootElement:
		return 0
	case "task":
		return 1
	}
	return -1
}

func (s *scanner) push() {
	s.starts = append(s.starts, len(s.stack))
	s.stack = append(s.stack, s.name...)
	if s.elements++; s.elements > MaxElements {
		s.refuse("a rank has more than the limit of %d elements", MaxElements)
	}
	if s.depth() > MaxDepth {
		s.refuse("elements are nested deeper than the limit of %d", MaxDepth)
	}
}

func (s *scanner) popTo(depth int) {
	s.stack, s.starts = s.stack[:s.starts[depth]], s.starts[:depth]
}

// pop closes the innermost open element of that name, and any left open inside it.
func (s *scanner) pop(name []byte) {
	end := len(s.stack)
	for depth := s.depth() - 1; depth >= 0; depth-- {
		if bytes.Equal(s.stack[s.starts[depth]:end], name) {
			s.popTo(depth)
			return
		}
		end, s.damaged = s.starts[depth], true
	}
}

var (
	errShort     = errors.New("the buffer ends inside the tag")
	errMalformed = errors.New("not a tag")
)

// next scans one piece of markup. It reports whether that was a start tag, and whether the log goes on.
func (s *scanner) next() (opened, more bool) {
	for {
		if i := bytes.IndexByte(s.buffer[s.at:], '<'); i >= 0 {
			s.at += i
			break
		}
		if s.at = len(s.buffer); !s.fill() {
			return false, false
		}
	}
	switch rest := s.ahead(len("<![CDATA[")); {
	case len(rest) < 2:
		return false, false
	case rest[1] == '?':
		return false, s.skipPast(">")
	case rest[1] != '!':
	case bytes.HasPrefix(rest, []byte("<!--")):
		return false, s.skipPast("-->")
	case bytes.HasPrefix(rest, []byte("<![CDATA[")):
		return false, s.skipPast("]]>")
	default:
		return false, s.skipPast(">")
	}
	for {
		rest := s.buffer[s.at:]
		length, err := s.tag(rest)
		switch {
		case err == nil && rest[1] == '/':
			s.at += length
			s.selfClosed = false
			s.pop(s.name)
			return false, true
		case err == nil:
			s.at += length
			return true, true
		case errors.Is(err, errMalformed):
			s.at += max(length, 1)
			s.damaged = true
			return false, true
		case !s.fill():
			s.at = len(s.buffer)
			return false, false
		}
	}
}

const (
	isSpace = 1 << iota
	endsName
)

var class = [256]uint8{
	' ': isSpace | endsName, '\t': isSpace | endsName, '\n': isSpace | endsName, '\r': isSpace | endsName,
	'>': endsName, '/': endsName, '=': endsName, '<': endsName, '"': endsName, '\'': endsName, 0: endsName,
}

func skipSpace(b []byte, i int) int {
	for i < len(b) && class[b[i]]&isSpace != 0 {
		i++
	}
	return i
}

func skipName(b []byte, i int) int {
	for i < len(b) && class[b[i]]&endsName == 0 {
		i++
	}
	return i
}

// tag parses the tag at the start of b, and returns how far it got.
func (s *scanner) tag(b []byte) (int, error) {
	start := 1
	if b[1] == '/' {
		start = 2
	}
	i := skipName(b, start)
	s.name, s.attributes = b[start:i], s.attributes[:0]
	if i < len(b) && (i == start || i-start > maxName) {
		return i, errMalformed
	}
	for {
		switch i = skipSpace(b, i); {
		case i >= len(b), b[i] == '/' && i+1 >= len(b):
			return 0, errShort
		case b[i] == '>':
			s.selfClosed = false
			return i + 1, nil
		case b[i] == '/' && b[i+1] == '>':
			s.selfClosed = true
			return i + 2, nil
		}
		start = i
		i = skipName(b, i)
		name := b[start:i]
		if i = skipSpace(b, i); i < len(b) && (b[i] != '=' || len(name) == 0) {
			return i, errMalformed
		}
		if i = skipSpace(b, i+1); i >= len(b) {
			return 0, errShort
		}
		quote := b[i]
		if quote != '"' && quote != '\'' {
			return i, errMalformed
		}
		start = i + 1
		var err error
		if i, err = valueEnd(b, start, quote); err != nil {
			return i, err
		}
		if len(s.attributes) == MaxAttributes {
			s.refuse("an element has more than the limit of %d attributes", MaxAttributes)
			return i, errMalformed
		}
		s.attributes = append(s.attributes, attribute{name, b[start:i]})
		i++
	}
}

// valueEnd returns where the attribute value that starts at b[i] has its closing quote.
func valueEnd(b []byte, i int, quote byte) (int, error) {
	for ; ; i++ {
		for uint(i) < uint(len(b)) && b[i] != quote && b[i] != '<' {
			i++
		}
		switch {
		case i+1 >= len(b):
			return 0, errShort
		case b[i] == '<' && b[i-1] == '\n':
			return i, errMalformed // the line was cut short, and this is the next element
		// IPM does not escape a quote in a label, so one that more text follows ends nothing.
		case b[i] == quote && (class[b[i+1]]&isSpace != 0 || b[i+1] == '>' || b[i+1] == '/'):
			return i, nil
		}
	}
}

// content returns all that lies before the current element's end tag, markup
// or not. The tag's name and attributes are gone afterwards.
func (s *scanner) content() []byte {
	if s.selfClosed {
		return nil
	}
	name := s.stack[s.starts[s.depth()-1]:]
	for from := 0; ; {
		rest := s.buffer[s.at:]
		i := bytes.IndexByte(rest[from:], '<')
		if i < 0 {
			i = len(rest) - from
		}
		from += i
		if len(rest)-from < len(name)+len("</task>") && s.fill() {
			continue
		}
		switch tail := s.buffer[s.at+from:]; {
		case len(tail) == 0:
			s.at = len(s.buffer)
			return nil
		case closes(tail, name), closes(tail, []byte("task")), bytes.HasPrefix(tail, []byte("<task ")):
			// The end tag is left for child, which also notices if it is another's.
			s.at += from
			return bytes.TrimSpace(s.buffer[s.at-from : s.at])
		}
		from++
	}
}

func closes(b, name []byte) bool {
	end := 2 + len(name)
	return len(b) > end && b[1] == '/' && bytes.Equal(b[2:end], name) && class[b[end]]&endsName != 0
}

// skipContent passes over the current element without looking into it.
func (s *scanner) skipContent() {
	if !s.selfClosed && s.skipPast("</"+string(s.name)) {
		s.popTo(s.depth() - 1)
	}
}

// get returns the value of the current tag's attribute; nil if it has none of that name.
func (s *scanner) get(name string) []byte {
	for i := range s.attributes {
		if string(s.attributes[i].name) == name {
			return s.attributes[i].value
		}
	}
	return nil
}
