package profile

import (
	"fmt"

	"goipm/internal/number"
)

// Value is a figure, or the reason why there is none. The zero Value is not measured.
type Value struct {
	Number   float64
	Known    bool
	Estimate bool
	Reason   string // why it is not known
	// Least and Most are the range of an estimate that has one, and otherwise both 0.
	Least, Most float64
}

// Measured returns a known value.
func Measured(x float64) Value { return Value{Number: x, Known: true} }

// Estimated returns a value that reports must label as an estimate.
func Estimated(x float64) Value { return Value{Number: x, Known: true, Estimate: true} }

// Between returns the value with a range, which is widened to hold it. The ends may come in either order.
func (v Value) Between(a, b float64) Value {
	if least, most := min(a, b, v.Number), max(a, b, v.Number); v.Known && least < most {
		v.Least, v.Most = least, most
	}
	return v
}

// Range returns the least and the most that the figure can be. Both are Number if it has no range.
func (v Value) Range() (least, most float64) {
	if v.Least < v.Most {
		return v.Least, v.Most
	}
	return v.Number, v.Number
}

// NotMeasured returns the absence of a value.
func NotMeasured(reason string) Value { return Value{Reason: reason} }

// Text formats the number with a verb such as "%.2f", or says "not measured".
func (v Value) Text(verb string) string {
	if !v.Known {
		return number.NotMeasured
	}
	return fmt.Sprintf(verb, v.Number)
}
