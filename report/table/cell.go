// Package table holds tables of figures that print as text, as CSV and, through
// package page, as HTML. It formats numbers for people and computes nothing.
package table

import (
	"fmt"
	"math"
	"strconv"

	"goipm/report/profile"
)

// Cell is one entry of a table. The zero Cell is empty.
type Cell struct {
	Text    string
	Number  float64 // what a numeric cell sorts by, and what CSV holds
	Numeric bool
	Absent  bool   // not measured; Hint has the reason
	Code    bool   // a name from the program, set in a fixed-width font
	Hint    string // shown on hover
	HasBar  bool   // Number is a fraction, and a page draws it as a bar too
	Tone    Tone
	Indent  int
}

// Tone says whether a figure is good news. Colour never carries it alone.
type Tone string

// The tones.
const (
	Neutral Tone = ""
	Good    Tone = "good"
	Fair    Tone = "fair"
	Poor    Tone = "poor"
)

// Rate gives an efficiency its tone. POP takes 0.8 as the line below which a metric deserves work.
func Rate(efficiency profile.Value) Tone {
	switch {
	case !efficiency.Known:
		return Neutral
	case efficiency.Number >= 0.8:
		return Good
	case efficiency.Number >= 0.6:
		return Fair
	}
	return Poor
}

// Text returns a cell of words.
func Text(text string) Cell { return Cell{Text: text} }

// Code returns a cell with a function, a path or another name from the program.
func Code(text string) Cell { return Cell{Text: text, Code: true} }

// NotMeasured returns the cell of a figure that is absent.
func NotMeasured(reason string) Cell { return Cell{Text: "not measured", Absent: true, Hint: reason} }

func numeric(number float64, text string) Cell {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return Cell{}
	}
	return Cell{Text: text, Number: number, Numeric: true}
}

// Count returns a whole number with its thousands apart: "12,345".
func Count[T ~int | ~int64](n T) Cell {
	return numeric(float64(n), grouped(strconv.FormatInt(int64(n), 10)))
}

// Whole returns x rounded to a whole number, as Count would write it.
func Whole(x float64) Cell { return numeric(x, grouped(strconv.FormatFloat(x, 'f', 0, 64))) }

// ID returns a number that names something, such as a rank.
func ID(n int) Cell { return numeric(float64(n), strconv.Itoa(n)) }

// Number returns a figure with at least three significant digits: "0.123", "12,345".
func Number(x float64) Cell { return numeric(x, significant(x)) }

// Seconds returns a time in the unit that suits it: "1.25 ms".
func Seconds[T ~float64](seconds T) Cell {
	x := float64(seconds)
	for _, unit := range []struct {
		size float64
		name string
	}{{1e-9, "ns"}, {1e-6, "µs"}, {1e-3, "ms"}} {
		if x != 0 && math.Abs(x) < 999.5*unit.size {
			return numeric(x, significant(x/unit.size)+" "+unit.name)
		}
	}
	return numeric(x, significant(x)+" s")
}

// Bytes returns a size in binary units: "1.50 MiB". profile.Unknown reads "not measured".
func Bytes[T ~int64 | ~float64](bytes T) Cell {
	x := float64(bytes)
	if x < 0 {
		return NotMeasured("the log has no sizes for these calls")
	}
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	scaled := x
	for scaled >= 1024 && len(units) > 1 {
		scaled, units = scaled/1024, units[1:]
	}
	if scaled == math.Trunc(scaled) {
		return numeric(x, fmt.Sprintf("%.0f %s", scaled, units[0]))
	}
	return numeric(x, significant(scaled)+" "+units[0])
}

// Percent returns a fraction as a percentage: "12.5%".
func Percent(fraction float64) Cell {
	if fraction > 0 && fraction < 0.0005 {
		return numeric(fraction, "<0.1%")
	}
	return numeric(fraction, grouped(fmt.Sprintf("%.1f", 100*fraction))+"%")
}

// Share returns part as a percentage of whole, with a bar. It is empty if whole is 0.
func Share[T ~int | ~int64 | ~float64](part, whole T) Cell {
	cell := Percent(float64(part) / float64(whole))
	cell.HasBar = cell.Numeric
	return cell
}

// Value formats v with a function such as Percent. An estimate starts with "~".
func Value(v profile.Value, format func(float64) Cell) Cell {
	if !v.Known {
		return NotMeasured(v.Reason)
	}
	cell := format(v.Number)
	if v.Estimate {
		cell.Text, cell.Hint = "~"+cell.Text, "an estimate"
	}
	return cell
}

// Efficiency returns v as a percentage with its tone.
func Efficiency(v profile.Value) Cell {
	cell := Value(v, Percent)
	cell.Tone = Rate(v)
	return cell
}

// Plural counts things in words: "1 rank", "1,024 ranks".
func Plural[T ~int | ~int64](n T, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Count(n).Text + " " + thing + "s"
}

func significant(x float64) string {
	switch size := math.Abs(x); {
	case size == 0:
		return "0"
	case size >= 99.95:
		return grouped(strconv.FormatFloat(x, 'f', 0, 64))
	default:
		return fmt.Sprintf("%#.3g", x)
	}
}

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
