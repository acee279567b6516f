package tabular

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"goipm/internal/number"
	"goipm/report/profile"
	"goipm/report/table"
)

// Unit says what a column holds, and so how people see it. Programs get every
// figure unscaled: in seconds, in bytes, or as a fraction.
type Unit uint8

// The units.
const (
	Words      Unit = iota + 1
	Code            // a name from the program: a function, a path
	ID              // a number that names something, such as a rank
	Count           // a whole number
	Number          // a ratio, or a figure whose title names its unit
	Seconds         // of any size
	Hours           // the title names the unit
	Bytes           // of any size
	Bandwidth       // bytes a second
	Percent         // a fraction
	Share           // a fraction of a whole, drawn as a bar too
	Efficiency      // a fraction, marked as good, fair or poor
)

type kind uint8

const (
	blank kind = iota
	absent
	float
	integer
	flag
	text
	ranks
	spread
	frames
)

// Cell is a value, or the reason why there is none. The zero Cell is blank: the
// column does not apply to the row.
type Cell struct {
	kind     kind
	estimate bool
	hidden   bool
	number   float64
	whole    int64  // an integer with all its digits
	text     string // or the reason
	ranks    profile.RankSet
	stat     *profile.Stat
	frames   []profile.Source

	Unit Unit // replaces the column's, in a table whose rows are different metrics

	// The rest is for people only.
	Shown  string // replaces the value's usual text
	Hint   string // shown on hover
	Tone   table.Tone
	Indent int
}

// NotMeasured returns the cell of a figure that is absent. The reason is in
// lower case, without a full stop, and names the remedy where there is one.
func NotMeasured(reason string) Cell { return Cell{kind: absent, text: reason} }

// Float returns a measured figure. What is no finite number, such as a mean of nothing, is blank.
func Float[T ~float64](x T) Cell {
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return Cell{}
	}
	return Cell{kind: float, number: float64(x)}
}

// Int returns a whole number.
func Int[T ~int | ~int64](n T) Cell { return Cell{kind: integer, number: float64(n), whole: int64(n)} }

// Ratio returns part/whole. It is blank if whole is 0.
func Ratio[P, W ~int | ~int64 | ~float64](part P, whole W) Cell {
	return Float(float64(part) / float64(whole))
}

// Value returns a figure that may be an estimate, or absent.
func Value(v profile.Value) Cell {
	if !v.Known {
		return NotMeasured(v.Reason)
	}
	return Float(v.Number).Estimated(v.Estimate)
}

// Text returns words or a name. It is blank for "".
func Text(words string) Cell {
	if words == "" {
		return Cell{}
	}
	return Cell{kind: text, text: words}
}

// Flag returns yes or no: true or false in JSON, 1 or 0 in CSV.
func Flag(set bool) Cell {
	if set {
		return Cell{kind: flag, number: 1, whole: 1}
	}
	return Cell{kind: flag}
}

// Ranks returns a set of ranks: pairs of first and last rank in JSON, words in CSV.
func Ranks(set profile.RankSet) Cell { return Cell{kind: ranks, ranks: set} }

// Spread returns a quantity over ranks. Its figure is their total; programs also get
// the mean and the extremes, with their ranks. It is blank if no rank has the quantity.
func Spread(stat profile.Stat) Cell {
	if stat.N == 0 {
		return Cell{}
	}
	return Cell{kind: spread, number: stat.Sum, stat: &stat}
}

// Frames returns a call path, innermost first: a list of objects with "function", "file" and "line"
// in JSON, and elsewhere words, as in "main app.c:9 -> solve app.c:42".
func Frames(path []profile.Source) Cell { return Cell{kind: frames, frames: path} }

// Or returns the cell or, if it is blank, that it was not measured.
func (c Cell) Or(reason string) Cell {
	if c.IsBlank() {
		return NotMeasured(reason)
	}
	return c
}

// If returns the cell where the column applies to the row, and else a blank.
func (c Cell) If(applies bool) Cell {
	if applies {
		return c
	}
	return Cell{}
}

// Unless returns the cell if reason is "", and else that it was not measured.
func (c Cell) Unless(reason string) Cell {
	if reason == "" {
		return c
	}
	return NotMeasured(reason)
}

