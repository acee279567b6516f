package html

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"goipm/internal/analysis/phases"
	"goipm/internal/number"
	"goipm/internal/view"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
)

// addRanges lets the reader select a phase, a finding's time or any range of the map.
func (r report) addRanges(m *timeMap) {
	c := &m.chart
	c.Command, c.Whole, c.Sums = r.cutCommand(), m.mark("Whole run", profile.Span{To: m.t.End}), m.sums()
	c.Whole.Figures = m.figures(cmp.Or(r.Whole, r.Report).POP)
	for _, one := range m.metrics() {
		guessed := !m.t.Whole() && (one.part == "busiest" || one.whole == "busiest") || one.key == gpuParallel && one.of(&m.all).Estimate
		c.Ratios = append(c.Ratios, page.Ratio{Name: one.name, Part: one.part, Whole: one.whole, Estimate: guessed || m.all.Part != ""})
	}
	c.Phases = m.phaseMarks(r.Phases, c.Command)
	for _, finding := range r.Findings {
		if finding.When != nil {
			c.Findings = append(c.Findings, m.mark(finding.Title, *finding.When))
		}
	}
	if part := r.s.Part; part != nil {
		selected := m.mark("This report", part.Span)
		selected.Figures, c.Selected = m.figures(r.POP), &selected
	}
	c.Follows = r.follows()
}

// follows says what follows a range in this page, and what would in the report of that range.
func (r report) follows() string {
	titles := map[view.Following][]string{}
	for _, subject := range r.v.Subjects {
		if slices.ContainsFunc(layouts(), func(l layout) bool { return l.title == subject.Title }) && subject.Title != "Job" {
			titles[subject.Follows] = append(titles[subject.Follows], subject.Title)
		}
	}
	always, traced := strings.Join(titles[view.Always], ", "), strings.Join(titles[view.WithTrace], ", ")
	if r.Replay != nil {
		return "In this page the timeline and its costliest calls follow the range, and the other tables do not. In that report these follow it: " + always + ", " + traced + "."
	}
	return "The tables of this page do not follow the range. In that report these do: " + always + ". With a trace, from IPM_TRACE=1, so would " + traced + "."
}

// cutCommand is to be run in the log's folder, since a page should not tell where it was made.
func (r report) cutCommand() page.Command {
	log := "LOG"
	if r.LogPath != "" {
		log = filepath.Base(r.LogPath)
	}
	if strings.HasPrefix(log, "-") {
		log = "./" + log
	}
	if strings.Trim(log, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-/") != "" {
		log = "'" + strings.ReplaceAll(log, "'", `'\''`) + "'"
	}
	return page.Command{Before: "goipm parse", After: log}
}

func (m *timeMap) phaseMarks(list []phases.Phase, command page.Command) (marks []page.Mark) {
	titles, flags := phases.Names(list, phases.Kind.Title, " "), phases.Selectors(list)
	for i, phase := range list {
		mark := m.mark(titles[i], phase.Span)
		mark.Main, mark.Command = phase.Kind == phases.Loop, command.Before+" --phase "+flags[i]+" "+command.After
		if phase.Iterations > 0 {
			mark.Detail = number.Plural(phase.Iterations, "iteration")
			if phase.Doubt != "" {
				mark.Detail = "~" + mark.Detail
			}
		}
		marks = append(marks, mark)
	}
	return marks
}

func (m *timeMap) mark(name string, span profile.Span) page.Mark {
	span = span.Within(m.t.End)
	return page.Mark{Name: name, From: float64(span.From), To: float64(span.To), Figures: m.figures(pop.OfSpan(m.s, span))}
}

func (m *timeMap) figures(e pop.Efficiencies) (figures []page.Figure) {
	for _, one := range m.metrics() {
		value := one.of(&e)
		figure := page.Figure{Name: one.name, Estimate: value.Estimate}
		if value.Known {
			figure.Value = &value.Number
		}
		figures = append(figures, figure)
	}
	return figures
}

// sums returns each interval's seconds as package pop counts them: they add up over a range, which efficiencies do not.
// Only the busiest rank differs from range to range. In a large job it is at least as busy as each row's other ranks on average.
func (m *timeMap) sums() map[string][]page.Numbers {
	kept := func(key pop.Key) []page.Numbers {
		return []page.Numbers{m.column(func(i int) float64 { return m.each[i].Additive[key].Number * float64(m.totals[i].Length()) })}
	}
	sums := map[string][]page.Numbers{
		"useful": kept(pop.Parallel), "work": kept(pop.Process), "length": {m.column(func(i int) float64 { return float64(m.totals[i].Length()) })},
	}
	m.addDeviceSums(sums)
	for _, row := range m.rows {
		others, ranks := m.column(func(i int) float64 { return row.Work[i].Sum }), row.Ranks
		for _, s := range m.t.Series {
			if s.Rank < row.First || s.Rank > row.Last {
				continue
			}
			work := m.column(func(i int) float64 { return float64(s.Work(i)) })
			sums["busiest"], ranks = append(sums["busiest"], work), ranks-1
			for i := range others {
				others[i] -= work[i]
			}
		}
		if ranks > 0 {
			sums["busiest"] = append(sums["busiest"], m.column(func(i int) float64 { return others[i] / float64(ranks) }))
		}
	}
	return sums
}

// phaseTables is empty for a run without a loop.
func (r report) phaseTables() []page.Block {
	if len(r.Phases) == 0 {
		return nil
	}
	return tables(r.v.For(phasesTitle).Phases())
}
