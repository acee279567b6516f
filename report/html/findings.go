package html

import (
	"strings"

	tab "goipm/internal/tabular"
	"goipm/report/findings"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// findings gives every finding with its evidence.
func (r report) findings() []page.Block {
	t := r.v.Findings()
	if t.Len == 0 {
		return nil
	}
	blocks := []page.Block{page.Paragraph(t.Caption)}
	for row := range t.Len {
		blocks = append(blocks, r.findingCard(t, row))
	}
	return blocks
}

func (r report) findingCard(t *tab.Table, row int) page.Card {
	card := page.Card{
		Title: text(t, row, "title"), Badge: text(t, row, "severity") + " of " + r.Findings[row].Resource(), Evidence: text(t, row, "evidence"), Advice: text(t, row, "advice"),
		Cause: text(t, row, "cause_text"),
	}
	if reached := t.At(row, "limit_reached_seconds"); !reached.IsBlank() {
		card.Badge = "no time lost yet"
	} else if r.Findings[row].OfRequest() {
		card.Badge = "given and not used"
	}
	if gain := t.At(row, "gain_seconds"); gain.IsNumber() {
		card.Badge += ", " + gain.Show().Text + " to gain"
	}
	// The ranks that a finding names cause the loss. Where others wait for them, the call is not theirs.
	who, at := "On", "in"
	switch relation, everyRank := findings.Relation(t.At(row, "at_call").String()), t.At(row, "ranks").Ranks().Len() == len(r.s.Rows); {
	case relation == findings.OthersWait && everyRank:
		at = "waiting for each other in"
	case relation == findings.OthersWait:
		who, at = "Caused by", "while the others wait in"
	case relation == findings.ComputingBefore:
		at = "in the code before"
	}
	add := func(label string, cell table.Cell) {
		if cell.Text != "" {
			card.Where = append(card.Where, page.Fact{Label: label, Value: cell})
		}
	}
	if from := t.At(row, "from"); from.IsNumber() {
		add("From", from.Show())
		add("to", t.At(row, "to").Show())
		who = strings.ToLower(who)
	}
	add(who, t.At(row, "worst_ranks").Show())
	if kernel := r.Findings[row].Kernel; kernel != "" {
		add("in kernel", tab.Text(findings.BriefKernel(kernel)).In(tab.Code).Show())
	}
	if call := t.At(row, "call"); !call.IsBlank() {
		add(at, call.Show())
		at = "at"
	}
	if caller := t.At(row, "caller"); !caller.IsBlank() {
		add(at, caller.Show())
		at = "through"
	}
	add(at, t.At(row, "site").Show())
	if region := t.At(row, "region"); r.Findings[row].RegionOfWork {
		add("for work in region", region.Show())
	} else if region.String() != profile.NoRegion {
		add("in region", region.Show())
	}
	return card
}

// warnings lists what the reader must know before trusting the figures.
func (r report) warnings() []page.Block { return []page.Block{sentences(r.v.Warnings(), "warning")} }