// Estimated marks a figure as an estimate, if it is one.
func (c Cell) Estimated(estimate bool) Cell {
	c.estimate = estimate && c.IsNumber()
	return c
}

// In gives the cell a unit of its own.
func (c Cell) In(unit Unit) Cell {
	c.Unit = unit
	return c
}

// Showing gives the cell other words for people. Programs still get its value.
func (c Cell) Showing(words string) Cell {
	c.Shown = words
	return c
}

// ForPrograms makes the cell blank for people, as suits a 0 in most rows of a column.
func (c Cell) ForPrograms() Cell {
	c.hidden = true
	return c
}

// Hinting gives the cell words that appear on hover.
func (c Cell) Hinting(words string) Cell {
	c.Hint = words
	return c
}

// IsBlank reports whether the cell has neither a value nor a reason.
func (c Cell) IsBlank() bool { return c.kind == blank }

// IsAbsent reports whether the cell's figure was not measured.
func (c Cell) IsAbsent() bool { return c.kind == absent }

// IsNumber reports whether the cell has a figure.
func (c Cell) IsNumber() bool {
	return c.kind == float || c.kind == integer || c.kind == flag || c.kind == spread
}

// IsSet reports whether the cell is a Flag that says yes.
func (c Cell) IsSet() bool { return c.kind == flag && c.whole == 1 }

// Value returns the cell's figure. It is not Known for words and for a blank.
func (c Cell) Value() profile.Value {
	if c.kind == absent {
		return profile.NotMeasured(c.text)
	}
	return profile.Value{Number: c.number, Known: c.IsNumber(), Estimate: c.estimate}
}

// Stat returns the quantity of a Spread. It is of no ranks for any other cell.
func (c Cell) Stat() profile.Stat {
	if c.kind != spread {
		return profile.Stat{}
	}
	return *c.stat
}

// Ranks returns the cell's set of ranks; none for any other cell.
func (c Cell) Ranks() profile.RankSet { return c.ranks }

// String returns the value as CSV has it, unescaped. It is "" if there is none.
func (c Cell) String() string {
	switch c.kind {
	case float, spread:
		return number.Plain(c.number, number.ExactDigits)
	case integer, flag:
		return strconv.FormatInt(c.whole, 10)
	case text:
		return c.text
	case frames:
		words := make([]string, len(c.frames))
		for i, source := range c.frames {
			words[len(words)-1-i] = profile.Place{Source: source}.String()
		}
		return strings.Join(words, " -> ")
	case ranks:
		if len(c.ranks) > 0 {
			return c.ranks.Phrase() // a spreadsheet would take "1-3" for a date
		}
	}
	return ""
}

// Show returns the cell as people read it. The result's Exact has all its digits.
func (c Cell) Show() table.Cell {
	var shown table.Cell
	if c.hidden {
		return shown
	}
	switch c.kind {
	case absent:
		shown = table.NotMeasured(c.text)
	case float, integer, spread:
		shown = table.Value(c.Value(), c.Unit.show)
		if c.Unit == Efficiency {
			shown.Tone = table.Rate(c.Value())
		}
	case flag:
		shown = table.Text([]string{"no", "yes"}[c.whole])
	case text, frames:
		shown = table.Cell{Text: c.String(), Code: c.Unit == Code && c.Shown == ""}
	case ranks:
		shown = table.Text(c.ranks.String())
	}
	shown.Text, shown.Hint = cmp.Or(c.Shown, shown.Text), cmp.Or(c.Hint, shown.Hint)
	shown.Tone, shown.Indent = cmp.Or(c.Tone, shown.Tone), c.Indent
	return shown
}

func (u Unit) show(x float64) table.Cell {
	switch u {
	case ID:
		return table.ID(int(x))
	case Count:
		return table.Whole(x)
	case Seconds:
		return table.Seconds(x)
	case Hours:
		return table.Hours(x)
	case Bytes:
		return table.Bytes(x)
	case Bandwidth:
		return table.Bandwidth(x)
	case Percent, Efficiency:
		return table.Percent(x)
	case Share:
		return table.Share(x, 1)
	}
	return table.Number(x)
}
