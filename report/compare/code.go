package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"goipm/internal/analysis/growth"
	"goipm/internal/number"
	"goipm/report/profile"
)

// codeRows compares the routines and the call paths.
func (c *Comparison) codeRows() []Row {
	runs := slices.Concat(c.A, c.B)
	var rows []Row
	if c.absent(Routine) == "" {
		rows = c.rowsOf(Routine, each(runs, func(run *Run) map[growth.Caller]growth.Amount { return run.code.Routines }))
	}
	if c.absent(Path) == "" {
		rows = append(rows, c.rowsOf(Path, growth.Callers(each(runs, func(run *Run) *growth.Run { return run.code })...))...)
	}
	return rows
}

// rowsOf takes the amounts of each run of A, and then of B.
func (c *Comparison) rowsOf(kind Kind, amounts []map[growth.Caller]growth.Amount) []Row {
	side := func(runs []*Run, amounts []map[growth.Caller]growth.Amount, k growth.Caller) (values []profile.Value, mean growth.Amount) {
		for i, run := range runs {
			own := amounts[i][k].Times(1 / run.present)
			time := profile.Measured(own.Seconds)
			time.Estimate = kind == Path && run.times[key{kind: Function, call: k.Call}].Estimate
			values, mean = append(values, time), mean.Plus(own.Times(1/float64(len(runs))))
		}
		return values, mean
	}
	var rows []Row
	seen := map[growth.Caller]bool{}
	for _, ofRun := range amounts {
		for k := range ofRun {
			if seen[k] {
				continue
			}
			seen[k] = true
			valuesA, a := side(c.A, amounts, k)
			valuesB, b := side(c.B, amounts[len(c.A):], k)
			row := c.test(valuesA, valuesB)
			row.Kind, row.Name, row.Call, row.CountA, row.CountB = kind, k.Names, k.Call, a.Count, b.Count
			if p := growth.P(a, b); kind == Routine && row.Certainty != Same && p > growth.Chance {
				row.Certainty, row.P = Noise, max(p, row.P)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// whereChanged names the routine and the call path that moved most in the way that the runtime did; "" if none explains a tenth of it.
func (c *Comparison) whereChanged() string {
	whole := c.Rows[0].Difference()
	var places []string
	for _, kind := range []Kind{Routine, Path} {
		i := slices.IndexFunc(c.Rows, func(row Row) bool { return row.Kind == kind && row.Certainty != Noise && row.Difference()/whole >= 0.1 })
		if i >= 0 {
			row := &c.Rows[i]
			places = append(places, fmt.Sprintf("%s %s in %s", number.Seconds(math.Abs(row.Difference())),
				map[bool]string{true: "more", false: "less"}[whole > 0], growth.Caller{Names: row.Name, Call: row.Call}))
		}
	}
	if len(places) == 0 || math.Abs(c.Rows[0].Change()) < leastExplained {
		return ""
	}
	return " The average rank spent " + strings.Join(places, ", and ") + "."
}

// leastExplained is the least change of the runtime whose place is named.
const leastExplained = 0.02
