package scaling

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/internal/analysis/growth"
	"goipm/internal/number"
	"goipm/internal/tabular"
)

const (
	leastGrowth = 0.02 // of the larger run's core time
	mostGrown   = 10   // rows of a series
)

// grown is a routine or a call path that took more core time in a series' largest run than ideal scaling allows.
type grown struct {
	growth.Caller
	from, to     *Point
	ideal, taken float64 // seconds, summed over the cores
}

func (g grown) share() float64 {
	return (g.taken - g.ideal) / g.to.Totals.Runtime.Number / float64(g.to.Totals.Cores)
}

// grew compares the smallest and the largest of a series' sound runs. What grew most comes first.
func (s *Study) grew(ser series) []grown {
	sizes := ser.sound().fastest()
	sizes = slices.DeleteFunc(sizes, func(p *Point) bool { return p.code == nil || p.Incomplete })
	if len(sizes) < 2 {
		return nil
	}
	from, to := sizes[0], sizes[len(sizes)-1]
	problem := 1.0
	if s.Weak {
		problem = float64(to.Totals.Cores) / float64(from.Totals.Cores)
	}
	var all []grown
	add := func(before, after map[growth.Caller]growth.Amount) {
		for name, taken := range after {
			ideal := before[name].Times(problem)
			if g := (grown{name, from, to, ideal.Seconds, taken.Seconds}); g.share() >= leastGrowth && growth.P(ideal, taken) <= growth.Chance {
				all = append(all, g)
			}
		}
	}
	if from.code.NoRoutines+to.code.NoRoutines == "" {
		add(from.code.Routines, to.code.Routines)
	}
	if from.code.NoPaths+to.code.NoPaths == "" {
		callers := growth.Callers(to.code, from.code)
		add(callers[1], callers[0])
	}
	slices.SortFunc(all, func(a, b grown) int {
		return cmp.Or(cmp.Compare(b.share(), a.share()), cmp.Compare(a.String(), b.String()))
	})
	return all[:min(len(all), mostGrown)]
}

func (s *Study) grewTable() *tabular.Table {
	var rows []grown
	for _, ser := range s.series() {
		rows = append(rows, s.grew(ser)...)
	}
	t := tabular.Of("grew", "Routines and call paths that grew, in seconds summed over the cores", rows)
	t.Fixed = true
	t.Label("", "Where", tabular.Code, func(g grown) tabular.Cell { return tabular.Text(g.String()) })
	t.Label("name", "", tabular.Code, func(g grown) tabular.Cell { return tabular.Text(g.Names) })
	t.Label("call", "", tabular.Code, func(g grown) tabular.Cell { return tabular.Text(g.Call) })
	t.Label("source", "", tabular.Code, func(g grown) tabular.Cell { return tabular.Text(g.to.Source) })
	t.Add("", s.unitTitle(), tabular.Words, func(g grown) tabular.Cell {
		return tabular.Text(fmt.Sprintf("%s to %s", number.Count(g.from.Totals.Cores), s.label(g.to)))
	})
	t.Add("ideal", "Ideal", tabular.Seconds, func(g grown) tabular.Cell { return tabular.Float(g.ideal) })
	t.Add("seconds", "Taken", tabular.Seconds, func(g grown) tabular.Cell { return tabular.Float(g.taken) })
	t.Add("share", "Growth, of the core time", tabular.Percent, func(g grown) tabular.Cell { return tabular.Float(g.share()) })
	return t.Table
}
