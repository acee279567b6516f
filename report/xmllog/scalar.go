package xmllog

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"goipm/report/profile"
	"goipm/report/safetext"
)

// The methods here turn the text of the log into values. An attribute that is
// missing is zero. One that cannot be read is zero too, and marks the rank.

const (
	maxInterned       = 4096
	maxInternedLength = 256
)

func (d *Reader) fits(ok bool) bool {
	if !ok {
		d.unreadable++
	}
	return ok
}

func (d *Reader) int(text []byte) int64 {
	var n int64
	for i, c := range text {
		if c < '0' || c > '9' || i >= 18 {
			return d.unusualInt(text)
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

func (d *Reader) unusualInt(text []byte) int64 {
	if n, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64); err == nil {
		return n
	}
	// IPM writes sums of bytes as 1.2345e+06.
	if x := parseFloat(text); d.fits(math.Abs(x) < math.MaxInt64) {
		return int64(math.Round(x))
	}
	return 0
}

func (d *Reader) uint(text []byte) uint64 {
	if len(text) == 0 {
		return 0
	}
	digits, hexadecimal := bytes.CutPrefix(bytes.TrimSpace(text), []byte("0x"))
	base := 10
	if hexadecimal {
		base = 16
	}
	n, err := strconv.ParseUint(string(digits), base, 64)
	if !d.fits(err == nil) {
		return 0
	}
	return n
}

// float returns NaN for what is no number, and leaves it to profile.Rank.Repair.
func (d *Reader) float(text []byte) float64 {
	if len(text) == 0 {
		return 0
	}
	return parseFloat(text)
}

func parseFloat(text []byte) float64 {
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		// IPM prints in the application's locale, which may have a decimal comma.
		if x, err = strconv.ParseFloat(strings.Replace(string(bytes.TrimSpace(text)), ",", ".", 1), 64); err != nil {
			return math.NaN()
		}
	}
	// No clock is that fine, and a report that divided by such a time would overflow.
	if math.Abs(x) < 1e-24 {
		return 0
	}
	return x
}

// word returns the first of the numbers in text, and the rest.
func word(text []byte) (number float64, rest []byte) {
	text = text[skipSpace(text, 0):]
	number, end := plainFloat(text)
	if end > 0 && (end == len(text) || text[end] <= ' ') {
		return number, text[end:]
	}
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return parseFloat(text[:end]), text[end:]
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// plainFloat reads a number such as 1.25e-06 from the start of text, in
// one pass. end is 0 for any other form. The result is
// strconv's, since both operands of the one division are exact.
func plainFloat(text []byte) (number float64, end int) {
	const mostDigits = 15
	var digits int64
	i, scale := 0, 0
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		digits = digits*10 + int64(text[i]-'0')
	}
	whole := i
	if i < len(text) && text[i] == '.' {
		for i++; i < len(text) && text[i]-'0' <= 9; i++ {
			digits = digits*10 + int64(text[i]-'0')
		}
		scale = i - whole - 1
	}
	if whole == 0 || whole+scale > mostDigits {
		return 0, 0
	}
	if i+3 < len(text) && text[i] == 'e' && text[i+2]-'0' <= 9 && text[i+3]-'0' <= 9 {
		switch exponent := int(text[i+2]-'0')*10 + int(text[i+3]-'0'); text[i+1] {
		case '-':
			i, scale = i+4, scale+exponent
		case '+':
			i, scale = i+4, scale-exponent
		}
	}
	if scale < 0 || scale >= len(powersOfTen) {
		return 0, 0
	}
	return float64(digits) / powersOfTen[scale], i
}

func (d *Reader) intOf(name string) int     { return int(d.int(d.get(name))) }
func (d *Reader) int64Of(name string) int64 { return d.int(d.get(name)) }
func (d *Reader) flagOf(name string) bool   { return d.int(d.get(name)) != 0 }
func (d *Reader) textOf(name string) string { return d.string(d.get(name)) }

func (d *Reader) secondsOf(name string) profile.Seconds { return profile.Seconds(d.float(d.get(name))) }

// requiredSeconds is NaN if the attribute is missing.
func (d *Reader) requiredSeconds(name string) profile.Seconds {
	return profile.Seconds(parseFloat(d.get(name)))
}

func (d *Reader) timeOf(name string) time.Time {
	const year9000 = 2.2e11
	if x := d.float(d.get(name)); x > 0 && x < year9000 {
		return time.UnixMicro(int64(math.Round(x * 1e6)))
	}
	return time.Time{}
}

// string returns text with its references replaced. A large log
// repeats a few names millions of times, so each is kept once.
func (d *Reader) string(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	if known, ok := d.interned[string(text)]; ok {
		return known
	}
	raw := string(text)
	decoded := unescape(raw)
	if !utf8.ValidString(decoded) {
		// Escapes keep different names apart, and are how a job logs such bytes itself.
		decoded = safetext.Line(decoded)
		d.warn(`the log has names that are not UTF-8, shown with escapes such as \xf6; for Latin-1, read it with: iconv -f latin1 -t utf8 LOG | goipm parse -`)
	}
	d.take(len(decoded))
	if len(raw) <= maxInternedLength {
		if len(d.interned) >= maxInterned {
			clear(d.interned)
		}
		d.interned[raw] = decoded
	}
	return decoded
}

// unescape replaces XML's references and leaves every other ampersand, which
// is the user's own in a log of IPM.
func unescape(text string) string {
	if !strings.ContainsAny(text, "&\r<") {
		return text
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if inner, ok := strings.CutPrefix(text, "<![CDATA["); ok {
		return strings.TrimSuffix(inner, "]]>")
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "&")
		if out.WriteString(before); !found {
			return out.String()
		}
		name, _, ended := strings.Cut(after[:min(len(after), len("#x0010FFFF;"))], ";")
		if r := reference(name); ended && r > 0 {
			out.WriteRune(r)
			text = after[len(name)+1:]
		} else {
			out.WriteByte('&')
			text = after
		}
	}
}

func reference(name string) rune {
	switch name {
	case "amp":
		return '&'
	case "lt":
		return '<'
	case "gt":
		return '>'
	case "quot":
		return '"'
	case "apos":
		return '\''
	}
	digits, ok := strings.CutPrefix(name, "#")
	base := 10
	if rest, hexadecimal := strings.CutPrefix(digits, "x"); hexadecimal {
		digits, base = rest, 16
	}
	if n, err := strconv.ParseInt(digits, base, 32); ok && err == nil {
		return rune(n)
	}
	return 0
}
