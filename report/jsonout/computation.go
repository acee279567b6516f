package jsonout

import (
	"math"
	"slices"
	"strings"

	tab "goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/profile"
)

// figure is a value that says what it is worth.
func figure(cell tab.Cell) tab.Object {
	value := cell.Value()
	return tab.Object{{Key: "value", Value: cell}, {Key: "estimated", Value: value.Estimate}, {Key: "not_measured", Value: tab.Text(value.Reason)}}
}

// whole rounds a count that was scaled.
func whole(cell tab.Cell) tab.Cell {
	value := cell.Value()
	value.Number = math.Round(value.Number)
	return tab.Value(value)
}

// totals has the count of each event.
func totals(events *tab.Table) tab.Object {
	object := tab.Object{}
	for row := range events.Len {
		object = append(object, tab.Member{Key: events.RowName(row), Value: whole(events.At(row, "total"))})
	}
	return object
}

func (d *document) counters() {
	events, run := d.v.Events(), d.v.Computation()
	d.Explain("counters", events)
	d.Set("counters", totals(events))
	d.Set("gflops", run.At(0, "gflops"))
	if d.absent("computation", run) {
		return
	}
	derived := d.v.Figures(profile.WholeRun).Keys()
	// computed has the counts, and what derives from them, for a row of a table that has both.
	computed := func(counts, t *tab.Table, row int) tab.Object {
		var byEvent, figures, rest tab.Object
		for i := range counts.Len {
			marks := slices.DeleteFunc(strings.Split(counts.At(i, "marks").String(), view.MarkSeparator), func(mark string) bool { return mark == "" })
			byEvent = append(byEvent, tab.Member{Key: counts.RowName(i), Value: map[string]any{
				"total": figure(counts.At(i, "total")), "useful": figure(whole(counts.At(i, "useful"))), "marks": marks,
			}})
		}
		for _, column := range t.Keyed() {
			if member := (tab.Member{Key: column.Key, Value: figure(column.At(row))}); slices.Contains(derived, column.Key) {
				figures = append(figures, member)
			} else {
				rest = append(rest, member)
			}
		}
		return rest.With("events", byEvent).With("figures", figures)
	}
	gains, regions := d.v.Gains(), []tab.Object{}
	for row, path := range d.v.GainPaths() {
		regions = append(regions, withPath(computed(d.v.RegionEvents(path), gains, row), path))
	}
	d.Set("computation", computed(events, run, 0).With("regions", regions).With("notes", column(d.v.CounterNotes(), "note")))
}

func (d *document) samples() {
	if d.absent("samples", d.v.Sampling(profile.WholeRun)) {
		return
	}
	sampled := func(path string) tab.Object {
		functions := d.v.Functions(path)
		return d.Row("samples", d.v.Sampling(path), 0).With("functions", d.Rows("samples.functions", functions.Pick(functions.First(view.MostFunctions))))
	}
	regions := []tab.Object{}
	for _, path := range d.r.Summary.ShownRegions() {
		regions = append(regions, withPath(sampled(path), path))
	}
	d.Set("samples", sampled(profile.WholeRun).With("regions", regions).With("notes", column(d.v.SampleNotes(), "note")))
}
