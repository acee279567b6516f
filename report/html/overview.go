package html

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

// overview is the first screen: how well the job ran, what cost the most, and what to try.
func overview(r *analysis.Report) []page.Block {
	blocks := []page.Block{page.Verdict{Text: r.Verdict(), Tone: table.Rate(r.POP.Additive[pop.Parallel]), Tags: tags(r)}}
	if s := r.Summary; !s.Complete() {
		// Without the warnings, the notes are those that say what is missing.
		missing := profile.Summary{Job: s.Job, Rows: s.Rows, Truncated: s.Truncated}
		var sentences []string
		for _, note := range missing.Notes() {
			sentences = append(sentences, sentence(note))
		}
		blocks = append(blocks, page.Warning(strings.Join(sentences, " ")))
	}
	return append(blocks, page.Columns{tree(r), nextSteps(r)})
}

func tags(r *analysis.Report) []page.Tag {
	s := r.Summary
	tags := []page.Tag{{Text: "Complete run", Tone: table.Good}}
	if !s.Complete() {
		tags[0] = page.Tag{Text: "Incomplete run", Tone: table.Poor}
	}
	if notes := len(s.Notes()); notes > 0 {
		tags = append(tags, page.Tag{Text: table.Plural(notes, "warning") + " below", Tone: table.Fair})
	}
	size := table.Plural(s.Size(), "rank")
	if s.Job.NoMPI {
		size = "No MPI"
	}
	if r.POP.Cores > len(s.Rows) {
		size += ", " + table.Plural(r.POP.Cores, "thread")
	}
	tags = append(tags, page.Tag{Text: size}, page.Tag{Text: table.Plural(s.Hosts(), "host")},
		page.Tag{Text: "Runtime " + table.Seconds(r.POP.Runtime).Text})
	if !s.Job.Start.IsZero() {
		tags = append(tags, page.Tag{Text: s.Job.Start.Format("2 Jan 2006, 15:04 MST")})
	}
	if s.Job.ID != "" {
		tags = append(tags, page.Tag{Text: "Job " + s.Job.ID})
	}
	return tags
}

// noticeable is the smallest loss that is marked: below it the mark would move from run to run.
const noticeable = 0.01

func tree(r *analysis.Report) page.Block {
	t := page.Tree{
		Title:   "POP efficiencies",
		Columns: [2]string{"Additive", "Multiplicative"},
		Caption: "100% is ideal, and under 80% deserves a look. Additive scheme: the losses of the indented lines add up to their parent's. " +
			"Multiplicative scheme: their efficiencies multiply to it.",
	}
	var reasons []string
	largest, loss := r.POP.LargestLoss()
	for _, metric := range pop.Tree() {
		additive := r.POP.Additive[metric.Key]
		node := page.Node{
			Depth: metric.Depth, Title: metric.Title, Meaning: metric.Meaning,
			Values: [2]table.Cell{table.Efficiency(additive), table.Efficiency(r.POP.Multiplicative[metric.Key])},
		}
		switch {
		case metric.Key == pop.Parallel && r.POP.MPIOnly && additive.Known:
			node.Title += " (MPI only)"
		case !additive.Known && additive.Reason != "" && !slices.Contains(reasons, additive.Reason):
			node.Note, reasons = "Not measured: "+additive.Reason+".", append(reasons, additive.Reason)
		}
		if metric.Key == largest.Key && loss >= noticeable {
			node.Mark = "largest loss: " + table.Value(profile.Value{Number: loss, Known: true, Estimate: additive.Estimate}, table.Percent).Text
		}
		t.Nodes = append(t.Nodes, node)
	}
	switch r.POP.SplitMethod {
	case "estimated":
		t.Caption += " ~ marks an estimate; a run with IPM_TRACE=1 gives it exactly."
	case "replayed":
		t.Caption += " Transfer and serialisation come from a replay of the trace."
	}
	return t
}

// nextSteps gives the advice of the worst findings, and fills what room is left with the costliest calls.
func nextSteps(r *analysis.Report) page.Block {
	blocks, room := page.Stack{page.Heading("What to try")}, 2
	if len(r.Summary.Pending) > 0 {
		blocks, room = append(blocks, stoppedCard(r.Summary)), room-1
	} else if len(r.Findings) == 0 {
		blocks = append(blocks, page.Paragraph(withoutFindings(r)))
	}
	for _, finding := range r.Findings[:min(len(r.Findings), room)] {
		card := findingCard(r, finding)
		card.Evidence = ""
		blocks = append(blocks, card)
	}
	switch left := room - len(r.Findings); {
	case left < 0:
		blocks = append(blocks, page.Paragraph(fmt.Sprintf("Findings, below, has the evidence, and %d more.", -left)))
	case left > 0:
		blocks = append(blocks, costliestCalls(r.Summary, 2+2*left))
	}
	return blocks
}

func withoutFindings(r *analysis.Report) string {
	parallel := r.POP.Additive[pop.Parallel]
	switch {
	case !parallel.Known:
		return "There is no advice, because the job's efficiency was not measured."
	case table.Rate(parallel) == table.Good:
		return "No single cause of lost time is large enough to act on. To go faster, look at the computation itself: " +
			"run again with IPM_SAMPLE=100 to see the functions that take the time."
	}
	return "No single cause stands out. Start from the largest loss in the tree, and the calls that took the most time."
}

func costliestCalls(s *profile.Summary, limit int) page.Block {
	t := table.Table{Title: "MPI calls that took the most time", Columns: []string{"Function", "Calls", "Of the run"}, Fixed: true}
	wall := s.Stat(wallOf).Sum
	for _, name := range profile.ByTime(s.Calls) {
		if total := s.Calls[name]; len(t.Rows) < limit && inWindow(name) && total.Time.Sum > 0 {
			t.Add(table.Code(name), table.Count(total.Count), table.Share(total.Time.Sum, wall))
		}
	}
	return page.Table(t)
}

// sentence gives a message of the command line a capital and a full stop.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
