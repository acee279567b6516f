// Package table holds cells and tables as people read them: in a terminal and,
// through package page, in HTML. It computes nothing. A report's tables are
// built with goipm/internal/tabular, which lays them out as these.
package table

import (
	"math"
	"strconv"
	"strings"

	"goipm/internal/number"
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
	Unit    string // of Number, for Exact: "s", "B", or "%" for a fraction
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
func NotMeasured(reason string) Cell {
	return Cell{Text: number.NotMeasured, Absent: true, Hint: reason}
}

// numeric returns the cell of x, whose exact value is in the given unit.
func numeric(x float64, text, unit string) Cell {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Cell{}
	}
	return Cell{Text: text, Number: x, Numeric: true, Unit: unit}
}

// Exact returns a figure with all its digits, such as "1,572,864 B", or "" if Text already has them.
func (c Cell) Exact() string {
	exact := number.Exact(c.Number)
	switch {
	case !c.Numeric || strings.TrimPrefix(c.Text, "~") == number.Plain(c.Number, number.ExactDigits):
		return ""
	case c.Unit == "%":
		exact = number.Exact(100*c.Number) + "%"
	case c.Unit != "":
		exact += " " + c.Unit
	}
	if exact == strings.TrimPrefix(c.Text, "~") {
		return ""
	}
	return exact
}

// Count returns a whole number with its thousands apart: "12,345".
func Count[T ~int | ~int64](n T) Cell { return numeric(float64(n), number.Count(n), "") }

// Whole returns x rounded to a whole number, as Count would write it.
func Whole(x float64) Cell { return numeric(x, number.Whole(x), "") }

// ID returns a number that names something, such as a rank.
func ID(n int) Cell { return numeric(float64(n), strconv.Itoa(n), "") }

// Number returns a figure with at least three significant digits: "0.123", "12,345".
func Number(x float64) Cell { return numeric(x, number.Short(x), "") }

// Seconds returns a time in the unit that suits it: "1.25 ms".
func Seconds[T ~float64](seconds T) Cell {
	return numeric(float64(seconds), number.Seconds(seconds), "s")
}

// Hours returns a number of hours, for a column whose title names the unit.
func Hours(hours float64) Cell { return numeric(hours, number.Hours(hours), "h") }

// Bytes returns a size in binary units: "1.50 MiB". profile.Unknown reads "not measured".
func Bytes[T ~int64 | ~float64](bytes T) Cell {
	if bytes < 0 {
		return NotMeasured("the log has no sizes for these calls")
	}
	return numeric(float64(bytes), number.Bytes(bytes), "B")
}

// Bandwidth returns bytes per second in binary units: "1.50 GiB/s".
func Bandwidth(rate float64) Cell {
	if rate < 0 {
		return Bytes(rate)
	}
	return numeric(rate, number.Bandwidth(rate), "B/s")
}

// Percent returns a fraction as a percentage: "12.5%".
func Percent(fraction float64) Cell { return numeric(fraction, number.Percent(fraction), "%") }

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
func Plural[T ~int | ~int64](n T, thing string) string { return number.Plural(n, thing) }
