// Package safetext keeps text that came from a log or a program from being
// taken for anything else by a terminal or a spreadsheet.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns text as one line that cannot steer a terminal. Control
// characters, line breaks, overrides of the writing direction and bytes that
// are not UTF-8 are written as escapes, such as \x1b.
func Line(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steers) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || steers(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case steers(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func steers(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Cell returns text for a CSV cell. It is Line's, with an apostrophe before
// what a spreadsheet would run as a formula. Quoting is left to encoding/csv.
// It is not for numbers, whose minus sign it would take for a formula's.
func Cell(text string) string {
	text = Line(text)
	if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(text)); strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + text
	}
	return text
}
