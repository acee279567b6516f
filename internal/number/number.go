// Package number writes numbers, for every format and for the sentences of the
// analyses. What it writes for people never has an exponent.
package number

import (
	"math"
	"strconv"
)

// NotMeasured stands in every report for a figure that is absent.
const NotMeasured = "not measured"

// Count writes a whole number with its thousands apart: "12,345".
func Count[T ~int | ~int64](n T) string { return grouped(strconv.FormatInt(int64(n), 10)) }

// Whole writes x rounded to a whole number, as Count would.
func Whole(x float64) string { return fixed(x, 0) }

// Plural counts things in words: "1 rank", "1,024 ranks".
func Plural[T ~int | ~int64](n T, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Count(n) + " " + thing + "s"
}

// Short writes at least three significant digits: "0.123", "12,345".
func Short(x float64) string {
	const smallest = 1e-9
	switch size := math.Abs(x); {
	case size == 0:
		return "0"
	case x > 0 && size < smallest:
		return "<0.000000001"
	case size < smallest:
		return ">-0.000000001"
	}
	return fixed(x, decimals(x, 3))
}

// decimals returns how many places after the point give x that many significant digits.
func decimals(x float64, digits int) int {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	// Rounding comes first, since it may carry: 9.996 is 10.0.
	text := strconv.FormatFloat(math.Abs(x), 'e', digits-1, 64)
	exponent, _ := strconv.Atoi(text[len("0.e")+digits-1:])
	return max(digits-1-exponent, 0)
}

// Seconds writes a time in the unit that suits it: "1.25 ms".
func Seconds[T ~float64](seconds T) string {
	x := float64(seconds)
	for _, unit := range []struct {
		size float64
		name string
	}{{1e-9, "ns"}, {1e-6, "µs"}, {1e-3, "ms"}} {
		if x != 0 && math.Abs(x) < 999.5*unit.size {
			return Short(x/unit.size) + " " + unit.name
		}
	}
	return Short(x) + " s"
}

// Hours writes a number of hours, without the unit. Less than 3.6 s is "<0.001".
func Hours(hours float64) string {
	if hours > 0 && hours < 0.001 {
		return "<0.001"
	}
	return Short(hours)
}

// Bytes writes a size in binary units: "1.50 MiB".
func Bytes[T ~int | ~int64 | ~float64](bytes T) string {
	scaled, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for math.Abs(scaled) >= 1024 && len(units) > 1 {
		scaled, units = scaled/1024, units[1:]
	}
	if scaled == math.Trunc(scaled) {
		return strconv.FormatFloat(scaled, 'f', 0, 64) + " " + units[0]
	}
	return Short(scaled) + " " + units[0]
}

// Bandwidth writes bytes per second in binary units: "1.50 GiB/s".
func Bandwidth(rate float64) string { return Bytes(rate) + "/s" }

// DecimalBandwidth writes bytes per second as the makers of networks do: "25.0 GB/s".
func DecimalBandwidth(rate float64) string {
	units := []string{"B/s", "kB/s", "MB/s", "GB/s", "TB/s"}
	for rate >= 999.5 && len(units) > 1 {
		rate, units = rate/1000, units[1:]
	}
	return Short(rate) + " " + units[0]
}

// Percent writes a fraction as a percentage for a table: "12.5%".
func Percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0005 {
		return "<0.1%"
	}
	return fixed(100*fraction, 1) + "%"
}

// WholePercent writes a fraction as a percentage for a sentence: "13%".
func WholePercent(fraction float64) string { return fixed(100*fraction, 0) + "%" }

// The significant digits of an exact figure: more than any clock resolves, and
// few enough to hide the rounding of sums. CSV of a row for each thing has one less.
const (
	ExactDigits = 10
	RowDigits   = 9
)

// Exact writes every digit that means something, for people: "1,572,864", "0.0000403".
func Exact(x float64) string {
	if x != math.Trunc(x) {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', ExactDigits, 64), 64)
	}
	return fixed(x, -1)
}

// Plain writes x for a program or a spreadsheet: "1572864", "4.03e-05". A whole number keeps all its digits.
func Plain(x float64, digits int) string {
	const wholeBelow = 1 << 63
	if x == math.Trunc(x) && math.Abs(x) < wholeBelow {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', digits, 64)
}

func fixed(x float64, places int) string { return grouped(strconv.FormatFloat(x, 'f', places, 64)) }

// grouped puts commas between the thousands of a decimal number.
func grouped(number string) string {
	isDigit := func(i int) bool { return i >= 0 && i < len(number) && '0' <= number[i] && number[i] <= '9' }
	end := 1
	for isDigit(end) {
		end++
	}
	for i := end - 3; isDigit(i - 1); i -= 3 {
		number = number[:i] + "," + number[i:]
	}
	return number
}
