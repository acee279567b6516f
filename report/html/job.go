package html

import (
	"strings"
	"time"

	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/table"
)

// jobSection says what ran, where and when.
func jobSection(r *analysis.Report) []page.Block {
	job := &r.Summary.Job
	date := func(t time.Time) table.Cell {
		if t.IsZero() {
			return table.Cell{}
		}
		return table.Text(t.Format("2006-01-02 15:04:05 MST"))
	}
	profiler := "goipm"
	if job.ByIPM() {
		profiler = "IPM"
	}
	var properties page.Properties
	for _, fact := range []page.Fact{
		{Label: "Command", Value: table.Code(job.Command)},
		{Label: "Executable", Value: table.Code(job.Executable)},
		{Label: "Started", Value: date(job.Start)},
		{Label: "Ended", Value: date(job.End)},
		{Label: "User", Value: table.Text(job.User)},
		{Label: "Account", Value: table.Text(job.Account)},
		{Label: "Job ID", Value: table.Text(job.ID)},
		{Label: "Machine", Value: table.Text(job.Machine)},
		{Label: "System", Value: table.Text(job.System)},
		{Label: "MPI library", Value: table.Text(job.MPILibrary)},
		{Label: "Profiler", Value: table.Text(strings.TrimSpace(profiler + " " + job.Version))},
		{Label: "Log", Value: table.Code(r.LogPath)},
	} {
		if fact.Value.Text != "" {
			properties = append(properties, fact)
		}
	}
	return []page.Block{properties}
}
