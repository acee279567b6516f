package scaling

import (
	"fmt"
	"slices"
	"strings"

	"goipm/internal/number"
	"goipm/report/pop"
	"goipm/report/table"
)

// noise is the difference between two runs that most machines make by themselves.
const noise = 0.02

// Verdict says how far the code scales, what limits it, and which layout of ranks and threads is best.
func (s *Study) Verdict() string {
	const mostSeries = 3
	all := s.series()
	if spanning := slices.DeleteFunc(slices.Clone(all), func(ser series) bool { return len(ser.fastest()) < 2 }); len(spanning) > 0 {
		all = spanning
	}
	var verdicts []string
	for _, ser := range all[:min(len(all), mostSeries)] {
		verdict := s.speedup(ser) + s.stops(ser) + s.bestLayout(ser)
		if grew := s.grew(ser); len(grew) > 0 {
			verdict += fmt.Sprintf(" What grew most is %s, by %s of the core time on %s.", grew[0], number.WholePercent(grew[0].share()), s.size(grew[0].to))
		}
		if tag := s.tag(ser[0]); tag != "" && len(s.series()) > 1 {
			verdict = "Command " + tag + ": " + verdict
		}
		verdicts = append(verdicts, verdict)
	}
	return strings.Join(verdicts, " ")
}

func (s *Study) size(p *Point) string { return number.Plural(p.Totals.Cores, s.unit()) }

func (s *Study) speedup(ser series) string {
	sizes := ser.fastest()
	first, last := ser[0], sizes[len(sizes)-1]
	kind := "Strong scaling"
	if s.Weak {
		kind = "Weak scaling"
	}
	switch {
	case first.Totals.Cores == last.Totals.Cores:
		return fmt.Sprintf("Every run has %s; add runs of other sizes to see how the code scales.", s.size(first))
	case !last.Speedup.Known:
		return fmt.Sprintf("%s: the speed-up is not measured, as %s.", kind, last.Speedup.Reason)
	}
	verdict := fmt.Sprintf("%s from %s to %s: a speed-up of %s where %s is ideal (%s)", kind, number.Count(first.Totals.Cores),
		s.size(last), number.Short(last.Speedup.Number), number.Short(last.Ideal.Number), number.Percent(last.Efficiency.Number))
	for _, p := range []*Point{last, first} {
		if p.starved != nil {
			return verdict + fmt.Sprintf(". That says nothing of the code: the run on %s lost %s to %s.", s.size(p), number.WholePercent(p.starved.severity), p.starved.phrase)
		}
	}
	if metric, ok := steepestFall(first, last); ok {
		verdict += fmt.Sprintf("; %s falls the most, from %s to %s", lowerFirstWord(metric.Title),
			table.Efficiency(first.Metrics[metric.Key]).Text, table.Efficiency(last.Metrics[metric.Key]).Text)
	}
	return verdict + "."
}

func (s *Study) stops(ser series) string {
	at, beyond := ser.stop()
	if at == nil {
		return ""
	}
	text := fmt.Sprintf(" Scaling stops at %s: %s are %s times as fast", s.size(at), number.Count(beyond.Totals.Cores), number.Short(beyond.Speedup.Number/at.Speedup.Number))
	if f := beyond.finding; f != nil {
		text += fmt.Sprintf(", and lose %s to %s", number.WholePercent(f.severity), f.phrase)
	}
	return text + "."
}

// bestLayout speaks of the largest size that was run in several layouts.
func (s *Study) bestLayout(ser series) string {
	for _, best := range slices.Backward(ser) {
		if !best.bestLayout {
			continue
		}
		_, next := ser.layouts(best.Totals.Cores)
		text := fmt.Sprintf(" The best layout of %s is %s: %s, against %s for %s", s.size(best),
			best.layout(), number.Seconds(best.Totals.Runtime.Number), number.Seconds(next.Totals.Runtime.Number), next.layout())
		if next.Totals.Runtime.Number < (1+noise)*best.Totals.Runtime.Number {
			text += ", which may be noise"
		}
		return text + "."
	}
	return ""
}

func (p *Point) layout() string {
	if p.Totals.Cores%max(p.Ranks, 1) != 0 {
		return number.Plural(p.Ranks, "rank") + " of unequal teams"
	}
	return number.Plural(p.Ranks, "rank") + " of " + number.Plural(p.Totals.Cores/max(p.Ranks, 1), "thread")
}

// steepestFall finds the metric that fell the most, as deep in the tree as both runs were measured and the ranges of estimates support.
func steepestFall(first, last *Point) (steepest pop.Metric, ok bool) {
	known := func(key pop.Key) bool { return first.Metrics[key].Known && last.Metrics[key].Known }
	tree, explained := pop.ScalingTree(), map[pop.Key]bool{}
	if known(gpuParallel) { // the hosts may well do nothing but wait
		tree = gpuTree()
	}
	for _, metric := range slices.Backward(tree) {
		explained[metric.Parent] = explained[metric.Parent] || explained[metric.Key] || known(metric.Key)
	}
	fall := noise
	for _, metric := range tree {
		if by := first.Metrics[metric.Key].Number - last.Metrics[metric.Key].Number; known(metric.Key) && !explained[metric.Key] && by > fall {
			steepest, fall, ok = metric, by, true
		}
	}
	before, _ := first.Metrics[steepest.Key].Range()
	if _, after := last.Metrics[steepest.Key].Range(); ok && !pop.Supports(before-after, fall) && steepest.Parent != "" {
		parent := tree[slices.IndexFunc(tree, func(m pop.Metric) bool { return m.Key == steepest.Parent })]
		return parent, first.Metrics[parent.Key].Number-last.Metrics[parent.Key].Number > noise
	}
	return steepest, ok
}

func lowerFirstWord(title string) string {
	if strings.HasPrefix(title, "IPC") || strings.HasPrefix(title, "GPU") || strings.HasPrefix(title, "OpenMP") {
		return title
	}
	return strings.ToLower(title)
}
