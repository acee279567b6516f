package html

import (
	"slices"
	"strings"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

// overview is the first screen: how well the job ran, what cost the most, and what to try.
func (r report) overview() []page.Block {
	verdict := page.Verdict{Text: r.Verdict(), Tags: r.tags()}
	if r.Unjudged() == "" {
		verdict.Tone = table.Rate(r.Headline())
	}
	blocks := []page.Block{verdict}
	if about := r.v.AboutPart(); about != "" {
		blocks = append(blocks, page.Paragraph(about))
	}
	// Without the warnings, the notes are those that say what is missing.
	missing := profile.Summary{Job: r.s.Job, Rows: r.s.Rows, Truncated: r.s.Truncated, Failed: r.s.Failed}
	if !r.s.Complete() || len(r.s.Failed) > 0 {
		var all []string
		for _, note := range missing.Notes() {
			all = append(all, sentence(note))
		}
		blocks = append(blocks, page.Warning(strings.Join(all, " ")))
	}
	return append(blocks, page.Columns{r.trees(), r.nextSteps()})
}

func (r report) tags() []page.Tag {
	s := r.s
	tags := []page.Tag{{Text: "Complete run", Tone: table.Good}}
	if !s.Complete() {
		tags[0] = page.Tag{Text: "Incomplete run", Tone: table.Poor}
	}
	if warnings := r.v.Warnings().Len; warnings > 0 {
		tags = append(tags, page.Tag{Text: number.Plural(warnings, "warning") + " below", Tone: table.Fair, Section: warningsTitle})
	}
	size := number.Plural(s.Size(), "rank")
	if s.Job.NoMPI {
		size = "No MPI"
	}
	if r.POP.Cores > len(s.Rows) {
		size += ", " + number.Plural(r.POP.Cores, "thread")
	}
	if devices := len(s.GPUs.OfJob()); devices > 0 {
		size += ", " + number.Plural(devices, "GPU")
	}
	tags = append(tags, page.Tag{Text: size}, page.Tag{Text: number.Plural(s.Hosts(), "host")}, page.Tag{Text: "Runtime " + number.Seconds(r.POP.Runtime)})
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

func (r report) tree() page.Block {
	t := r.v.Efficiencies()
	tree := page.Tree{Title: t.Title, Caption: t.Caption, Columns: [2]string{t.Column("additive").Title, t.Column("multiplicative").Title}}
	var reasons []string
	largest, loss := r.POP.LargestLoss()
	for row := range t.Len {
		metric, additive := t.At(row, "metric"), t.At(row, "additive")
		node := page.Node{
			Depth: metric.Indent, Title: metric.Shown, Meaning: metric.Hint, Values: [2]table.Cell{additive.Show(), t.At(row, "multiplicative").Show()},
		}
		if reason := additive.Value().Reason; reason != "" && !slices.Contains(reasons, reason) {
			node.Note, reasons = sentence(tab.Absence(reason)), append(reasons, reason)
		}
		if between := view.RangeOf(t, row, "multiplicative", number.WholePercent); between != "" {
			node.Note = "Multiplicative range: " + between + "."
		}
		if metric.String() == string(largest.Key) && loss >= noticeable && r.Unjudged() == "" && !r.POP.GPU[pop.Parallel].Known {
			node.Mark = "largest loss: " + tab.Float(loss).Estimated(additive.Value().Estimate).In(tab.Percent).Show().Text
		}
		tree.Nodes = append(tree.Nodes, node)
	}
	return tree
}

// nextSteps gives the advice of the worst findings, and fills what room is left with the costliest calls.
func (r report) nextSteps() page.Block {
	found := r.v.Findings()
	blocks, room := page.Stack{page.Heading("What to try")}, 2
	if len(r.s.Pending) > 0 {
		blocks, room = append(blocks, r.stoppedCard()), room-1
	} else if found.Len == 0 {
		blocks = append(blocks, page.Paragraph(r.withoutFindings()))
	}
	for row := range min(found.Len, room) {
		card := r.findingCard(found, row)
		card.Evidence, card.Cause = "", "" // the verdict has the first cause
		blocks = append(blocks, card)
	}
	left := room - found.Len
	switch {
	case left < 0:
		blocks = append(blocks, page.Linked{Section: findingsTitle, After: ", below, has the evidence, and " + number.Count(-left) + " more."})
	case found.Len > 0:
		blocks = append(blocks, page.Linked{Section: findingsTitle, After: ", below, has the evidence."})
	}
	if left > 0 {
		blocks = append(blocks, show(r.v.CostliestCalls(2+2*left)))
	}
	return blocks
}

func (r report) withoutFindings() string {
	parallel := r.Headline()
	switch {
	case r.Unjudged() != "":
		return "There is no advice, because " + r.Unjudged() + "."
	case !parallel.Known:
		return "There is no advice, because the job's efficiency was not measured."
	case table.Rate(parallel) == table.Good && r.POP.GPU[pop.Parallel].Known:
		return "No single cause of lost time is large enough to act on. To go faster, look at the kernels that take the time."
	case table.Rate(parallel) == table.Good:
		return "No single cause of lost time is large enough to act on. To go faster, look at the computation itself: " +
			"the hot functions are those that take the time."
	}
	return "No single cause stands out. Start from the largest loss in the tree, and the calls that took the most time."
}
