package html

import (
	"slices"
	"strings"

	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// pending shows the calls that a job was in when it stopped.
func (r report) pending() []page.Block {
	each, together := r.v.Pending(), r.v.PendingSites()
	if each.Len == 0 {
		return nil
	}
	blocks := []page.Block{page.Paragraph("The MPI call that each rank was in when its state was read. In a job that hung, " +
		"look first at the ranks that are somewhere else than the rest, and at ranks that wait for each other.")}
	if outside := r.v.OutsideMPI(); len(outside) > 0 {
		blocks = append(blocks, page.Warning("In no MPI call, so computing, blocked elsewhere or crashed: "+outside.Phrase()+"."))
	}
	if together.Len == each.Len {
		return append(blocks, show(bare(each)))
	}
	return append(blocks, show(together), show(each))
}

// stoppedCard leads the advice for a job that stopped in MPI, since no efficiency matters as much.
func (r report) stoppedCard() page.Block {
	// Only the job's state shows a cycle, so the log has it as a warning.
	deadlock := ""
	if i := slices.IndexFunc(r.s.Warnings, func(w profile.Warning) bool { return strings.HasPrefix(w.Text, "deadlock") }); i >= 0 {
		deadlock = sentence(r.s.Warnings[i].Text)
	}
	sites := r.v.PendingSites()
	ranks := "ranks "
	if sites.At(0, "ranks").Ranks().Len() == 1 {
		ranks = "rank "
	}
	return page.Card{
		Title: "The job stopped inside MPI", Evidence: deadlock, Section: pendingTitle,
		Where: []page.Fact{
			{Value: table.Text(ranks + text(sites, 0, "ranks"))}, {Label: "in", Value: sites.At(0, "call").Show()}, {Label: "at", Value: sites.At(0, "site").Show()},
		},
		Advice: "If it hung, start with the call that each rank was in, and whom it waited for.",
	}
}
