package view

import (
	"fmt"

	causes "goipm/internal/analysis/cause"
	tab "goipm/internal/tabular"
)

// mostRoutines bounds RoutinesByRank.
const mostRoutines = 30

// RoutinesByRank has the main thread's time in each of the application's busiest routines, with a column for each rank.
func (v *View) RoutinesByRank() *tab.Table {
	ranks, routines := causes.ByRank(v.s)
	t := tab.Of("routines_by_rank", "By rank", pointers(routines[:min(len(routines), mostRoutines)]))
	t.Caption = "The main thread's CPU time outside MPI. A routine has its own time and that of the libraries that it called."
	if len(ranks) < len(v.s.Rows) {
		t.Caption += " These are the busiest ranks, and as many drawn by lot."
	}
	t.Label("name", "Routine", tab.Code, func(r *causes.Routine) tab.Cell { return tab.Text(r.Name) })
	for i, rank := range ranks {
		t.Add(fmt.Sprint("rank_", rank), fmt.Sprint("Rank ", rank), tab.Seconds, func(r *causes.Routine) tab.Cell { return tab.Float(r.Seconds[i]) })
	}
	return v.sampled(t.Table)
}
