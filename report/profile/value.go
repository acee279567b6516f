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
}

// Measured returns a known value.
func Measured(x float64) Value { return Value{Number: x, Known: true} }

// Estimated returns a value that reports must label as an estimate.
func Estimated(x float64) Value { return Value{Number: x, Known: true, Estimate: true} }

// NotMeasured returns the absence of a value.
func NotMeasured(reason string) Value { return Value{Reason: reason} }

// Text formats the number with a verb such as "%.2f", or says "not measured".
func (v Value) Text(verb string) string {
	if !v.Known {
		return number.NotMeasured
	}
	return fmt.Sprintf(verb, v.Number)
}
