package workload

import (
	"fmt"
	"time"
	"unique"

	"goipm/internal/analysis/usual"
	"goipm/internal/number"
	"goipm/internal/tabular"
)

// slowerRuns finds the runs that were slower than usual.
type slowerRuns struct {
	archive usual.Archive
	survey  *usual.Survey // nil if runs have been added since
}

// Runs returns the record of each run that was scanned, by which another can be judged.
func (s *Summary) Runs() *usual.Archive { return &s.slower.asking(&s.slowHosts).archive }

// asking lets the runs' causes name the hosts that are slow.
func (r *slowerRuns) asking(hosts *slowHosts) *slowerRuns {
	if r.archive.HostSlowdown == nil {
		r.archive.HostSlowdown = hosts.slowdownOf
	}
	return r
}

func (a *slowHosts) slowdownOf(run *usual.Run) float64 {
	verdict := a.verdict()
	for _, host := range verdict.Slow {
		if !run.RanOn(host.Machine) {
			continue
		}
		if spell := verdict.SlowAt(host.Machine, run.BusiestHost, time.Unix(0, run.Start).Unix()); spell != nil {
			return spell.Slowdown
		}
		break
	}
	return 0
}

func (r *slowerRuns) grow(jobs int) { r.archive.Grow(jobs) }

func (r *slowerRuns) add(path string, job *Job, chosen bool) {
	if job.Run != nil {
		r.survey = nil
		r.archive.Add(usual.Entry{Run: job.Run, Log: path, ID: job.ID, Owner: unique.Make(usual.Owner{Application: job.Application, User: job.User}), Chosen: chosen})
	}
}

func (r *slowerRuns) table(*Filter) *tabular.Table {
	if r.survey == nil {
		r.survey = new(r.archive.Survey())
	}
	type run = usual.Judged
	t := tabular.Of("slower_than_usual", "Runs that were slower than usual", r.survey.Slower)
	t.Caption = "Each is set against earlier runs of the same program, size and command. Run goipm compare LOG --history DIR for the evidence."
	if r.survey.Again > 0 {
		t.Warnings = []string{fmt.Sprintf("Not listed as slower than usual: %s that repeated the slowness, and the cause, of %d or more earlier ones.", number.Plural(r.survey.Again, "run"), usual.Precedents)}
	}
	text := func(key, title string, of func(run) string) {
		t.Add(key, title, tabular.Words, func(e run) tabular.Cell { return tabular.Text(of(e)) })
	}
	text("application", "Application", func(e run) string { return e.Owner.Value().Application })
	text("user", "User", func(e run) string { return e.Owner.Value().User })
	text("job_id", "", func(e run) string { return e.ID })
	t.Add("start", "Started", tabular.Words, func(e run) tabular.Cell {
		start := time.Unix(0, e.Start).UTC()
		return tabular.Text(start.Format(time.RFC3339)).Showing(start.Format(time.DateOnly))
	})
	t.Add("ranks", "", tabular.Count, func(e run) tabular.Cell { return tabular.Int(int(e.Ranks)) })
	t.Add("cores", "Cores", tabular.Count, func(e run) tabular.Cell { return tabular.Int(int(e.Threads)) })
	t.Add("earlier_runs", "", tabular.Count, func(e run) tabular.Cell { return tabular.Int(len(e.Earlier)) })
	t.Add("seconds", "Took", tabular.Seconds, func(e run) tabular.Cell { return tabular.Float(e.Time()) })
	t.Add("usual_seconds", "Usual", tabular.Seconds, func(e run) tabular.Cell { return tabular.Float(e.UsualTime()) })
	t.Add("extra_seconds", "", tabular.Seconds, func(e run) tabular.Cell { return tabular.Float(e.Difference()) })
	t.Add("extra_core_hours", "Extra hours", tabular.Hours, func(e run) tabular.Cell { return tabular.Float(e.ExtraCoreSeconds() / secondsInHour) })
	for i, key := range usual.PartKeys() {
		t.Add("extra_"+key, "", tabular.Seconds, func(e run) tabular.Cell {
			part := e.Parts()[i]
			return tabular.Value(part.Difference()).If(key != usual.Undivided || part.Known())
		})
	}
	text("cause_kind", "", func(e run) string { return string(e.Cause.Kind) })
	text("cause", "Likely cause", func(e run) string { return e.Cause.Title })
	text("host", "", func(e run) string { return e.Cause.Host })
	text("note", "", func(e run) string { return "Likely cause: " + e.Cause.Title + ". " + e.Cause.Evidence })
	t.Label("name", "Log", tabular.Code, func(e run) tabular.Cell { return tabular.Text(e.Log) })
	if r.survey.Judged == 0 {
		return t.IfAsked(false, fmt.Sprintf("no run has %d earlier ones of the same program, size and command", usual.MinEarlier))
	}
	return t.Table
}
