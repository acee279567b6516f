package xmllog

import (
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"goipm/report/profile"
)

// maxWrittenText keeps an element with several escaped texts within MaxElement.
const maxWrittenText = 128 << 10

// A writer appends elements in IPM's spacing, which its Perl script depends on.
type writer struct{ out []byte }

func (w *writer) raw(text string) *writer {
	w.out = append(w.out, text...)
	return w
}

func (w *writer) open(name string) *writer { return w.raw("<").raw(name) }

// children ends a start tag whose children follow on lines of their own.
func (w *writer) children() { w.raw(" >\n") }

// empty ends an element that has no content.
func (w *writer) empty() { w.raw(" />\n") }

func (w *writer) close(name string) { w.raw("</").raw(name).raw(">\n") }

// content ends an element that holds text.
func (w *writer) content(name, text string) { w.raw(" >").escaped(text, false).close(name) }

func (w *writer) attribute(name string) *writer { return w.raw(" ").raw(name).raw(`="`) }

func (w *writer) text(name, value string) *writer {
	return w.attribute(name).escaped(value, false).raw(`"`)
}

func (w *writer) int(name string, value int64) *writer {
	return w.attribute(name).integer(value).raw(`"`)
}

func (w *writer) float(name string, value float64) *writer {
	return w.attribute(name).number(value).raw(`"`)
}

func (w *writer) seconds(name string, value profile.Seconds) *writer {
	return w.float(name, float64(value))
}

func (w *writer) address(name string, value uint64) *writer {
	w.attribute(name).raw("0x")
	w.out = strconv.AppendUint(w.out, value, 16)
	return w.raw(`"`)
}

func (w *writer) stamp(name string, t time.Time) *writer {
	w.attribute(name)
	w.out = fmt.Appendf(w.out, `%d.%06d"`, unix(t), t.Nanosecond()/1000)
	return w
}

// The attributes of goipm's own are left out where they are zero.

func (w *writer) optionalText(name, value string) *writer {
	if value == "" {
		return w
	}
	return w.text(name, value)
}

func (w *writer) optionalInt(name string, value int64) *writer {
	if value == 0 {
		return w
	}
	return w.int(name, value)
}

func (w *writer) optionalSeconds(name string, value profile.Seconds) *writer {
	if value == 0 {
		return w
	}
	return w.seconds(name, value)
}

func (w *writer) flag(name string, set bool) *writer {
	if !set {
		return w
	}
	return w.int(name, 1)
}

func (w *writer) integer(value int64) *writer {
	w.out = strconv.AppendInt(w.out, value, 10)
	return w
}

func (w *writer) number(value float64) *writer {
	w.out = strconv.AppendFloat(w.out, value, 'g', 10, 64)
	return w
}

// escaped appends text so that it stays on its line and inside its quotes.
// What XML cannot hold at all is spelled \xNN.
func (w *writer) escaped(text string, spaces bool) *writer {
	for i := 0; i < len(text); {
		if i >= maxWrittenText {
			return w.raw("...")
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == '&':
			w.raw("&amp;")
		case r == '<':
			w.raw("&lt;")
		case r == '>':
			w.raw("&gt;")
		case r == '"':
			w.raw("&quot;")
		case r == '\t', r == '\n', r == '\r', r == ' ' && spaces, r >= 0x7f && r <= 0xa0, r == 0x2028:
			w.raw("&#").integer(int64(r)).raw(";")
		case r < ' ', r == utf8.RuneError && size == 1, r == 0xfffe, r == 0xffff:
			for _, b := range []byte(text[i : i+size]) {
				w.out = fmt.Appendf(w.out, `\x%02x`, b)
			}
		default:
			w.raw(text[i : i+size])
		}
		i += size
	}
	return w
}

func unix(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
