// Package quantity reads the sizes, rates and times that users type. None is
// negative or not a number; "inf" is a size and a rate.
package quantity

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// split divides "2.5 GB" into its number and its unit.
func split(text string) (number float64, unit string, ok bool) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "inf") {
		return math.Inf(1), "", true
	}
	digits := strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsLetter(r) || r == '/' })
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	return number, text[len(digits):], err == nil && number >= 0
}

// prefix returns the factor of "", "k", "Ki", "M" and so on, in any letter case.
func prefix(name string) (float64, bool) {
	if name == "" {
		return 1, true
	}
	letter, binary := strings.CutSuffix(strings.ToLower(name), "i")
	power := strings.Index("kmgtp", letter) + 1
	base := 1000.0
	if binary {
		base = 1024
	}
	return math.Pow(base, float64(power)), len(letter) == 1 && power > 0
}

// Bytes reads a size such as "500MB", "2GiB" or "64k", in any letter case.
func Bytes(text string) (float64, bool) {
	number, unit, ok := split(text)
	factor, known := prefix(strings.TrimSuffix(strings.ToLower(unit), "b"))
	return number * factor, ok && known
}

// BytesPerSecond reads a rate such as "25GB/s" or "100Gb/s". A small b is a bit, as the makers of networks write it.
func BytesPerSecond(text string) (float64, bool) {
	number, unit, ok := split(text)
	if unit == "" {
		return number, ok
	}
	unit = strings.TrimSuffix(strings.TrimSuffix(unit, "/s"), "ps")
	for _, suffix := range []struct {
		name  string
		bytes float64
	}{{"B", 1}, {"bit", 0.125}, {"b", 0.125}} {
		if name, found := strings.CutSuffix(unit, suffix.name); found {
			factor, known := prefix(name)
			return number * factor * suffix.bytes, ok && known
		}
	}
	return 0, false
}

// Seconds reads a time such as "1.5us" or "1e-6s". Unlike time.ParseDuration it keeps parts of a nanosecond.
func Seconds(text string) (float64, bool) {
	number, unit, ok := split(text)
	factor, known := map[string]float64{"s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}[unit]
	return number * factor, ok && (known || number == 0 && unit == "")
}

// Factor reads a positive multiple such as "2x" or "0.5".
func Factor(text string) (float64, bool) {
	number, unit, ok := split(text)
	return number, ok && number > 0 && !math.IsInf(number, 0) && (unit == "" || strings.EqualFold(unit, "x"))
}

// Duration reads a finite time such as "1.4s", "5m", "1h30m" or "2d12h", in seconds. A bare number is one of seconds.
func Duration(text string) (float64, bool) {
	const day = 24 * 60 * 60
	if number, unit, ok := split(text); ok && (unit == "" || unit == "d") {
		if unit == "d" {
			number *= day
		}
		return number, !math.IsInf(number, 0)
	}
	text, days := strings.TrimSpace(text), 0.0
	if before, after, found := strings.Cut(text, "d"); found {
		whole, err := strconv.ParseUint(before, 10, 32)
		if err != nil {
			return 0, false
		}
		text, days = after, float64(whole)
	}
	duration, err := time.ParseDuration(text)
	return days*day + duration.Seconds(), err == nil && duration >= 0
}
