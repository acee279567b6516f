package view

import (
	"fmt"
	"slices"
	"strings"

	"goipm/internal/analysis/phases"
	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/pop"
	"goipm/report/profile"
)

func phaseTables(v *View) []*tab.Table { return []*tab.Table{v.Phases()} }

// Phases has a row for each phase of the run, and none if it has no loop.
func (v *View) Phases() *tab.Table {
	type row struct {
		*phases.Phase
		name, title string
		pop         pop.Efficiencies
	}
	list := v.r.Phases
	names, titles := phases.Names(list, phases.Kind.String, " "), phases.Names(list, phases.Kind.Title, " ")
	rows := make([]row, len(list))
	for i := range rows {
		rows[i] = row{&list[i], names[i], titles[i], pop.OfSpan(v.s, list[i].Span)}
	}
	t := tab.Of("phases", "Phases", rows)
	t.Fixed = true
	t.Caption = "Loops are found from the order of the calls of MPI. Typical is the median of a sample of the iterations, and spread their standard deviation. " +
		"Efficiencies are multiplicative."
	t.Named(func(r row) string { return r.name })
	t.Label("kind", "Phase", tab.Words, func(r row) tab.Cell { return tab.Text(string(r.Kind)).Showing(r.title) })
	t.Add("from", "From", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.From) })
	t.Add("to", "To", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.To) })
	uncounted := func(r row) string { return unless(r.Iterations > 0, r.Doubt) }
	t.Add("iterations", "Iterations", tab.Count, func(r row) tab.Cell {
		return tab.Int(r.Iterations).Estimated(r.Doubt != "").Unless(uncounted(r)).If(r.Kind == phases.Loop)
	})
	t.Add("iteration_mean", "", tab.Seconds, func(r row) tab.Cell {
		return tab.Ratio(r.Length(), r.Iterations).Estimated(r.Doubt != "").Unless(uncounted(r)).If(r.Kind == phases.Loop)
	})
	timed := func(key, title string, sampled bool, of func(row) profile.Seconds) {
		t.Add(key, title, tab.Seconds, func(r row) tab.Cell {
			return tab.Float(of(r)).Estimated(sampled).Unless(unless(r.Greatest > 0, "no call marks where each iteration begins")).If(r.Kind == phases.Loop)
		})
	}
	timed("iteration_least", "Least", false, func(r row) profile.Seconds { return r.Least })
	timed("iteration_typical", "Typical", true, func(r row) profile.Seconds { return r.Typical })
	timed("iteration_greatest", "Greatest", false, func(r row) profile.Seconds { return r.Greatest })
	timed("iteration_spread", "Spread", false, func(r row) profile.Seconds { return r.Spread })
	efficiency := func(key pop.Key, title string) {
		t.Add(string(key), title, tab.Efficiency, func(r row) tab.Cell { return tab.Value(r.pop.Multiplicative[key]) })
	}
	efficiency(pop.Parallel, "Parallel")
	efficiency(pop.LoadBalance, "Load balance")
	efficiency(pop.Communication, "Communication")
	efficiency(pop.Thread, titleIf(v.r.POP.Cores > len(v.s.Rows), "Threads"))
	if v.hasGPUs {
		timed := v.r.POP.GPU[pop.Parallel].Known
		efficiency(pop.Offload, "")
		t.Add("gpu_parallel", titleIf(timed, "GPU parallel"), tab.Efficiency, func(r row) tab.Cell { return tab.Value(r.pop.GPU[pop.Parallel]) })
	}
	t.Add("doubt", "", tab.Words, func(r row) tab.Cell { return tab.Text(r.Doubt) })
	for _, r := range rows {
		if r.Doubt != "" {
			t.Warnings = append(t.Warnings, fmt.Sprintf("The iterations of %s are in doubt: %s.", inSentence(r.name), r.Doubt))
		}
	}
	if len(rows) > 0 {
		return t.Table
	}
	if t.Unless(phases.Unknown(v.s)).Absent == "" || v.s.Loops.Measured == 0 {
		t.ForPrograms()
	}
	return t.Table
}

func inSentence(name string) string {
	if name == string(phases.Loop) {
		return "the loop"
	}
	return name
}

// OfPhase returns the view whose Efficiencies and Time have the POP metrics of a row of Phases.
func (v *View) OfPhase(row int) *View {
	report, part := *v.r, *v
	report.POP, part.r = pop.OfSpan(v.s, v.r.Phases[row].Span), &report
	return &part
}

// PhasesInBrief sums up the phases in one line; "" if it is not known whether the run has any.
func (v *View) PhasesInBrief() string {
	list := v.r.Phases
	if len(list) == 0 {
		return unless(phases.Unknown(v.s) != "", "no main loop was found")
	}
	time := map[phases.Kind]profile.Seconds{}
	for _, p := range list {
		time[p.Kind] += p.Length()
	}
	loops := slices.DeleteFunc(slices.Clone(list), func(p phases.Phase) bool { return p.Kind != phases.Loop })
	what, each := "loop", iterationsOf(loops)
	if len(loops) > 1 {
		what = number.Plural(len(loops), "loop")
	}
	parts := []string{fmt.Sprintf("set-up %.2f s", time[phases.Setup]), fmt.Sprintf("%s %.2f s%s", what, time[phases.Loop], each), fmt.Sprintf("end %.2f s", time[phases.End])}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.HasSuffix(part, " 0.00 s") && !strings.HasPrefix(part, what) }), ", ")
}

func iterationsOf(loops []phases.Phase) string {
	var sum int64
	about := ""
	for _, loop := range loops {
		if sum += loop.Iterations; loop.Iterations == 0 {
			return ""
		} else if loop.Doubt != "" {
			about = "perhaps "
		}
	}
	return " (" + about + number.Plural(sum, "iteration") + ")"
}
