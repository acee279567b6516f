package html

import (
	"strings"

	tab "goipm/internal/tabular"
	"goipm/report/html/page"
)

// counters shows the event counts, what derives from them, and which region to tune first.
// What was not measured stands apart, since one reason often holds for most of it.
func (r report) counters() []page.Block {
	run, events := r.v.Computation(), r.v.Events()
	if run.Absent != "" {
		return tables(run)
	}
	var reasons, lacking []string
	things := map[string][]string{}
	absent := func(what string, cell tab.Cell) bool {
		reason := cell.Value().Reason
		if cell.IsAbsent() && things[reason] == nil {
			reasons = append(reasons, reason)
		}
		if cell.IsAbsent() {
			things[reason] = append(things[reason], what)
		}
		return cell.IsAbsent()
	}
	for _, column := range run.Titled() {
		if absent(column.Title, column.At(0)) {
			lacking = append(lacking, column.Key)
		}
	}
	counted := events.Where(func(row int) bool { return !absent(events.RowName(row), events.At(row, "total")) })

	blocks := []page.Block{show(run.Without(lacking...)), show(counted)}
	for _, reason := range reasons {
		blocks = append(blocks, page.NotMeasured{What: strings.Join(things[reason], ", "), Reason: reason})
	}
	blocks = append(blocks, show(r.v.Gains().Without(lacking...)))
	if paths := r.s.ShownRegions(); len(paths) > 1 && counted.Len > 0 {
		t := r.v.RegionEvents(paths...)
		summary := t.Title
		t.Title = ""
		blocks = append(blocks, folded(summary, t.Where(func(row int) bool { return counted.Find("event", t.RowName(row)) >= 0 })))
	}
	return append(blocks, sentences(r.v.CounterNotes(), "note"))
}
