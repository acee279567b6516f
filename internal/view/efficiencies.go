package view

import (
	"slices"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/pop"
	"goipm/report/profile"
)

func efficiencyTables(v *View) []*tab.Table {
	return []*tab.Table{v.Efficiencies(), v.GPUEfficiencies(), v.Estimate()}
}

// AboutPOP is for a reader who has never heard of POP. A page says it once.
const AboutPOP = "POP, the European centre for Performance Optimisation and Productivity, defined these metrics: they divide the time that the job's cores lost by its cause."

// Efficiencies has a row for each of the hosts' metrics.
func (v *View) Efficiencies() *tab.Table {
	e := &v.r.POP
	t := tab.Of("pop", "POP efficiencies", e.Tree())
	t.Fixed = true
	t.Caption = AboutPOP + " 100% is ideal, and under 80% deserves a look. Additive scheme: the losses of the indented lines add up to their parent's. " +
		"Multiplicative scheme: their efficiencies multiply to it."
	if e.GPU[pop.Parallel].Known {
		t.Title += " of the hosts"
	}
	if e.Part != "" {
		t.Title += " of " + e.Part
		t.Caption += " ~ marks a figure of those ranks alone; the job's may be far from it."
	}
	switch e.SplitMethod {
	case "estimated":
		remedy := "a run with IPM_TRACE=1"
		if v.r.Replay != nil {
			remedy = "a trace of the whole run"
		}
		t.Caption += " ~ marks an estimate; " + remedy + " gives it exactly."
	case "replayed":
		t.Caption += " Transfer and serialisation come from a replay of the trace."
	}
	t.Label("metric", "Metric", tab.Words, func(m pop.Metric) tab.Cell {
		cell := tab.Text(string(m.Key)).Showing(m.Title).Hinting(m.Meaning)
		if m.Key == pop.Parallel && e.MPIOnly && e.Additive[m.Key].Known {
			cell.Shown += " (MPI only)"
		}
		cell.Indent = m.Depth
		return cell
	})
	t.Add("additive", "Additive", tab.Efficiency, func(m pop.Metric) tab.Cell { return tab.Value(e.Additive[m.Key]) })
	t.Add("multiplicative", "Multiplicative", tab.Efficiency, func(m pop.Metric) tab.Cell { return tab.Value(e.Multiplicative[m.Key]) })
	addRanges(t, e, profile.Value{})
	return t.Table
}

// addRanges adds the ends of each estimate's range, for programs.
func addRanges(t tab.List[pop.Metric], e *pop.Efficiencies, ideal profile.Value) {
	for _, scheme := range []struct {
		key    string
		values pop.Scheme
	}{{"additive", e.Additive}, {"multiplicative", e.Multiplicative}} {
		for end, suffix := range []string{"_least", "_most"} {
			t.Add(scheme.key+suffix, "", tab.Efficiency, func(m pop.Metric) tab.Cell {
				value := scheme.values[m.Key]
				if m.Key == IdealRuntime {
					value = ideal
				}
				least, most := value.Range()
				return tab.Float([]float64{least, most}[end]).If(value.Estimate && e.Part == "") // nothing bounds the ranks that are missing
			})
		}
	}
}

// RangeOf says in words between which figures a row of Efficiencies or Estimate lies; "" if they round to the same.
func RangeOf(t *tab.Table, row int, scheme string, format func(float64) string) string {
	least, most := format(t.At(row, scheme+"_least").Value().Number), format(t.At(row, scheme+"_most").Value().Number)
	if least == most {
		return ""
	}
	return least + " to " + most
}

// TellingEfficiencies leaves out the metrics of MPI in a job without it, and those of threads in a job that has none.
func (v *View) TellingEfficiencies() *tab.Table {
	e, tree := &v.r.POP, v.r.POP.Tree()
	return v.Efficiencies().Where(func(row int) bool {
		switch metric := tree[row]; {
		case metric.Key == pop.Parallel:
			return true
		case metric.Key == pop.Offload:
			return e.Additive[pop.Offload].Known
		case metric.Key == pop.Thread || metric.Parent == pop.Thread:
			return e.MPIOnly && metric.Key == pop.Thread || e.Cores > len(v.s.Rows)
		default:
			return !v.s.Job.NoMPI
		}
	})
}

// IdealRuntime names the row of Estimate that is no efficiency.
const IdealRuntime = "ideal_seconds"

// Estimate is what the profile alone says of transfer and serialisation. Programs get it with or without a trace; people see it beside a replay.
func (v *View) Estimate() *tab.Table {
	rows := slices.DeleteFunc(pop.Tree(), func(m pop.Metric) bool { return m.Parent != pop.Communication })
	t := tab.Of("estimate", "Estimate and replay", append(rows, pop.Metric{Key: IdealRuntime, Title: "Runtime on an ideal network"}))
	t.Fixed, t.Caption = true, "What the profile alone would have said. Efficiencies are multiplicative."
	estimate := v.r.EstimatedPOP()
	figure := func(scheme pop.Scheme, ideal profile.Value) func(pop.Metric) tab.Cell {
		return func(m pop.Metric) tab.Cell {
			if m.Key == IdealRuntime {
				return tab.Value(ideal).In(tab.Seconds)
			}
			return tab.Value(scheme[m.Key])
		}
	}
	t.Label("metric", " ", tab.Words, func(m pop.Metric) tab.Cell { return tab.Text(string(m.Key)).Showing(m.Title) })
	t.Add("additive", "", tab.Efficiency, figure(estimate.Additive, v.r.Split.Ideal))
	t.Add("multiplicative", "Estimate", tab.Efficiency, figure(estimate.Multiplicative, v.r.Split.Ideal))
	addRanges(t, &estimate, v.r.Split.Ideal)
	t.Add("", "Range", tab.Words, func(m pop.Metric) tab.Cell {
		format := number.WholePercent
		if m.Key == IdealRuntime {
			format = number.Seconds[float64]
		}
		return tab.Text(RangeOf(t.Table, t.Find("metric", string(m.Key)), "multiplicative", format))
	})
	t.Add("", "Replay", tab.Efficiency, figure(v.r.POP.Multiplicative, v.r.Waits.Ideal))
	if !v.r.Waits.Replayed {
		t.ForPrograms()
	}
	return t.Table
}
